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
 * missing or new. A name keeps one type, in a record and among a policy's contexts or candidates.
 *
 * Values are hashed as they are added, so keep a catalogue as records and offer them many times. */
typedef struct cb_record cb_record;

CB_API cb_status cb_record_create(cb_record **out);

/* Forgets the fields and keeps the memory. */
CB_API cb_status cb_record_clear(cb_record *record);

/* A quantity in any units, which replaces the field's last. NaN means that it is missing. */
CB_API cb_status cb_record_set_number(cb_record *record, const char *name, double value);

/* An embedding, or any row of quantities. A name keeps one `count`; NaN means missing. */
CB_API cb_status cb_record_set_vector(cb_record *record, const char *name, const double *values,
                                      size_t count);

/* A country or an id: its bytes are compared exactly, and never read as a quantity. Several under
 * one name are tags. */
CB_API cb_status cb_record_add_category(cb_record *record, const char *name, const char *value);

/* Free text, which counts as the set of its words, whatever their case. */
CB_API cb_status cb_record_add_text(cb_record *record, const char *name, const char *utf8);

CB_API void cb_record_destroy(cb_record *record);

CB_END_DECLS

#endif
