#include "logs/log_writer.h"

#include <math.h>

#include "encoding/vectors.h"
#include "logs/log_columns.h"

/* An environment's columns are x1, x2 and so on, and a box's action_1, action_2. */
static void write_numbered(csv_file *csv, const char *stem, size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("%s%zu", stem, i + 1);
        csv_text(csv, name);
    }
}

static size_t sides_of(const cb_space *space) {
    return space_is_continuous(space) ? cb_space_action_dim(space) : 0;
}

static void write_header(log_writer *self) {
    const dataset *data = self->data;
    size_t sides = sides_of(self->space);
    for (size_t i = 0; data && i < encoding_size(&data->columns); i++) {
        csv_text(&self->csv, encoding_field(&data->columns, i)->name);
    }
    write_numbered(&self->csv, "x", data ? 0 : cb_space_context_dim(self->space));
    write_numbered(&self->csv, "action_", sides > 1 ? sides : 0);
    const char *continuous = self->densities ? "action_density" : POINT_PROBABILITY;
    const char *own[] = {action_names[0], reward_names[0],
                         sides ? continuous : probability_names[0]};
    g_autofree char *prefix = data ? prefix_to_write(data->source, &data->rows) : g_strdup("");
    for (size_t i = sides > 1; i < G_N_ELEMENTS(own); i++) {
        g_autofree char *name = g_strconcat(prefix, own[i], NULL);
        csv_text(&self->csv, name);
    }
    csv_end_row(&self->csv);
}

void log_writer_add(void *user, const played_round *round) {
    log_writer *self = user;
    const dataset *data = self->data;
    bool density = round->probability_kind == CB_PROBABILITY_DENSITY;
    if (self->rounds++ == 0) {
        self->densities = density;
        write_header(self);
    }
    for (size_t i = 0; !data && i < cb_space_context_dim(self->space); i++) {
        csv_exact(&self->csv, round->context[i]);
    }
    for (size_t i = 0; data && i < encoding_size(&data->columns); i++) {
        const field *item = encoding_field(&data->columns, i);
        if (item->kind == FIELD_VECTOR) {
            g_autofree char *list =
                vector_text(data->rows.values[i] + round->row * item->length, item->length);
            csv_text(&self->csv, list);
        } else if (item->kind != FIELD_NUMBER) {
            csv_text(&self->csv, table_cell(data->source, round->row, data->rows.columns[i]));
        } else {
            csv_exact(&self->csv, data->rows.values[i][round->row]);
        }
    }
    for (size_t i = 0; i < sides_of(self->space); i++) {
        csv_exact(&self->csv, round->action[i]);
    }
    if (data && data->actions.labels) {
        csv_text(&self->csv, vocabulary_word(data->actions.labels, round->arm));
    } else if (sides_of(self->space) == 0) {
        csv_exact(&self->csv, (double)round->arm);
    }
    csv_exact(&self->csv, round->reward);
    csv_exact(&self->csv, density == self->densities ? round->probability : NAN);
    csv_end_row(&self->csv);
    self->certain += round->probability == 1 && !density;
    self->estimated += round->probability_kind == CB_PROBABILITY_ESTIMATED;
}

void log_writer_close(log_writer *self, report *result) {
    csv_close(&self->csv);
    if (sides_of(self->space) > 0 && !self->densities) {
        report_note(
            result,
            "this policy gives no densities, so the log can train a model but not "
            "evaluate one; for that use --policy random, or auto with --set explore=squarecb");
    } else if (2 * self->certain > self->rounds) {
        report_note(result, "most choices were certain, so the log can train a model but not "
                            "evaluate one; for that use --set explore=squarecb or --policy random");
    } else if (self->estimated > 0) {
        report_note(result, "the log's probabilities are estimates");
    }
}
