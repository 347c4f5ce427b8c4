#include "core/round.h"

#include <math.h>

#include "core/named_rows.h"

cbi_round cbi_round_of_arm(size_t arm) {
    return (cbi_round){.arm = arm, .fixed_arm = arm != SIZE_MAX, .probability = NAN};
}

cb_status cbi_check_probability(double probability, cb_probability_kind kind) {
    if (kind != CB_PROBABILITY_EXACT && kind != CB_PROBABILITY_ESTIMATED &&
        kind != CB_PROBABILITY_DENSITY && kind != CB_PROBABILITY_MARGINAL) {
        return CBI_FAIL(
            CB_ERROR_ARGUMENT,
            "the probability's kind is %d; it must be exact, estimated, marginal or a density",
            (int)kind);
    }
    bool density = kind == CB_PROBABILITY_DENSITY;
    if (!(probability > 0 && isfinite(probability) && (density || probability <= 1))) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "probability is %g; it must be above 0 and %s",
                        probability, density ? "finite" : "at most 1");
    }
    return CB_OK;
}

/* The values of a row before the first that may be NaN. */
static size_t count_finite(const cbi_shape *shape) {
    return shape->kind == CB_SPACE_KNOBS ? shape->context_dim : cbi_round_length(shape);
}

static void check_loaded(cbi_archive *archive, const cbi_shape *shape, const cbi_round *round,
                         const double *values) {
    bool has_arm = round->arm != SIZE_MAX;
    bool may_have = cbi_has_arms(shape) || (shape->kind == CB_SPACE_PRICE && !round->fixed_arm);
    cbi_archive_check(archive, has_arm ? round->arm < CB_MAX_ARMS && may_have : !round->fixed_arm,
                      "arm");
    cbi_archive_check(archive, round->fixed_arm || shape->kind != CB_SPACE_ARMS, "arm");
    if (round->probability_kind == CB_PROBABILITY_NONE) {
        cbi_archive_check(archive, isnan(round->probability), "probability");
    } else if (cbi_archive_loading(archive)) {
        cbi_archive_try(archive,
                        cbi_check_probability(round->probability, round->probability_kind));
    }
    cbi_archive_check_given(archive, values, count_finite(shape), "value of a round");
    if (shape->kind == CB_SPACE_PRICE) {
        cbi_archive_check(archive, values[shape->context_dim + 1 + CBI_PAYOFF_SLOPE] != 0,
                          "payoff");
    }
}

void cbi_round_transfer(cbi_archive *archive, const cbi_shape *shape, cbi_round *round,
                        double *values) {
    size_t arm_after = round->arm + 1; /* 0 for none, whatever the width of size_t */
    size_t probability_kind = (size_t)round->probability_kind;
    size_t trace_kind = (size_t)round->trace_kind;
    cbi_archive_size(archive, &arm_after, CB_MAX_ARMS, "arm");
    cbi_archive_flag(archive, &round->fixed_arm);
    cbi_archive_bits(archive, &round->probability);
    cbi_archive_size(archive, &probability_kind, CB_PROBABILITY_MARGINAL, "kind of probability");
    cbi_archive_size(archive, &trace_kind, CBI_TRACE_SURFACE, "kind of record");
    for (size_t i = 0; trace_kind != CBI_TRACE_NONE && i < CBI_TRACE_WORDS; i++) {
        cbi_archive_u64(archive, &round->trace[i]);
    }
    size_t finite = count_finite(shape);
    cbi_archive_reals(archive, values, finite);
    cbi_archive_setting(archive, values + finite, cbi_round_length(shape) - finite);
    if (archive->reading) {
        round->arm = arm_after - 1;
        round->probability_kind = (cb_probability_kind)probability_kind;
        round->trace_kind = (cbi_trace_kind)trace_kind;
        check_loaded(archive, shape, round, values);
    }
}

static bool offer_fits(const cbi_shape *shape, const cbi_round *round) {
    const cbi_snapshot *offer = round->offer;
    if (cbi_is_ladder(offer)) {
        return shape->kind == CB_SPACE_PRICE && round->arm < offer->count;
    }
    if ((offer && offer->kind == CBI_OFFER_SETTING) ||
        (!cbi_has_arms(shape) && round->arm != SIZE_MAX)) {
        return false;
    }
    if (!offer || shape->record_action != (offer->kind == CBI_OFFER_RECORDS)) {
        return !offer && !shape->record_action;
    }
    if (offer->kind == CBI_OFFER_ARMS) {
        return cbi_has_arms(shape);
    }
    if (!cbi_has_arms(shape)) {
        return offer->count == 2; /* the corners of a range */
    }
    return shape->kind == CB_SPACE_POINTS && !round->fixed_arm &&
           (round->arm < offer->count || (round->arm == SIZE_MAX && !shape->record_action));
}

static bool baseline_fits(const cbi_shape *shape, const cbi_snapshot *baseline) {
    if (!baseline || baseline->count != 1) {
        return false;
    }
    return shape->kind == CB_SPACE_KNOBS
               ? baseline->kind == CBI_OFFER_SETTING
               : baseline->kind == CBI_OFFER_ARMS || baseline->kind == CBI_OFFER_ACTIONS;
}

void cbi_round_transfer_sections(cbi_archive *archive, const cbi_shape *shape, cbi_round *round) {
    cbi_section section;
    if ((archive->reading || round->position > 0) &&
        cbi_section_open(archive, "position", &section)) {
        cbi_archive_size(archive, &round->position, CB_MAX_ARMS - 1, "position");
        cbi_section_close(archive, section);
    }
    if (shape->record_context && cbi_section_require(archive, "record", &section)) {
        cbi_snapshot_transfer(archive, &round->record, 0);
        cbi_archive_check(archive,
                          round->record && round->record->kind == CBI_OFFER_RECORDS &&
                              round->record->count == 1,
                          "record");
        cbi_section_close(archive, section);
    }
    if ((archive->reading || round->offer) && cbi_section_open(archive, "offer", &section)) {
        cbi_snapshot_transfer(archive, &round->offer, shape->action_dim);
        cbi_section_close(archive, section);
    }
    if ((archive->reading || cbi_round_weight(round) != 1) &&
        cbi_section_open(archive, "weight", &section)) {
        cbi_archive_real(archive, &round->weight, 1 / CB_MAX_WEIGHT, CB_MAX_WEIGHT, "weight");
        cbi_section_close(archive, section);
    }
    if ((archive->reading || round->baseline) && cbi_section_open(archive, "baseline", &section)) {
        cbi_snapshot_transfer(archive, &round->baseline, shape->action_dim);
        cbi_archive_check(archive, baseline_fits(shape, round->baseline), "baseline");
        cbi_section_close(archive, section);
    }
    if ((archive->reading || round->holdout > 0) &&
        cbi_section_open(archive, "holdout", &section)) {
        cbi_archive_bits(archive, &round->holdout);
        cbi_archive_check(archive, round->holdout > 0 && round->holdout < 1, "share of holdout");
        cbi_archive_flag(archive, &round->is_held_out);
        cbi_section_close(archive, section);
    }
    cbi_named_rows_transfer(archive, "known", &round->known,
                            round->arm == SIZE_MAX ? SIZE_MAX : round->arm + 1, CB_MAX_ARMS);
    cbi_named_rows_transfer(archive, "outcomes", &round->outcomes, 1, 1);
    cbi_archive_check(archive, offer_fits(shape, round), "offer");
}
