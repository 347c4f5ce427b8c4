#!/bin/sh
# Usage: prefix.sh BUILD. Installs a build in a scratch folder and uses it from outside.
set -eu
. tests/support/script.sh
install_build "$1"
host=$root/tests/install/host
cd "$scratch"

# shellcheck disable=SC2046 # pkg-config gives several words
pkg_config_links_the_shared_library() {
    cc -o shared "$host/host.c" $(pkg-config --cflags --libs cbandit)
    needs_the_shared_library shared || fail "the program does not need libcbandit.so.1"
    ./shared
}

# shellcheck disable=SC2046
pkg_config_links_the_static_library() {
    cc -o static "$host/host.c" $(pkg-config --cflags cbandit) "$libdir/libcbandit.a" \
        -Wl,--as-needed $(pkg-config --static --libs cbandit)
    ! needs_the_shared_library static || fail "the program still needs libcbandit.so.1"
    LD_LIBRARY_PATH='' ./static
}

cmake_finds_both_libraries() {
    quietly cmake -G Ninja -S "$host" -B cmake
    quietly cmake --build cmake
    needs_the_shared_library cmake/host || fail "cbandit::cbandit is not shared"
    ! needs_the_shared_library cmake/host_static || fail "cbandit::static is not static"
    LD_LIBRARY_PATH='' cmake/host
    LD_LIBRARY_PATH='' cmake/host_static
}

cmake_refuses_another_major_version() {
    cp -R "$host" newer
    sed -i 's/cbandit 1.0/cbandit 2.0/' newer/CMakeLists.txt
    cmake -G Ninja -S newer -B newer/build 2>&1 | grep -q 'requested version "2.0"' ||
        fail "find_package did not refuse version 2.0"
}

each_header_compiles_alone_as_c99_and_as_cpp() {
    set -- -fsyntax-only -Wall -Wextra -Wpedantic -Werror -I "$includedir"
    for header in $(cd "$root/include" && find . -name '*.h'); do
        echo "#include <${header#./}>" | cc -std=c99 "$@" -x c -
        echo "#include <${header#./}>" | c++ -std=c++11 "$@" -x c++ -
        [ "$header" = ./cbandit.h ] || grep -qF "<${header#./}>" "$includedir/cbandit.h" ||
            fail "cbandit.h does not include $header"
    done
    echo '#include <cbandit.hpp>' | c++ -std=c++17 "$@" -x c++ -
}

# shellcheck disable=SC2046
the_cpp_quickstart_links_and_runs() {
    c++ -std=c++17 -o quickstart "$root/examples/quickstart.cpp" \
        $(pkg-config --cflags --libs cbandit)
    ./quickstart
}

the_installed_tool_plays_a_table() {
    LD_LIBRARY_PATH='' "$prefix/bin/cbandit" play "$root/examples/data/digits.csv"
}

prove pkg_config_links_the_shared_library
prove pkg_config_links_the_static_library
prove cmake_finds_both_libraries
prove cmake_refuses_another_major_version
prove each_header_compiles_alone_as_c99_and_as_cpp
prove the_cpp_quickstart_links_and_runs
prove the_installed_tool_plays_a_table
