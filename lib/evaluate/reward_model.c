/* The default learner is trained on one fold of the rounds to predict the other, and the other way
 * round (Chernozhukov et al., 2018). It learns a round's context, position, action and weight. Its
 * predictions are shrunk towards the mean reward, as far as a trial on its own fold calls for. */
#include "evaluate/reward_model.h"

#include <math.h>
#include <stdlib.h>

#include "core/random.h"

/* A slate stays whole, since its rewards come together. Each pair of neighbours is split by a hash.
 * A regular split would fall in step with a logger that rotates its arms, and each fold would then
 * know only the arms that the other lacks. */
static void assign_folds(cbi_reward_model *model, const cbi_weighted_round *rounds) {
    for (size_t i = 0, slates = 0; i < model->log->size; i++) {
        slates += !rounds[i].continues_slate;
        size_t slate = slates - 1;
        uint64_t turn = cbi_random_peek(&(cbi_random){0}, slate / CBI_FOLDS);
        model->folds[i] = (unsigned char)((slate + turn) % CBI_FOLDS);
    }
}

/* The learner reads the position beside a record by itself. Among columns it needs one more. */
static bool needs_position_column(const cb_log *log) {
    bool has_slates = false;
    for (size_t i = 0; i < log->size; i++) {
        has_slates |= cbi_log_position(log, i) > 0;
    }
    return has_slates && !log->shape.record_context && log->shape.context_dim < CB_MAX_DIM;
}

/* A box is learned as candidates are, since not every learner of a box predicts. */
static cb_status create_space(cbi_reward_model *model) {
    const cb_space *actions = model->actions;
    const cbi_shape *shape = &model->log->shape;
    size_t dim = cbi_given_context_dim(shape) + needs_position_column(model->log);
    if (!actions || shape->kind == CB_SPACE_ARMS) {
        return cb_space_create_arms(dim, actions ? actions->arm_count : 1, &model->space);
    }
    if (shape->kind == CB_SPACE_PRICE) {
        return cb_space_create_price(dim, actions->lower[0], actions->upper[0], &model->space);
    }
    return cb_space_create_points(dim, cbi_given_action_dim(shape), cb_space_point(actions, 0),
                                  actions->arm_count, &model->space);
}

/* Makes the decision's round that of playing this arm or action in a round of the log. */
static void describe(cbi_reward_model *model, size_t index, size_t arm, const double *action) {
    const cb_log *log = model->log;
    const cbi_shape *shape = &model->space->shape;
    const cbi_round *logged = &log->entries[index].round;
    const double *values = cbi_log_values(log, index);
    bool has_arm = shape->record_action || (model->actions && cbi_is_ladder(logged->offer));
    cbi_round round = cbi_round_of_arm(model->actions ? arm : 0);
    round.fixed_arm = shape->kind == CB_SPACE_ARMS;
    round.arm = has_arm || round.fixed_arm ? round.arm : SIZE_MAX;
    round.offer = has_arm ? logged->offer : NULL;
    round.record = logged->record;
    round.position = logged->position;
    round.weight = logged->weight;

    cbi_copy(model->row, values, log->shape.context_dim);
    if (shape->context_dim > log->shape.context_dim) {
        double position = (double)logged->position;
        model->row[log->shape.context_dim] = position / (position + 1);
    }
    double *own_action = model->row + shape->context_dim;
    cbi_copy(own_action, action, shape->action_dim);
    cbi_copy(own_action + shape->action_dim, values + log->shape.context_dim + shape->action_dim,
             cbi_trace_length(shape));
    cbi_decision_restore(model->decision, &round, model->row);
}

static void describe_logged(cbi_reward_model *model, size_t index) {
    const cb_log *log = model->log;
    describe(model, index, log->entries[index].round.arm,
             cbi_log_values(log, index) + log->shape.context_dim);
}

/* A log may hold what the learner refuses, such as an arm that the target lacks, or prices and bids
 * together. Any model gives a valid estimate, so it goes without those rounds. */
