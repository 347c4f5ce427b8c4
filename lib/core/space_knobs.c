/* Building a space of knobs, and reading it back. */
#include <math.h>
#include <stdlib.h>

#include "core/space.h"

/* A double holds every integer up to this size, and the difference of any two. */
#define LARGEST_INTEGER INT64_C(1000000000000000)

/* A copy of the space's table that has no holder yet. NULL when out of memory. */
static cbi_knob_table *copy_table(const cb_space *space) {
    cbi_knob_table *table = cbi_allocate(1, sizeof *table);
    for (size_t i = 0; table && i < space->shape.action_dim; i++) {
        cbi_snapshot_hold(&table->knobs[i].storage, space->knobs[i].storage);
        table->knobs[table->count++] = space->knobs[i];
    }
    return table;
}

cb_status cb_space_create_knobs(size_t context_dim, cb_space **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    return cbi_space_create(cbi_shape_of(CB_SPACE_KNOBS, context_dim, 0), 0, out);
}

static size_t find_knob(const cb_space *space, const char *name) {
    for (size_t i = 0; i < space->shape.action_dim; i++) {
        if (strcmp(space->knobs[i].name, name) == 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

static size_t find_word(const char *const *words, size_t count, const char *word) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(words[i], word) == 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

static cb_status check_open(const cb_space *space, const char *name) {
    CBI_REQUIRE(space);
    CBI_REQUIRE(name);
    if (space->shape.kind != CB_SPACE_KNOBS) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "knob \"%.64s\" is unsupported for %s; use cb_space_create_knobs", name,
                        cbi_space_kind_text(space->shape.kind));
    }
    if (space->has_start) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "knob \"%.64s\" comes after the start; give the start last", name);
    }
    return CB_OK;
}

static cb_status check_text(const char *what, const char *text) {
    return cbi_check_size(what, strnlen(text, CB_MAX_NAME_LENGTH + 1), 1, CB_MAX_NAME_LENGTH);
}

static cb_status check_values(const cbi_knob *knob) {
    if (knob->kind == CBI_KNOB_INTEGER || knob->kind == CBI_KNOB_REAL) {
        CBI_TRY(cbi_check_value("lower", knob->lower));
        CBI_TRY(cbi_check_value("upper", knob->upper));
        bool is_real = knob->kind == CBI_KNOB_REAL;
        return knob->lower < knob->upper || (!is_real && knob->lower == knob->upper)
                   ? CB_OK
                   : CBI_FAIL(CB_ERROR_ARGUMENT, "lower is %g and upper is %g; lower must %s upper",
                              knob->lower, knob->upper, is_real ? "be below" : "not be above");
    }
    CBI_TRY(cbi_check_size("count", knob->count, 1, CB_MAX_KNOB_VALUES));
    if (knob->kind == CBI_KNOB_LEVELS) {
        CBI_TRY(cbi_check_values("levels", knob->levels, knob->count));
        for (size_t i = 1; i < knob->count; i++) {
            if (knob->levels[i] <= knob->levels[i - 1]) {
                return CBI_FAIL(CB_ERROR_ARGUMENT, "levels[%zu] is %g, after %g; levels must rise",
                                i, knob->levels[i], knob->levels[i - 1]);
            }
        }
        return CB_OK;
    }
    const char *const *values = knob->words;
    CBI_REQUIRE(values);
    for (size_t i = 0; i < knob->count; i++) {
        if (!values[i]) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "values[%zu] is NULL", i);
        }
        CBI_TRY(check_text("the length of a value", values[i]));
        if (find_word(values, i, values[i]) != SIZE_MAX) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "the value \"%.64s\" is given twice", values[i]);
        }
    }
    return CB_OK;
}

static const char *append_text(char **end, const char *text) {
    size_t size = strlen(text) + 1;
    const char *copy = memcpy(*end, text, size);
    *end += size;
    return copy;
}

/* Points a knob away from the host's memory, to one block: levels, words, and then their texts. */
static cb_status own_values(cbi_knob *knob) {
    size_t listed = knob->levels || knob->words ? knob->count : 0, bytes = strlen(knob->name) + 1;
    for (size_t i = 0; knob->words && i < listed; i++) {
        bytes += strlen(knob->words[i]) + 1;
    }
    CBI_TRY(cbi_snapshot_open(&knob->storage, CBI_OFFER_NAMED, 1,
                              2 * listed + bytes / sizeof(uint64_t) + 1));
    double *levels = knob->storage->data;
    const char **words = (const char **)(void *)(levels + listed);
    char *texts = (char *)(levels + 2 * listed);
    knob->name = append_text(&texts, knob->name);
    for (size_t i = 0; i < listed; i++) {
        levels[i] = knob->levels ? knob->levels[i] : (double)i;
        words[i] = knob->words ? append_text(&texts, knob->words[i]) : NULL;
    }
    if (listed > 0) {
        knob->levels = levels;
        knob->words = knob->words ? words : NULL;
        knob->lower = levels[0];
        knob->upper = levels[listed - 1];
    }
    return CB_OK;
}

static cb_status add_knob(cb_space *space, cbi_knob knob) {
    CBI_TRY(check_open(space, knob.name));
    CBI_TRY(check_text("the length of a knob's name", knob.name));
    if (find_knob(space, knob.name) != SIZE_MAX) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the space has a knob \"%.64s\" already", knob.name);
    }
    cb_status status =
        cbi_check_size("the number of knobs", space->shape.action_dim + 1, 1, CB_MAX_KNOBS);
    status = status == CB_OK ? check_values(&knob) : status;
    if (status != CB_OK) {
        cbi_prefix_error("knob \"%.64s\"", knob.name);
        return status;
    }
    CBI_TRY(own_values(&knob));
    cbi_knob_table *table = copy_table(space);
    if (!table) {
        cbi_snapshot_hold(&knob.storage, NULL);
        return CB_ERROR_MEMORY;
    }
    knob.parent = SIZE_MAX;
    table->knobs[table->count++] = knob;
    cbi_space_take_knobs(space, table);
    return CB_OK;
}

