#include <math.h>
#include <string.h>

#include "logs/vw_log.h"

/* A side's numbers leave the policy room for as many fields of other kinds. */
enum { MOST_NUMBERS = CB_MAX_FIELDS / 4, MOST_SURVEYED = 1 << 18 };

/* Past the first few, a number must be common. Rare ones are the counts or weights of words, which
 * as categories are learned better and a hundred times as fast. */
enum { FEW_NUMBERS = 64, RECORDS_A_NUMBER = 10 };

vw_fields vw_fields_create(void) {
    return (vw_fields){.numbers = {vocabulary_create(), vocabulary_create()},
                       .name = g_string_new(NULL)};
}

void vw_fields_free(vw_fields *self) {
    vocabulary_destroy(self->numbers[0]);
    vocabulary_destroy(self->numbers[1]);
    g_free(self->sums);
    g_string_free(self->name, TRUE);
}

void vw_fields_survey(vw_fields *self, const vw_event *event) {
    self->records[0]++;
    self->records[1] += event->candidate_count;
    for (size_t i = 0; i < event->features->len; i++) {
        const vw_feature *item = &g_array_index(event->features, vw_feature, i);
        vocabulary *numbers = self->numbers[item->owner > 0];
        if (!item->text && item->value != 1 &&
            (vocabulary_size(numbers) < MOST_SURVEYED ||
             vocabulary_find(numbers, item->key) != SIZE_MAX)) {
            vocabulary_add(numbers, item->key);
        }
    }
}

static size_t numbers_worth_keeping(const vocabulary *surveyed, size_t records) {
    size_t common = 0;
    for (size_t i = 0; i < vocabulary_size(surveyed); i++) {
        common += RECORDS_A_NUMBER * vocabulary_uses(surveyed, i) >= records;
    }
    return CLAMP(common, FEW_NUMBERS, MOST_NUMBERS);
}

size_t vw_fields_settle(vw_fields *self, encoding *columns, bool may_grow) {
    size_t crowded = 0;
    for (size_t side = 0; side < 2; side++) {
        vocabulary *surveyed = self->numbers[side];
        size_t room = may_grow ? numbers_worth_keeping(surveyed, self->records[side]) : 0;
        vocabulary *commonest = vocabulary_commonest(surveyed, room);
        vocabulary *numbers = self->numbers[side] = vocabulary_create();
        for (size_t i = 0; i < encoding_size(columns); i++) {
            if (encoding_field(columns, i)->of_candidates == side) {
                vocabulary_add(numbers, encoding_field(columns, i)->name);
            }
        }
        for (size_t i = 0; i < vocabulary_size(commonest); i++) {
            const char *key = vocabulary_word(commonest, i);
            size_t count = vocabulary_size(numbers);
            if (count < room && vocabulary_add(numbers, key) == count) {
                encoding_add(columns,
                             (field){.name = g_strdup(key), .fill = NAN, .of_candidates = side});
            }
        }
        for (size_t i = 0; i < vocabulary_size(surveyed); i++) {
            crowded += vocabulary_find(numbers, vocabulary_word(surveyed, i)) == SIZE_MAX;
        }
        vocabulary_destroy(commonest);
        vocabulary_destroy(surveyed);
    }
    self->sums = g_new(double, encoding_size(columns) + 1);
    return crowded;
}

/* colour:red goes to the field "ns^colour:", colour=red to "ns^colour=", and red to "ns^". */
static cb_status add_category(vw_fields *self, const vw_feature *item, cb_record *record) {
    const char *equals = strchr(item->name, '=');
    const char *value = item->text ? item->text : (equals ? equals + 1 : item->name);
    g_string_assign(self->name, item->key);
    if (item->text) {
        g_string_append_c(self->name, ':');
    } else {
        g_string_truncate(self->name, (size_t)(value - item->key));
    }
    return cb_record_add_category(record, self->name->str, value);
}

cb_status vw_fields_record(vw_fields *self, const vw_event *event, size_t owner, size_t *next,
                           cb_record *record) {
    const vocabulary *numbers = self->numbers[owner > 0];
    size_t count = vocabulary_size(numbers);
    memset(self->sums, 0, count * sizeof *self->sums);
    cb_status status = cb_record_clear(record);
    for (; *next < event->features->len && status == CB_OK; ++*next) {
        const vw_feature *item = &g_array_index(event->features, vw_feature, *next);
        if (item->owner != owner) {
            break;
        }
        size_t index = item->text ? SIZE_MAX : vocabulary_find(numbers, item->key);
        if (index != SIZE_MAX) {
            self->sums[index] += item->value;
        } else if (item->value != 0) {
            status = add_category(self, item, record);
        }
    }
    for (size_t i = 0; i < count && status == CB_OK; i++) {
        status = cb_record_set_number(record, vocabulary_word(numbers, i), self->sums[i]);
    }
    return status;
}
