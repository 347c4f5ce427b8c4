#!/bin/sh
# Installs what is missing, builds the cbandit tool and plays the digits table with it.
# Arguments go to `cbandit play`, as in: examples/run.sh --policy linucb
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)

(
    cd "$root"
    . examples/setup.sh
    install_packages library examples
    configure build -Dexamples=enabled
    ninja -C build examples/cbandit
) >&2

exec "$root/build/examples/cbandit" play "$root/examples/data/digits.csv" "$@"
