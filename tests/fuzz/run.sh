#!/bin/sh
# Usage: tests/fuzz/run.sh TARGET SECONDS [LIBFUZZER-FLAG...]
# Fuzzes one parser under ASan and UBSan; with 0 seconds, only replays its seeds. What it finds
# stays in build-fuzz/corpus, and a failing input in build-fuzz/TARGET-*.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/../.."
. examples/setup.sh

if [ $# -lt 2 ] || [ ! -f "tests/fuzz/fuzz_$1.c" ] || [ -z "$2" ] || [ -n "$(echo "$2" | tr -d 0-9)" ]; then
    echo "Usage: $0 TARGET SECONDS [LIBFUZZER-FLAG...], for a tests/fuzz/fuzz_TARGET.c" >&2
    exit 2
fi
target=$1
seconds=$2
shift 2

install_packages library examples tests fuzz
flags='-O1 -fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
CC=clang CXX=clang++ configure build-fuzz -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args="$flags" -Dexamples=enabled -Dtests=enabled -Dmpi=disabled
ninja -C build-fuzz tests/fuzz/seeds "tests/fuzz/fuzz_$target"
tests/fuzz/seeds.sh build-fuzz

export OPENBLAS_NUM_THREADS=1
cd build-fuzz
mkdir -p "corpus/$target"
if [ "$target" = options ]; then
    set -- -dict=seeds/options.dict "$@"
fi
if [ "$seconds" -eq 0 ]; then
    set -- -runs=0 "$@"
else
    set -- -max_total_time="$seconds" "$@" "corpus/$target"
fi
exec "tests/fuzz/fuzz_$target" -artifact_prefix="$target-" -timeout=60 -rss_limit_mb=4096 \
    "$@" "seeds/$target"
