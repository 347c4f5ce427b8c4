# shellcheck shell=sh
# What the project's scripts share. Source it from the root of the repository.

# packages_for JOB...: their packages, one a line.
packages_for() {
    for job in "$@"; do
        awk -v job="$job" '$1 == job { for (i = 2; i <= NF; i++) print $i }' examples/packages.txt
    done | sort -u
}

# A package also counts when another one provides it, as gnuplot-qt does gnuplot-nox.
missing_packages() {
    # shellcheck disable=SC2016 # the fields are dpkg's
    dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | tr ',' ' ' |
        awk -v wanted="$(packages_for "$@" | xargs)" '
            $1 == "installed" { for (i = 2; i <= NF; i++) present[$i] }
            END { count = split(wanted, names, " ")
                  for (i = 1; i <= count; i++) if (!(names[i] in present)) print names[i] }'
}

# install_packages JOB...: installs what is missing on Debian and its kin; elsewhere, names it.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. The build needs your system's"
        echo "equivalents of: $(packages_for "$@" | xargs)"
        return
    fi
    missing=$(missing_packages "$@" | xargs)
    if [ -z "$missing" ]; then
        return
    fi
    as_root=
    if [ "$(id -u)" -ne 0 ]; then
        as_root=sudo
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing, and so is sudo. As root, run: apt-get install $missing" >&2
            exit 1
        fi
    fi
    echo "Installing${as_root:+ with sudo}: $missing"
    $as_root apt-get update -qq || echo "Going on with the package lists at hand." >&2
    # shellcheck disable=SC2086 # one word a package
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends $missing
}

# configure FOLDER [-DOPTION=VALUE...]: sets up a build, or changes the options of one that exists.
configure() {
    if [ -f "$1/build.ninja" ]; then
        set -- configure "$@"
    else
        echo "Setting up $1/"
        set -- setup "$@"
    fi
    if ! messages=$(meson "$@" 2>&1); then
        printf '%s\n' "$messages" >&2
        exit 1
    fi
}

# run_tests FOLDER [ARGUMENT...]: meson test, then a count of the cases inside the programs.
run_tests() {
    log=$1/meson-logs/testlog.txt
    rm -f "$log"
    outcome=0
    OPENBLAS_NUM_THREADS=1 meson test --print-errorlogs -C "$@" || outcome=$?
    if [ -f "$log" ]; then
        awk 'function close_program() {
                 if (result == "exit status 0") passed += good ? good : 1
                 else if (result != "" && result != "exit status 77") {
                     passed += good
                     failed += started > good ? started - good : 1
                 }
                 good = started = 0
                 result = ""
             }
             /^test: /         { close_program() }
             /^result: /       { sub(/^result: */, ""); result = $0 }
             /^\[ RUN      \]/ { started++ }
             /^\[       OK \]/ { good++ }
             END { close_program(); printf "%d passed, %d failed\n", passed, failed }' "$log"
    fi
    return "$outcome"
}
