#include "published/search/scan.h"

#include <math.h>

#include "algebra/vector.h"

/* Rows that opening needs for itself. */
#define OWN_ROWS ((size_t)3)

size_t cbi_scan_workspace(const cbi_model_set *set, const cbi_offer *offer, size_t *length) {
    const cbi_model_settings *settings = &set->settings;
    size_t count = offer->count, rows = 0;
    *length = settings->feature_count;
    for (size_t i = 0; settings->ops->has_atoms && i < (set->shared ? 1 : count); i++) {
        size_t longest = 0;
        for (size_t layer = 0; layer < set->layers; layer++) {
            longest = cbi_max(longest, cbi_model_set_at(set, layer, cbi_offer_arm(offer, i))->size);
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
static void open_arms(cbi_scan *scan, cbi_arena *arena) {
    const cbi_model_settings *settings = &scan->set->settings;
    double *row = NULL;
    if (!settings->ops->has_atoms) {
        cbi_projection features = {.row = cbi_arena_take(arena, settings->feature_count)};
        cbi_model_locate(cbi_scan_model(scan, 0), scan->point, &features);
        scan->context_prior = features.prior;
        scan->length = settings->feature_count;
        row = features.row;
    }
    double prior_width = sqrt(scan->context_prior / settings->lambda);
    for (size_t i = 0; i < scan->offer.count; i++) {
        const cbi_model *model = cbi_scan_model(scan, i);
        if (settings->ops->has_atoms) {
            row = cbi_arena_take(arena, model->size);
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
    const cbi_model_settings *settings = &scan->set->settings;
    double norm = cbi_squared_norm(cbi_scan_action(scan, candidate), settings->action_dim);
    return scan->context_prior * cbi_kernel_self(&settings->action_kernel, norm);
}

static const double *table_row(const cbi_scan *scan, size_t candidate) {
    return scan->table->values.data + cbi_offer_arm(&scan->offer, candidate) * scan->table->stride;
}

/* mean = sum over atoms of (weight k_x) k_a, so k_x is computed once for all candidates. */
static void open_shared_kernel(cbi_scan *scan, const cbi_model *model, cbi_arena *arena) {
    const cbi_vector_ops *ops = cbi_vector();
    const cbi_model_settings *settings = model->settings;
    const cbi_action_table *table = &scan->set->tables[scan->layer];
    size_t size = model->size, count = scan->offer.count;
    scan->context_row = cbi_arena_take(arena, size);
    double *weighted = cbi_arena_take(arena, size), *action_row = cbi_arena_take(arena, size);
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

static void open_shared(cbi_scan *scan, cbi_arena *arena) {
    const cbi_model_set *set = scan->set;
    const cbi_model *model = cbi_scan_model(scan, 0);
    size_t dim = set->settings.action_dim;
    scan->length = cbi_model_row_length(model);
    scan->actions = scan->offer.fixed ? set->actions.data : scan->offer.points;
    if (!scan->offer.fixed && set->frame.scales) {
        double *scaled = cbi_arena_take(arena, scan->offer.arm_count * dim);
        for (size_t arm = 0; arm < scan->offer.arm_count; arm++) {
            cbi_frame_action(&set->frame, scan->offer.points + arm * dim, scaled + arm * dim);
        }
        scan->actions = scaled;
    }
    memset(scan->exact, model->size == 0, scan->offer.count);
    if (set->settings.ops->has_atoms) {
        open_shared_kernel(scan, model, arena);
        return;
    }
    cbi_projection features = {.row = cbi_arena_take(arena, scan->length)};
    for (size_t i = 0; i < scan->offer.count; i++) {
        cbi_scan_locate(scan, i, &features);
        scan->means[i] = cbi_model_mean(model, features.row);
        scan->widths[i] = sqrt(features.prior / set->settings.lambda);
    }
}

void cbi_scan_open(cbi_scan *scan, const cbi_model_set *set, size_t layer, const double *context,
                   const cbi_offer *offer, cbi_arena *arena) {
    const cbi_model_settings *settings = &set->settings;
    *scan = (cbi_scan){.set = set, .layer = layer, .offer = *offer};
    scan->cache = cbi_arena_take_items(arena, 1, sizeof *scan->cache);
    scan->point = cbi_arena_take(arena, cbi_point_dim(settings));
    scan->means = cbi_arena_take(arena, offer->count);
    scan->widths = cbi_arena_take(arena, offer->count);
    scan->exact = cbi_arena_take_items(arena, offer->count, sizeof *scan->exact);
    *scan->cache = (cbi_cache){.context = scan->point,
                               .unusual = cbi_frame_context(&set->frame, context, scan->point)};
    if (settings->ops->has_atoms) {
        scan->context_prior = cbi_kernel_self(&settings->context_kernel,
                                              cbi_squared_norm(scan->point, settings->context_dim));
    }
    if (set->shared) {
        open_shared(scan, arena);
    } else {
        scan->rows = cbi_arena_take_items(arena, offer->count, sizeof(double *));
        open_arms(scan, arena);
    }
}

void cbi_scan_locate(const cbi_scan *scan, size_t candidate, cbi_projection *projection) {
    const cbi_model_settings *settings = &scan->set->settings;
    const cbi_model *model = cbi_scan_model(scan, candidate);
    if (!scan->set->shared) {
        projection->row = scan->rows[candidate];
        projection->prior = scan->context_prior;
    } else if (!settings->ops->has_atoms) {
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
        if (!scan->set->shared) {
            cbi_model_project(cbi_scan_model(scan, candidates[i]), &projections[i], 1);
        }
    }
    if (scan->set->shared) {
        cbi_model_project(cbi_scan_model(scan, 0), projections, count);
    }
    for (size_t i = 0; i < count; i++) {
        cbi_scan_settle(scan, candidates[i], projections[i]);
    }
}

void cbi_scan_resolve_all(cbi_scan *scan, cbi_projection *kept, cbi_arena arena) {
    cbi_projection own[CBI_PASS_INPUTS], *projections[CBI_PASS_INPUTS];
    size_t candidates[CBI_PASS_INPUTS], waiting = 0;
    for (size_t i = 0; !kept && i < CBI_PASS_INPUTS; i++) {
        own[i] = cbi_projection_take(&arena, scan->length);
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
