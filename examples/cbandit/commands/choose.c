/* cbandit choose: a saved model's action for each row of a table. */
#include <math.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "commands/explain.h"
#include "commands/scores.h"
#include "encoding/knobs.h"
#include "logs/journal.h"
#include "row_writer.h"

typedef struct request {
    const char *operands[2]; /* the model and the table */
    const char *output, *seed;
    size_t explained; /* a line */
    bool explore, scores, json;
    log_rules rules;
} request;

static void read_request(request *self, int argc, char **argv) {
    const flag reading[] = {
        {"ignore", "COLUMN", "Leave a column out, for a model that does not name its own",
         .list = &self->rules.table.ignored},
        ROUND_FLAGS(self->rules),
        FILE_FLAGS(self->rules.table),
        {0},
    };
    const flag flags[] = {
        {"explore", NULL, "Explore as in play, and give each action's probability",
         .on = &self->explore},
        {"seed", "N", "Seed of --explore (default: a fresh one)", .text = &self->seed},
        {"scores", NULL, "Write a row for every action on offer, with what the model expects of it",
         .on = &self->scores},
        {"explain", "LINE",
         "Say which fields moved the choice for the row on this line, and by how much",
         .count = &self->explained},
        {"keep", "COLUMN", "Copy a column, such as an id; may be repeated",
         .list = &self->rules.kept},
        {"output", "FILE", "Write here, not to standard output", .text = &self->output},
        JSON_FLAG(self->json),
        {.help = "Reading the table:", .more = reading},
        {0},
    };
    parse_command_line(
        argc, argv,
        &(command_line){
            "Writes the model's best action for each row of a CSV table, or each event of Vowpal "
            "Wabbit's. Columns are matched by name, and others are skipped. The model does not "
            "change.",
            flags, "MODEL TABLE", 2, 2, self->operands, NULL});
    if (self->explained &&
        (self->explore || self->scores || self->output || self->rules.kept.count > 0)) {
        die("--explain prints a report on the best guess, so it takes no --explore, --scores, "
            "--keep or --output");
    }
    self->output = self->output ? self->output : "-";
    check_outputs(&self->output, 1, self->operands, G_N_ELEMENTS(self->operands));
}

/* A loaded model would repeat the draws of its last use, which makes its probabilities false. */
static uint64_t seed_of(const request *asked) {
    guint64 seed = (guint64)g_random_int() << 32 | g_random_int();
    if (asked->seed && !g_ascii_string_to_unsigned(asked->seed, 10, 0, UINT64_MAX, &seed, NULL)) {
        die("--seed is \"%.60s\"; it takes a whole number from 0", asked->seed);
    }
    return seed;
}

static void add_name(vocabulary *names, const char *name) {
    size_t count = vocabulary_size(names);
    if (vocabulary_add(names, name) < count) {
        die("the output would have two columns named \"%.60s\"; leave it out of --keep", name);
    }
}

static vocabulary *column_names(const request *asked, const log_file *log) {
    vocabulary *names = vocabulary_create();
    for (size_t i = 0; i < asked->rules.kept.count; i++) {
        add_name(names, log->kept[i]);
    }
    size_t values = actions_sides(&log->learner->actions);
    for (size_t i = 0; i < values; i++) {
        g_autofree char *numbered = g_strdup_printf("action_%zu", i + 1);
        const cb_space *knobs = log->learner->actions.knobs;
        const char *plain = values > 1 ? numbered : "action";
        add_name(names, knobs ? knob_name(knobs, i) : plain);
    }
    if (asked->scores) {
        add_name(names, "chosen");
    }
    if (asked->explore) {
        add_name(names, "probability");
    }
    add_name(names,
             log->learner->actions.aim == GOAL_MINIMIZE ? "predicted_cost" : "predicted_reward");
    if (asked->scores) {
        add_name(names, "uncertainty");
    }
    add_name(names, "line");
    return names;
}

