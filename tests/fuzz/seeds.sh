#!/bin/sh
# Usage: tests/fuzz/seeds.sh BUILD, from the root. Writes each target's seeds to BUILD/seeds/TARGET.
set -eu
seeds=$1/seeds
rm -rf "$seeds"
for source in tests/fuzz/fuzz_*.c; do
    name=${source#*/fuzz_}
    mkdir -p "$seeds/${name%.c}"
done
(cd "$seeds" && OPENBLAS_NUM_THREADS=1 ../tests/fuzz/seeds)
for table in examples/data/*.csv; do
    head -n 12 "$table" >"$seeds/table/${table##*/}"
    head -n 12 "$table" | tr ',.' ';,' >"$seeds/table/semicolons-${table##*/}"
done
