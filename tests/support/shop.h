/* A service at work on the player's problem, with event ids that are numbers. */
#ifndef TESTS_SUPPORT_SHOP_H
#define TESTS_SUPPORT_SHOP_H

#include <sys/types.h>

#include "support/player.h"

typedef struct event_id {
    char text[24];
} event_id;

event_id id_of(size_t number);

/* With little memory for waiting rounds, unless the options say otherwise. */
cb_status try_service(const cb_policy *policy, const char *folder, const char *options,
                      cb_service **out);
cb_service *make_service(const cb_policy *policy, const char *folder, const char *options);

/* Into the player's decision, at a new context. */
void serve(cb_service *service, player *self, size_t number, double now);

double counter(cb_service *service, const char *name);
uint64_t rounds_learned(cb_service *service);

/* A cmocka group's set-up and tear-down. Between them the working folder is a new one, in which a
 * test may keep this journal. */
int enter_journal_scratch(void **state);
int leave_journal_scratch(void **state);

#define JOURNAL "journal"
#define JOURNAL_DATABASE JOURNAL "/journal.db"
#define JOURNAL_LOG JOURNAL "/journal.db-wal"

void remove_journal(void);
off_t size_of_file(const char *path); /* 0 for none */
void copy_file(const char *from, const char *to);

/* The caller destroys it. */
cb_log *read_journal_log(void);

/* Removes the journal. With one arm and a context of 1, the policy's mean is sum / (count + 1),
 * which shows the sum of the rewards that it has learned. */
player make_tally(void);
cb_status choose_for_tally(cb_service *service, const player *tally, size_t number, double now);
double sum_learned(cb_service *service, const player *tally);

/* As fork, but a failed assertion ends the child, which otherwise leaves by _exit. */
pid_t start_child(void);
void assert_child_succeeds(pid_t child);

#endif
