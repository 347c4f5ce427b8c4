/* A record as an object. A number is itself, and a vector a list of numbers. A category is a text,
 * and several are a list of texts. Free text is {"words": [...]}. The library keeps categories and
 * words only as hashes, so each is "#" and 16 digits, unless the model lists a category that has
 * that hash. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "export/export.h"

enum { HASH_DIGITS = 16 };

static char *hash_text(uint64_t hash) {
    return g_strdup_printf("#%016" G_GINT64_MODIFIER "x", hash);
}

static bool is_hash_text(const char *text) {
    return *text == '#' && strspn(text + 1, "0123456789abcdef") == HASH_DIGITS &&
           !text[1 + HASH_DIGITS];
}

static uint64_t hash_of_category(round_codec *self, const char *text) {
    const uint64_t *hashes = NULL;
    must(cb_record_clear(self->hasher));
    must(cb_record_add_category(self->hasher, "category", text));
    must(cb_record_field(self->hasher, 0, NULL, NULL, NULL, NULL, &hashes));
    return *hashes;
}

void codec_learn_spellings(round_codec *self) {
    const encoding *columns = &self->owner->columns;
    for (size_t i = 0; i < encoding_size(columns); i++) {
        const vocabulary *values = encoding_field(columns, i)->values;
        for (size_t j = 0; values && j < vocabulary_size(values); j++) {
            const char *text = vocabulary_word(values, j);
            if (!is_hash_text(text)) {
                g_hash_table_insert(self->spellings, hash_text(hash_of_category(self, text)),
                                    (void *)text);
            }
        }
    }
}

static cJSON *hashes_to_json(const round_codec *self, cb_field_kind kind, const uint64_t *hashes,
                             size_t count) {
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++) {
        g_autofree char *hash = hash_text(hashes[i]);
        const char *spelling =
            kind == CB_FIELD_CATEGORY ? g_hash_table_lookup(self->spellings, hash) : NULL;
        cJSON_AddItemToArray(list, cJSON_CreateString(spelling ? spelling : hash));
    }
    if (kind == CB_FIELD_CATEGORY) {
        return count == 1 ? cJSON_DetachItemFromArray(list, 0) : g_steal_pointer(&list);
    }
    cJSON *text = cJSON_CreateObject();
    cJSON_AddItemToObject(text, "words", g_steal_pointer(&list));
    return text;
}

cJSON *record_to_json(const round_codec *self, const cb_record *record) {
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < cb_record_field_count(record); i++) {
        char name[CB_MAX_NAME_LENGTH + 1];
        cb_field_kind kind = CB_FIELD_NUMBER;
        size_t count = 0;
        const double *numbers = NULL;
        const uint64_t *hashes = NULL;
        must(cb_record_field(record, i, name, &kind, &count, &numbers, &hashes));
        cJSON_AddItemToObject(json, name,
                              kind == CB_FIELD_NUMBER ? json_number(*numbers)
                              : kind == CB_FIELD_VECTOR
                                  ? json_numbers(numbers, count)
                                  : hashes_to_json(self, kind, hashes, count));
    }
    return json;
}

static int ascending(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* From `first` on, or that item alone. */
static bool hashes_from_json(round_codec *self, const char *name, cb_field_kind kind,
                             const cJSON *first, bool alone, cb_record *record, failure *why) {
    g_autoptr(GArray) hashes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (const cJSON *item = first; item; item = alone ? NULL : item->next) {
        const char *text = cJSON_GetStringValue(item);
        if (!text || (kind == CB_FIELD_TEXT && !is_hash_text(text))) {
            return failed(why, "field \"%.60s\" has a value of the wrong kind in its list", name);
        }
        uint64_t hash = is_hash_text(text) ? g_ascii_strtoull(text + 1, NULL, 16)
                                           : hash_of_category(self, text);
        g_array_append_val(hashes, hash);
    }
    g_array_sort(hashes, ascending);
    return succeeded(
        cb_record_set_hashes(record, name, kind, (const void *)hashes->data, hashes->len), why);
}

static bool field_from_json(round_codec *self, const cJSON *item, cb_record *record, failure *why) {
    const char *name = item->string;
    const cJSON *words = json_member(item, "words");
    if (cJSON_IsNumber(item) || cJSON_IsNull(item)) {
        return succeeded(cb_record_set_number(record, name, cJSON_GetNumberValue(item)), why);
    }
    if (cJSON_IsString(item) || cJSON_IsString(item->child)) {
        return hashes_from_json(self, name, CB_FIELD_CATEGORY, item->child ? item->child : item,
                                !item->child, record, why);
    }
    if (cJSON_IsArray(words)) {
        return hashes_from_json(self, name, CB_FIELD_TEXT, words->child, false, record, why);
    }
    size_t count = (size_t)cJSON_GetArraySize(item);
    g_autofree double *values = scratch_array(double, count);
    return json_read_numbers(item, values, count, NAN)
               ? succeeded(cb_record_set_vector(record, name, values, count), why)
               : failed(why, "field \"%.60s\" is no number, category, vector or words", name);
}

bool record_from_json(round_codec *self, const cJSON *json, cb_record *record, failure *why) {
    bool fine = cJSON_IsObject(json) ? succeeded(cb_record_clear(record), why)
                                     : failed(why, "a context or a candidate is not an object");
    for (const cJSON *item = fine ? json->child : NULL; fine && item; item = item->next) {
        fine = field_from_json(self, item, record, why);
    }
    return fine;
}
