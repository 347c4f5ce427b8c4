#!/bin/sh
# Usage: tests/abi/old_programs.sh BUILD COMMIT, from the root of the repository.
# Builds a release's examples, its tool and its test of the C++ wrapper against that release's
# shared library, and runs them unchanged with the library of BUILD.
set -eu
. tests/support/script.sh
today=$(realpath "$1")/lib
git archive "$2" | tar -x -C "$scratch"
cd "$scratch"

# The tool is the largest program at hand, but it holds its own copy of the library.
sed -i 's/get_static_lib/get_shared_lib/' examples/meson.build
quietly meson setup build -Dexamples=enabled -Dtests=enabled -Dmpi=disabled -Dbuildtype=plain
programs=$(ninja -C build -t targets all | sed -n 's/: c\(pp\)\?_LINKER$//p' |
    grep -E '^examples/(quickstart|continuous/|records/|service/)|/test_wrapper$')
# shellcheck disable=SC2086 # one word a program
quietly ninja -C build examples/cbandit $programs

export LD_LIBRARY_PATH="$today" OPENBLAS_NUM_THREADS=1

# run PROGRAM [ARGUMENT...]
run() {
    echo "[ RUN      ] $*"
    ldd "$1" | grep -qF "$today/" || fail "$1 does not load the library in $today"
    quietly "$@"
    echo "[       OK ] $*"
}

for program in $programs; do
    # From release 1.1 on, the example of a service takes a folder for its journal.
    if [ "${program##*/}" = serve ] && grep -q cb_service_open examples/service/serve.c; then
        run "build/$program" journal
    else
        run "build/$program"
    fi
done
for table in digits diabetes; do
    run build/examples/cbandit play "examples/data/$table.csv" --save model.cb
    run build/examples/cbandit choose model.cb "examples/data/$table.csv"
    run build/examples/cbandit inspect model.cb
done
run build/examples/cbandit play examples/data/digits.csv --policy random --log log.csv
run build/examples/cbandit train log.csv --save model.cb
run build/examples/cbandit evaluate model.cb log.csv
