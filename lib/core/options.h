/* A set of option values, and which of them the user chose. */
#ifndef CBI_CORE_OPTIONS_H
#define CBI_CORE_OPTIONS_H

#include "core/archive.h"
#include "core/option_table.h"

typedef uint64_t cbi_option_set;

#define CBI_TAKES(name) (UINT64_C(1) << CBI_OPT_##name)

/* A plain value: copy it by assignment. All zero is the empty set. */
struct cb_options {
    cbi_option_set chosen;
    cbi_option_value values[CBI_OPT_COUNT];
};

static inline bool cbi_option_in(cbi_option_set set, cbi_option option) {
    return (set >> option) & 1;
}

/* Everything that reads options takes NULL for the empty set. */
static inline bool cbi_option_is_set(const cb_options *options, cbi_option option) {
    return options && cbi_option_in(options->chosen, option);
}

/* Without the setters' checks. */
static inline void cbi_option_put(cb_options *options, cbi_option option, cbi_option_value value) {
    options->values[option] = value;
    options->chosen |= UINT64_C(1) << option;
}

/* The user's value, or else the table's. The integer of a word is its place in the list. */
double cbi_option_real(const cb_options *options, cbi_option option);
uint64_t cbi_option_integer(const cb_options *options, cbi_option option);

/* The user's value, or else the caller's own default. */
double cbi_option_real_or(const cb_options *options, cbi_option option, double fallback);
uint64_t cbi_option_integer_or(const cb_options *options, cbi_option option, uint64_t fallback);

/* Refuses an option outside `taken`, and names `user` and what it takes. */
cb_status cbi_options_check(const cb_options *options, cbi_option_set taken, const char *user);

/* Refuses an option in `unused`, which has no effect `when`, as in "with adapt=off". */
cb_status cbi_options_forbid(const cb_options *options, cbi_option_set unused, const char *when);

void cbi_options_transfer(cbi_archive *archive, cb_options *options);

#endif
