/* Flags that several commands share, and the library's options behind --set. */
#ifndef CBANDIT_TOOL_SETTINGS_H
#define CBANDIT_TOOL_SETTINGS_H

#include "dataset.h"
#include "support/support.h"

/* Each expands to entries of a list of flags. */
/* clang-format off */
#define FILE_FLAGS(rules) \
    {"header", "LINE", "The line that names the columns, if it is not found", \
     .count = &(rules).header_line}, \
    {"no-header", NULL, "No line names the columns; they are called 1, 2 and so on", \
     .on = &(rules).no_header}, \
    {"separator", "CHAR", "What stands between cells: a character, tab or space", \
     .text = &(rules).separator}, \
    {"decimal", "MARK", "point or comma, where the file leaves it in doubt", \
     .text = &(rules).decimal}

#define COLUMN_FLAGS(rules) \
    {"ignore", "COLUMN", "Leave a column out; may be repeated", .list = &(rules).ignored}, \
    {"text", "COLUMN", "Read a column as categories; may be repeated", .list = &(rules).text}, \
    {"number", "COLUMN", "Read a column as numbers; may be repeated", .list = &(rules).numbers}, \
    {"words", "COLUMN", "Read a column as free text; may be repeated", .list = &(rules).words}, \
    {"vector", "NAME", "Read the columns NAME_0, NAME_1, ... as one vector; may be repeated", \
     .list = &(rules).vectors}, \
    {"records", NULL, "Give the policy named fields, even for a table of plain numbers", \
     .on = &(rules).records}, \
    {"no-records", NULL, "Give it an array of numbers, even if the table has gaps or free text", \
     .on = &(rules).no_records}

#define GOAL_FLAGS(flags) \
    {"minimize", NULL, "The outcome is a cost, such as a time: lower is better", \
     .on = &(flags).minimize, .alias = "minimise"}, \
    {"maximize", NULL, "Higher is better, though the column is named like a cost", \
     .on = &(flags).maximize, .alias = "maximise"}

#define DATASET_FLAGS(rules) \
    {"target", "COLUMN", "What to predict (default: the column named label or target, else the " \
     "last)", .text = &(rules).target}, \
    {"outcomes", "COLUMNS", "In place of a target, a column for each action with what it would " \
     "earn, as in 'time_*'; may be repeated", .list = &(rules).outcomes}, \
    GOAL_FLAGS((rules).aim), \
    {"actions", "KIND", "Read the target as discrete labels or as a continuous number", \
     .text = &(rules).actions}, \
    {"range", "LOW:HIGH", "Of a continuous action (default: the targets', less any wild ones)", \
     .text = &(rules).range}, \
    COLUMN_FLAGS((rules).table), FILE_FLAGS((rules).table)

#define ENV_FLAGS(name, settings) \
    {"env", "NAME", "Play this environment, in place of a table", .text = &(name)}, \
    {"env-set", "NAME=VALUE", "Set one of its options", .list = &(settings)}

#define JSON_FLAG(switch_) {"json", NULL, "Print the result as JSON", .on = &(switch_)}
/* clang-format on */

/* Whether a flag gives a column's type, and whether any flag at all is about a table. */
bool any_type_flag(const table_rules *rules);
bool any_table_flag(const table_rules *rules);
bool any_dataset_flag(const dataset_rules *rules);

/* The algorithm named records takes nothing else, whatever the table holds. */
void suit_policy(table_rules *rules, const char *policy_name);

/* The name that stands for uniform play. */
bool is_random(const char *policy_name);

/* The values of --set as one text for cb_options_parse. Dies if that refuses them. */
char *checked_settings(const word_list *settings);

/* NULL for uniform play. A seed among the settings wins. */
cb_policy *seeded_policy(const char *name, const cb_space *space, uint64_t seed,
                         const char *settings);

enum { ENVIRONMENT_ROUNDS = 1000 };

/* Dies unless there is one of a table and an environment, with no flag of the other's. */
void check_source(const char *path, const char *env, const word_list *env_settings,
                  bool table_flags);

/* Dies if there is no such environment. */
cb_env *seeded_env(const char *name, uint64_t seed, const word_list *settings);

/* Never 0, which would keep the file's order. */
uint64_t shuffle_seed_of(uint64_t seed);

/* The end of --help: the algorithms and their options, and for the second the environments too. */
void print_policy_help(void);
void print_comparison_help(void);

/* check_outputs for files written beside a report, which has standard output to itself. */
void check_files(const char *const *outputs, size_t output_count, const char *input);

#endif
