#include "commands/contest.h"

#include <math.h>
#include <string.h>

typedef struct measure_form {
    const char *key, *heading;
    int decimals;
} measure_form;

static const measure_form measures[MEASURE_COUNT] = {
    [MEASURE_REWARD] = {"mean_reward", "mean reward", 4},
    [MEASURE_REGRET] = {"regret", "regret", 2},
    [MEASURE_MICROSECONDS] = {"microseconds_per_round", "microseconds a round", 2},
    [MEASURE_DICTIONARY] = {"dictionary_size", "dictionary size", 0},
};

static const measure_form *form_of(const contest *self, size_t which) {
    static const measure_form cost = {"mean_cost", "mean cost", 4};
    return which == MEASURE_REWARD && self->aim == GOAL_MINIMIZE ? &cost : &measures[which];
}

contest contest_create(size_t seeds, goal aim) {
    return (contest){
        .seeds = seeds, .aim = aim, .entrants = g_array_new(FALSE, FALSE, sizeof(entrant))};
}

void contest_add(contest *self, char *name, char *algorithm, char *settings) {
    g_array_append_vals(self->entrants,
                        &(entrant){.name = name, .algorithm = algorithm, .settings = settings}, 1);
}

void contest_record(contest *self, entrant *player, size_t run, const score *curves) {
    if (!self->rounds) {
        self->marks = curves->count;
        self->rounds = g_memdup2(curves->round, curves->count * sizeof *curves->round);
    }
    for (size_t i = 0; run == 0 && i < MEASURE_COUNT; i++) {
        player->curves[i] = g_new(double, self->seeds * self->marks);
    }
    for (size_t mark = 0; mark < self->marks; mark++) {
        size_t at = run * self->marks + mark;
        player->curves[MEASURE_REWARD][at] = goal_convert(self->aim, curves->reward[mark]);
        player->curves[MEASURE_REGRET][at] = curves->regret[mark];
        player->curves[MEASURE_MICROSECONDS][at] =
            1e6 * curves->seconds[mark] / curves->round[mark];
        player->curves[MEASURE_DICTIONARY][at] = curves->dictionary[mark];
    }
}

/* The mean over seeds; *error is NaN for one seed. */
static double mean_at(const contest *self, const entrant *player, size_t which, size_t mark,
                      double *error) {
    g_autofree double *values = scratch_array(double, self->seeds);
    for (size_t run = 0; run < self->seeds; run++) {
        values[run] = player->curves[which][run * self->marks + mark];
    }
    *error = standard_error_of(values, self->seeds);
    return mean_of(values, self->seeds);
}

static void report_entrant(const contest *self, const entrant *player, GString *text, cJSON *json) {
    json_add_text(json, "policy", player->name);
    if (player->failure) {
        json_add_text(json, "failure", player->failure);
        g_string_append(text, "  failed");
        return;
    }
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        double error = 0;
        double mean = mean_at(self, player, i, self->marks - 1, &error);
        g_autoptr(GString) cell = g_string_new(NULL);
        g_string_printf(cell, "%.*f", form_of(self, i)->decimals, mean);
        if (!isnan(error)) {
            g_string_append_printf(cell, " (%.*f)", form_of(self, i)->decimals, error);
        }
        g_string_append_printf(text, "  %*s", (int)MAX(strlen(form_of(self, i)->heading), 17),
                               cell->str);
        g_autofree char *error_key = g_strconcat(form_of(self, i)->key, "_error", NULL);
        json_add_number(json, form_of(self, i)->key, mean);
        json_add_number(json, error_key, error);
    }
}

void contest_report(const contest *self, report *result) {
    double rounds = self->rounds[self->marks - 1];
    report_line(result, "Runs", "%zu seed%s of %.0f rounds%s", self->seeds, plural(self->seeds),
                rounds, self->seeds > 1 ? "; standard errors in brackets" : "");
    report_number(result, "seeds", (double)self->seeds);
    report_number(result, "rounds", rounds);
    int width = (int)strlen("policy");
    for (size_t i = 0; i < self->entrants->len; i++) {
        width = MAX(width, (int)strlen(contest_entrant(self, i)->name));
    }
    g_string_append_printf(result->text, "\n%-*s", width, "policy");
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        g_string_append_printf(result->text, "  %17s", form_of(self, i)->heading);
    }
    cJSON *list = cJSON_AddArrayToObject(result->json, "policies");
    for (size_t i = 0; i < self->entrants->len; i++) {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddItemToArray(list, json);
        g_string_append_printf(result->text, "\n%-*s", width, contest_entrant(self, i)->name);
        report_entrant(self, contest_entrant(self, i), result->text, json);
    }
    g_string_append_c(result->text, '\n');
}

void contest_write_curves(const contest *self, const char *path) {
    g_autoptr(GString) header = g_string_new("policy,round");
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        g_string_append_printf(header, ",%s,%s_error", form_of(self, i)->key,
                               form_of(self, i)->key);
    }
    csv_file csv = csv_create(path, header->str);
    for (size_t index = 0; index < self->entrants->len; index++) {
        const entrant *player = contest_entrant(self, index);
        for (size_t mark = 0; !player->failure && mark < self->marks; mark++) {
            csv_text(&csv, player->name);
            csv_number(&csv, self->rounds[mark]);
            for (size_t i = 0; i < MEASURE_COUNT; i++) {
                double error = 0;
                csv_number(&csv, mean_at(self, player, i, mark, &error));
                csv_number(&csv, error);
            }
            csv_end_row(&csv);
        }
    }
    csv_close(&csv);
}

void contest_plot(const contest *self, const char *title, measure headline, const char *path) {
    bool any = false;
    for (size_t i = 0; i < self->entrants->len; i++) {
        any = any || !contest_entrant(self, i)->failure;
    }
    if (!any) {
        return;
    }
    const measure shown[] = {headline, MEASURE_MICROSECONDS};
    plot *figure = plot_create(title, G_N_ELEMENTS(shown));
    for (size_t panel = 0; panel < G_N_ELEMENTS(shown); panel++) {
        plot_add_panel(figure, (plot_panel){.x_label = "round",
                                            .y_label = form_of(self, shown[panel])->heading,
                                            .log_y = shown[panel] == MEASURE_MICROSECONDS,
                                            .key = KEY_BELOW});
        for (size_t i = 0; i < self->entrants->len; i++) {
            const entrant *player = contest_entrant(self, i);
            if (!player->failure) {
                spread band = spread_of(player->curves[shown[panel]], self->seeds, self->marks,
                                        SPREAD_STANDARD_ERROR);
                plot_add_line(figure, (plot_line){player->name, self->marks, self->rounds,
                                                  band.centre, band.low, .high = band.high});
                spread_free(&band);
            }
        }
    }
    plot_save(figure, path);
}

void contest_free(contest *self) {
    for (size_t i = 0; i < self->entrants->len; i++) {
        entrant *player = contest_entrant(self, i);
        for (size_t which = 0; which < MEASURE_COUNT; which++) {
            g_free(player->curves[which]);
        }
        g_free(player->name);
        g_free(player->algorithm);
        g_free(player->settings);
        g_free(player->failure);
    }
    g_array_unref(self->entrants);
    g_free(self->rounds);
}
