/* The labels of a space's arms, which are found by arm and by text. */
#ifndef CBI_CORE_LABELS_H
#define CBI_CORE_LABELS_H

#include <cbandit/space.h>

#include "core/archive.h"

/* All zero is a space with no labels. */
typedef struct cbi_labels {
    char *texts; /* one after another, each terminated */
    size_t texts_size, texts_capacity;
    size_t *starts; /* by arm: 1 + its label's place in `texts`, or 0 for none */
    size_t starts_capacity;
    size_t *slots; /* a hash table with linear probing: 1 + an arm, or 0 */
    size_t slot_count, label_count;
} cbi_labels;

cb_status cbi_space_set_label(cb_space *space, size_t arm, const char *label);

/* Gives the arms of `space` the labels that they have in `source`. A failure may leave some. */
cb_status cbi_labels_inherit(cb_space *space, const cb_space *source);

/* A section that only a space with labels has. */
void cbi_labels_transfer(cbi_archive *archive, cb_space *space);

size_t cbi_labels_memory(const cbi_labels *labels);
void cbi_labels_release(cbi_labels *labels);

#endif
