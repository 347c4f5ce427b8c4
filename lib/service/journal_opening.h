/* How a journal is opened, and what is found there. */
#ifndef CBI_SERVICE_JOURNAL_OPENING_H
#define CBI_SERVICE_JOURNAL_OPENING_H

#include <stdbool.h>
#include <stdint.h>

typedef struct cbi_journal cbi_journal;

typedef enum cbi_journal_mode {
    CBI_JOURNAL_SALVAGE, /* reads one even if its latest writes are missing */
    CBI_JOURNAL_READ,
    CBI_JOURNAL_RESUME,
    CBI_JOURNAL_CREATE
} cbi_journal_mode;

/* As the journal was when opened. */
typedef struct cbi_journal_facts {
    const char *path;
    uint64_t openings; /* this one included */
    bool is_empty;
    bool is_first_version; /* it has a policy and the next two values, and no other blob */
    uint64_t learned, first_arms;
} cbi_journal_facts;

#endif
