/* The members "outcomes", "known" and "known_reward" of a round's object. */
#include <math.h>

#include "export/export.h"

void outcomes_to_json(const cb_decision *decision, cJSON *json) {
    for (int known = 0; known < 2; known++) {
        cJSON *named = NULL;
        const char *name = NULL;
        const double *values = NULL;
        size_t count = 0;
        for (size_t i = 0; (name = cb_decision_outcome(decision, i, known, &values, &count)); i++) {
            if (*name && !named) {
                named = cJSON_AddObjectToObject(json, known ? "known" : "outcomes");
            }
            cJSON_AddItemToObject(*name ? named : json, *name ? name : "known_reward",
                                  known ? json_numbers(values, count) : json_number(*values));
        }
    }
}

static bool offer_list(const char *name, const cJSON *list, cb_decision *decision, failure *why) {
    size_t count = (size_t)cJSON_GetArraySize(list);
    g_autofree double *values = scratch_array(double, count + 1);
    return json_read_numbers(list, values, count, NAN)
               ? succeeded(cb_decision_offer_known(decision, name, values, count), why)
               : failed(why, "what is known of \"%.60s\" is not a list of numbers",
                        name ? name : "reward");
}

/* What the decision's last round knew still stands. */
static void withdraw_known(cb_decision *decision) {
    const char *name = NULL;
    for (size_t i = 0; (name = cb_decision_outcome(decision, i, 1, NULL, NULL)); i++) {
        must(cb_decision_offer_known(decision, *name ? name : NULL, NULL, 0));
    }
}

bool known_from_json(const cJSON *json, cb_decision *decision, failure *why) {
    withdraw_known(decision);
    const cJSON *named = json_member(json, "known");
    const cJSON *reward = json_member(json, "known_reward");
    bool fine = !named || cJSON_IsObject(named) || failed(why, "\"known\" is not an object");
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, named) {
        fine = fine && offer_list(item->string, item, decision, why);
    }
    return fine && (!reward || offer_list(NULL, reward, decision, why));
}

bool outcomes_from_json(const cJSON *json, cb_decision *decision, failure *why) {
    const cJSON *named = json_member(json, "outcomes");
    bool fine = !named || cJSON_IsObject(named) || failed(why, "\"outcomes\" is not an object");
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, named) {
        fine = fine &&
               (cJSON_IsNull(item) || succeeded(cb_decision_set_outcome(decision, item->string,
                                                                        cJSON_GetNumberValue(item)),
                                                why));
    }
    return fine;
}
