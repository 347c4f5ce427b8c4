#include "log_writer.h"

#include <math.h>

#include "log_columns.h"

static void write_header(log_writer *self) {
    const dataset *data = self->data;
    for (size_t i = 0; i < data->columns.count; i++) {
        csv_text(&self->csv, data->columns.fields[i].name);
    }
    const char *continuous = self->densities ? "action_density" : POINT_PROBABILITY;
    const char *own[] = {action_names[0], reward_names[0],
                         data->actions.labels ? probability_names[0] : continuous};
    g_autofree char *prefix = prefix_to_write(data->source, &data->rows);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++) {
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
    for (size_t i = 0; i < data->columns.count; i++) {
        if (data->columns.fields[i].categories) {
            csv_text(&self->csv, table_cell(data->source, round->row, data->rows.columns[i]));
        } else {
            csv_exact(&self->csv, data->rows.values[i][round->row]);
        }
    }
    if (data->actions.labels) {
        csv_text(&self->csv, vocabulary_word(data->actions.labels, round->arm));
    } else {
        csv_exact(&self->csv, round->action);
    }
    csv_exact(&self->csv, round->reward);
    csv_exact(&self->csv, density == self->densities ? round->probability : NAN);
    csv_end_row(&self->csv);
    self->certain += round->probability == 1 && !density;
    self->estimated += round->probability_kind == CB_PROBABILITY_ESTIMATED;
}

void log_writer_close(log_writer *self, report *result) {
    csv_close(&self->csv);
    if (!self->data->actions.labels && !self->densities) {
        report_note(result, "this policy gives no densities, so the log can train a model but not "
                            "evaluate one; for that use --policy random");
    } else if (2 * self->certain > self->rounds) {
        report_note(result, "most choices were certain, so the log can train a model but not "
                            "evaluate one; for that use --set explore=squarecb or --policy random");
    } else if (self->estimated > 0) {
        report_note(result, "the log's probabilities are estimates");
    }
}
