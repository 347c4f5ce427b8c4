#include <math.h>
#include <string.h>

#include "logs/vw_log.h"

/* A side's numbers leave the policy room for as many fields of other kinds. */
enum { MOST_NUMBERS = CB_MAX_FIELDS / 4, MOST_SURVEYED = 1 << 18 };

/* Past the first few, a number must be common. Rare ones are the counts or weights of words, which
 * as categories are learned better and a hundred times as fast. */
enum { FEW_NUMBERS = 64, RECORDS_A_NUMBER = 10 };

/* Up to so many fields of categories are all kept. Among more, one is kept if it is in one record
 * of so many, and if there is room beside the numbers. */
enum {
    FEW_CATEGORY_FIELDS = 256,
    RECORDS_A_CATEGORY_FIELD = 100,
    MOST_CATEGORY_FIELDS = CB_MAX_FIELDS / 4 - 1
};

static const char *const shared_field = "*";

vw_fields vw_fields_create(void) {
    return (vw_fields){.numbers = {vocabulary_create(), vocabulary_create()},
                       .category_fields = {vocabulary_create(), vocabulary_create()},
                       .name = g_string_new(NULL)};
}

void vw_fields_free(vw_fields *self) {
    for (size_t side = 0; side < 2; side++) {
        vocabulary_destroy(self->numbers[side]);
        vocabulary_destroy(self->category_fields[side]);
    }
    g_free(self->sums);
    g_string_free(self->name, TRUE);
}

/* colour:red goes to the field "ns^colour:", colour=red to "ns^colour=", and red to "ns^". Puts the
 * field in self->name, and returns the value. */
static const char *split_category(vw_fields *self, const vw_feature *item) {
    const char *equals = strchr(item->name, '=');
    const char *value = item->text ? item->text : (equals ? equals + 1 : item->name);
    g_string_assign(self->name, item->key);
    if (item->text) {
        g_string_append_c(self->name, ':');
    } else {
        g_string_truncate(self->name, (size_t)(value - item->key));
    }
    return value;
}

static void count_name(vocabulary *names, const char *name) {
    if (strlen(name) <= CB_MAX_NAME_LENGTH &&
        (vocabulary_size(names) < MOST_SURVEYED || vocabulary_find(names, name) != SIZE_MAX)) {
        vocabulary_add(names, name);
    }
}

void vw_fields_survey(vw_fields *self, const vw_event *event) {
    self->records[0]++;
    self->records[1] += event->candidate_count;
    for (size_t i = 0; i < event->features->len; i++) {
        const vw_feature *item = &g_array_index(event->features, vw_feature, i);
        if (!item->text && item->value != 1) {
            count_name(self->numbers[item->owner > 0], item->key);
        }
        split_category(self, item);
        count_name(self->category_fields[item->owner > 0], self->name->str);
    }
}

static size_t count_common(const vocabulary *surveyed, size_t records, size_t records_a_use) {
    size_t common = 0;
    for (size_t i = 0; i < vocabulary_size(surveyed); i++) {
        common += records_a_use * vocabulary_uses(surveyed, i) >= records;
    }
    return common;
}

static size_t settle_numbers(vw_fields *self, size_t side, encoding *columns, bool may_grow) {
    vocabulary *surveyed = self->numbers[side];
    size_t common = count_common(surveyed, self->records[side], RECORDS_A_NUMBER);
    size_t room = may_grow ? CLAMP(common, FEW_NUMBERS, MOST_NUMBERS) : 0;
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
    size_t crowded = 0;
    for (size_t i = 0; i < vocabulary_size(surveyed); i++) {
        crowded += vocabulary_find(numbers, vocabulary_word(surveyed, i)) == SIZE_MAX;
    }
    vocabulary_destroy(commonest);
    vocabulary_destroy(surveyed);
    return crowded;
}

static void settle_categories(vw_fields *self, size_t side, const cb_policy *policy,
                              bool may_grow) {
    vocabulary *surveyed = self->category_fields[side];
    vocabulary *kept = self->category_fields[side] = vocabulary_create();
    for (size_t i = 0; i < cb_policy_field_count(policy); i++) {
        const char *name = NULL;
        int of_candidates = 0;
        must(cb_policy_field(policy, i, &name, &of_candidates, NULL));
        if ((of_candidates != 0) == side &&
            vocabulary_find(self->numbers[side], name) == SIZE_MAX) {
            vocabulary_add(kept, name);
        }
    }
    size_t wanted = vocabulary_size(surveyed) <= FEW_CATEGORY_FIELDS
                        ? FEW_CATEGORY_FIELDS
                        : count_common(surveyed, self->records[side], RECORDS_A_CATEGORY_FIELD);
    vocabulary *commonest =
        vocabulary_commonest(surveyed, may_grow ? MIN(wanted, MOST_CATEGORY_FIELDS) : 0);
    for (size_t i = 0;
         i < vocabulary_size(commonest) && vocabulary_size(kept) < MOST_CATEGORY_FIELDS; i++) {
        vocabulary_add(kept, vocabulary_word(commonest, i));
    }
    vocabulary_destroy(commonest);
    vocabulary_destroy(surveyed);
}

size_t vw_fields_settle(vw_fields *self, model *learner, bool may_grow) {
    size_t crowded = 0;
    for (size_t side = 0; side < 2; side++) {
        crowded += settle_numbers(self, side, &learner->columns, may_grow || !learner->note);
        settle_categories(self, side, learner->policy, may_grow);
    }
    self->sums = g_new(double, encoding_size(&learner->columns) + 1);
    return crowded;
}

static cb_status add_category(vw_fields *self, const vw_feature *item, cb_record *record) {
    const char *value = split_category(self, item);
    if (vocabulary_find(self->category_fields[item->owner > 0], self->name->str) != SIZE_MAX) {
        return cb_record_add_category(record, self->name->str, value);
    }
    return cb_record_add_category(record, shared_field, g_string_append(self->name, value)->str);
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
