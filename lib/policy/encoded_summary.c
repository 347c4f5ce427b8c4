#include "policy/encoded_summary.h"

#include <math.h>

/* Rounds over which the noise is averaged. Rare clicks need many. */
static const double NOISE_ROUNDS = 4000;

/* A reward counts as at most so many times the range so far beyond that range. One wild reward then
 * does no harm, and a true heavy tail is admitted within a few of its values. */
static const double RANGE_GROWTH = 2;

/* The priors are learned as if the noise's variance were 1, so the unit follows it to within this
 * factor. A closer one would rewrite every weight more often. */
static const double NOISE_SLACK = 4;

/* The least deviation of the noise, as a share of the rewards' range, that the unit follows. */
static const double LEAST_UNIT = 1e-4;

static void transfer(cbi_archive *archive, cbi_id_summary *self) {
    const double most = 1e3 * CB_MAX_MAGNITUDE;
    cbi_archive_real(archive, &self->count, 0, 1e30, "count of rounds");
    cbi_archive_real(archive, &self->centre, -most, most, "mean reward");
    cbi_archive_real(archive, &self->lowest, -most, most, "lowest reward");
    cbi_archive_real(archive, &self->highest, self->lowest, most, "highest reward");
    cbi_archive_real(archive, &self->unit, 0, most, "unit");
    cbi_archive_real(archive, &self->noise, 0, 1e100, "noise");
}

cb_status cbi_id_summary_init(cbi_id_summary *self, size_t most_bytes, cbi_archive *saved) {
    if (saved) {
        transfer(saved, self);
        CBI_TRY(saved->status);
    }
    return cbi_sparse_init(&self->sparse, 0, most_bytes, saved);
}

void cbi_id_summary_save(cbi_id_summary *self, cbi_archive *archive) {
    transfer(archive, self);
    cbi_sparse_save(&self->sparse, archive);
}

void cbi_id_summary_release(cbi_id_summary *self) {
    cbi_sparse_release(&self->sparse);
}

static cbi_source action_source(const double *action, size_t sides) {
    return (cbi_source){NULL, action, sides, true};
}

size_t cbi_summary_round_workspace(const cbi_source *context, size_t sides) {
    cbi_source action = action_source(NULL, sides);
    return cbi_feature_list_workspace(cbi_source_bound(context)) +
           cbi_feature_list_workspace(cbi_source_bound(&action));
}

cbi_summary_round cbi_summary_round_of(const cbi_schema *schema, const cbi_source *context,
                                       const double *action, size_t sides, cbi_arena arena) {
    cbi_source played = action_source(action, sides);
    cbi_summary_round round = {.context = cbi_feature_list_take(&arena, cbi_source_bound(context))};
    round.action = cbi_feature_list_take(&arena, cbi_source_bound(&played));
    cbi_list_features(schema, context, &round.context);
    cbi_list_features(schema, &played, &round.action);
    return round;
}

/* The sum of the ids' and words' weights with the first feature of a group of the action. */
static double sum_with(const cbi_sparse *sparse, const cbi_summary_round *round,
                       const cbi_group *of_action) {
    const cbi_feature_list *context = &round->context;
    uint64_t action_key = round->action.features[of_action->first].key;
    double sum = 0;
    for (const cbi_group *own = context->groups; own < context->groups + context->group_count;
         own++) {
        if (!own->is_sparse) {
            continue;
        }
        float prior =
            (float)sparse->inflation *
            cbi_sparse_prior(sparse, cbi_pair_key(own, of_action), context, own, of_action);
        for (size_t i = own->first; i < own->first + own->count; i++) {
            const cbi_feature *feature = &context->features[i];
            const float *values =
                cbi_weights_find(&sparse->weights, cbi_value_key(feature->key, action_key));
            sum += (double)feature->value * cbi_weight_posterior(sparse, values, 0, prior).mean;
        }
    }
    return sum;
}

