/* A journal's rounds as CSV or JSON lines, and back. docs/tool.md describes the columns.
 *
 * A round is a JSON object. In CSV each member is a cell, and each field of the context is one too.
 * A cell holds JSON, but for a text that cannot be mistaken for any. */
#ifndef CBANDIT_TOOL_EXPORT_H
#define CBANDIT_TOOL_EXPORT_H

#include "knobs_json.h"
#include "logs/journal.h"

#define CONTEXT_PREFIX "context."

/* These die on failure. */
void export_write(const journal *source, const char *path, bool as_json);

/* Whether a file starts as an export does. */
bool export_starts_file(const text_input *lines);

/* Takes over the lines. If the first row does not describe the space, the model that is given
 * stands for the journal's own. */
journal export_read(text_input *lines, const table_rules *rules, const cb_policy *stand_in);

/* ---- Their parts ---- */

/* The space and the note of a policy. The second makes a blank policy that has them. */
cJSON *space_to_json(const cb_policy *policy);
bool space_from_json(const cJSON *json, cb_policy **out, failure *why);

/* What turns rounds into JSON and back. */
typedef struct round_codec {
    const model *owner;    /* its labels and its columns' names are used */
    GHashTable *spellings; /* from a hash, as it is written, to a category that the owner lists */
    vocabulary *dense_names;
    cb_record *hasher;
    GPtrArray *records; /* the context, then the candidates */
    cb_decision *spare;
} round_codec;

round_codec codec_create(const model *owner);
void codec_free(round_codec *self);

cb_record *codec_record(round_codec *self, size_t index);

static inline const cb_space *codec_space(const round_codec *self) {
    return cb_policy_space(self->owner->policy);
}

enum { PROBABILITY_KINDS = CB_PROBABILITY_MARGINAL + 1 };
extern const char *const probability_kinds[PROBABILITY_KINDS];

/* Sets the spellings. */
void codec_learn_spellings(round_codec *self);
cJSON *record_to_json(const round_codec *self, const cb_record *record);
bool record_from_json(round_codec *self, const cJSON *json, cb_record *record, failure *why);

/* Adds all that a decision holds to an object; the second puts it back. */
void round_to_json(round_codec *self, const cb_decision *decision, cJSON *json);
bool round_from_json(round_codec *self, const cJSON *json, cb_decision *decision, failure *why);

/* The same from the readable members alone. */
bool round_rebuild(round_codec *self, const cJSON *json, cb_decision *decision, failure *why);

/* Known values are offered before the round is described, and its outcomes are given after. */
void outcomes_to_json(const cb_decision *decision, cJSON *json);
bool known_from_json(const cJSON *json, cb_decision *decision, failure *why);
bool outcomes_from_json(const cJSON *json, cb_decision *decision, failure *why);

/* The library's message as the failure. */
static inline bool succeeded(cb_status status, failure *why) {
    return status == CB_OK || failed(why, "%s", cb_last_error());
}

#endif
