#!/bin/sh
# Does what a new user does, on a minimal Debian that debootstrap makes: both commands of the README,
# and the tutorial after installing from the archive and from a git URL. It takes the last commit,
# and needs root.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/../.."
. tests/support/script.sh
system=$scratch/debian

# inside COMMANDS: runs them in that system, with none of this one's environment.
inside() {
    quietly env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
        unshare --mount-proc --pid --fork --root="$system" --wd=/root sh -euc "$1"
}

# install_from FOLDER: as docs/embedding.md says. The sources go, so that nothing can lean on them.
install_from() {
    inside "find /usr/local ! -type d -delete
        cd $1
        meson setup build-release --prefix=/usr/local -Dtests=disabled
        meson install -C build-release
        ldconfig
        cd && rm -r $1"
}

follow_the_tutorial() {
    work=$(mktemp -d "$system/root/tutorial.XXXXXX")
    awk -v out="$work" -f tests/docs/split.awk docs/tutorial.md
    for block in "$work"/[0-9]*; do
        case $block in
        *.sh) inside "cd ${work##*/} && . ./${block##*/}" ;;
        *.c) inside "cd ${work##*/} && cc ${block##*/} \$(pkg-config --cflags --libs cbandit) && ./a.out" ;;
        esac
    done
    [ "$(wc -l <"$work/build/served.csv")" -gt 1000 ] || fail "the tutorial's service left no log"
}

a_minimal_debian_is_made() {
    quietly debootstrap --variant=minbase bookworm "$system"
    quietly git clone --no-local "$root" "$system/root/cbandit"
}

the_first_command_plays_the_digits() {
    inside cbandit/examples/run.sh
    grep '^Mean reward' "$scratch/output"
}

the_second_command_passes_the_tests() {
    inside cbandit/tests/run.sh
    tail -n 1 "$scratch/output"
}

the_tutorial_runs_from_the_archive() {
    inside 'meson dist -C cbandit/build --no-tests && tar -xf cbandit/build/meson-dist/*.tar.xz'
    install_from 'cbandit-*'
    follow_the_tutorial
}

the_tutorial_runs_from_a_git_url() {
    inside 'git clone file:///root/cbandit clone'
    install_from clone
    follow_the_tutorial
}

prove a_minimal_debian_is_made
prove the_first_command_plays_the_digits
prove the_second_command_passes_the_tests
prove the_tutorial_runs_from_the_archive
prove the_tutorial_runs_from_a_git_url
