#include "input/vocabulary.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "support/program.h"

typedef struct entry {
    size_t index, uses;
    char word[];
} entry;

struct vocabulary {
    GPtrArray *entries;
    GHashTable *by_word;
};

vocabulary *vocabulary_create(void) {
    vocabulary *words = g_new(vocabulary, 1);
    words->entries = g_ptr_array_new_with_free_func(g_free);
    words->by_word = g_hash_table_new(g_str_hash, g_str_equal);
    return words;
}

void vocabulary_destroy(vocabulary *words) {
    if (words) {
        g_hash_table_unref(words->by_word);
        g_ptr_array_unref(words->entries);
        g_free(words);
    }
}

size_t vocabulary_add(vocabulary *words, const char *word) {
    entry *found = g_hash_table_lookup(words->by_word, word);
    if (!found) {
        size_t size = strlen(word) + 1;
        found = g_malloc0(sizeof *found + size);
        found->index = words->entries->len;
        memcpy(found->word, word, size);
        g_ptr_array_add(words->entries, found);
        g_hash_table_insert(words->by_word, found->word, found);
    }
    found->uses++;
    return found->index;
}

size_t vocabulary_find(const vocabulary *words, const char *word) {
    const entry *found = g_hash_table_lookup(words->by_word, word);
    return found ? found->index : SIZE_MAX;
}

size_t vocabulary_match(const vocabulary *words, const char *word) {
    size_t found = vocabulary_find(words, word);
    if (found != SIZE_MAX) {
        return found;
    }
    size_t matches = 0;
    for (size_t i = 0; i < vocabulary_size(words); i++) {
        if (g_ascii_strcasecmp(word, vocabulary_word(words, i)) == 0) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : SIZE_MAX;
}

size_t vocabulary_size(const vocabulary *words) {
    return words->entries->len;
}

const char *vocabulary_word(const vocabulary *words, size_t index) {
    return ((const entry *)g_ptr_array_index(words->entries, index))->word;
}

size_t vocabulary_uses(const vocabulary *words, size_t index) {
    return ((const entry *)g_ptr_array_index(words->entries, index))->uses;
}

static int most_used_first(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    return a->uses != b->uses ? (a->uses < b->uses ? 1 : -1) : (a->index > b->index ? 1 : -1);
}

vocabulary *vocabulary_commonest(const vocabulary *words, size_t count) {
    size_t size = vocabulary_size(words);
    g_autofree entry *ranking = scratch_array(entry, size + 1);
    g_autofree gboolean *kept = scratch_array(gboolean, size + 1);
    for (size_t i = 0; i < size; i++) {
        ranking[i] = (entry){.index = i, .uses = vocabulary_uses(words, i)};
    }
    qsort(ranking, size, sizeof *ranking, most_used_first);
    for (size_t i = 0; i < MIN(count, size); i++) {
        kept[ranking[i].index] = TRUE;
    }
    vocabulary *commonest = vocabulary_create();
    for (size_t i = 0; i < size; i++) {
        if (kept[i]) {
            vocabulary_add(commonest, vocabulary_word(words, i));
        }
    }
    return commonest;
}

vocabulary *vocabulary_sorted(const vocabulary *words, int (*order)(const void *, const void *)) {
    size_t count = vocabulary_size(words);
    g_autofree const char **texts = scratch_array(const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        texts[i] = vocabulary_word(words, i);
    }
    qsort(texts, count, sizeof *texts, order);
    vocabulary *sorted = vocabulary_create();
    for (size_t i = 0; i < count; i++) {
        vocabulary_add(sorted, texts[i]);
    }
    return sorted;
}
