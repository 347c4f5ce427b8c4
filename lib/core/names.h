/* Helping with a misspelt name. */
#ifndef CBI_CORE_NAMES_H
#define CBI_CORE_NAMES_H

#include <stddef.h>

/* Of the names that `name_at` lists until NULL, the one fewest edits from `name`. */
const char *cbi_nearest_name(const char *name, const char *(*name_at)(size_t));

/* Writes those names, with commas between them, and returns `text`. */
const char *cbi_list_names(const char *(*name_at)(size_t), char *text, size_t capacity);

#endif
