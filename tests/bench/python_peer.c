/* The C side of python.py: the same rounds, learned as a C program would, one by one.
 *
 * Usage: python_peer MODEL ROUNDS array|frame. The file has rows of doubles: NUMBERS numbers, the
 * codes of CATEGORIES categories, an arm and a reward. It prints the processor's seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <cbandit.h>
#include <glib.h>

#include "support/support.h"

enum { NUMBERS = 4, CATEGORIES = 3, ARM = NUMBERS + CATEGORIES, REWARD, COLUMNS, CODES = 10000 };

/* A host has its categories as strings already. */
static char spellings[CODES][8];

static void offer_record(const double *row, bool is_array, cb_record *record,
                         cb_decision *decision) {
    static const char *const names[] = {"n0", "n1", "n2", "n3", "c0", "c1", "c2"};
    must(cb_record_clear(record));
    must(is_array ? cb_record_set_vector(record, "x", row, NUMBERS) : CB_OK);
    for (size_t i = 0; !is_array && i < ARM; i++) {
        must(i < NUMBERS
                 ? cb_record_set_number(record, names[i], row[i])
                 : cb_record_add_category(record, names[i], spellings[(size_t)row[i] % CODES]));
    }
    must(cb_decision_offer_context(decision, record));
}

int main(int argc, char **argv) {
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (argc != 4 || !g_file_get_contents(argv[2], &bytes, &size, NULL)) {
        die("give a model, a file of rounds and their form, as python.py does");
    }
    for (int code = 0; code < CODES; code++) {
        g_snprintf(spellings[code], sizeof spellings[code], "v%d", code);
    }
    cb_policy *policy = NULL;
    cb_decision *decision = NULL;
    cb_record *record = NULL;
    must(cb_policy_load_file(argv[1], &policy));
    must(cb_decision_create(cb_policy_space(policy), &decision));
    must(cb_record_create(&record));
    size_t dim = cb_space_context_dim(cb_policy_space(policy));
    bool is_array = g_str_equal(argv[3], "array");

    clock_t start = clock();
    for (size_t i = 0; i < size / sizeof(double) / COLUMNS; i++) {
        const double *row = (const double *)(void *)bytes + i * COLUMNS;
        if (dim == CB_RECORD) {
            offer_record(row, is_array, record, decision);
        }
        must(cb_decision_set_arm(decision, dim == CB_RECORD ? NULL : row, dim, (size_t)row[ARM]));
        must(cb_policy_learn(policy, decision, row[REWARD]));
    }
    printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC);

    cb_record_destroy(record);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    return EXIT_SUCCESS;
}
