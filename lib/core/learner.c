#include "core/learner.h"

#include <stdlib.h>

#include "core/outcomes.h"

static cb_status open_part(cbi_learner *learner, const cbi_part_ops *part, const char *name,
                           cbi_archive *saved) {
    if (!saved) {
        return part->create(learner, NULL);
    }
    cbi_section section;
    if (cbi_section_require(saved, name, &section) &&
        cbi_archive_try(saved, part->create(learner, saved))) {
        cbi_section_close(saved, section);
    }
    return saved->status;
}

static void save_part(const cbi_learner *learner, const cbi_part_ops *part, const char *name,
                      cbi_archive *archive) {
    cbi_section section;
    if (cbi_section_open(archive, name, &section)) {
        part->save(learner, archive);
        cbi_section_close(archive, section);
    }
}

cb_status cbi_learner_open_predictor(cbi_learner *learner, cbi_archive *saved) {
    if (saved) {
        cbi_archive_u64(saved, &learner->predictor.rounds);
        cbi_archive_check(saved, learner->predictor.rounds < CBI_MOST_ROUNDS, "count of rounds");
    }
    return open_part(learner, learner->predictor.algorithm->predictor, "predictor", saved);
}

cb_status cbi_learner_open(cbi_learner *learner, cbi_archive *saved) {
    CBI_TRY(cbi_learner_open_predictor(learner, saved));
    return open_part(learner, learner->predictor.algorithm->trainer, "trainer", saved);
}

void cbi_learner_save_predictor(const cbi_learner *learner, cbi_archive *archive) {
    cbi_archive_u64(archive, &(uint64_t){learner->predictor.rounds});
    save_part(learner, learner->predictor.algorithm->predictor, "predictor", archive);
}

void cbi_learner_save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_learner_save_predictor(learner, archive);
    save_part(learner, learner->predictor.algorithm->trainer, "trainer", archive);
}

void cbi_learner_close(cbi_learner *learner) {
    if (learner->trainer) {
        learner->predictor.algorithm->trainer->destroy(learner->trainer);
    }
    if (learner->predictor.state) {
        learner->predictor.algorithm->predictor->destroy(learner->predictor.state);
    }
    learner->trainer = learner->predictor.state = NULL;
}

size_t cbi_learner_memory(const cbi_learner *learner) {
    const cbi_algorithm *algorithm = learner->predictor.algorithm;
    return algorithm->predictor->memory(learner->predictor.state) +
           (learner->trainer ? algorithm->trainer->memory(learner->trainer) : 0);
}

cb_status cbi_check_round_values(const cb_space *space, const double *values) {
    return space->knobs
               ? cbi_check_played_setting(space->knob_table, values + space->shape.context_dim)
               : CB_OK;
}

cb_status cbi_check_takes_outcomes(const cbi_predictor *predictor, const cbi_snapshot *rows) {
    const cbi_named_row *row = predictor->algorithm->set_limit ? NULL : cbi_named_row_at(rows, 0);
    if (row && row->name[0]) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "outcome \"%s\" is unsupported by %s, which has no limits", row->name,
                        predictor->algorithm->name);
    }
    return row ? cbi_unsupported(predictor, "a known part of the reward") : CB_OK;
}

cb_status cbi_learner_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    if (cbi_round_weight(feedback->round) != 1 && !learner->predictor.algorithm->weighs_rounds) {
        return cbi_unsupported(&learner->predictor, "a round with a weight");
    }
    CBI_TRY(cbi_check_takes_outcomes(&learner->predictor, feedback->round->known));
    CBI_TRY(cbi_check_takes_outcomes(&learner->predictor, feedback->round->outcomes));
    CBI_TRY(cbi_check_round_values(learner->predictor.space, feedback->context));
    CBI_TRY(learner->predictor.algorithm->learn(learner, feedback));
    learner->predictor.rounds++;
    return CB_OK;
}

static void write_learner(cbi_archive *archive, void *learner) {
    cbi_learner_save(learner, archive);
}

/* The copy is made in place, so that what points to the learner stays true. */
cb_status cbi_learner_change_whole(cbi_learner *learner,
                                   cb_status (*change)(cbi_learner *, const void *),
                                   const void *argument) {
    void *bytes;
    size_t size;
    CBI_TRY(cbi_archive_write_bare(write_learner, learner, &bytes, &size));
    cbi_learner old = *learner;
    learner->trainer = learner->predictor.state = NULL;
    cb_status status = cbi_learner_open(
        learner, &(cbi_archive){bytes, .end = size, .reading = true, .shares = true});
    free(bytes);
    status = status == CB_OK ? change(learner, argument) : status;
    cbi_learner_close(status == CB_OK ? &old : learner);
    if (status != CB_OK) {
        *learner = old;
    }
    return status;
}

cb_status cbi_check_arm(const cb_space *space, size_t arm) {
    return arm < space->arm_count
               ? CB_OK
               : CBI_FAIL(CB_ERROR_ARGUMENT, "arm is %zu, but the policy has %zu arms", arm,
                          space->arm_count);
}

cb_status cbi_check_merged_arm(const cb_space *space, size_t arm) {
    return arm == SIZE_MAX || arm < space->arm_count
               ? CB_OK
               : CBI_FAIL(CB_ERROR_ARGUMENT,
                          "the update has rounds of arm %zu, but the policy has %zu arms; add the "
                          "arm to it first",
                          arm, space->arm_count);
}

cb_status cbi_unsupported(const cbi_predictor *predictor, const char *what) {
    return CBI_FAIL(CB_ERROR_UNSUPPORTED, "%s is unsupported by %s", what,
                    predictor->algorithm->name);
}
