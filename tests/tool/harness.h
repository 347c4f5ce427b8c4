/* Runs the cbandit tool as a user would, in a scratch folder that holds digits.csv, diabetes.csv
 * and shapes.csv. What these functions return lasts until the folder is left. */
#ifndef TESTS_TOOL_HARNESS_H
#define TESTS_TOOL_HARNESS_H

#include <cJSON.h>

#include "support/check.h"
#include "support/support.h"
#include "table/table.h"

typedef struct outcome {
    int status;
    const char *out, *err;
} outcome;

/* A cmocka group's set-up and tear-down. */
int enter_scratch(void **state);
int leave_scratch(void **state);

/* The arguments are split as a shell would split them, with no expansion. */
outcome run_tool(const char *arguments);
const char *tool_output(const char *arguments); /* it must succeed */
const cJSON *tool_json(const char *arguments);  /* with --json added */
void assert_tool_refuses(const char *arguments, const char *message);

/* By a path such as "ips.value" or "policies.0.regret"; they fail the test if it is absent. */
const cJSON *json_at(const cJSON *root, const char *path);
double number_at(const cJSON *root, const char *path);
const char *text_at(const cJSON *root, const char *path);

void write_file(const char *path, const char *text);
const char *file_text(const char *path);
const table *file_table(const char *path);
double cell_value(const table *source, size_t row, const char *column);

void assert_holds(const char *text, const char *part);

#endif
