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
for kind in model decision; do
    for saved in tests/data/format-1/long/*."$kind"; do
        cp "$saved" "$seeds/$kind/"
    done
    for saved in tests/data/format-2/long/*."$kind"; do
        cp "$saved" "$seeds/$kind/2-${saved##*/}"
    done
done
for saved in tests/data/format-2/trained/*.update.gz; do
    name=${saved##*/}
    gzip -dc "$saved" >"$seeds/update/${name%.gz}"
done
for table in examples/data/*.csv; do
    head -n 12 "$table" >"$seeds/table/${table##*/}"
    head -n 12 "$table" | tr ',.' ';,' >"$seeds/table/semicolons-${table##*/}"
done
printf '%s\n' '1 2:-1:0.5 tag|n:2 x:1.5 :4 c:red | c=red' >"$seeds/table/cb"
printf '%s\n' 'shared |u a:2' '|i b' '0:1:0.25 |i c' '' '| d' >"$seeds/table/cb_adf"
printf '{"_label_cost":-1,"_label_probability":0.8,"_labelIndex":1,"pdrop":0.5,"a":[2,1],%s\n' \
    '"c":{"u":{"n":"3","t":true},"_multi":[{"e":[5,6]},{"_text":"a b"}]}}' >"$seeds/table/dsjson"
