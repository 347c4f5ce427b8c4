#include "engine/samples.h"

/* Newton steps on the levels, each of at most so much of a logarithm or a logit. */
enum { LEVEL_STEPS = 8 };
static const double LONGEST_LEVEL_STEP = 2;

/* Thinning keeps at least this share of an arm's sure samples, and at least so many. */
static const double LEAST_KEPT_SHARE = 0.05, FEWEST_KEPT = 64;

/* A sample whose error and variance together reach this is always kept. */
static const double UNSURE_WORTH = 0.15;

size_t cbi_samples_epochs(cbi_samples samples) {
    size_t count = 1;
    for (size_t i = 0; i < samples.count; i++) {
        count = cbi_max(count, samples.items[i].epoch + 1);
    }
    return count;
}

cb_status cbi_samples_score(cbi_samples samples, const cbi_kernel_model *model,
                            double offset_factor, cbi_matrix places) {
    const cbi_atom_kernel *kernel = cbi_placing_kernel(model);
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch, cbi_kernel_model_workspace(model), &arena));
    cbi_view view = cbi_view_take(model, &arena);
    for (size_t i = 0; i < samples.count; i++) {
        cbi_sample *sample = &samples.items[i];
        __builtin_prefetch(samples.items[cbi_min(i + 4, samples.count - 1)].sides[CBI_CONTEXT]);
        cbi_view_context(model, &view, sample->sides[CBI_CONTEXT], arena);
        if (model->is_joint) {
            cbi_view_action(model, &view, sample->sides[CBI_ACTION], arena);
        }
        sample->parts[CBI_EFFECT] = cbi_view_effect(model, &view, sample->arm);
        sample->parts[CBI_SHARED] = view.shared + sample->parts[CBI_EFFECT];
        sample->score = sample->parts[CBI_SHARED] + offset_factor * sample->offset;
        if (places.rows > 0 && places.columns > 0) {
            cbi_atom_kernel_project(kernel, view.inputs, cbi_matrix_row(places, i));
        }
    }
    cbi_scratch_release(&scratch);
    return CB_OK;
}

/* Returns the longest step. A faint prior holds the level of an epoch that paid nothing. */
static double step_levels(cbi_samples samples, const cbi_likelihood *likelihood) {
    double pulls[CBI_MOST_EPOCHS] = {0}, curvatures[CBI_MOST_EPOCHS] = {0}, longest = 0;
    for (const cbi_sample *sample = samples.items; sample < samples.items + samples.count;
         sample++) {
        pulls[sample->epoch] += sample->weight * cbi_response_pull(sample->at, sample->target);
        curvatures[sample->epoch] += cbi_sample_information(sample);
    }
    for (size_t epoch = 0; epoch < CBI_MOST_EPOCHS; epoch++) {
        double most = likelihood->kind == CBI_GAUSSIAN ? INFINITY : LONGEST_LEVEL_STEP;
        pulls[epoch] = cbi_clamp(pulls[epoch] / (curvatures[epoch] + 0.1), -most, most);
        longest = fmax(longest, fabs(pulls[epoch]));
    }
    for (cbi_sample *sample = samples.items; sample < samples.items + samples.count; sample++) {
        sample->score += pulls[sample->epoch];
        sample->at = cbi_response_at(likelihood, sample->score);
    }
    return longest;
}

void cbi_samples_level(cbi_samples samples, const cbi_likelihood *likelihood, bool moves) {
    for (cbi_sample *sample = samples.items; sample < samples.items + samples.count; sample++) {
        sample->tamed = sample->target = cbi_likelihood_target(likelihood, sample->reward);
        sample->at = cbi_response_at(likelihood, sample->score);
    }
    for (size_t step = 0; moves && step < LEVEL_STEPS; step++) {
        moves = step_levels(samples, likelihood) > 0.1;
    }
}

static double worth_of(const cbi_sample *sample) {
    return fmax(sample->weight, 1) * (fabs(sample->target - sample->at.mean) + sample->at.variance);
}

cbi_samples cbi_samples_thin(cbi_samples samples) {
    cbi_samples kept = {samples.items, 0};
    for (size_t first = 0, end = 0; first < samples.count; first = end) {
        end = cbi_samples_arm_end(samples, first);
        double count = (double)(end - first), usual = 0, owed = 0.5;
        for (size_t i = first; i < end; i++) {
            usual += worth_of(&samples.items[i]) / count;
        }
        double least = fmax(LEAST_KEPT_SHARE, FEWEST_KEPT / count);
        for (size_t i = first; i < end; i++) {
            cbi_sample sample = samples.items[i];
            double share = fmin(fmax(worth_of(&sample) / fmin(usual, UNSURE_WORTH), least), 1);
            owed += share;
            if (owed >= 1) {
                owed--;
                sample.weight /= share;
                kept.items[kept.count++] = sample;
            }
        }
    }
    return kept;
}
