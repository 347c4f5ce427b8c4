/* From the members of a round's object to a decision. */
#include <math.h>

#include "export/export.h"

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
    size_t dim = actions->candidates ? 0 : cb_space_action_dim(codec_space(self));
    *arm = SIZE_MAX;
    if (actions->knobs && !cJSON_IsArray(item)) {
        return cJSON_IsObject(item) ? setting_from_json(actions->knobs, item, action, why)
                                    : failed(why, "a setting is missing, or is not an object");
    }
    if (cJSON_IsString(item)) {
        *arm = actions->labels ? actions_find(actions, item->valuestring) : SIZE_MAX;
        return *arm != SIZE_MAX ||
               failed(why, "\"%.60s\" is not one of the arms", item->valuestring);
    }
    if (cJSON_IsNumber(item) && space_is_continuous(codec_space(self)) && dim == 1) {
        *action = item->valuedouble;
        return true;
    }
    return index_from_json(item, arm) || (dim > 0 && json_read_numbers(item, action, dim, NAN)) ||
           failed(why, "an action is missing, or is not of the kind that the space has");
}

static bool offer_from_json(round_codec *self, const cJSON *list, cb_decision *decision,
                            failure *why) {
    size_t count = (size_t)cJSON_GetArraySize(list);
    size_t dim = cb_space_action_dim(codec_space(self));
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
        fine = dim == CB_RECORD ? record_from_json(self, item, codec_record(self, 1 + i), why)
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
    if ((space_is_continuous(codec_space(self)) || self->owner->actions.knobs) && count == 2) {
        return succeeded(cb_decision_offer_range(decision, actions, actions + dim, dim), why);
    }
    return succeeded(of_arms ? cb_decision_offer_arms(decision, arms, count)
                             : cb_decision_offer_actions(decision, actions, count, dim),
                     why);
}

static bool ladder_from_json(const cJSON *list, cb_decision *decision, failure *why) {
    size_t count = (size_t)cJSON_GetArraySize(list);
    g_autofree double *prices = scratch_array(double, count + 1);
    return !list || (json_read_numbers(list, prices, count, NAN)
                         ? succeeded(cb_decision_offer_actions(decision, prices, count, 1), why)
                         : failed(why, "\"ladder\" is not a list of prices"));
}

static bool context_from_json(round_codec *self, const cJSON *json, double *context,
                              cb_decision *decision, failure *why) {
    if (self->owner->columns.records) {
        return record_from_json(self, json, codec_record(self, 0), why) &&
               succeeded(cb_decision_offer_context(decision, codec_record(self, 0)), why);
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
                                   has_coordinates ? cb_space_action_dim(codec_space(self)) : 0),
        why);
}

static bool payoff_from_json(const round_codec *self, const cJSON *item, cb_decision *decision,
                             failure *why) {
    double payoff[2];
    return cb_space_kind_of(codec_space(self)) != CB_SPACE_PRICE ||
           (json_read_numbers(item, payoff, 2, NAN)
                ? succeeded(cb_decision_offer_payoff(decision, payoff[0], payoff[1]), why)
                : failed(why, "\"payoff\" is not a list of an offset and a slope"));
}

static bool details_from_json(const cJSON *json, cb_decision *decision, failure *why) {
    const char *name = cJSON_GetStringValue(json_member(json, "probability_kind"));
    cb_probability_kind kind = CB_PROBABILITY_NONE;
    while (g_strcmp0(name, probability_kinds[kind]) != 0) {
        if (kind++ == CB_PROBABILITY_MARGINAL) {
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
            (isnan(probability)
                 ? failed(why,
                          "\"probability\" is missing; give it, or make \"probability_kind\" none")
                 : succeeded(cb_decision_set_probability(decision, probability, kind), why))) &&
           succeeded(cb_decision_set_position(decision, position >= 0 && position < CB_MAX_ARMS
                                                            ? (size_t)position
                                                            : CB_MAX_ARMS),
                     why) &&
           (weight == 1 || succeeded(cb_decision_set_weight(decision, weight), why)) &&
           (share == 0 || succeeded(cb_decision_set_holdout(decision, share, held_out != 0), why));
}

bool round_rebuild(round_codec *self, const cJSON *json, cb_decision *decision, failure *why) {
    size_t context_dim = cb_space_context_dim(codec_space(self));
    size_t dim = self->owner->actions.candidates ? 0 : cb_space_action_dim(codec_space(self));
    g_autofree double *context = scratch_array(double, vocabulary_size(self->dense_names));
    g_autofree double *action = scratch_array(double, dim + 1);
    size_t arm = SIZE_MAX;
    return context_from_json(self, json_member(json, "context"), context, decision, why) &&
           offer_from_json(self, json_member(json, "offer"), decision, why) &&
           ladder_from_json(json_member(json, "ladder"), decision, why) &&
           known_from_json(json, decision, why) &&
           payoff_from_json(self, json_member(json, "payoff"), decision, why) &&
           baseline_from_json(self, json_member(json, "baseline"), action, decision, why) &&
           action_from_json(self, json_member(json, "action"), &arm, action, why) &&
           succeeded(arm != SIZE_MAX
                         ? cb_decision_set_arm(decision, context, context_dim, arm)
                         : cb_decision_set_action(decision, context, context_dim, action, dim),
                     why) &&
           details_from_json(json, decision, why) && outcomes_from_json(json, decision, why);
}
