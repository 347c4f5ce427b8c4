#include "policy/scan.h"

#include <math.h>

#include "algebra/vector.h"
#include "model/kinds.h"

/* Rows that opening needs for itself. */
#define OWN_ROWS ((size_t)3)

size_t cbi_scan_workspace(const cbi_bank *bank, const cbi_offer *offer, size_t *length) {
    const cbi_model_settings *settings = &bank->settings;
    size_t count = offer->count, rows = 0;
    *length = settings->feature_count;
    for (size_t i = 0; settings->kind != CBI_MODEL_LINEAR && i < (bank->shared ? 1 : count); i++) {
        size_t longest = 0;
        for (size_t layer = 0; layer < bank->layers; layer++) {
            longest = cbi_max(longest, cbi_bank_model(bank, layer, cbi_offer_arm(offer, i))->size);
        }
        rows += cbi_padded(longest);
        *length = cbi_max(*length, longest);
    }
    size_t actions = offer->fixed ? 0 : cbi_padded(offer->arm_count * settings->action_dim);
    return cbi_values_for(1, sizeof(cbi_cache)) + cbi_padded(cbi_point_dim(settings)) + actions +
           2 * cbi_padded(count) + cbi_values_for(count, sizeof(bool)) +
           cbi_values_for(count, sizeof(double *)) + rows + OWN_ROWS * cbi_padded(*length);
}

/* The row, for a linear model, is the same for every arm. */
static void open_arms(cbi_scan *scan, double **workspace) {
    const cbi_model_settings *settings = &scan->bank->settings;
    double *row = NULL;
    if (settings->kind == CBI_MODEL_LINEAR) {
        cbi_projection features = {.row = cbi_take(workspace, settings->feature_count)};
        cbi_model_locate(cbi_scan_model(scan, 0), scan->point, &features);
        scan->context_prior = features.prior;
        scan->length = settings->feature_count;
        row = features.row;
    }
    double prior_width = sqrt(scan->context_prior / settings->lambda);
    for (size_t i = 0; i < scan->offer.count; i++) {
        const cbi_model *model = cbi_scan_model(scan, i);
        if (settings->kind != CBI_MODEL_LINEAR) {
            row = cbi_take(workspace, model->size);
            cbi_kernel_row(&settings->context_kernel, &model->atoms.contexts, scan->point, row);
            scan->length = cbi_max(scan->length, model->size);
        }
        scan->rows[i] = row;
        scan->means[i] = cbi_model_mean(model, row);
        scan->widths[i] = prior_width;
        scan->exact[i] = model->size == 0;
    }
}

static double shared_prior(const cbi_scan *scan, size_t candidate) {
    const cbi_model_settings *settings = &scan->bank->settings;
    double norm = cbi_squared_norm(cbi_scan_action(scan, candidate), settings->action_dim);
    return scan->context_prior * cbi_kernel_self(&settings->action_kernel, norm);
}

static const double *table_row(const cbi_scan *scan, size_t candidate) {
    return scan->table->values.data + cbi_offer_arm(&scan->offer, candidate) * scan->table->stride;
}

/* mean = sum over atoms of (weight k_x) k_a, so k_x is computed once for all candidates. */
static void open_shared_kernel(cbi_scan *scan, const cbi_model *model, double **workspace) {
    const cbi_vector_ops *ops = cbi_vector();
    const cbi_model_settings *settings = model->settings;
    const cbi_action_table *table = &scan->bank->tables[scan->layer];
    size_t size = model->size, count = scan->offer.count;
    scan->context_row = cbi_take(workspace, size);
    double *weighted = cbi_take(workspace, size), *action_row = cbi_take(workspace, size);
    cbi_kernel_row(&settings->context_kernel, &model->atoms.contexts, scan->point,
                   scan->context_row);
    ops->multiply(weighted, scan->context_row, model->ridge.weights.data, size);

    if (scan->offer.fixed && size > 0 &&
        cbi_action_table_is_current(table, model, scan->offer.arm_count)) {
        scan->table = table;
    }
    if (scan->table && !scan->offer.arms) {
        ops->row_dots(scan->means, table->values.data, count, table->stride, weighted, size);
    } else {
        for (size_t i = 0; i < count; i++) {
            if (!scan->table) {
                cbi_kernel_row(&settings->action_kernel, &model->atoms.actions,
                               cbi_scan_action(scan, i), action_row);
            }
            ops->row_dots(&scan->means[i], scan->table ? table_row(scan, i) : action_row, 1, 0,
                          weighted, size);
        }
    }
    bool alike =
        settings->action_kernel.kind != CBI_KERNEL_LINEAR && settings->action_kernel.trend == 0;
    for (size_t i = 0; i < count; i++) {
        scan->widths[i] =
            alike && i > 0 ? scan->widths[0] : sqrt(shared_prior(scan, i) / settings->lambda);
    }
}