cb_status cb_space_add_choice(cb_space *space, const char *name, const char *const *values,
                              size_t count) {
    return add_knob(space, (cbi_knob){CBI_KNOB_CHOICE, count, .name = name, .words = values});
}

cb_status cb_space_add_levels(cb_space *space, const char *name, const double *levels,
                              size_t count) {
    return add_knob(space, (cbi_knob){CBI_KNOB_LEVELS, count, levels, .name = name});
}

cb_status cb_space_add_integer(cb_space *space, const char *name, int64_t lower, int64_t upper) {
    CBI_TRY(check_open(space, name));
    if (lower < -LARGEST_INTEGER || upper > LARGEST_INTEGER) {
        return CBI_FAIL(CB_ERROR_LIMIT, "knob \"%.64s\": an integer must be at most %g in size",
                        name, (double)LARGEST_INTEGER);
    }
    uint64_t count = (uint64_t)upper - (uint64_t)lower + 1;
    return add_knob(space, (cbi_knob){CBI_KNOB_INTEGER, count < SIZE_MAX ? (size_t)count : SIZE_MAX,
                                      NULL, (double)lower, (double)upper, .name = name});
}

cb_status cb_space_add_real(cb_space *space, const char *name, double lower, double upper) {
    return add_knob(space, (cbi_knob){CBI_KNOB_REAL, 0, NULL, lower, upper, .name = name});
}

static cb_status check_parent(const cb_space *space, size_t knob, const char *choice) {
    const cbi_knob *knobs = space->knobs;
    size_t parent = find_knob(space, choice);
    if (parent == SIZE_MAX || knobs[parent].kind != CBI_KNOB_CHOICE) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "knob \"%.64s\" cannot depend on \"%.64s\", which is %s",
                        knobs[knob].name, choice,
                        parent == SIZE_MAX ? "no knob of the space" : "not a choice");
    }
    if (knobs[knob].parent != SIZE_MAX) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "knob \"%.64s\" has a condition already, on \"%.64s\"",
                        knobs[knob].name, knobs[knobs[knob].parent].name);
    }
    for (size_t above = parent; above != SIZE_MAX; above = knobs[above].parent) {
        if (above == knob) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "knob \"%.64s\" cannot depend on \"%.64s\": that would close a circle",
                            knobs[knob].name, choice);
        }
    }
    return CB_OK;
}

cb_status cb_space_set_condition(cb_space *space, const char *name, const char *choice,
                                 const char *value) {
    CBI_TRY(check_open(space, name));
    CBI_REQUIRE(choice);
    CBI_REQUIRE(value);
    size_t knob = find_knob(space, name), parent = find_knob(space, choice);
    if (knob == SIZE_MAX) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the space has no knob \"%.64s\"", name);
    }
    CBI_TRY(check_parent(space, knob, choice));
    size_t index = find_word(space->knobs[parent].words, space->knobs[parent].count, value);
    if (index == SIZE_MAX) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "choice \"%.64s\" has no value \"%.64s\"", choice,
                        value);
    }
    cbi_knob_table *table = copy_table(space);
    if (!table) {
        return CB_ERROR_MEMORY;
    }
    table->knobs[knob].parent = parent;
    table->knobs[knob].parent_value = index;
    cbi_space_take_knobs(space, table);
    return CB_OK;
}

static bool is_same(const cbi_knob *a, const cbi_knob *b) {
    bool same = a->kind == b->kind && a->count == b->count && a->lower == b->lower &&
                a->upper == b->upper && a->parent == b->parent &&
                a->parent_value == b->parent_value && strcmp(a->name, b->name) == 0;
    for (size_t i = 0; same && a->levels && i < a->count; i++) {
        same = a->words ? strcmp(a->words[i], b->words[i]) == 0 : a->levels[i] == b->levels[i];
    }
    return same;
}

cb_status cbi_knobs_check_same(const cb_space *space, const char *name, const cb_space *other,
                               const char *other_name) {
    for (size_t i = 0; space->knobs && i < space->shape.action_dim; i++) {
        if (!is_same(&space->knobs[i], &other->knobs[i])) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the %s's knob \"%.64s\" differs from the %s's \"%.64s\"; they must "
                            "have the same name, values and condition",
                            name, space->knobs[i].name, other_name, other->knobs[i].name);
        }
    }
    return CB_OK;
}

static const cbi_knob *knob_at(const cb_space *space, size_t knob) {
    static const cbi_knob none = {.parent = SIZE_MAX};
    return space && space->knobs && knob < space->shape.action_dim ? &space->knobs[knob] : &none;
}

cb_knob_kind cb_space_knob(const cb_space *space, size_t knob, const char **name,
                           const double **levels, const char *const **values, size_t *count) {
    const cbi_knob *found = knob_at(space, knob);
    if (name) {
        *name = found->name;
    }
    if (levels) {
        *levels = found->words ? NULL : found->levels;
    }
    if (values) {
        *values = found->words;
    }
    if (count) {
        *count = found->levels ? found->count : 0;
    }
    return (cb_knob_kind)found->kind;
}

size_t cb_space_condition(const cb_space *space, size_t knob, size_t *value) {
    if (value) {
        *value = knob_at(space, knob)->parent_value;
    }
    return knob_at(space, knob)->parent;
}
