#!/bin/sh
# Usage: build_library.sh SOURCES BUILD OUTPUT
# Builds the shared library alone, with the journal, for the Python package to carry.
set -eu
[ -f "$2/build.ninja" ] ||
    meson setup "$2" "$1" -Dexamples=disabled -Dtests=disabled -Dsqlite=enabled -Ddebug=false
meson compile -C "$2" cbandit:shared_library
cp "$2/lib/libcbandit.so" "$3"
