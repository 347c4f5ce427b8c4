/* A round as an object. An arm is its label, a candidate its index from 0, and a continuous action
 * its number or its list of numbers. */
#include <math.h>
#include <string.h>

#include "export/export.h"

static const char *const probability_kinds[] = {[CB_PROBABILITY_NONE] = "none",
                                                [CB_PROBABILITY_EXACT] = "exact",
                                                [CB_PROBABILITY_ESTIMATED] = "estimated",
                                                [CB_PROBABILITY_DENSITY] = "density",
                                                [CB_PROBABILITY_MARGINAL] = "marginal"};

static void destroy_record(void *record) {
    cb_record_destroy(record);
}

static const cb_space *space_of(const round_codec *self) {
    return cb_policy_space(self->owner->policy);
}

round_codec codec_create(const model *owner) {
    round_codec self = {.owner = owner,
                        .spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .dense_names = vocabulary_create(),
                        .records = g_ptr_array_new_with_free_func(destroy_record)};
    must(cb_record_create(&self.hasher));
    must(cb_decision_create(space_of(&self), &self.spare));
    codec_learn_spellings(&self);
    size_t dim = owner->columns.records ? 0 : cb_space_context_dim(space_of(&self));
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

static cb_record *record_at(round_codec *self, size_t index) {
    while (self->records->len <= index) {
        cb_record *record = NULL;
        must(cb_record_create(&record));
        g_ptr_array_add(self->records, record);
    }
    return g_ptr_array_index(self->records, index);
}

static cJSON *copied_record(round_codec *self, const cb_decision *decision, size_t candidate) {
    must(cb_decision_record(decision, candidate, record_at(self, 0)));
    return record_to_json(self, record_at(self, 0));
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
    size_t dim = cb_space_action_dim(space_of(self));
    if (arm != SIZE_MAX) {
        return among_candidates || arm >= cb_space_arm_count(space_of(self))
                   ? json_number((double)arm)
                   : cJSON_CreateString(vocabulary_word(self->owner->actions.labels, arm));
    }
    return space_is_continuous(space_of(self)) && dim == 1 ? json_number(*action)
                                                           : json_numbers(action, dim);
}

static void describe(round_codec *self, const cb_decision *decision, cJSON *json) {
    cJSON_AddItemToObject(json, "context", context_to_json(self, decision));
    const size_t *arms = NULL;
    const double *actions = NULL;
    size_t count = cb_decision_offered(decision, &arms, &actions);
    size_t dim = cb_space_action_dim(space_of(self));
    cJSON *offer = count > 0 ? cJSON_AddArrayToObject(json, "offer") : NULL;
    for (size_t i = 0; i < count; i++) {
        cJSON_AddItemToArray(offer, arms      ? action_to_json(self, arms[i], NULL, false)
                                    : actions ? json_numbers(actions + i * dim, dim)
                                              : copied_record(self, decision, i));
    }
    bool among_candidates = count > 0 && !arms;
    cJSON_AddItemToObject(json, "action",
                          action_to_json(self, cb_decision_arm(decision),
                                         cb_decision_action(decision), among_candidates));
    json_add_number(json, "probability", cb_decision_probability(decision));
    cJSON_AddStringToObject(json, "probability_kind",
                            probability_kinds[cb_decision_probability_kind(decision)]);
    const double *baseline_action = NULL;
    size_t baseline = cb_decision_baseline(decision, &baseline_action);
    if (baseline != SIZE_MAX || baseline_action) {
        cJSON_AddItemToObject(json, "baseline",
                              action_to_json(self, baseline, baseline_action, among_candidates));
    }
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

/* What is absent or null stands for `usual`. */
static bool read_number(const cJSON *json, const char *name, double usual, double *value,
                        failure *why) {
    const cJSON *item = json_member(json, name);
    *value = cJSON_IsNumber(item) ? item->valuedouble : usual;
    return !item || cJSON_IsNull(item) || cJSON_IsNumber(item) ||
           failed(why, "\"%s\" is not a number", name);
}

static bool index_from_json(const cJSON *item, size_t *index) {
    double value = cJSON_GetNumberValue(item);
    bool fits = value >= 0 && value < CB_MAX_ARMS && value == floor(value);
    *index = fits ? (size_t)value : SIZE_MAX;
    return fits;
}

/* Gives an arm, or else SIZE_MAX and fills `action`. */
static bool action_from_json(const round_codec *self, const cJSON *item, size_t *arm,
                             double *action, failure *why) {
    const action_set *actions = &self->owner->actions;
    size_t dim = actions->candidates ? 0 : cb_space_action_dim(space_of(self));
    *arm = SIZE_MAX;
    if (cJSON_IsString(item)) {
        *arm = actions->labels ? actions_find(actions, item->valuestring) : SIZE_MAX;
        return *arm != SIZE_MAX ||
               failed(why, "\"%.60s\" is not one of the arms", item->valuestring);
    }
    if (cJSON_IsNumber(item) && space_is_continuous(space_of(self)) && dim == 1) {
        *action = item->valuedouble;
        return true;
    }
    return index_from_json(item, arm) || (dim > 0 && json_read_numbers(item, action, dim, NAN)) ||
           failed(why, "an action is missing, or is not of the kind that the space has");
}

static bool offer_from_json(round_codec *self, const cJSON *list, cb_decision *decision,
                            failure *why) {
    size_t count = (size_t)cJSON_GetArraySize(list);
    size_t dim = cb_space_action_dim(space_of(self));
    if (count == 0) {
        return dim != CB_RECORD ? succeeded(cb_decision_offer_all(decision), why)
                                : failed(why, "the round has no candidates in \"offer\"");
    }
    if (count > (dim == CB_RECORD ? CB_MAX_CANDIDATES : CB_MAX_VALUES / MAX(dim, 1))) {
        return failed(why, "\"offer\" is past the library's limit");
    }
    bool of_arms = cJSON_IsString(list->child);
    g_autofree size_t *arms = scratch_array(size_t, count);
    g_autofree double *actions = scratch_array(double, dim == CB_RECORD ? 0 : count * dim + 1);
    bool fine = true;
    const cJSON *item = list->child;
    for (size_t i = 0; fine && i < count; i++, item = item->next) {
        fine = dim == CB_RECORD ? record_from_json(self, item, record_at(self, 1 + i), why)
                                : action_from_json(self, item, &arms[i], actions + i * dim, why);
    }
    if (!fine) {
        return false;
    }
    if (dim == CB_RECORD) {
        return succeeded(cb_decision_offer_records(
                             decision, (const cb_record *const *)self->records->pdata + 1, count),
                         why);
    }
    if (space_is_continuous(space_of(self)) && count == 2) {
        return succeeded(cb_decision_offer_range(decision, actions, actions + dim, dim), why);
    }
    return succeeded(of_arms ? cb_decision_offer_arms(decision, arms, count)
                             : cb_decision_offer_actions(decision, actions, count, dim),
                     why);
}

static bool context_from_json(round_codec *self, const cJSON *json, double *context,
                              cb_decision *decision, failure *why) {
    if (self->owner->columns.records) {
        return record_from_json(self, json, record_at(self, 0), why) &&
               succeeded(cb_decision_offer_context(decision, record_at(self, 0)), why);
    }
    for (size_t i = 0; i < vocabulary_size(self->dense_names); i++) {
        context[i] = cJSON_GetNumberValue(json_member(json, vocabulary_word(self->dense_names, i)));
        if (isnan(context[i])) {
            return failed(why, "the context has no number \"%.60s\"",
                          vocabulary_word(self->dense_names, i));
        }
    }
    return true;
}

static bool baseline_from_json(const round_codec *self, const cJSON *item, double *action,
                               cb_decision *decision, failure *why) {
    size_t arm = SIZE_MAX;
    bool given = item && !cJSON_IsNull(item);
    if (given && !action_from_json(self, item, &arm, action, why)) {
        return false;
    }
    bool has_coordinates = given && arm == SIZE_MAX;
    return succeeded(
        cb_decision_offer_baseline(decision, arm, has_coordinates ? action : NULL,
                                   has_coordinates ? cb_space_action_dim(space_of(self)) : 0),
        why);
}

static bool payoff_from_json(const round_codec *self, const cJSON *item, cb_decision *decision,
                             failure *why) {
    double payoff[2];
    return cb_space_kind_of(space_of(self)) != CB_SPACE_PRICE ||
           (json_read_numbers(item, payoff, 2, NAN)
                ? succeeded(cb_decision_offer_payoff(decision, payoff[0], payoff[1]), why)
                : failed(why, "\"payoff\" is not a list of an offset and a slope"));
}

static bool details_from_json(const cJSON *json, cb_decision *decision, failure *why) {
    const char *name = cJSON_GetStringValue(json_member(json, "probability_kind"));
    cb_probability_kind kind = CB_PROBABILITY_NONE;
    while (g_strcmp0(name, probability_kinds[kind]) != 0) {
        if (++kind == G_N_ELEMENTS(probability_kinds)) {
            return failed(
                why, "\"probability_kind\" is not none, exact, estimated, density or marginal");
        }
    }
    double probability = NAN;
    double position = 0;
    double weight = 1;
    double share = 0;
    double held_out = 0;
    return read_number(json, "probability", NAN, &probability, why) &&
           read_number(json, "position", 0, &position, why) &&
           read_number(json, "round_weight", 1, &weight, why) &&
           read_number(json, "holdout_share", 0, &share, why) &&
           read_number(json, "held_out", 0, &held_out, why) &&
           (kind == CB_PROBABILITY_NONE ||
            succeeded(cb_decision_set_probability(decision, probability, kind), why)) &&
           succeeded(cb_decision_set_position(decision, position >= 0 && position < CB_MAX_ARMS
                                                            ? (size_t)position
                                                            : CB_MAX_ARMS),
                     why) &&
           (weight == 1 || succeeded(cb_decision_set_weight(decision, weight), why)) &&
           (share == 0 || succeeded(cb_decision_set_holdout(decision, share, held_out != 0), why));
}

static bool rebuild(round_codec *self, const cJSON *json, cb_decision *decision, failure *why) {
    size_t context_dim = cb_space_context_dim(space_of(self));
    size_t dim = self->owner->actions.candidates ? 0 : cb_space_action_dim(space_of(self));
    g_autofree double *context = scratch_array(double, vocabulary_size(self->dense_names));
    g_autofree double *action = scratch_array(double, dim + 1);
    size_t arm = SIZE_MAX;
    return context_from_json(self, json_member(json, "context"), context, decision, why) &&
           offer_from_json(self, json_member(json, "offer"), decision, why) &&
           payoff_from_json(self, json_member(json, "payoff"), decision, why) &&
           baseline_from_json(self, json_member(json, "baseline"), action, decision, why) &&
           action_from_json(self, json_member(json, "action"), &arm, action, why) &&
           succeeded(arm != SIZE_MAX
                         ? cb_decision_set_arm(decision, context, context_dim, arm)
                         : cb_decision_set_action(decision, context, context_dim, action, dim),
                     why) &&
           details_from_json(json, decision, why);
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
    if (!rebuild(self, parsed, self->spare, &why)) {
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
    bool fine = rebuild(self, json, decision, why);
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
