/* A file of rounds in any format, read one round at a time: a context, what was on offer, and what
 * was played with its reward and its probability. Every function dies on failure. */
#ifndef CBANDIT_TOOL_LOG_FILE_H
#define CBANDIT_TOOL_LOG_FILE_H

#include "model.h"
#include "report.h"
#include "settings.h"

/* To choose, only contexts and offers are read. */
typedef enum log_purpose { TO_TRAIN, TO_JUDGE, TO_CHOOSE } log_purpose;

typedef struct log_rules {
    log_purpose purpose;
    const char *format;
    table_rules table;
    const char *columns[LOG_ROLES];
    const char *actions;      /* "discrete", "continuous" or NULL */
    double low, high;         /* of a continuous action; NaN for the log's own */
    const char *cost, *value; /* a number or a column */
    goal_flags aim;
    word_list knobs, limits;
    word_list kept; /* columns that each round hands on */
} log_rules;

/* clang-format off */
#define ROUND_FLAGS(rules) \
    {"format", "FORMAT", "csv, or Vowpal Wabbit's cb, cb_adf, ca or dsjson (default: as the file " \
     "starts)", .text = &(rules).format}, \
    {"event", "COLUMN", "Rows that agree in it are the candidates of one round", \
     .text = &(rules).columns[LOG_EVENT]}, \
    {"cost", "X|COLUMN", "The action is a price, and a sale pays it less this", \
     .text = &(rules).cost}, \
    {"value", "X|COLUMN", "The action is a bid, and a win pays this less the bid", \
     .text = &(rules).value}

#define LOG_FLAGS(rules) \
    {"action", "COLUMN", "What was played (default: action or arm)", \
     .text = &(rules).columns[LOG_ACTION]}, \
    {"reward", "COLUMN", "What it earned (default: reward)", .text = &(rules).columns[LOG_REWARD]}, \
    GOAL_FLAGS((rules).aim), \
    {"weight", "COLUMN", "How many rounds each row stands for (default: round_weight or " \
     "sample_weight)", .text = &(rules).columns[LOG_WEIGHT]}, \
    {"probability", "COLUMN", "The chance, or the density, with which it was played (default: " \
     "probability, propensity, pscore or the like)", .text = &(rules).columns[LOG_PROBABILITY]}, \
    {"position", "COLUMN", "Where it was shown in a slate", .text = &(rules).columns[LOG_POSITION]}, \
    {"chosen", "COLUMN", "Which candidates were played (default: chosen, or those with a reward)", \
     .text = &(rules).columns[LOG_CHOSEN]}, \
    {"baseline", "COLUMN", "What today's rule would have played (default: baseline)", \
     .text = &(rules).columns[LOG_BASELINE]}, \
    {"knob", "COLUMN", "In place of one action, a column for each setting that was made; may be " \
     "repeated", .list = &(rules).knobs}, \
    {"limit", "COLUMN=MOST", "Keep the mean of this outcome to at most so much; may be repeated", \
     .list = &(rules).limits}, \
    {"actions", "KIND", "Read the actions as discrete labels or as continuous numbers", \
     .text = &(rules).actions}, \
    {"low", "X", "The least continuous action (default: the log's)", .real = &(rules).low}, \
    {"high", "X", "The greatest continuous action (default: the log's)", .real = &(rules).high}, \
    ROUND_FLAGS(rules), COLUMN_FLAGS((rules).table), FILE_FLAGS((rules).table)
/* clang-format on */

/* Whether a flag is given that only a CSV file takes. */
bool any_csv_flag(const log_rules *rules);

/* A round has one of these, or a slate several, top first. */
typedef struct logged_play {
    size_t arm; /* or the index of a candidate; SIZE_MAX for a continuous action */
    size_t position;
    double reward, probability; /* the second is NaN if there is none */
    double weight;              /* the rounds that it stands for */
    double holdout; /* its chance of being left to today's rule; 0 outside an experiment */
    bool held_out;
    double outcomes[CB_MAX_LIMITS]; /* in the order of the log's names; NaN if there is none */
} logged_play;

enum { KNOWN_REWARD = CB_MAX_LIMITS, KNOWN_ROWS };

typedef struct logged_round {
    size_t line;
    double *context;   /* NULL if it is the record */
    cb_record *record; /* NULL if it is dense */
    GArray *arms;      /* of size_t: those on offer; empty if all are */
    size_t candidate_count;
    GPtrArray *candidates; /* of cb_record; those past the count are spare */
    double offset, slope;  /* what a won price or bid pays */
    double *action;        /* a continuous one, or a setting of knobs */
    double baseline;       /* the arm, candidate or number of today's rule; NaN if there is none */
    double baseline_setting[CB_MAX_KNOBS]; /* all NaN if there is none */
    GArray *known[KNOWN_ROWS]; /* of double, for each outcome; empty if it is not known */
    GArray *plays;             /* of logged_play */
    GPtrArray *cells;          /* to choose: each candidate's name and kept cells, or the round's */
} logged_round;

typedef struct log_file log_file;

/* What each format does. `open` surveys the file, says how it reads it and completes the model. */
typedef struct log_format {
    void (*open)(log_file *self, text_input *lines);
    bool (*next)(log_file *self);
    void (*close)(log_file *self);
} log_format;
extern const log_format csv_log_format, vw_log_format;

struct log_file {
    const log_rules *rules;
    model *learner;
    report *result; /* for notes; may be NULL */
    bool quiet;     /* shows no progress */
    const log_format *format;
    void *reader; /* the format's own */

    /* The format sets these as it opens. */
    const char *name;
    const char *columns[LOG_ROLES]; /* the file's name for each; NULL if it has none */
    const char *kept[MAX_REPEATS];  /* and for each of those that are kept */
    vocabulary *outcomes;           /* the names of those that have limits; may be NULL */
    cb_probability_kind probability_kind;
    goal aim;          /* of the reward's column; the rounds hold rewards either way */
    size_t known_arms; /* the model's arms before the log's new labels joined them */

    logged_round round;
    size_t played; /* so far */
    double earned, weight;
    GChecksum *sum;
};

/* The lines of a log, for log_open or journal_read to take over. NULL for a journal's folder. */
text_input *log_input(const char *path);

/* With a policy in the model, reads the log by the model's columns and labels, and adds an arm
 * for each label that is new. Without one, fills the model's columns and actions from the log. */
log_file *log_open(text_input *lines, const log_rules *rules, model *learner, report *result);
void log_close(log_file *self);

/* Moves to the next round; false at the end. */
bool log_next(log_file *self);

/* Offers the round's record, arms, candidates or payoff. Then the second describes one play. */
void log_offer(const log_file *self, cb_decision *decision);
const logged_play *log_describe(const log_file *self, size_t index, cb_decision *decision);

/* Dies with the library's message and the round's line unless the call succeeded. */
void must_at(const log_file *self, cb_status status);

/* After the last round. The fingerprint is of the actions and rewards, and is borrowed. */
const char *log_fingerprint(const log_file *self);
void report_log(report *result, const log_file *self);

/* For the formats. */
void log_clear_offer(logged_round *round);
cb_record *log_add_candidate(log_file *self);
bool log_fit_range(const log_file *self, action_set *side, failure *why); /* by --low and --high */
void log_add_arm(log_file *self, const char *label);
const char *log_progress_label(const log_file *self); /* NULL for none */

#endif
