#include <string.h>

#include "export/export.h"
#include "table/cell.h"

typedef struct exporter {
    const journal *source;
    round_codec codec;
    cb_decision *decision;
} exporter;

/* The first row also describes the space, which `train` needs for a new model. */
static cJSON *row_of(exporter *self, size_t index) {
    const char *id = NULL;
    double time = 0;
    double reward = 0;
    must(cb_log_round(self->source->rounds, index, self->decision, &reward));
    must(cb_log_event(self->source->rounds, index, &id, &time));
    cJSON *row = cJSON_CreateObject();
    json_add_text(row, "id", id ? id : "");
    json_add_number(row, "time", time);
    round_to_json(&self->codec, self->decision, row);
    json_add_number(row, "reward", reward);
    if (index == 0) {
        cJSON_AddItemToObject(row, "space", space_to_json(self->source->checkpoint.policy));
    }
    progress("exporting", index + 1, cb_log_size(self->source->rounds));
    return row;
}

/* Each field of the context becomes a member of the row. */
static cJSON *flat_row_of(exporter *self, size_t index) {
    cJSON *row = row_of(self, index);
    g_autoptr(cJSON) context = cJSON_DetachItemFromObjectCaseSensitive(row, "context");
    while (context->child) {
        g_autofree char *name = g_strconcat(CONTEXT_PREFIX, context->child->string, NULL);
        cJSON_AddItemToObject(row, name, cJSON_DetachItemFromArray(context, 0));
    }
    return row;
}

static int column_order(const void *left, const void *right) {
    static const char *const first[] = {"id",     "time",        CONTEXT_PREFIX, "offer",
                                        "action", "probability", "baseline",     "reward"};
    const char *names[] = {*(const char *const *)left, *(const char *const *)right};
    size_t ranks[] = {0, 0};
    for (size_t i = 0; i < 2; i++) {
        const char *name = g_str_has_prefix(names[i], CONTEXT_PREFIX) ? CONTEXT_PREFIX : names[i];
        while (ranks[i] < G_N_ELEMENTS(first) && strcmp(name, first[ranks[i]]) != 0) {
            ranks[i]++;
        }
    }
    return ranks[0] != ranks[1] ? (ranks[0] > ranks[1]) - (ranks[0] < ranks[1])
                                : strcmp(names[0], names[1]);
}

static vocabulary *column_names(exporter *self) {
    vocabulary *names = vocabulary_create();
    for (size_t index = 0; index < cb_log_size(self->source->rounds); index++) {
        g_autoptr(cJSON) row = flat_row_of(self, index);
        for (const cJSON *item = row->child; item; item = item->next) {
            vocabulary_add(names, item->string);
        }
        if (vocabulary_size(names) > MAX_COLUMNS) {
            die("the contexts have more fields than the %d columns that a table may have; export "
                "with --json",
                MAX_COLUMNS);
        }
    }
    vocabulary *sorted = vocabulary_sorted(names, column_order);
    vocabulary_destroy(names);
    return sorted;
}

/* A category such as 3 or true is in quotes of its own, to tell it from a number. */
static bool needs_quotes(const cJSON *item) {
    g_autoptr(cJSON) parsed = cJSON_ParseWithOpts(item->valuestring, NULL, true);
    double value = 0;
    return g_str_has_prefix(item->string, CONTEXT_PREFIX) &&
           (parsed || cell_is_missing(item->valuestring) ||
            cell_number(item->valuestring, '.', &value) ||
            cell_number(item->valuestring, ',', &value));
}

static void write_cell(csv_file *csv, const cJSON *item) {
    if (!item || (cJSON_IsString(item) && !needs_quotes(item))) {
        csv_text(csv, item ? item->valuestring : "");
        return;
    }
    char *text = cJSON_PrintUnformatted(item);
    if (strlen(text) > MAX_CELL_BYTES) {
        die("a round's \"%.60s\" is larger than the 1 MiB that a cell may hold; export with --json",
            item->string);
    }
    csv_text(csv, text);
    cJSON_free(text);
}

static void write_csv(exporter *self, const char *path) {
    vocabulary *names = column_names(self);
    size_t count = vocabulary_size(names);
    csv_file csv = csv_create(path, NULL);
    for (size_t i = 0; i < count; i++) {
        csv_text(&csv, vocabulary_word(names, i));
    }
    csv_end_row(&csv);
    for (size_t index = 0; index < cb_log_size(self->source->rounds); index++) {
        g_autoptr(cJSON) row = flat_row_of(self, index);
        g_autofree const cJSON **cells = scratch_array(const cJSON *, count);
        for (const cJSON *item = row->child; item; item = item->next) {
            cells[vocabulary_find(names, item->string)] = item;
        }
        for (size_t i = 0; i < count; i++) {
            write_cell(&csv, cells[i]);
        }
        csv_end_row(&csv);
    }
    csv_close(&csv);
    vocabulary_destroy(names);
}

static void write_json_lines(exporter *self, const char *path) {
    FILE *file = output_open(path);
    for (size_t index = 0; index < cb_log_size(self->source->rounds); index++) {
        char *text = json_text(row_of(self, index), false);
        if (fprintf(file, "%s\n", text) < 0) {
            die_writing(path);
        }
        cJSON_free(text);
    }
    output_close(file, path);
}

void export_write(const journal *source, const char *path, bool as_json) {
    exporter self = {.source = source, .codec = codec_create(&source->checkpoint)};
    must(cb_decision_create(cb_policy_space(source->checkpoint.policy), &self.decision));
    (as_json ? write_json_lines : write_csv)(&self, path);
    cb_decision_destroy(self.decision);
    codec_free(&self.codec);
}
