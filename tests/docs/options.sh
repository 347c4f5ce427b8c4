#!/bin/sh
# Usage: options.sh PROGRAM. docs/options.md is what the program prints.
set -eu
if ! "$1" | diff docs/options.md -; then
    echo "docs/options.md is out of date; run: $1 > docs/options.md" >&2
    exit 1
fi
