#include <math.h>

#include "export/export.h"

static const char *const kind_names[] = {[CB_SPACE_ARMS] = "arms",
                                         [CB_SPACE_POINTS] = "points",
                                         [CB_SPACE_BOX] = "box",
                                         [CB_SPACE_PRICE] = "price",
                                         [CB_SPACE_KNOBS] = "knobs"};

static void add_dim(cJSON *json, const char *name, size_t dim) {
    cJSON_AddItemToObject(
        json, name, dim == CB_RECORD ? cJSON_CreateString("record") : json_number((double)dim));
}

/* By arm, up to the last that has one. */
static void add_labels(cJSON *json, const cb_space *space) {
    size_t count = cb_space_arm_count(space);
    while (count > 0 && !cb_space_label(space, count - 1)) {
        count--;
    }
    cJSON *labels = count > 0 ? cJSON_AddArrayToObject(json, "labels") : NULL;
    for (size_t arm = 0; arm < count; arm++) {
        const char *label = cb_space_label(space, arm);
        cJSON_AddItemToArray(labels, label ? cJSON_CreateString(label) : cJSON_CreateNull());
    }
}

static cb_status read_labels(const cJSON *labels, cb_policy *policy) {
    cb_status status = CB_OK;
    size_t arm = 0;
    for (const cJSON *item = labels ? labels->child : NULL; item && status == CB_OK;
         item = item->next, arm++) {
        status = cJSON_IsNull(item) ? CB_OK
                                    : cb_policy_set_label(policy, arm, cJSON_GetStringValue(item));
    }
    return status;
}

static void add_limits(cJSON *json, const cb_policy *policy) {
    size_t count = cb_policy_limit_count(policy);
    cJSON *limits = count > 0 ? cJSON_AddObjectToObject(json, "limits") : NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = NULL;
        double most = 0;
        must(cb_policy_limit(policy, i, &name, &most, NULL));
        json_add_number(limits, name, most);
    }
}

cJSON *space_to_json(const cb_policy *policy) {
    const cb_space *space = cb_policy_space(policy);
    size_t dim = cb_space_action_dim(space);
    if (cb_space_kind_of(space) >= G_N_ELEMENTS(kind_names)) {
        die("the tool cannot export rounds in this kind of space");
    }
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "kind", kind_names[cb_space_kind_of(space)]);
    add_dim(json, "context_dim", cb_space_context_dim(space));
    add_dim(json, "action_dim", dim);
    add_dim(json, "arms", cb_space_arm_count(space));
    cJSON *points = cJSON_AddArrayToObject(json, "points");
    cJSON *retired = cJSON_AddArrayToObject(json, "retired");
    for (size_t arm = 0; arm < cb_space_arm_count(space); arm++) {
        for (size_t i = 0; i < dim; i++) {
            cJSON_AddItemToArray(points, json_number(cb_space_point(space, arm)[i]));
        }
        if (cb_space_is_retired(space, arm)) {
            cJSON_AddItemToArray(retired, json_number((double)arm));
        }
    }
    add_labels(json, space);
    if (space_is_continuous(space)) {
        cJSON_AddItemToObject(json, "lower", json_numbers(cb_space_lower(space), dim));
        cJSON_AddItemToObject(json, "upper", json_numbers(cb_space_upper(space), dim));
        cJSON_AddItemToObject(json, "start", json_numbers(cb_space_start(space), dim));
        cJSON_AddItemToObject(json, "scale", json_numbers(cb_space_scale(space), dim));
    }
    if (cb_space_kind_of(space) == CB_SPACE_KNOBS) {
        cJSON_AddItemToObject(json, "knobs", knobs_to_json(space));
        if (cb_space_start(space)) {
            cJSON_AddItemToObject(json, "start", json_numbers(cb_space_start(space), dim));
        }
    }
    add_limits(json, policy);
    json_add_text(json, "note", cb_policy_note(policy));
    return json;
}

/* Past any limit, so that the library refuses it. */
enum { NO_COUNT = CB_MAX_ARMS + 1 };

static size_t count_of(const cJSON *item) {
    if (g_strcmp0(cJSON_GetStringValue(item), "record") == 0) {
        return CB_RECORD;
    }
    double count = cJSON_GetNumberValue(item);
    return count >= 0 && count <= CB_MAX_ARMS ? (size_t)count : NO_COUNT;
}

