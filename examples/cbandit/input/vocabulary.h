/* Distinct texts, numbered in order of arrival, with how often each came. */
#ifndef CBANDIT_TOOL_VOCABULARY_H
#define CBANDIT_TOOL_VOCABULARY_H

#include <stddef.h>

typedef struct vocabulary vocabulary;

vocabulary *vocabulary_create(void);
void vocabulary_destroy(vocabulary *words);

size_t vocabulary_add(vocabulary *words, const char *word);        /* copies it; gives its number */
size_t vocabulary_find(const vocabulary *words, const char *word); /* SIZE_MAX if absent */

/* The word itself, or else the only one that differs in case alone, as TRUE does from true. */
size_t vocabulary_match(const vocabulary *words, const char *word);

size_t vocabulary_size(const vocabulary *words);
const char *vocabulary_word(const vocabulary *words, size_t index);
size_t vocabulary_uses(const vocabulary *words, size_t index);

/* The `count` most used words, in their old order; ties go to the earlier. */
vocabulary *vocabulary_commonest(const vocabulary *words, size_t count);

/* A copy in the order of a comparison for qsort, which is given pointers to two words. */
vocabulary *vocabulary_sorted(const vocabulary *words, int (*order)(const void *, const void *));

#endif
