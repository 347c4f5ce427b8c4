/* A round as an object. An arm is its label, a candidate its index from 0, a continuous action
 * its number or its list of numbers, and a setting of knobs an object. */
#include <math.h>
#include <string.h>

#include "export/export.h"

const char *const probability_kinds[PROBABILITY_KINDS] = {[CB_PROBABILITY_NONE] = "none",
                                                          [CB_PROBABILITY_EXACT] = "exact",
                                                          [CB_PROBABILITY_ESTIMATED] = "estimated",
                                                          [CB_PROBABILITY_DENSITY] = "density",
                                                          [CB_PROBABILITY_MARGINAL] = "marginal"};

static void destroy_record(void *record) {
    cb_record_destroy(record);
}

round_codec codec_create(const model *owner) {
    round_codec self = {.owner = owner,
                        .spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .dense_names = vocabulary_create(),
                        .records = g_ptr_array_new_with_free_func(destroy_record)};
    must(cb_record_create(&self.hasher));
    must(cb_decision_create(codec_space(&self), &self.spare));
    codec_learn_spellings(&self);
    size_t dim = owner->columns.records ? 0 : cb_space_context_dim(codec_space(&self));
    for (size_t i = 0; i < dim; i++) {
        g_autofree char *numbered = g_strdup_printf("x%zu", i + 1);
        vocabulary_add(self.dense_names, encoding_size(&owner->columns) == dim
                                             ? encoding_field(&owner->columns, i)->name
                                             : numbered);
    }
    return self;
}

void codec_free(round_codec *self) {
    g_hash_table_unref(self->spellings);
    vocabulary_destroy(self->dense_names);
    cb_record_destroy(self->hasher);
    g_ptr_array_unref(self->records);
    cb_decision_destroy(self->spare);
}

cb_record *codec_record(round_codec *self, size_t index) {
    while (self->records->len <= index) {
        cb_record *record = NULL;
        must(cb_record_create(&record));
        g_ptr_array_add(self->records, record);
    }
    return g_ptr_array_index(self->records, index);
}

static cJSON *copied_record(round_codec *self, const cb_decision *decision, size_t candidate) {
    must(cb_decision_record(decision, candidate, codec_record(self, 0)));
    return record_to_json(self, codec_record(self, 0));
}

static cJSON *context_to_json(round_codec *self, const cb_decision *decision) {
    if (self->owner->columns.records) {
        return copied_record(self, decision, SIZE_MAX);
    }
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < vocabulary_size(self->dense_names); i++) {
        json_add_number(json, vocabulary_word(self->dense_names, i),
                        cb_decision_context(decision)[i]);
    }
    return json;
}

static cJSON *action_to_json(const round_codec *self, size_t arm, const double *action,
                             bool among_candidates) {
    size_t dim = cb_space_action_dim(codec_space(self));
    if (self->owner->actions.knobs) {
        return setting_to_json(codec_space(self), action);
    }
    if (arm != SIZE_MAX) {
        return among_candidates || arm >= cb_space_arm_count(codec_space(self))
                   ? json_number((double)arm)
                   : cJSON_CreateString(vocabulary_word(self->owner->actions.labels, arm));
    }
    return action && space_is_continuous(codec_space(self)) && dim == 1 ? json_number(*action)
                                                                        : json_numbers(action, dim);
}

