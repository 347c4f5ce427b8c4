/* How each recent round of a service stands, by its number and by its id.
 *
 * Rounds are numbered as they are chosen, and forgotten in that order. Each takes a slot of 32
 * bytes and at most a bucket of 8, however large it is itself. Calls need the owner's lock. */
#ifndef CBI_SERVICE_LEDGER_H
#define CBI_SERVICE_LEDGER_H

#include "core/memory.h"

/* These values are saved. */
typedef enum cbi_outcome {
    CBI_WAITING = 0,
    CBI_REWARDED = 1,
    CBI_EXPIRED = 2,
    CBI_PARTLY_REWARDED = 3,
    CBI_CANCELLED = 4 /* also stands for a round that damage has taken */
} cbi_outcome;

static inline bool cbi_is_open(cbi_outcome outcome) {
    return outcome == CBI_WAITING || outcome == CBI_PARTLY_REWARDED;
}

/* 128 bits, which stand for what was hashed. */
typedef struct cbi_digest {
    uint64_t low, high;
} cbi_digest;

static inline bool cbi_digest_equals(cbi_digest a, cbi_digest b) {
    return a.low == b.low && a.high == b.high;
}

cbi_digest cbi_digest_of(const void *bytes, size_t size);

typedef struct cbi_event {
    const char *id;
    size_t length;
    cbi_digest digest;
} cbi_event;

/* Checks the id. It needs no lock. */
cb_status cbi_event_of(const char *id, cbi_event *event);

typedef struct cbi_slot {
    uint64_t key; /* with `check`, 80 bits of the id's digest */
    uint16_t check;
    unsigned char group;   /* of its action, for the law of delays */
    unsigned char outcome; /* a cbi_outcome */
    uint32_t older;        /* how far back the round before it in its bucket is, or 0 */
    double time, reward;
} cbi_slot;

static inline cbi_slot cbi_slot_of(const cbi_event *event, unsigned group, double time) {
    return (cbi_slot){event->digest.low, (uint16_t)event->digest.high, (unsigned char)group,
                      .time = time};
}

static inline bool cbi_slot_is(const cbi_slot *slot, const cbi_event *event) {
    return slot->key == event->digest.low && slot->check == (uint16_t)event->digest.high;
}

/* A new id seldom has both its marks among a bucket's, and so reads no slot from cold memory. */
typedef struct cbi_bucket {
    uint32_t newest; /* the low bits of 1 + a round's number */
    uint32_t marks;  /* two bits for each round in the chain, and for some that have left it */
} cbi_bucket;

/* A table that is too small takes no more rounds, and goes with the last of its own. So no choice
 * ever waits for ids to be moved. */
typedef struct cbi_id_table {
    cbi_bucket *buckets;
    size_t size;    /* a power of two */
    uint64_t first; /* the number of its first round */
} cbi_id_table;

enum { CBI_SLOTS_A_PAGE = 1024, CBI_MOST_ID_TABLES = 40 };

typedef struct cbi_ledger {
    uint64_t oldest, next;                   /* numbers */
    size_t most;                             /* slots */
    cbi_slot **pages;                        /* a ring */
    size_t page_count;                       /* a power of two */
    cbi_id_table tables[CBI_MOST_ID_TABLES]; /* the oldest first */
    size_t table_count;
} cbi_ledger;

/* Free it even after a failure. It starts with buckets for the `usual` number of rounds. */
cb_status cbi_ledger_init(cbi_ledger *self, size_t usual, size_t most);
void cbi_ledger_free(cbi_ledger *self);
size_t cbi_ledger_memory(const cbi_ledger *self);

static inline cbi_slot *cbi_ledger_at(const cbi_ledger *self, uint64_t number) {
    return &self->pages[number / CBI_SLOTS_A_PAGE & (self->page_count - 1)]
                       [number % CBI_SLOTS_A_PAGE];
}

/* NULL for an id that is not known; else *number receives its round's. */
cbi_slot *cbi_ledger_find(const cbi_ledger *self, const cbi_event *event, uint64_t *number);

/* Whether there is room for so many more, which is at most a page. */
bool cbi_ledger_reserve(cbi_ledger *self, size_t count);
void cbi_ledger_add(cbi_ledger *self, cbi_slot slot);

void cbi_ledger_forget_before(cbi_ledger *self, uint64_t number);

#endif
