/* Named settings for policies, features and environments. */
#ifndef CBANDIT_OPTIONS_H
#define CBANDIT_OPTIONS_H

#include <cbandit/status.h>

CB_BEGIN_DECLS

typedef struct cb_options cb_options;

typedef enum cb_option_type {
    CB_OPTION_NONE = 0, /* of an index past the table */
    CB_OPTION_REAL = 1,
    CB_OPTION_INTEGER = 2,
    CB_OPTION_WORD = 3
} cb_option_type;

/* An empty set: every option at its default. */
CB_API cb_status cb_options_create(cb_options **out);

/* Sets each name=value of a text such as "lambda=1 kernel=gaussian", or none if one is wrong.
 * White space separates them, a later value replaces an earlier one, and the decimal mark is a
 * point in every locale. An unknown name or a value out of range is CB_ERROR_OPTION; so is, when
 * the options are put to use, one that the algorithm does not take. */
CB_API cb_status cb_options_parse(cb_options *options, const char *text);

/* Typed setters. The type must be the option's, but a real option also takes an integer. */
CB_API cb_status cb_options_set_real(cb_options *options, const char *name, double value);
CB_API cb_status cb_options_set_integer(cb_options *options, const char *name, uint64_t value);
CB_API cb_status cb_options_set_word(cb_options *options, const char *name, const char *value);

CB_API void cb_options_destroy(cb_options *options);

/* The table of options. Texts are static, and NULL past the end. Indices may differ between
 * releases; names do not. */
CB_API size_t cb_option_count(void);
CB_API const char *cb_option_name(size_t index);
CB_API cb_option_type cb_option_type_of(size_t index);
CB_API const char *cb_option_allowed(size_t index); /* the range, or the words */
CB_API const char *cb_option_default(size_t index); /* for people: a value or a rule */
CB_API const char *cb_option_help(size_t index);

CB_END_DECLS

#endif
