/* Every way to set a policy up, for the tests that must hold for all of them:
 *     for (subject each = {0}; next_subject(&each);) { ... make_subject(&each, "") ... } */
#ifndef TESTS_SUPPORT_SUBJECTS_H
#define TESTS_SUPPORT_SUBJECTS_H

#include "support/check.h"

enum { SUBJECT_CONTEXT_DIM = 2, SUBJECT_ARMS = 4 };

typedef struct subject {
    size_t position;
    const char *algorithm;
    cb_space_kind kind;
    bool adapts;
    bool predicts; /* it has a reward model */
    char options[128];
} subject;

/* Each algorithm but "auto" and "records", which stand for others, in each kind of space that it
 * plays, with adapt on and off. It notes the case, and fails if what an algorithm plays or refuses
 * differs from the table in subjects.c. */
bool next_subject(subject *each);
bool next_discrete_subject(subject *each);

/* Those, and each again with every option that changes its rule or what it stores. */
bool next_variant(subject *each);

/* SUBJECT_ARMS arms, as many centres in [0, 1], or that interval. */
cb_space *make_space(cb_space_kind kind, size_t context_dim);

/* With SUBJECT_CONTEXT_DIM columns. */
cb_policy *make_subject(const subject *each, const char *more_options);

/* Options for a long run: bkb reads its whole history in every round, so they cap that. */
const char *long_run_options(const subject *each);

#endif