static void describe(round_codec *self, const cb_decision *decision, cJSON *json) {
    cJSON_AddItemToObject(json, "context", context_to_json(self, decision));
    const size_t *arms = NULL;
    const double *actions = NULL;
    size_t count = cb_decision_offered(decision, &arms, &actions);
    size_t dim = cb_space_action_dim(codec_space(self));
    bool is_ladder =
        actions && space_is_continuous(codec_space(self)) && cb_decision_arm(decision) != SIZE_MAX;
    if (is_ladder) {
        cJSON_AddItemToObject(json, "ladder", json_numbers(actions, count));
    }
    cJSON *offer = count > 0 && !is_ladder ? cJSON_AddArrayToObject(json, "offer") : NULL;
    for (size_t i = 0; offer && i < count; i++) {
        cJSON_AddItemToArray(offer, arms      ? action_to_json(self, arms[i], NULL, false)
                                    : actions ? json_numbers(actions + i * dim, dim)
                                              : copied_record(self, decision, i));
    }
    bool among_candidates = count > 0 && !arms;
    cJSON_AddItemToObject(json, "action",
                          action_to_json(self, is_ladder ? SIZE_MAX : cb_decision_arm(decision),
                                         cb_decision_action(decision), among_candidates));
    json_add_number(json, "probability", cb_decision_probability(decision));
    cJSON_AddStringToObject(json, "probability_kind",
                            probability_kinds[cb_decision_probability_kind(decision)]);
    const double *baseline_action = NULL;
    size_t baseline = cb_decision_baseline(decision, &baseline_action);
    if (is_ladder && baseline < count) {
        json_add_number(json, "baseline", actions[baseline]);
    } else if (baseline != SIZE_MAX || baseline_action) {
        cJSON_AddItemToObject(json, "baseline",
                              action_to_json(self, baseline, baseline_action, among_candidates));
    }
    outcomes_to_json(decision, json);
    int held_out = 0;
    if (cb_decision_holdout(decision, &held_out) > 0) {
        json_add_number(json, "holdout_share", cb_decision_holdout(decision, NULL));
        json_add_number(json, "held_out", held_out != 0);
    }
    if (cb_decision_payoff(decision)) {
        cJSON_AddItemToObject(json, "payoff", json_numbers(cb_decision_payoff(decision), 2));
    }
    if (cb_decision_position(decision) > 0) {
        json_add_number(json, "position", (double)cb_decision_position(decision));
    }
    if (cb_decision_weight(decision) != 1) {
        json_add_number(json, "round_weight", cb_decision_weight(decision));
    }
}

/* The text goes to cJSON_free. */
static char *description_of(round_codec *self, const cb_decision *decision) {
    cJSON *json = cJSON_CreateObject();
    describe(self, decision, json);
    return json_text(json, false);
}

static char *saved_text(const cb_decision *decision) {
    size_t size = 0;
    must(cb_decision_save(decision, NULL, 0, &size));
    g_autofree guchar *bytes = scratch_array(guchar, size);
    must(cb_decision_save(decision, bytes, size, &size));
    return g_base64_encode(bytes, size);
}

/* Some algorithms note more in a round than can be read from it, such as the direction of a step,
 * and learn from that. Where the description alone would lose it, the saved round goes along. */
void round_to_json(round_codec *self, const cb_decision *decision, cJSON *json) {
    describe(self, decision, json);
    char *text = cJSON_PrintUnformatted(json);
    g_autoptr(cJSON) parsed = cJSON_Parse(text);
    cJSON_free(text);
    failure why;
    if (!round_rebuild(self, parsed, self->spare, &why)) {
        die("a round could not be read back from its export: %s", why.text);
    }
    g_autofree char *own = saved_text(decision);
    g_autofree char *rebuilt = saved_text(self->spare);
    if (strcmp(own, rebuilt) != 0) {
        cJSON_AddStringToObject(json, "algorithm_state", own);
    }
}

/* The saved round is used only while the row still describes it, so that an edit counts. */
bool round_from_json(round_codec *self, const cJSON *json, cb_decision *decision, failure *why) {
    const char *state = cJSON_GetStringValue(json_member(json, "algorithm_state"));
    bool fine = round_rebuild(self, json, decision, why);
    if (!fine || !state) {
        return fine;
    }
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(state, &size);
    if (cb_decision_load(self->spare, bytes, size) != CB_OK) {
        return failed(why, "\"algorithm_state\" is damaged: %s", cb_last_error());
    }
    char *described = description_of(self, decision);
    char *saved = description_of(self, self->spare);
    fine = strcmp(described, saved) != 0 || succeeded(cb_decision_load(decision, bytes, size), why);
    cJSON_free(described);
    cJSON_free(saved);
    return fine;
}
