#!/bin/sh
# Shows that the gate can fail: it breaks the interface in a scratch copy, in five ways.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/../.."
. tests/support/script.sh
snapshot_sources "$root" "$scratch/copy"
cd "$scratch/copy"

# edit SED-SCRIPT: applies it to the library. A header keeps its time, so that only the sources
# that change are compiled again.
edit() {
    changed=$(git ls-files -z include lib | xargs -0 sed -E -n -s "$1; T; F" | sort -u)
    [ -n "$changed" ] || fail "nothing matches $1"
    for file in $changed; do
        touch -r "$file" "$scratch/time"
        sed -E -i "$1" "$file"
        [ "${file##*.}" != h ] || touch -r "$scratch/time" "$file"
    done
}

additions_and_changes_inside_a_handle_pass() {
    edit 's/CB_ESTIMATOR_IPS = 0,/& CB_ESTIMATOR_NEW = 99,/'
    edit 's/^( *)cb_log_size;/&\n\1cb_log_new;/'
    edit 's/^struct cb_log \{/& double added;/'
    echo 'CB_API int cb_log_new(void);' >>include/cbandit/log.h
    echo 'int cb_log_new(void) { return 1; }' >>lib/core/log.c
    quietly tests/abi/check.sh
}

# reports CHECK TEXT: that check failed, and gave this reason.
reports() {
    sed -n "/RUN .* $1/,/\] $1/p" "$scratch/gate" >"$scratch/check"
    if ! grep -q FAILED "$scratch/check" || ! grep -F -m 1 "$2" "$scratch/check"; then
        fail "$(cat "$scratch/gate") The check $1 did not fail with: $2"
    fi
}

each_break_fails_for_its_own_reason() {
    edit 's/\{"oversampling"/{"resampling"/'
    edit 's/CB_TARGET_GREEDY = 0/CB_TARGET_GREEDY = -1/'
    edit 's/\<cb_log_clear\>/cb_log_empty/'
    edit 's/(cb_policy_level_rounds\(const cb_policy \*policy, )size_t/\1uint32_t/'
    edit 's/(cb_evaluation_mean_weight\(const )cb_evaluation/\1cb_space/'
    edit 's/evaluation \? evaluation->mean_weight : 0;/evaluation != 0;/'
    ! tests/abi/check.sh >"$scratch/gate" 2>&1 || fail "the gate passed a break"
    reports no_pinned_name_or_value_is_lost "lost: option oversampling"
    reports no_pinned_name_or_value_is_lost "lost: enum CB_TARGET_GREEDY = 0"
    reports no_function_or_type_has_changed "cb_log_clear"
    reports no_function_or_type_has_changed "type size changed from 64 to 32"
    reports no_function_or_type_has_changed "cb_evaluation_mean_weight"
}

prove additions_and_changes_inside_a_handle_pass
prove each_break_fails_for_its_own_reason
