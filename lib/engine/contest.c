#include "engine/contest.h"

/* Of a joint model. */
#define COMPARED_ACTIONS ((size_t)10)

/* A fit does not know the payoffs. One that grows along the side that sells stands for them. */
static double pays_at(const cbi_kernel_model *model, cbi_view view) {
    if (model->tilt == 0) {
        return 1;
    }
    double input = view.inputs[model->inputs[CBI_CONTEXT].dim];
    return pow(1 + input / copysign(sqrt(3), -model->tilt), 2);
}

static cbi_contest hold_at(const cbi_fit *fit, size_t index, cbi_matrix lacking, cbi_view view,
                           cbi_arena arena) {
    const cbi_kernel_model *model = fit->model;
    const cbi_basis *basis = &model->bases[CBI_EFFECT];
    const cbi_sample *sample = &fit->samples.items[index];
    size_t count =
        model->is_joint ? cbi_min(fit->actions.rows, COMPARED_ACTIONS) : model->arm_count;
    cbi_copy(view.inputs, cbi_matrix_row(fit->inputs, index), cbi_input_count(model));
    cbi_basis_features(basis, view.inputs, view.effect, arena);
    double rest = sample->score - cbi_view_effect(model, &view, sample->arm);
    double sign = copysign(1, model->likelihood.unit), total = 0;
    double best = -INFINITY, highest = -INFINITY, chosen = 0;
    for (size_t i = 0; i < count; i++) {
        if (model->is_joint) {
            cbi_copy(view.inputs + model->inputs[CBI_CONTEXT].dim, cbi_matrix_row(fit->actions, i),
                     fit->actions.columns);
            cbi_basis_features(basis, view.inputs, view.effect, arena);
        }
        double score = rest + cbi_view_effect(model, &view, i);
        double mean = sign * cbi_response_at(&model->likelihood, score).mean;
        double pays = pays_at(model, view);
        mean *= pays;
        if (lacking.rows > 0) {
            score -= cbi_vector()->dot(cbi_matrix_row(lacking, model->is_joint ? 0 : i),
                                       view.effect, lacking.columns);
            score =
                model->tilt != 0 ? pays * cbi_response_at(&model->likelihood, score).mean : score;
        }
        chosen = score > highest ? mean : chosen;
        highest = fmax(highest, score);
        best = fmax(best, mean);
        total += mean;
    }
    if (count == 0) {
        return (cbi_contest){0};
    }
    /* Many arms with few rounds each can fit any clicks. Only the rounds to come show that up. */
    double trusted = model->likelihood.kind == CBI_BERNOULLI ? fit->plan.delivery * best : best;
    double scale = model->likelihood.kind == CBI_GAMMA ? 1 / sample->at.mean : 1;
    double lead = scale * fmax(trusted - total / (double)count, 0);
    return (cbi_contest){best, total, lead, lead * lead, scale * (best - chosen)};
}

cbi_contest cbi_contest_of(const cbi_fit *fit, size_t contexts, cbi_matrix lacking,
                           cbi_arena arena) {
    cbi_view view = cbi_view_take(fit->model, &arena);
    size_t count = cbi_min(fit->samples.count, contexts);
    cbi_contest means = {0};
    double mass = 0;
    for (size_t k = 0; k < count; k++) {
        size_t i = k * fit->samples.count / count;
        cbi_contest here = hold_at(fit, i, lacking, view, arena);
        double weight = fit->samples.items[i].pooled ? 1 : fit->samples.items[i].weight;
        double share = weight / (mass += weight);
        means.best += share * (here.best - means.best);
        means.total += share * (here.total - means.total);
        means.lead += share * (here.lead - means.lead);
        means.squared_lead += share * (here.squared_lead - means.squared_lead);
        means.loss += share * (here.loss - means.loss);
    }
    return means;
}
