#include "published/adapter/evidence.h"

#include "algebra/small.h"
#include "published/adapter/constants.h"

/* Samples of all models together; and of one, whose cost is cubic. */
#define MOST_SAMPLES ((size_t)256)
#define MOST_OF_MODEL ((size_t)128)

/* A model has room for this many samples, even where later models must then go without. */
#define FEWEST_OF_MODEL ((size_t)32)

/* The search moves one value at a time, and goes through them all this often. */
enum { SWEEPS = 2 };

/* The factor of a move; and the deviation of a normal prior on a value's logarithm, around the
 * survey's. */
static const double STEPS[CBI_REFINED_VALUES] = {1.3, 1.3, 1.8, 1.8};
static const double DEVIATIONS[CBI_REFINED_VALUES] = {1, 1, 1, 2};

/* In nats. Chance alone can gain less than this, so the survey's values then stand. */
static const double LEAST_GAIN = 1.5;

/* The models are independent, so each has a run of the samples. */
typedef struct evidence {
    const cbi_model_set *set;
    cbi_refinement start;
    cbi_matrix samples;
    size_t *ends, run_count;
    cbi_arena arena;
} evidence;

size_t cbi_evidence_workspace(const cbi_model_set *set, const cbi_tracker *tracker) {
    const cbi_model_settings *settings = &set->settings;
    size_t rows = cbi_min(tracker->window.rounds.count, MOST_SAMPLES);
    size_t run = cbi_min(rows, MOST_OF_MODEL);
    return cbi_matrix_workspace(rows, CBI_SAMPLE_POINT + cbi_point_dim(settings)) +
           cbi_values_for(rows, sizeof(size_t)) + cbi_matrix_workspace(run + 1, run) +
           cbi_cloud_workspace(run, settings->context_dim) +
           cbi_cloud_workspace(run, settings->action_dim);
}

/* Evenly spread over each model's rounds. A row counts as at most one, or a few pooled rows would
 * decide it all. */
static void gather(evidence *self, const cbi_tracker *tracker) {
    const cbi_window *window = &tracker->window;
    const cbi_frame *frame = &self->set->frame;
    size_t room = self->samples.rows, played = 0, row = 0;
    for (size_t model = 0; model < window->model_count; model++) {
        played += cbi_window_share(window, model) > 1;
    }
    size_t each =
        cbi_min(cbi_max(MOST_SAMPLES / cbi_max(played, 1), FEWEST_OF_MODEL), MOST_OF_MODEL);
    for (size_t model = 0; model < window->model_count; model++) {
        size_t count = cbi_window_share(window, model);
        size_t taken = cbi_min(cbi_min(count, each), room - row);
        for (size_t i = 0; i < taken; i++) {
            size_t place = cbi_window_list(window, model)[i * count / taken];
            const double *round = cbi_history_row(&window->rounds, place);
            double *sample = cbi_matrix_row(self->samples, row++);
            sample[CBI_SAMPLE_REWARD] =
                (cbi_tracker_reward(tracker, place) - frame->reward_offset) / tracker->range.unit;
            sample[CBI_SAMPLE_WEIGHT] = cbi_clamp(cbi_tracker_weight(tracker, round), 1e-30, 1);
            cbi_frame_context(frame, round + CBI_KEPT_POINT, sample + CBI_SAMPLE_POINT);
            cbi_frame_action(frame, round + CBI_KEPT_POINT + frame->context_dim,
                             sample + CBI_SAMPLE_POINT + frame->context_dim);
        }
        if (taken > 0) {
            self->ends[self->run_count++] = row;
        }
    }
}

