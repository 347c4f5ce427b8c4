/* A line of DSJSON: the context in "c", its candidates in "c"."_multi", and the label beside it. */
#include <math.h>
#include <string.h>

#include "json.h"
#include "vw/vw.h"

static bool add_words(vw_event *self, const char *space, const char *text, failure *why) {
    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n", -1);
    bool fine = true;
    for (char **word = words; fine && *word; word++) {
        fine = !**word || vw_add_feature(self, space, *word, NULL, 1, why);
    }
    return fine;
}

static bool add_members(vw_event *self, const char *space, const cJSON *object, failure *why);

/* An array is a namespace of unnamed numbers, or of tags, or several objects of one name. */
static bool add_elements(vw_event *self, const char *space, const cJSON *array, failure *why) {
    bool fine = true;
    size_t index = 0;
    for (const cJSON *item = array->child; fine && item; item = item->next, index++) {
        char place[32];
        snprintf(place, sizeof place, "#%zu", index);
        if (cJSON_IsObject(item)) {
            fine = add_members(self, space, item, why);
        } else if (cJSON_IsNumber(item)) {
            fine = vw_add_feature(self, space, place, NULL, item->valuedouble, why);
        } else if (cJSON_IsString(item)) {
            fine = vw_add_feature(self, space, item->valuestring, NULL, 1, why);
        } else if (!cJSON_IsNull(item)) {
            fine =
                failed(why, "the array \"%.60s\" holds what is no number, text or object", space);
        }
    }
    return fine;
}

static bool add_members(vw_event *self, const char *space, const cJSON *object, failure *why) {
    bool fine = true;
    for (const cJSON *item = object->child; fine && item; item = item->next) {
        const char *name = item->string;
        if (*name == '_') {
            fine = strcmp(name, "_text") != 0 || !cJSON_IsString(item) ||
                   add_words(self, space, item->valuestring, why);
        } else if (cJSON_IsObject(item)) {
            fine = add_members(self, name, item, why);
        } else if (cJSON_IsArray(item)) {
            fine = add_elements(self, name, item, why);
        } else if (cJSON_IsNumber(item)) {
            fine = vw_add_feature(self, space, name, NULL, item->valuedouble, why);
        } else if (cJSON_IsString(item) || cJSON_IsTrue(item)) {
            fine = vw_add_feature(self, space, name, cJSON_GetStringValue(item), 1, why);
        }
    }
    return fine;
}

/* Loggers differ in the case of the label's keys, which cJSON_GetObjectItem overlooks. */
static bool take_label(vw_event *self, const cJSON *root, failure *why) {
    const cJSON *cost = cJSON_GetObjectItem(root, "_label_cost");
    const cJSON *probability = cJSON_GetObjectItem(root, "_label_probability");
    const cJSON *drop = json_member(root, "pdrop");
    if (cJSON_IsTrue(json_member(root, "_skipLearn"))) {
        self->gap = VW_SKIP_LEARN;
        return true;
    }
    if (!cost || cJSON_GetArraySize(json_member(root, "a")) == 0) {
        return true;
    }
    double index = cJSON_GetNumberValue(cJSON_GetObjectItem(root, "_labelIndex"));
    if (!(index >= 0 && index < (double)self->candidate_count) || index != floor(index)) {
        return failed(why, "\"_labelIndex\" must count from 0 among the %zu candidates",
                      self->candidate_count);
    }
    double dropped = drop ? cJSON_GetNumberValue(drop) : 0;
    if (!(dropped >= 0 && dropped <= 1)) {
        return failed(why, "\"pdrop\" must be from 0 to 1");
    }
    if (dropped == 1) {
        self->gap = VW_SURE_DROP;
        return true;
    }
    self->weight = 1 / (1 - dropped);
    return vw_set_label(self, VW_DSJSON, index + 1, cJSON_GetNumberValue(cost),
                        probability ? cJSON_GetNumberValue(probability) : 0, why);
}

static bool take_event(vw_event *self, const cJSON *root, failure *why) {
    const cJSON *context = json_member(root, "c");
    const cJSON *candidates = json_member(context, "_multi");
    if (!context && (json_member(root, "_multi") || json_member(root, "_label") ||
                     json_member(root, "_slots"))) {
        return failed(why, "this is VW's plain JSON (--json), which is not read; DSJSON (--dsjson) "
                           "is, and has its context under \"c\"");
    }
    if (json_member(root, "_outcomes") || json_member(root, "_label_ca") ||
        json_member(context, "_slots")) {
        return failed(
            why,
            "the event has slots (ccb or slates) or a continuous action; of DSJSON, only events "
            "that choose one candidate are read");
    }
    if (!context || !cJSON_IsArray(candidates)) {
        return true;
    }
    const char *id = cJSON_GetStringValue(json_member(root, "EventId"));
    self->tag = g_string_chunk_insert(self->texts, id ? id : "");
    bool fine = add_members(self, "", context, why);
    for (const cJSON *item = candidates->child; fine && item; item = item->next) {
        self->candidate_count++;
        fine = cJSON_IsObject(item) ? add_members(self, "", item, why)
                                    : failed(why, "a candidate in \"_multi\" is not an object");
    }
    return fine && (self->candidate_count == 0 || take_label(self, root, why));
}

bool vw_parse_json(vw_event *self, const char *line, bool is_last, failure *why) {
    const char *first = line + strspn(line, " \t");
    if (*first != '{') {
        return *first != '[' || !strchr("{", first[1 + strspn(first + 1, " \t")]) ||
               failed(why, "this is a JSON array; DSJSON has an event on each line");
    }
    const char *end = line;
    cJSON *root = cJSON_ParseWithOpts(line, &end, true);
    if (!root && is_last) {
        self->gap = VW_CUT_SHORT;
        return true;
    }
    bool fine =
        root ? take_event(self, root, why)
             : failed(why, "the JSON breaks at byte %td; DSJSON has a whole event on each line",
                      end - line + 1);
    cJSON_Delete(root);
    return fine;
}
