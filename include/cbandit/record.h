/* Contexts and candidates as hosts have them: named numbers, categories, text and vectors. */
#ifndef CBANDIT_RECORD_H
#define CBANDIT_RECORD_H

#include <cbandit/status.h>

/* As a context_dim: contexts are records. As the action_dim of a points space with no fixed
 * points: so are the candidates. */
#define CB_RECORD SIZE_MAX

#define CB_MAX_FIELDS 4096          /* names in a record, or that one policy has learned from */
#define CB_MAX_NAME_LENGTH 255      /* bytes in a field's name */
#define CB_MAX_RECORD_BYTES 1048576 /* of one text or category; of a record, at about 8 a value */
#define CB_MAX_CANDIDATES 10000     /* records in one offer */
#define CB_MAX_PAIRS 1048576        /* a context's values times one candidate's */

CB_BEGIN_DECLS

/* Named values, owned by the caller and reusable. Calls that take one copy what they need, and any
 * number of them may read it at once. No schema is declared: fields come in any order, and may be
 * missing or new. A name keeps one type in a record. Given later with another type or length, it is
 * a separate field to a policy.
 *
 * Values are hashed as they are added, so keep a catalogue as records and offer them many times. */
typedef struct cb_record cb_record;

CB_API cb_status cb_record_create(cb_record **out);

/* Forgets the fields and keeps the memory. */
CB_API cb_status cb_record_clear(cb_record *record);

/* A quantity in any units, which replaces the field's last. NaN means that it is missing. */
CB_API cb_status cb_record_set_number(cb_record *record, const char *name, double value);

/* An embedding, or any row of quantities. NaN means missing. */
CB_API cb_status cb_record_set_vector(cb_record *record, const char *name, const double *values,
                                      size_t count);

/* A country or an id: its bytes are compared exactly, and never read as a quantity. Several under
 * one name are tags. */
CB_API cb_status cb_record_add_category(cb_record *record, const char *name, const char *value);

/* A whole number or a boolean as a category, such as a store's number. They are spelt "3", "-3",
 * "true" and "false", as the tool and the Python package spell them. */
CB_API cb_status cb_record_add_integer(cb_record *record, const char *name, int64_t value);
CB_API cb_status cb_record_add_boolean(cb_record *record, const char *name, int value);

/* Free text, which counts as the set of its words, whatever their case. */
CB_API cb_status cb_record_add_text(cb_record *record, const char *name, const char *utf8);

typedef enum cb_field_kind {
    CB_FIELD_NUMBER = 0,
    CB_FIELD_VECTOR = 1,
    CB_FIELD_CATEGORY = 2,
    CB_FIELD_TEXT = 3
} cb_field_kind;

/* Reads a field back; their order is not the host's. Names and numbers are kept as they came. A
 * category or a word is kept only as its 64-bit hash, which for a category is XXH3 of its bytes.
 * `name` has room for CB_MAX_NAME_LENGTH + 1 bytes. One of *numbers and *hashes receives *count
 * values, borrowed until the record next changes, and the other NULL. Any output may be NULL. */
CB_API size_t cb_record_field_count(const cb_record *record);
CB_API cb_status cb_record_field(const cb_record *record, size_t index, char *name,
                                 cb_field_kind *kind, size_t *count, const double **numbers,
                                 const uint64_t **hashes);

/* Gives a record a new field of categories or text by its hashes, which ascend as cb_record_field
 * gives them. A policy cannot tell it from the original. */
CB_API cb_status cb_record_set_hashes(cb_record *record, const char *name, cb_field_kind kind,
                                      const uint64_t *hashes, size_t count);

CB_API void cb_record_destroy(cb_record *record);

CB_END_DECLS

#endif
