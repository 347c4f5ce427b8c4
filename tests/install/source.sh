#!/bin/sh
# Builds the project from its sources, as others receive them: the tarball, inside a meson wrap.
set -eu
. tests/support/script.sh
snapshot_sources "$root" "$scratch/snapshot"
cd "$scratch"

the_tarball_is_made() {
    quietly meson setup dist snapshot -Dexamples=disabled -Dtests=disabled
    quietly meson dist -C dist --no-tests --formats gztar
    mkdir unpacked
    tar -xf dist/meson-dist/cbandit-*.tar.gz -C unpacked --strip-components=1
    snapshot_sources "$scratch/unpacked" "$scratch/cbandit"
}

a_meson_wrap_takes_the_library_alone_and_optimised() {
    cp -R "$root/tests/install/host" host
    sed -i "s|URL_OF_THE_REPOSITORY|file://$scratch/cbandit|" host/subprojects/cbandit.wrap
    quietly meson setup host/build host --force-fallback-for=cbandit
    ! grep -E '"file": .*cbandit/(examples|tests)/' host/build/compile_commands.json ||
        fail "the subproject builds more than the library"
    grep -E '"command": .*cbandit/lib/[a-z_/]+\.c"' host/build/compile_commands.json >commands
    ! grep -v -- ' -O3 ' commands || fail "the subproject is not optimised"
}

# It is compiled once, with the quickest flags and with all that a parent may ask for.
a_parent_with_gnu_source_and_unity_links_both_libraries() {
    quietly meson configure host/build -Ddebug=false -Dunity=on -Dc_args='-D_GNU_SOURCE -O0'
    quietly ninja -C host/build
    for program in host host_shared; do
        needs_the_shared_library "host/build/$program" || fail "$program is not shared"
    done
    ! needs_the_shared_library host/build/host_static || fail "host_static is not static"
    host/build/host
    host/build/host_static
}

the_tool_of_the_tarball_plays_a_table() {
    quietly meson configure host/build -Dcbandit:examples=enabled -Dunity=off
    quietly ninja -C host/build subprojects/cbandit/examples/cbandit
    host/build/subprojects/cbandit/examples/cbandit play unpacked/examples/data/diabetes.csv
}

prove the_tarball_is_made
prove a_meson_wrap_takes_the_library_alone_and_optimised
prove a_parent_with_gnu_source_and_unity_links_both_libraries
prove the_tool_of_the_tarball_plays_a_table