/* Among candidates, the kept cells are the action's own. Only the chosen has a probability. */
static void put_action(row_writer *out, const request *asked, const log_file *log,
                       const scored_action *action, const cb_decision *decision) {
    const action_set *actions = &log->learner->actions;
    size_t kept = log->rules->kept.count;
    size_t first = actions->candidates ? action->arm * (1 + kept) + 1 : 0;
    for (size_t i = 0; i < kept; i++) {
        rows_put_text(out, g_ptr_array_index(log->round.cells, first + i));
    }
    for (size_t i = 0; actions->knobs && i < actions_sides(actions); i++) {
        const char *word = knob_word(actions->knobs, i, cb_decision_action(decision)[i]);
        if (word) {
            rows_put_text(out, word);
        } else {
            rows_put_number(out, cb_decision_action(decision)[i]);
        }
    }
    if (actions->labels || actions->candidates) {
        rows_put_text(out, action_name(action, log));
    }
    for (size_t i = 0; actions_are_continuous(actions) && i < actions_sides(actions); i++) {
        rows_put_number(out, i == action->side ? action->value : cb_decision_action(decision)[i]);
    }
    if (asked->scores) {
        rows_put_number(out, action->chosen);
    }
    if (asked->explore) {
        rows_put_number(out, action->chosen ? cb_decision_probability(decision) : NAN);
    }
    rows_put_number(out, goal_convert(actions->aim, action->reward));
    if (asked->scores) {
        rows_put_number(out, action->width);
    }
    rows_put_number(out, (double)log->round.line);
    rows_end_row(out);
}

static void put_scores(row_writer *out, const request *asked, const log_file *log,
                       const cb_decision *decision, cb_decision *trial) {
    g_autoptr(GArray) offer = actions_on_offer(log, decision);
    log_offer(log, trial);
    for (size_t i = 0; i < offer->len; i++) {
        scored_action *action = &g_array_index(offer, scored_action, i);
        action_score(action, log, decision, trial);
        put_action(out, asked, log, action, decision);
    }
}

static void choose_all(const request *asked, log_file *log) {
    vocabulary *names = column_names(asked, log);
    cb_policy *policy = log->learner->policy;
    size_t context_dim = encoding_dim(&log->learner->columns);
    cb_decision *decision = NULL;
    cb_decision *trial = NULL;
    must(cb_decision_create(cb_policy_space(policy), &decision));
    must(cb_decision_create(cb_policy_space(policy), &trial));
    row_writer out = rows_open(asked->output, asked->json, names);
    log->quiet = out.csv.file == stdout;
    while (log_next(log)) {
        const double *context = log->round.context;
        log_offer(log, decision);
        must_at(log, asked->explore ? cb_policy_choose(policy, context, context_dim, decision)
                                    : cb_policy_exploit(policy, context, context_dim, decision));
        if (asked->scores) {
            put_scores(&out, asked, log, decision, trial);
        } else {
            scored_action action = action_chosen(decision);
            action_predict(&action, log, decision);
            put_action(&out, asked, log, &action, decision);
        }
    }
    rows_close(&out);
    cb_decision_destroy(decision);
    cb_decision_destroy(trial);
    vocabulary_destroy(names);
}

int choose_command(int argc, char **argv) {
    request asked = {.rules = {.purpose = TO_CHOOSE, .low = NAN, .high = NAN}};
    read_request(&asked, argc, argv);
    model chooser = model_load(asked.operands[0]);
    if (chooser.actions.knobs && (asked.scores || asked.explained)) {
        die("--scores and --explain compare every action, and a model of knobs has too many");
    }
    must(cb_policy_reseed(chooser.policy, seed_of(&asked)));
    text_input *lines = log_input(asked.operands[1]);
    if (journal_is_input(lines, &asked.rules)) {
        die("%s is a journal or its export, which train and evaluate read; choose needs a table",
            asked.operands[1]);
    }
    log_file *log = log_open(lines, &asked.rules, &chooser, NULL);
    if (asked.explained) {
        report result = report_create();
        explain_round(log, asked.explained, &result);
        report_print(&result, asked.json);
    } else {
        choose_all(&asked, log);
    }

    log_close(log);
    model_free(&chooser);
    return EXIT_SUCCESS;
}
