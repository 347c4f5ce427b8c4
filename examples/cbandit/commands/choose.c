/* cbandit choose: a saved model's action for each row of a table. */
#include <math.h>
#include <stdlib.h>

#include "commands/commands.h"
#include "logs/log_file.h"

typedef struct request {
    const char *operands[2]; /* the model and the table */
    const char *output, *seed;
    bool explore, json;
    log_rules rules;
} request;

/* Writes rows of named values, as CSV or as a JSON array with an object a line. */
typedef struct writer {
    csv_file csv;
    bool json;
    vocabulary *names;
    cJSON *object;
    size_t column, rows;
} writer;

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

static void add_name(writer *self, const char *name) {
    size_t count = vocabulary_size(self->names);
    if (vocabulary_add(self->names, name) < count) {
        die("the output would have two columns named \"%.60s\"; leave it out of --keep", name);
    }
}

static void name_columns(writer *self, const request *asked, const log_file *log) {
    for (size_t i = 0; i < asked->rules.kept.count; i++) {
        add_name(self, log->kept[i]);
    }
    size_t values = actions_sides(&log->learner->actions);
    for (size_t i = 0; i < values; i++) {
        g_autofree char *numbered = g_strdup_printf("action_%zu", i + 1);
        add_name(self, values > 1 ? numbered : "action");
    }
    if (asked->explore) {
        add_name(self, "probability");
    }
    add_name(self, "predicted_reward");
    add_name(self, "line");
}

static void start_output(writer *self, const char *path) {
    self->csv = csv_create(path, NULL);
    if (self->json) {
        fputc('[', self->csv.file);
        return;
    }
    for (size_t i = 0; i < vocabulary_size(self->names); i++) {
        csv_text(&self->csv, vocabulary_word(self->names, i));
    }
    csv_end_row(&self->csv);
}

/* A text, or if that is NULL a number. */
static void put(writer *self, const char *text, double number) {
    const char *name = vocabulary_word(self->names, self->column++);
    if (self->json) {
        self->object = self->object ? self->object : cJSON_CreateObject();
        cJSON_AddItemToObject(self->object, name,
                              text ? cJSON_CreateString(text) : json_number(number));
    } else if (text) {
        csv_text(&self->csv, text);
    } else {
        csv_exact(&self->csv, number);
    }
}

static void end_row(writer *self) {
    if (self->json) {
        char *text = json_text(g_steal_pointer(&self->object), false);
        fprintf(self->csv.file, "%s\n%s", self->rows ? "," : "", text);
        cJSON_free(text);
    } else {
        csv_end_row(&self->csv);
    }
    self->column = 0;
    self->rows++;
}

/* The kept cells are those of the candidate that was chosen. */
static void put_choice(writer *out, const log_file *log, cb_decision *decision, bool explored) {
    const model *chooser = log->learner;
    size_t arm = cb_decision_arm(decision);
    size_t kept = log->rules->kept.count;
    size_t first = chooser->actions.candidates ? arm * (1 + kept) + 1 : 0;
    for (size_t i = 0; i < kept; i++) {
        put(out, g_ptr_array_index(log->round.cells, first + i), NAN);
    }
    if (chooser->actions.candidates) {
        put(out, g_ptr_array_index(log->round.cells, first - 1), NAN);
    } else if (chooser->actions.labels) {
        put(out, vocabulary_word(chooser->actions.labels, arm), NAN);
    } else {
        for (size_t i = 0; i < actions_sides(&chooser->actions); i++) {
            put(out, NULL, cb_decision_action(decision)[i]);
        }
    }
    if (explored) {
        put(out, NULL, cb_decision_probability(decision));
    }
    double mean = NAN;
    cb_status status = cb_policy_predict(chooser->policy, decision, &mean, NULL);
    if (status != CB_ERROR_UNSUPPORTED) {
        must(status);
    }
    put(out, NULL, mean);
}

static void choose_all(const request *asked, log_file *log) {
    writer out = {.json = asked->json, .names = vocabulary_create()};
    name_columns(&out, asked, log);
    cb_policy *policy = log->learner->policy;
    size_t context_dim = encoding_dim(&log->learner->columns);
    cb_decision *decision = NULL;
    must(cb_decision_create(cb_policy_space(policy), &decision));
    start_output(&out, asked->output);
    log->quiet = out.csv.file == stdout;
    while (log_next(log)) {
        const double *context = log->round.context;
        log_offer(log, decision);
        must_at(log, asked->explore ? cb_policy_choose(policy, context, context_dim, decision)
                                    : cb_policy_exploit(policy, context, context_dim, decision));
        put_choice(&out, log, decision, asked->explore);
        put(&out, NULL, (double)log->round.line);
        end_row(&out);
    }
    fputs(out.json ? "\n]\n" : "", out.csv.file);
    csv_close(&out.csv);
    cb_decision_destroy(decision);
    vocabulary_destroy(out.names);
}

int choose_command(int argc, char **argv) {
    request asked = {.rules = {.purpose = TO_CHOOSE, .low = NAN, .high = NAN}};
    read_request(&asked, argc, argv);
    model chooser = model_load(asked.operands[0]);
    must(cb_policy_reseed(chooser.policy, seed_of(&asked)));
    log_file *log = log_open(asked.operands[1], &asked.rules, &chooser, NULL);
    choose_all(&asked, log);

    log_close(log);
    model_free(&chooser);
    return EXIT_SUCCESS;
}