void cbi_id_summary_read(const cbi_id_summary *self, const cbi_summary_round *round, size_t width,
                         double *columns) {
    cbi_zero(columns, width);
    for (size_t i = 0, found = 0; i < round->action.group_count && found < width; i++) {
        if (round->action.groups[i].kind != CBI_GROUP_KNOTS) {
            double sum = self->unit * sum_with(&self->sparse, round, &round->action.groups[i]);
            columns[found++] =
                isfinite(sum) ? cbi_clamp(sum, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE) : 0;
        }
    }
}

/* A round with too many pairs is still played and learned, through its columns. */
static bool is_learned(const cbi_summary_round *round) {
    return round && round->context.has_sparse &&
           (uint64_t)round->context.count * round->action.count <= CB_MAX_PAIRS;
}

/* What the unit is multiplied by before the next round. */
static double unit_growth(const cbi_id_summary *self) {
    if (self->unit == 0) {
        return 1;
    }
    double least = fmin(LEAST_UNIT * (self->highest - self->lowest) / self->unit, 1e50);
    double variance = fmax(self->noise, least * least);
    return variance > NOISE_SLACK || (variance > 0 && variance < 1 / NOISE_SLACK) ? sqrt(variance)
                                                                                  : 1;
}

/* The other fields have weights too, or the ids would take up what those explain. */
cb_status cbi_id_summary_reserve(cbi_id_summary *self, cbi_summary_round *round, double age) {
    if (!is_learned(round)) {
        return cbi_sparse_reserve(&self->sparse, NULL, age);
    }
    for (size_t i = 0; i < round->context.group_count; i++) {
        round->context.groups[i].is_sparse = true;
    }
    cbi_sparse_round pairs = {&round->context, .candidate = &round->action};
    CBI_TRY(cbi_sparse_reserve(&self->sparse, &pairs, age));
    return unit_growth(self) != 1 ? cbi_weights_own_all(&self->sparse.weights) : CB_OK;
}

static void follow_noise(cbi_id_summary *self) {
    double growth = unit_growth(self);
    if (growth != 1) {
        cbi_weights_grow(&self->sparse.weights);
        cbi_weights_scale(&self->sparse.weights, 1 / growth, 1);
        self->unit *= growth;
        self->noise /= growth * growth;
    }
}

/* Widens the range for a reward, and returns it as it counts. */
static double admit(cbi_id_summary *self, double reward) {
    if (self->count == 0 && self->unit == 0) {
        self->centre = self->lowest = self->highest = reward;
    }
    double reach = RANGE_GROWTH * (self->highest - self->lowest);
    reward = reach > 0 ? cbi_clamp(reward, self->lowest - reach, self->highest + reach) : reward;
    self->lowest = fmin(self->lowest, reward);
    self->highest = fmax(self->highest, reward);
    self->unit = self->unit > 0 ? self->unit : self->highest - self->lowest;
    return reward;
}

void cbi_id_summary_learn(cbi_id_summary *self, const cbi_summary_round *round, double reward,
                          double weight) {
    if (!is_learned(round)) {
        return;
    }
    follow_noise(self);
    reward = admit(self, reward);
    cbi_sparse_round pairs = {&round->context, .candidate = &round->action};
    cbi_moments sum = cbi_sparse_predict(&self->sparse, &pairs);
    double reach = 2 * (self->highest - self->lowest);
    double error = cbi_clamp(reward - self->centre - self->unit * sum.mean, -reach, reach);
    double residual = self->unit > 0 ? error / self->unit : 0;
    self->count += weight;
    self->noise += fmin(weight / fmin(self->count, NOISE_ROUNDS), 1) *
                   (residual * residual / (1 + sum.variance) - self->noise);
    cbi_likelihood_step step = {weight * residual / (1 + weight * sum.variance), weight};
    cbi_sparse_learn(&self->sparse, &pairs, step, sum.variance, 1);
    self->centre =
        cbi_clamp(self->centre + error * weight / self->count, self->lowest, self->highest);
}

void cbi_id_summary_age(cbi_id_summary *self, double age) {
    cbi_sparse_age(&self->sparse, age);
    self->count *= exp(-age);
}
