#!/bin/sh
# Usage: tests/bench/run.sh [TABLE... [--python PROGRAM]]
# Prints the times of docs/performance.md, and more. Labelled tables, digits by default, are played
# beside Vowpal Wabbit if the Python named has its module. Nothing else should run meanwhile.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/../.." && pwd)

(
    cd "$root"
    . examples/setup.sh
    install_packages library examples tests
    configure build -Dexamples=enabled -Dtests=enabled
    ninja -C build tests/bench/speed tests/bench/times tests/bench/quality tests/bench/service
) >&2

[ $# -gt 0 ] || set -- "$root/examples/data/digits.csv"
"$root/build/tests/bench/speed"
export OPENBLAS_NUM_THREADS=1
"$root/build/tests/bench/times"
"$root/build/tests/bench/quality" --only tables "$@"

# The service's benchmark takes the tables alone.
for argument in "$@"; do
    shift
    [ "$argument" != --python ] || tables_end=yes
    [ -n "${tables_end:-}" ] || set -- "$@" "$argument"
done
"$root/build/tests/bench/service" "$@"
"$root/build/tests/bench/service" --regret "$@"