/* NULL, which the library refuses, unless it has so many. */
static double *numbers_of(const cJSON *json, const char *name, size_t count, double absent) {
    const cJSON *list = json_member(json, name);
    double *values =
        (size_t)cJSON_GetArraySize(list) == count ? scratch_array(double, count) : NULL;
    if (values && !json_read_numbers(list, values, count, absent)) {
        g_free(g_steal_pointer(&values));
    }
    return values;
}

static bool differ(const double *left, const double *right, size_t count) {
    size_t same = 0;
    while (left && same < count && left[same] == right[same]) {
        same++;
    }
    return same < count;
}

/* A start or a scale that is set asks for cautious play, so the defaults are left unset. */
static cb_status create_continuous(const cJSON *json, bool is_price, size_t context_dim, size_t dim,
                                   cb_space **out) {
    g_autofree double *lower = numbers_of(json, "lower", dim, -INFINITY);
    g_autofree double *upper = numbers_of(json, "upper", dim, INFINITY);
    g_autofree double *start = numbers_of(json, "start", dim, NAN);
    g_autofree double *scale = numbers_of(json, "scale", dim, NAN);
    cb_status status = is_price && lower && upper
                           ? cb_space_create_price(context_dim, *lower, *upper, out)
                           : cb_space_create_box(context_dim, dim, lower, upper, out);
    if (status == CB_OK && differ(start, cb_space_start(*out), cb_space_action_dim(*out))) {
        status = cb_space_set_start(*out, start, dim);
    }
    if (status == CB_OK && differ(scale, cb_space_scale(*out), cb_space_action_dim(*out))) {
        status = cb_space_set_scale(*out, scale, dim);
    }
    return status;
}

static cb_status create_space(const cJSON *json, cb_space **out) {
    const char *kind = cJSON_GetStringValue(json_member(json, "kind"));
    size_t context_dim = count_of(json_member(json, "context_dim"));
    size_t dim = count_of(json_member(json, "action_dim"));
    size_t arms = count_of(json_member(json, "arms"));
    if (g_strcmp0(kind, kind_names[CB_SPACE_ARMS]) == 0) {
        return cb_space_create_arms(context_dim, arms, out);
    }
    if (g_strcmp0(kind, kind_names[CB_SPACE_POINTS]) == 0) {
        g_autofree double *points = numbers_of(json, "points", arms * dim, NAN);
        return cb_space_create_points(context_dim, dim, points, arms, out);
    }
    if (g_strcmp0(kind, kind_names[CB_SPACE_KNOBS]) == 0) {
        g_autofree double *start = numbers_of(json, "start", dim, NAN);
        cb_status status = cb_space_create_knobs(context_dim, out);
        status = status == CB_OK ? knobs_from_json(json_member(json, "knobs"), *out) : status;
        return status == CB_OK && json_member(json, "start") ? cb_space_set_start(*out, start, dim)
                                                             : status;
    }
    return create_continuous(json, g_strcmp0(kind, kind_names[CB_SPACE_PRICE]) == 0, context_dim,
                             dim, out);
}

/* The library would refuse these too, but in the words of its own arguments. */
static bool check_members(const cJSON *json, failure *why) {
    static const char *const counts[] = {"context_dim", "action_dim", "arms"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        if (count_of(json_member(json, counts[i])) == NO_COUNT) {
            return failed(why, "\"space\" is damaged: its \"%s\" is not a count", counts[i]);
        }
    }
    return cJSON_IsString(json_member(json, "note")) ||
           failed(why, "\"space\" is damaged: its \"note\" is not text");
}

bool space_from_json(const cJSON *json, cb_policy **out, failure *why) {
    if (!check_members(json, why)) {
        return false;
    }
    cb_space *space = NULL;
    cb_status status = create_space(json, &space);
    status = status == CB_OK ? cb_policy_create("auto", space, NULL, out) : status;
    cb_space_destroy(space);
    status = status == CB_OK ? read_labels(json_member(json, "labels"), *out) : status;
    const cJSON *limit = NULL;
    cJSON_ArrayForEach(limit, json_member(json, "limits")) {
        status = status == CB_OK
                     ? cb_policy_set_limit(*out, limit->string, cJSON_GetNumberValue(limit))
                     : status;
    }
    const cJSON *arm = NULL;
    cJSON_ArrayForEach(arm, json_member(json, "retired")) {
        status = status == CB_OK ? cb_policy_retire_arm(*out, count_of(arm)) : status;
    }
    status = status == CB_OK
                 ? cb_policy_set_note(*out, cJSON_GetStringValue(json_member(json, "note")))
                 : status;
    return status == CB_OK || failed(why, "\"space\" is damaged: %s", cb_last_error());
}
