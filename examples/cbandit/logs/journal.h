/* A service's journal folder as a log. Its rounds come whole from the library. */
#ifndef CBANDIT_TOOL_JOURNAL_H
#define CBANDIT_TOOL_JOURNAL_H

#include "logs/log_file.h"

typedef struct journal {
    cb_policy *checkpoint; /* which has the space and the host's note */
    cb_log *rounds;
} journal;

/* Says how it was read. Dies on failure, and on any flag that is about a file. */
journal journal_read(const char *folder, const log_rules *rules, report *result);
/* Dies if the tool made both models, and they number their arms or their columns differently. */
void journal_check_fits(const journal *self, const cb_policy *policy);

void journal_free(journal *self);

#endif
