#!/bin/sh
# Installs what is missing, builds everything and runs the tests.
# Arguments go to `meson test`, as in: tests/run.sh --suite unit
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/.."
. examples/setup.sh

install_packages library examples tests
configure build -Dexamples=enabled -Dtests=enabled
ninja -C build
run_tests build "$@"