/* With C = L L' the covariance of the rewards y, it is |L^-1 y|^2 / 2 + log det L. */
static double loss_of_run(const evidence *self, const double *values, size_t first, size_t end) {
    const cbi_model_settings *settings = &self->set->settings;
    const cbi_kernel of_context = {settings->context_kernel.kind, values[CBI_CONTEXT_LENGTH],
                                   values[CBI_AMPLITUDE], self->start.trend, self->start.bias};
    const cbi_kernel of_action =
        cbi_plain_kernel(settings->action_kernel.kind, values[CBI_ACTION_LENGTH]);
    double noise = fmax(values[CBI_NOISE], CBI_LEAST_NOISE_TO_CURVES * values[CBI_AMPLITUDE]);
    size_t count = end - first;
    cbi_arena arena = self->arena;
    cbi_cloud contexts = cbi_cloud_borrow(&arena, count, settings->context_dim);
    cbi_cloud actions = cbi_cloud_borrow(&arena, count, settings->action_dim);
    cbi_matrix factor = cbi_matrix_take(&arena, count, count);
    double *spare = cbi_arena_take(&arena, count), loss = 0;
    for (size_t i = 0; i < count; i++) {
        const double *sample = cbi_matrix_row(self->samples, first + i);
        const double *context = sample + CBI_SAMPLE_POINT, *action = context + contexts.dim;
        double *row = cbi_matrix_row(factor, i);
        cbi_cloud_append(&contexts, context);
        cbi_kernel_row(&of_context, &contexts, context, row);
        if (actions.dim > 0) {
            cbi_cloud_append(&actions, action);
            cbi_kernel_row(&of_action, &actions, action, spare);
            cbi_vector()->multiply(row, row, spare, i + 1);
        }
        row[i] += noise / sample[CBI_SAMPLE_WEIGHT];
    }
    if (!cbi_dense_cholesky(factor)) {
        return INFINITY;
    }
    for (size_t i = 0; i < count; i++) {
        const double *row = cbi_matrix_row(factor, i);
        double reward = cbi_matrix_row(self->samples, first + i)[CBI_SAMPLE_REWARD];
        spare[i] = (reward - cbi_unpadded_dot(row, spare, i)) / row[i];
        loss += spare[i] * spare[i] / 2 + log(row[i]);
    }
    return loss;
}

/* Minus the log posterior. */
static double loss_of(const evidence *self, const double *values) {
    double loss = 0;
    for (size_t i = 0; i < CBI_REFINED_VALUES; i++) {
        double move = log(values[i] / self->start.values[i]) / DEVIATIONS[i];
        loss += move * move / 2;
    }
    for (size_t run = 0; run < self->run_count; run++) {
        loss += loss_of_run(self, values, run > 0 ? self->ends[run - 1] : 0, self->ends[run]);
    }
    return loss;
}

/* Multiplies one value by the factor for as long as that lowers the loss. Returns the new loss. */
static double descend(const evidence *self, double *values, size_t index, double factor,
                      double loss) {
    double start = self->start.values[index], limit = self->start.limits[index];
    for (;;) {
        double before = values[index];
        values[index] = cbi_clamp(before * factor, fmin(start, limit), fmax(start, limit));
        double next = values[index] == before ? loss : loss_of(self, values);
        if (!(next < loss)) {
            values[index] = before;
            return loss;
        }
        loss = next;
    }
}

void cbi_evidence_refine(const cbi_model_set *set, const cbi_tracker *tracker,
                         cbi_refinement *refinement, cbi_arena arena) {
    size_t rows = cbi_min(tracker->window.rounds.count, MOST_SAMPLES);
    evidence self = {set, .start = *refinement};
    self.samples = cbi_matrix_take(&arena, rows, CBI_SAMPLE_POINT + cbi_point_dim(&set->settings));
    self.ends = cbi_arena_take_items(&arena, rows, sizeof *self.ends);
    self.arena = arena;
    gather(&self, tracker);
    double *values = refinement->values, first = loss_of(&self, values), loss = first;
    for (size_t sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = 0; i < CBI_REFINED_VALUES; i++) {
            double lower = descend(&self, values, i, STEPS[i], loss);
            loss = lower < loss ? lower : descend(&self, values, i, 1 / STEPS[i], loss);
        }
    }
    if (!(loss < first - LEAST_GAIN)) {
        *refinement = self.start;
    }
}
