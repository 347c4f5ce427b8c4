#!/bin/sh
# The ABI gate: programs built against any earlier release must still run. Additions pass.
# It goes on after a check has failed, so that one run shows every break.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/../.."
. tests/abi/describe.sh

the_version_script_lists_what_the_headers_declare() {
    listed_functions <lib/cbandit.map | diff - "$scratch/declared" ||
        fail "lib/cbandit.map (<) differs from the headers (>); run tests/abi/refresh.sh"
}

only_those_functions_are_exported_and_each_has_a_version() {
    nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' |
        sed -E 's/@@CBANDIT_[0-9.]+$//; t; s/$/ (unversioned)/' | sort |
        diff - "$scratch/declared" || fail "the exports (<) differ from the headers (>)"
}

no_pinned_name_or_value_is_lost() {
    pins >"$scratch/now"
    awk 'NR == FNR { now[$0]; if ($1 == "limit") limit[$2] = $3; next }
         !($0 in now) && !($1 == "limit" && limit[$2] + 0 >= $3 + 0) { print "lost: " $0; lost = 1 }
         END { exit lost }' "$scratch/now" tests/abi/pins.txt
}

no_function_or_type_has_changed() {
    dump >"$scratch/now.abi"
    abidiff --no-default-suppression --no-added-syms tests/abi/libcbandit.abi "$scratch/now.abi"
}

build_library
declared_functions >"$scratch/declared"
outcome=0
for check in the_version_script_lists_what_the_headers_declare \
    only_those_functions_are_exported_and_each_has_a_version \
    no_pinned_name_or_value_is_lost no_function_or_type_has_changed; do
    # As a job, since a condition would switch -e off inside the check.
    prove "$check" &
    wait $! || { echo "[  FAILED  ] $check" && outcome=1; }
done
[ "$outcome" -eq 0 ]
