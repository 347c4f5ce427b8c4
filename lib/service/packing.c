#include "service/packing.h"

#include "service/constants.h"

cbi_snapshot *cbi_offer_apart(const cb_decision *decision) {
    cbi_snapshot *offer = decision->round.offer;
    return offer && offer->size >= CBI_LARGE_OFFER ? offer : NULL;
}

/* At least what the count of arms and the fields of cbi_round_transfer take, beside the values. The
 * format fixes those, since all that is new goes into sections. */
enum { MOST_FIXED_BYTES = 128 };

/* Writing stores nothing through it, so it is a copy only where the offer is to be left out. */
static cbi_round *round_to_write(const cb_decision *decision, cbi_round *copy) {
    if (!cbi_offer_apart(decision)) {
        return (cbi_round *)&decision->round;
    }
    *copy = decision->round;
    copy->offer = NULL;
    return copy;
}

size_t cbi_pack_bound(const cb_decision *decision) {
    cbi_round copy;
    cbi_archive sections = {0};
    cbi_round_transfer_sections(&sections, &decision->shape, round_to_write(decision, &copy));
    return MOST_FIXED_BYTES + cbi_round_length(&decision->shape) * sizeof(double) +
           sections.position;
}

cbi_packed cbi_pack(const cb_decision *decision, unsigned char *target) {
    cbi_round copy, *round = round_to_write(decision, &copy);
    cbi_archive archive = {0};
    archive.target = target;
    cbi_archive_size(&archive, &(size_t){decision->arm_count}, CB_MAX_ARMS, "count of arms");
    cbi_round_transfer(&archive, &decision->shape, round, decision->values);
    cbi_round_transfer_sections(&archive, &decision->shape, round);
    return (cbi_packed){target, archive.position, cbi_offer_apart(decision), 1};
}

cb_status cbi_unpack(cbi_packed packed, cb_decision *decision, size_t *arm_count) {
    const cbi_shape *shape = &decision->shape;
    cbi_archive archive = {packed.bytes, .end = packed.size, .reading = true};
    cbi_round round = {0};
    cbi_snapshot_hold(&round.offer, packed.offer);
    cbi_archive_size(&archive, arm_count, CB_MAX_ARMS, "count of arms");
    cbi_round_transfer(&archive, shape, &round, decision->staged);
    cbi_round_transfer_sections(&archive, shape, &round);
    if (cbi_archive_check(&archive, archive.position == packed.size, "bytes after the end")) {
        round.weight = packed.weight == 1 ? round.weight : packed.weight;
        cbi_decision_restore(decision, &round, decision->staged);
    }
    cbi_round_release(&round);
    return archive.status;
}
