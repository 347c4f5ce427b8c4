/* A round as a service keeps it: the fields of a saved decision, with no envelope. A large offer
 * stays apart, so that the many rounds of one catalogue share it. */
#ifndef CBI_SERVICE_PACKING_H
#define CBI_SERVICE_PACKING_H

#include "core/decision.h"

typedef struct cbi_packed {
    const unsigned char *bytes;
    size_t size;
    cbi_snapshot *offer; /* borrowed; NULL unless it is apart */
    double weight;       /* the rounds that it stands for, where the service kept a sample */
} cbi_packed;

/* Of the decision's round, or NULL. */
cbi_snapshot *cbi_offer_apart(const cb_decision *decision);

/* The target has room for cbi_pack_bound, which is a little more than the round takes. */
size_t cbi_pack_bound(const cb_decision *decision);
cbi_packed cbi_pack(const cb_decision *decision, unsigned char *target);

/* *arm_count receives the number of arms that the space had then. */
cb_status cbi_unpack(cbi_packed packed, cb_decision *decision, size_t *arm_count);

#endif
