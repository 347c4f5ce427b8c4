#!/bin/sh
# Shows that the gate can fail: it breaks the interface in a scratch copy, one way at a time.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/../.."
. tests/support/script.sh
snapshot_sources "$scratch/copy"
cd "$scratch/copy"

# edit SED-SCRIPT: applies it to the library as it was copied.
edit() {
    git checkout --quiet .
    for file in $(git ls-files include lib); do
        sed -E "$1" "$file" | cmp -s - "$file" || sed -E -i "$1" "$file"
    done
    ! git diff --quiet || fail "nothing matches $1"
}

gate_fails_with() {
    ! tests/abi/check.sh >"$scratch/gate" 2>&1 || fail "the gate passed a break"
    grep -F -m 1 "$1" "$scratch/gate" ||
        fail "$(cat "$scratch/gate") The gate failed for another reason than: $1"
}

a_changed_parameter_type_fails() {
    edit 's/(cb_space_point\(const cb_space \*space, )size_t/\1uint32_t/'
    gate_fails_with "cb_space_point"
    grep -q 'type size changed' "$scratch/gate" || fail "abidiff did not see the new size"
}

a_removed_function_fails() {
    edit 's/\<cb_log_clear\>/cb_log_empty/'
    gate_fails_with "Removed function"
}

a_renamed_option_fails() {
    edit 's/\{"oversampling"/{"resampling"/'
    gate_fails_with "lost: option oversampling"
}

a_renumbered_enum_fails() {
    edit 's/CB_TARGET_GREEDY = 0/CB_TARGET_GREEDY = -1/'
    gate_fails_with "lost: enum CB_TARGET_GREEDY = 0"
}

additions_and_changes_inside_a_handle_pass() {
    edit 's/CB_ESTIMATOR_IPS = 0,/& CB_ESTIMATOR_NEW = 99,/; s/^( *)cb_log_size;/&\n\1cb_log_new;/'
    sed -i 's/^struct cb_log {/& double added;/' lib/core/log.h
    echo 'CB_API int cb_log_new(void);' >>include/cbandit/log.h
    echo 'int cb_log_new(void) { return 1; }' >>lib/core/log.c
    quietly tests/abi/check.sh
}

a_swapped_handle_fails() {
    edit 's/(cb_log_size\(const )cb_log/\1cb_space/; s/return log \? log->size : 0;/return log != 0;/'
    gate_fails_with "cb_log_size"
    grep -q "cb_space" "$scratch/gate" || fail "abidiff did not see the other handle"
}

prove a_renamed_option_fails
prove a_renumbered_enum_fails
prove additions_and_changes_inside_a_handle_pass
prove a_removed_function_fails
prove a_changed_parameter_type_fails
prove a_swapped_handle_fails