static cb_status forgive_refusal(cb_status status) {
    return status == CB_ERROR_MEMORY ? status : CB_OK;
}

/* Lists a random sample of the rounds outside a fold, and returns its size. It is in random order,
 * or the policy would follow a world that changed, and forget how it began. */
static size_t draw_lessons(const cbi_reward_model *model, size_t fold, size_t *lessons) {
    cbi_random random = {1};
    size_t met = 0;
    for (size_t i = 0; i < model->log->size; i++) {
        if (model->folds[i] == fold) {
            continue;
        }
        size_t place = cbi_random_below(&random, met + 1);
        if (place < met && met < CBI_REWARD_ROUNDS) {
            lessons[met] = lessons[place];
        }
        if (place < CBI_REWARD_ROUNDS) {
            lessons[place] = i;
        }
        met++;
    }
    return cbi_min(met, CBI_REWARD_ROUNDS);
}

static void sum_rewards(cbi_fold_model *own, const cb_log *log, const size_t *lessons,
                        size_t count) {
    double copies = 0;
    for (size_t i = 0; i < count; i++) {
        const cbi_log_entry *entry = &log->entries[lessons[i]];
        double reward = entry->reward, weight = cbi_round_weight(&entry->round);
        own->rewards.lower = i > 0 ? fmin(own->rewards.lower, reward) : reward;
        own->rewards.upper = i > 0 ? fmax(own->rewards.upper, reward) : reward;
        copies += weight;
        own->mean_reward += weight / copies * (reward - own->mean_reward);
    }
}

static cb_status create_policy(const cb_space *space, cb_policy **out) {
    cb_options *options = NULL;
    CBI_TRY(cb_options_create(&options));
    cb_status status = cb_options_parse(options, "seed=1 refit=manual");
    status = status == CB_OK ? cb_policy_create("auto", space, options, out) : status;
    cb_options_destroy(options);
    return status;
}

/* Nothing is chosen on the way, so a few refits do: after `count` rounds, and after ever smaller
 * shares of that.
 */
static bool is_refit_due(size_t taught, size_t count) {
    while (count > taught && count / CBI_REWARD_REFIT_GROWTH >= CBI_REWARD_FIRST_REFIT) {
        count /= CBI_REWARD_REFIT_GROWTH;
    }
    return count == taught;
}

/* At the decision's round. */
static cb_status predict_unshrunk(cbi_reward_model *model, const cbi_fold_model *own,
                                  double *mean) {
    *mean = own->mean_reward;
    CBI_TRY(forgive_refusal(cb_policy_predict(own->policy, model->decision, mean, NULL)));
    *mean = cbi_clamp(*mean, own->rewards.lower, own->rewards.upper);
    return CB_OK;
}

/* Sums over rounds that were predicted before they were learned. With x the prediction and y the
 * reward, both less the mean reward, they are of xx, of xy, and of the square of xy. */
typedef struct trial {
    double squares, products, noise;
} trial;

static cb_status try_round(cbi_reward_model *model, const cbi_fold_model *own,
                           const cbi_log_entry *entry, trial *sums) {
    double mean = 0, span = own->rewards.upper - own->rewards.lower;
    CBI_TRY(predict_unshrunk(model, own, &mean));
    double x = (mean - own->mean_reward) / span, y = (entry->reward - own->mean_reward) / span;
    double weight = cbi_round_weight(&entry->round), product = weight * x * y;
    sums->squares += weight * x * x;
    sums->products += product;
    sums->noise += product * product;
    return CB_OK;
}

/* The slope of rewards on predictions, less what luck could give (James and Stein, 1961). Clicks
 * that nothing predicts then get the mean reward, which adds no variance of its own. */
static double trust_after(trial sums) {
    return sums.products > 0 && sums.squares > 0
               ? cbi_clamp((sums.products - sums.noise / sums.products) / sums.squares, 0, 1)
               : 0;
}

