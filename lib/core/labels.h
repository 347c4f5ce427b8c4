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

/* NULL for an arm that has none. */
const char *cbi_labels_at(const cbi_labels *labels, size_t arm);

/* The arm that has this label, or SIZE_MAX. */
size_t cbi_labels_find(const cbi_labels *labels, const char *label);

/* An arm keeps its first label, and no two share one. */
cb_status cbi_labels_set(cbi_labels *labels, size_t arm, const char *label);

/* Gives so many arms the labels that they have in `source`. A failure may leave some. */
cb_status cbi_labels_inherit(cbi_labels *labels, const cbi_labels *source, size_t arm_count);

/* A section that only a space with labels has. */
void cbi_labels_transfer(cbi_archive *archive, cbi_labels *labels, size_t arm_count);

size_t cbi_labels_memory(const cbi_labels *labels);
void cbi_labels_release(cbi_labels *labels);

#endif
