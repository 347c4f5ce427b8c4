/* Why a model chose as it did in one round: what changes when each field in turn is withheld. */
#ifndef CBANDIT_TOOL_EXPLAIN_H
#define CBANDIT_TOOL_EXPLAIN_H

#include "logs/log_file.h"

/* Reads on to the round that starts on this line, and reports on it. */
void explain_round(log_file *log, size_t line, report *result);

#endif