static void open_shared(cbi_scan *scan, double **workspace) {
    const cbi_bank *bank = scan->bank;
    const cbi_model *model = cbi_scan_model(scan, 0);
    size_t dim = bank->settings.action_dim;
    scan->length = cbi_model_row_length(model);
    scan->actions = scan->offer.fixed ? bank->actions.data : scan->offer.points;
    if (!scan->offer.fixed && bank->frame.scales) {
        double *scaled = cbi_take(workspace, scan->offer.arm_count * dim);
        for (size_t arm = 0; arm < scan->offer.arm_count; arm++) {
            cbi_frame_action(&bank->frame, scan->offer.points + arm * dim, scaled + arm * dim);
        }
        scan->actions = scaled;
    }
    memset(scan->exact, model->size == 0, scan->offer.count);
    if (bank->settings.kind != CBI_MODEL_LINEAR) {
        open_shared_kernel(scan, model, workspace);
        return;
    }
    cbi_projection features = {.row = cbi_take(workspace, scan->length)};
    for (size_t i = 0; i < scan->offer.count; i++) {
        cbi_scan_locate(scan, i, &features);
        scan->means[i] = cbi_model_mean(model, features.row);
        scan->widths[i] = sqrt(features.prior / bank->settings.lambda);
    }
}

void cbi_scan_open(cbi_scan *scan, const cbi_bank *bank, size_t layer, const double *context,
                   const cbi_offer *offer, double **workspace) {
    const cbi_model_settings *settings = &bank->settings;
    *scan = (cbi_scan){.bank = bank, .layer = layer, .offer = *offer};
    scan->cache = cbi_take_items(workspace, 1, sizeof *scan->cache);
    scan->point = cbi_take(workspace, cbi_point_dim(settings));
    scan->means = cbi_take(workspace, offer->count);
    scan->widths = cbi_take(workspace, offer->count);
    scan->exact = cbi_take_items(workspace, offer->count, sizeof *scan->exact);
    *scan->cache = (cbi_cache){.context = scan->point,
                               .unusual = cbi_frame_context(&bank->frame, context, scan->point)};
    if (settings->kind != CBI_MODEL_LINEAR) {
        scan->context_prior = cbi_kernel_self(&settings->context_kernel,
                                              cbi_squared_norm(scan->point, settings->context_dim));
    }
    if (bank->shared) {
        open_shared(scan, workspace);
    } else {
        scan->rows = cbi_take_items(workspace, offer->count, sizeof(double *));
        open_arms(scan, workspace);
    }
}

void cbi_scan_locate(const cbi_scan *scan, size_t candidate, cbi_projection *projection) {
    const cbi_model_settings *settings = &scan->bank->settings;
    const cbi_model *model = cbi_scan_model(scan, candidate);
    if (!scan->bank->shared) {
        projection->row = scan->rows[candidate];
        projection->prior = scan->context_prior;
    } else if (settings->kind == CBI_MODEL_LINEAR) {
        cbi_copy(scan->point + settings->context_dim, cbi_scan_action(scan, candidate),
                 settings->action_dim);
        cbi_model_locate(model, scan->point, projection);
    } else {
        if (!scan->table) {
            cbi_kernel_row(&settings->action_kernel, &model->atoms.actions,
                           cbi_scan_action(scan, candidate), projection->row);
        }
        cbi_vector()->multiply(projection->row, scan->context_row,
                               scan->table ? table_row(scan, candidate) : projection->row,
                               model->size);
        projection->prior = shared_prior(scan, candidate);
    }
}

void cbi_scan_settle(cbi_scan *scan, size_t candidate, const cbi_projection *projection) {
    scan->widths[candidate] = cbi_model_width(cbi_scan_model(scan, candidate), projection);
    scan->exact[candidate] = true;
}

void cbi_scan_resolve(cbi_scan *scan, const size_t *candidates, cbi_projection *const *projections,
                      size_t count) {
    for (size_t i = 0; i < count; i++) {
        cbi_scan_locate(scan, candidates[i], projections[i]);
        if (!scan->bank->shared) {
            cbi_model_project(cbi_scan_model(scan, candidates[i]), &projections[i], 1);
        }
    }
    if (scan->bank->shared) {
        cbi_model_project(cbi_scan_model(scan, 0), projections, count);
    }
    for (size_t i = 0; i < count; i++) {
        cbi_scan_settle(scan, candidates[i], projections[i]);
    }
}

void cbi_scan_resolve_all(cbi_scan *scan, cbi_projection *kept, double *workspace) {
    cbi_projection own[CBI_PASS_INPUTS], *projections[CBI_PASS_INPUTS];
    size_t candidates[CBI_PASS_INPUTS], waiting = 0;
    for (size_t i = 0; !kept && i < CBI_PASS_INPUTS; i++) {
        own[i] = cbi_projection_take(&workspace, scan->length);
    }
    for (size_t i = 0; i < scan->offer.count; i++) {
        if (kept || !scan->exact[i]) {
            projections[waiting] = kept ? &kept[i] : &own[waiting];
            candidates[waiting++] = i;
        }
        if (waiting == CBI_PASS_INPUTS || (waiting > 0 && i + 1 == scan->offer.count)) {
            cbi_scan_resolve(scan, candidates, projections, waiting);
            waiting = 0;
        }
    }
}
