# shellcheck shell=sh
# What the tests written in shell share. They source it from the root of the repository.

# shellcheck disable=SC2034 # for the scripts that source this
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    "$@" >"$scratch/output" 2>&1 || fail "$(cat "$scratch/output")
This failed: $*"
}

# prove NAME: runs the function of that name, and reports it as cmocka does.
prove() {
    echo "[ RUN      ] $1"
    "$1"
    echo "[       OK ] $1"
}

# install_build BUILD: installs it under $scratch, away from its own prefix, and points pkg-config
# and the loader there. Sets $prefix, $libdir and $includedir.
install_build() {
    quietly meson install -C "$1" --no-rebuild --destdir "$scratch/installed"
    PKG_CONFIG_PATH=$(dirname "$(find "$scratch/installed" -name cbandit.pc)")
    export PKG_CONFIG_PATH
    prefix=$(pkg-config --variable=prefix cbandit)
    libdir=$(pkg-config --variable=libdir cbandit)
    includedir=$(pkg-config --variable=includedir cbandit)
    [ -f "$includedir/cbandit.h" ] || fail "cbandit.pc does not lead to the headers"
    export LD_LIBRARY_PATH="$libdir" CMAKE_PREFIX_PATH="$prefix"
}

needs_the_shared_library() {
    readelf -d "$1" | grep -q 'NEEDED.*\[libcbandit\.so\.1\]'
}

# snapshot_sources FROM TO: makes a git repository of the files as they are now, whether or not
# they are committed, or in a repository at all.
snapshot_sources() {
    # shellcheck disable=SC2046 # one word a variable; a git hook that runs the tests sets them
    unset $(git rev-parse --local-env-vars)
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    quietly git init "$2"
    quietly git -C "$1" --git-dir="$2/.git" --work-tree=. add --all
    quietly git -C "$2" -c user.name=tests -c user.email= commit -m snapshot
    quietly git -C "$2" reset --hard
}
