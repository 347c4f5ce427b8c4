/* The reader of updates in format 1, which releases 1.0 and 1.1 wrote. */
#ifndef CBI_FORMAT_UPDATE_VERSION_1_H
#define CBI_FORMAT_UPDATE_VERSION_1_H

#include "policy/policy.h"

typedef struct cbi_old_update {
    const cbi_archive *saved; /* about to read the contents */
    const cb_policy *policy;  /* that it is for */
} cbi_old_update;

/* Writes the contents of format 2 from a cbi_old_update. It checks only what it needs to find its
 * way: the current reader does the rest. */
void cbi_translate_update_version_1(cbi_archive *out, void *source);

#endif