static cb_status fit_fold(cbi_reward_model *model, size_t fold, size_t *lessons) {
    cbi_fold_model *own = &model->of_fold[fold];
    size_t count = draw_lessons(model, fold, lessons);
    sum_rewards(own, model->log, lessons, count);
    if (own->rewards.lower == own->rewards.upper) {
        return CB_OK;
    }
    CBI_TRY(create_policy(model->space, &own->policy));
    size_t before_trial = count - count / CBI_REWARD_TRIAL_DIVISOR;
    trial sums = {0};
    for (size_t i = 0; i < count; i++) {
        const cbi_log_entry *entry = &model->log->entries[lessons[i]];
        describe_logged(model, lessons[i]);
        CBI_TRY(i >= before_trial ? try_round(model, own, entry, &sums) : CB_OK);
        CBI_TRY(forgive_refusal(cb_policy_learn(own->policy, model->decision, entry->reward)));
        if (is_refit_due(i + 1, before_trial)) {
            CBI_TRY(forgive_refusal(cb_policy_refit(own->policy)));
        }
    }
    own->trust = trust_after(sums);
    return CB_OK;
}

cb_status cbi_reward_model_fit(cbi_reward_model *model, const cb_log *log,
                               const cbi_weighted_round *rounds, const cb_space *actions) {
    *model = (cbi_reward_model){.log = log, .actions = actions};
    CBI_TRY(create_space(model));
    CBI_TRY(cb_decision_create(model->space, &model->decision));
    model->row = cbi_allocate(cbi_round_length(&model->space->shape) + 1, sizeof *model->row);
    model->folds = model->row ? cbi_allocate(log->size, sizeof *model->folds) : NULL;
    size_t *lessons =
        model->folds ? cbi_allocate(cbi_min(log->size, CBI_REWARD_ROUNDS), sizeof *lessons) : NULL;
    if (!lessons) {
        return CB_ERROR_MEMORY;
    }
    assign_folds(model, rounds);
    cb_status status = CB_OK;
    for (size_t fold = 0; fold < CBI_FOLDS && status == CB_OK; fold++) {
        status = fit_fold(model, fold, lessons);
    }
    free(lessons);
    return status;
}

void cbi_reward_model_release(cbi_reward_model *model) {
    for (size_t fold = 0; fold < CBI_FOLDS; fold++) {
        cb_policy_destroy(model->of_fold[fold].policy);
    }
    cb_decision_destroy(model->decision);
    cb_space_destroy(model->space);
    free(model->row);
    free(model->folds);
}

/* At the decision's round, which is one of this index. */
static cb_status predict(cbi_reward_model *model, size_t index, double *mean) {
    const cbi_fold_model *own = &model->of_fold[model->folds[index]];
    double unshrunk = own->mean_reward;
    CBI_TRY(own->trust > 0 ? predict_unshrunk(model, own, &unshrunk) : CB_OK);
    *mean = own->mean_reward + own->trust * (unshrunk - own->mean_reward);
    return CB_OK;
}

cb_status cbi_reward_of_logged(cbi_reward_model *model, size_t index, double *mean) {
    const cbi_round *logged = &model->log->entries[index].round;
    if (model->actions && logged->fixed_arm) {
        return cbi_reward_of_arm(model, index, logged->arm, true, mean);
    }
    describe_logged(model, index);
    return predict(model, index, mean);
}

cb_status cbi_reward_of_arm(cbi_reward_model *model, size_t index, size_t arm, bool is_fixed,
                            double *mean) {
    const cbi_snapshot *offer = model->log->entries[index].round.offer;
    if (arm >= (is_fixed ? model->actions->arm_count : offer->count)) {
        *mean = model->of_fold[model->folds[index]].mean_reward;
        return CB_OK;
    }
    const double *points = is_fixed ? model->actions->catalogue->points : offer->data;
    size_t dim = model->space->shape.action_dim;
    describe(model, index, arm, dim > 0 ? points + arm * dim : NULL);
    return predict(model, index, mean);
}

cb_status cbi_reward_of_action(cbi_reward_model *model, size_t index, const double *action,
                               double *mean) {
    describe(model, index, SIZE_MAX, action);
    return predict(model, index, mean);
}
