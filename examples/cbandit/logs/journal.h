/* A service's journal as a log: its folder, or an export of it. The rounds are held whole. */
#ifndef CBANDIT_TOOL_JOURNAL_H
#define CBANDIT_TOOL_JOURNAL_H

#include "logs/log_file.h"

typedef struct journal {
    model checkpoint; /* which has the space and the host's note; an export's has learned nothing */
    cb_log *rounds;
} journal;

/* Whether what log_input gave is one. */
bool journal_is_input(const text_input *lines, const log_rules *rules);

/* These say how it was read, and die on failure. The second takes over the lines, refuses the flags
 * that are about columns, and may be given the policy that is to meet the rounds. */
journal journal_read_folder(const char *folder, bool salvages);
journal journal_read(const char *path, text_input *lines, const log_rules *rules,
                     const cb_policy *policy, report *result);

/* Dies if the tool made both models, and they number their arms or their columns differently. */
void journal_check_fits(const journal *self, const cb_policy *policy);

/* Gives a policy those of the journal's limits that it lacks, and then those of --limit. */
void journal_give_limits(const journal *self, cb_policy *policy, const log_rules *rules);

void journal_free(journal *self);

#endif
