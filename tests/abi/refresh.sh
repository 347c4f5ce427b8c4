#!/bin/sh
# Records the interface as it now is: the version script, the pins and the libabigail dump.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/../.."
. tests/abi/describe.sh

# Earlier releases keep their nodes. Every other function belongs to this major.minor version.
version_script() {
    node=CBANDIT_$(sed -nE "s/^  version: '([0-9]+\.[0-9]+).*/\1/p" meson.build)
    sed "/^$node {/,\$d" lib/cbandit.map | tee "$scratch/earlier"
    parent=$(sed -nE 's/^(CBANDIT_.*) \{/\1/p' "$scratch/earlier" | tail -n 1)
    listed_functions <"$scratch/earlier" >"$scratch/released"
    added=$(declared_functions | comm -23 - "$scratch/released" | sed 's/.*/        &;/')
    if [ -z "$parent" ]; then
        printf '%s {\n    global:\n%s\n    local:\n        *;\n};\n' "$node" "$added"
    elif [ -n "$added" ]; then
        printf '%s {\n    global:\n%s\n} %s;\n' "$node" "$added" "$parent"
    fi
}

# record FUNCTION FILE: a failure leaves the file as it was.
record() {
    "$1" >"$scratch/record"
    cp "$scratch/record" "$2"
    echo "Wrote $2"
}

record version_script lib/cbandit.map
build_library
record pins tests/abi/pins.txt
record dump tests/abi/libcbandit.abi
