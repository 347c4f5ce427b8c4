#include "core/round.h"

#include <math.h>

cbi_round cbi_round_of_arm(size_t arm) {
    return (cbi_round){.arm = arm, .fixed_arm = arm != SIZE_MAX, .probability = NAN};
}

cb_status cbi_check_probability(double probability, cb_probability_kind kind) {
    if (kind != CB_PROBABILITY_EXACT && kind != CB_PROBABILITY_ESTIMATED &&
        kind != CB_PROBABILITY_DENSITY) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the probability's kind is %d; it must be exact, estimated or a density",
                        (int)kind);
    }
    bool density = kind == CB_PROBABILITY_DENSITY;
    if (!(probability > 0 && isfinite(probability) && (density || probability <= 1))) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "probability is %g; it must be above 0 and %s",
                        probability, density ? "finite" : "at most 1");
    }
    return CB_OK;
}

static void check_loaded(cbi_archive *archive, const cbi_shape *shape, const cbi_round *round,
                         const double *values) {
    bool has_arm = round->arm != SIZE_MAX;
    cbi_archive_check(archive,
                      has_arm ? round->arm < CB_MAX_ARMS && shape->kind != CB_SPACE_BOX
                              : !round->fixed_arm,
                      "arm");
    cbi_archive_check(archive, round->fixed_arm || shape->kind != CB_SPACE_ARMS, "arm");
    if (round->probability_kind == CB_PROBABILITY_NONE) {
        cbi_archive_check(archive, isnan(round->probability), "probability");
    } else if (cbi_archive_loading(archive)) {
        cbi_archive_try(archive,
                        cbi_check_probability(round->probability, round->probability_kind));
    }
    cbi_archive_check_given(archive, values, cbi_round_length(shape), "value of a round");
}

void cbi_round_transfer(cbi_archive *archive, const cbi_shape *shape, cbi_round *round,
                        double *values) {
    size_t arm_after = round->arm + 1; /* 0 for none, whatever the width of size_t */
    size_t probability_kind = (size_t)round->probability_kind;
    size_t record_kind = (size_t)round->record_kind;
    cbi_archive_size(archive, &arm_after, CB_MAX_ARMS, "arm");
    cbi_archive_flag(archive, &round->fixed_arm);
    cbi_archive_bits(archive, &round->probability);
    cbi_archive_size(archive, &probability_kind, CB_PROBABILITY_DENSITY, "kind of probability");
    cbi_archive_size(archive, &record_kind, CBI_RECORD_NBGD, "kind of record");
    for (size_t i = 0; record_kind != CBI_RECORD_NONE && i < CBI_RECORD_WORDS; i++) {
        cbi_archive_u64(archive, &round->record[i]);
    }
    cbi_archive_reals(archive, values, cbi_round_length(shape));
    if (archive->reading) {
        round->arm = arm_after - 1;
        round->probability_kind = (cb_probability_kind)probability_kind;
        round->record_kind = (cbi_record_kind)record_kind;
        check_loaded(archive, shape, round, values);
    }
}
