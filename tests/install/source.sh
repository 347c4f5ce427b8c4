#!/bin/sh
# Builds the project from its sources, as others receive them: a meson wrap, and the tarball.
set -eu
. tests/support/script.sh
snapshot_sources "$scratch/cbandit"
cd "$scratch"

a_meson_wrap_builds_the_library_alone_and_optimised() {
    cp -R "$root/tests/install/host" host
    sed -i "s|URL_OF_THE_REPOSITORY|file://$scratch/cbandit|" host/subprojects/cbandit.wrap
    quietly meson setup host/build host --force-fallback-for=cbandit
    ! grep -E '"file": .*cbandit/(examples|tests)/' host/build/compile_commands.json ||
        fail "the subproject builds more than the library"
    ! grep -E '"command": .*cbandit/lib/[a-z]+/[a-z_]+\.c"' host/build/compile_commands.json |
        grep -v -- ' -O3 ' || fail "the subproject is not optimised"
    quietly ninja -C host/build
    host/build/host
}

# The flags of the build do not matter here, so it takes the quickest.
the_tarball_builds_and_plays_a_table() {
    quietly meson setup dist cbandit -Dexamples=disabled -Dtests=disabled
    quietly meson dist -C dist --no-tests
    mkdir unpacked
    tar -xf dist/meson-dist/cbandit-*.tar.xz -C unpacked --strip-components=1
    quietly meson setup unpacked/build unpacked -Dexamples=enabled -Ddebug=false -Dc_args=-O0
    quietly ninja -C unpacked/build examples/cbandit
    unpacked/build/examples/cbandit play unpacked/examples/data/digits.csv
}

prove a_meson_wrap_builds_the_library_alone_and_optimised
prove the_tarball_builds_and_plays_a_table
