#include "model.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "encoding/knobs.h"

void model_check_path(const char *path) {
    /* A model is replaced through a new file beside it. */
    g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;
    if (folder && access(folder, W_OK | X_OK) != 0) {
        die("cannot write %s: %s", path, strerror(errno));
    }
    if (path && access(path, F_OK) == 0 && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        die("cannot write %s: it is not a regular file", path);
    }
}

/* An arm goes by its label in the policy, or else by that in the note, where older releases kept
 * it, or else by its number. */
static vocabulary *label_arms(const vocabulary *noted, const cb_space *space, const char *path) {
    vocabulary *labels = vocabulary_create();
    for (size_t arm = 0; arm < cb_space_arm_count(space); arm++) {
        g_autofree char *number = g_strdup_printf("%zu", arm);
        const char *label = cb_space_label(space, arm);
        if (!label) {
            label = noted && arm < vocabulary_size(noted) ? vocabulary_word(noted, arm) : number;
        }
        if (vocabulary_add(labels, label) != arm) {
            die("%s: arm %zu has no label, and its number is another arm's", path, arm);
        }
    }
    return labels;
}

static void complete_actions(action_set *actions, const cb_space *space, const char *path) {
    actions->name = actions->name ? actions->name : g_strdup("action");
    actions->candidates = cb_space_action_dim(space) == CB_RECORD;
    if (cb_space_kind_of(space) == CB_SPACE_PRICE && !actions->cost && !actions->value) {
        actions->cost = g_strdup("0");
    }
    if (space_is_continuous(space)) {
        actions->low = cb_space_lower(space)[0];
        actions->high = cb_space_upper(space)[0];
        for (size_t i = 1; i < cb_space_action_dim(space); i++) {
            actions_add_side(actions, cb_space_lower(space)[i], cb_space_upper(space)[i]);
        }
    }
    if (cb_space_kind_of(space) == CB_SPACE_KNOBS) {
        must(knobs_copy(space, 0, &actions->knobs));
    }
    if (actions->candidates || actions->knobs || space_is_continuous(space)) {
        return;
    }
    vocabulary *noted = actions->labels;
    actions->labels = label_arms(noted, space, path);
    vocabulary_destroy(noted);
}

void model_save_numbered(cb_policy *policy, const char *path) {
    model self = {0};
    for (size_t i = 0; i < cb_space_context_dim(cb_policy_space(policy)); i++) {
        encoding_add(&self.columns, (field){.name = g_strdup_printf("x%zu", i + 1), .fill = NAN});
    }
    complete_actions(&self.actions, cb_policy_space(policy), path);
    model_save(policy, &self.columns, &self.actions, NULL, path);
    model_free(&self);
}

model model_load(const char *path) {
    cb_policy *policy = NULL;
    must(is_journal(path) ? cb_service_read_journal(path, &policy, NULL)
                          : cb_policy_load_file(path, &policy));
    uint64_t seed = 0;
    must(cb_policy_get_integer(policy, "seed", &seed));
    must(seed == 0 ? cb_policy_reseed(policy, 0) : CB_OK); /* so that a command can be repeated */
    return model_of_policy(policy, path);
}

model model_of_policy(cb_policy *policy, const char *path) {
    model self = {.policy = policy};
    self.columns.records = cb_space_context_dim(cb_policy_space(self.policy)) == CB_RECORD;
    self.columns.as_written = true;
    model_read_note(&self, path);
    complete_actions(&self.actions, cb_policy_space(self.policy), path);
    return self;
}

bool model_names_columns(const model *self) {
    bool lists_no_field = self->columns.records && encoding_size(&self->columns) == 0;
    return self->note && !self->columns.open && !lists_no_field;
}

bool model_knows_a_column(const model *self) {
    size_t count = cb_policy_field_count(self->policy);
    for (size_t index = 0; index < count; index++) {
        const char *name = NULL;
        must(cb_policy_field(self->policy, index, &name, NULL, NULL));
        for (size_t i = 0; i < encoding_size(&self->columns); i++) {
            if (strcmp(name, encoding_field(&self->columns, i)->name) == 0) {
                return true;
            }
        }
    }
    return count == 0;
}

cb_space *model_space(const model *self) {
    cb_space *space = NULL;
    must(actions_space(&self->actions, encoding_dim(&self->columns), &space));
    return space;
}

static void borrow_columns(model *self, table *source, const table_rules *rules,
                           const size_t *reserved, size_t reserved_count) {
    g_autofree bool *skipped = scratch_array(bool, source->column_count);
    for (size_t i = 0; i < reserved_count; i++) {
        skipped[reserved[i]] = true;
    }
    for (size_t i = 0; i < rules->ignored.count; i++) {
        size_t column = 0;
        failure why;
        if (!table_require(source, rules->ignored.words[i], "--ignore", &column, &why)) {
            die("%s", why.text);
        }
        skipped[column] = true;
    }
    for (size_t column = 0; column < source->column_count; column++) {
        if (!skipped[column]) {
            encoding_add(&self->columns,
                         (field){.name = g_strdup(table_column_name(source, column)), .fill = NAN});
        }
    }
    size_t wanted = cb_space_context_dim(cb_policy_space(self->policy));
    if (encoding_size(&self->columns) != wanted) {
        die("the model does not name its columns and takes %zu numbers in order, but %s has %zu "
            "columns; --ignore leaves one out",
            wanted, source->name, encoding_size(&self->columns));
    }
    table_note(source, "the model does not name its columns, so they are taken in order");
}

coded_rows model_code_rows(model *self, table *source, const table_rules *rules,
                           const size_t *reserved, size_t reserved_count) {
    if (self->actions.candidates && !self->columns.records) {
        die("the tool gives candidates only to a model whose contexts are records too");
    }
    if (!self->note) {
        borrow_columns(self, source, rules, reserved, reserved_count);
    }
    coded_rows rows = {0};
    failure why;
    if (!encoding_apply(&self->columns, &rows, source, &why)) {
        die("%s", why.text);
    }
    for (size_t column = 0; self->note && column < source->column_count; column++) {
        const char *name = table_column_name(source, column);
        bool clash = word_list_has(&rules->ignored, name);
        for (size_t j = 0; j < reserved_count; j++) {
            clash = clash || reserved[j] == column;
        }
        if (clash && rows.used[column]) {
            die("column \"%.60s\" is part of the model's context, and cannot be left out of it",
                name);
        }
    }
    return rows;
}

void model_free(model *self) {
    cb_policy_destroy(self->policy);
    encoding_free(&self->columns);
    actions_free(&self->actions);
    cJSON_Delete(self->note);
}
