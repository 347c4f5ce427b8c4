#include "features/fourier.h"

#include <math.h>

#include "algebra/vector.h"

/* Longer orthogonal blocks gain little, and cost their square to draw. */
#define LONGEST_BLOCK ((size_t)64)

cbi_fourier_plan cbi_fourier_plan_of(const cb_options *options, size_t context_dim,
                                     size_t action_dim) {
    size_t count = (size_t)cbi_option_integer(options, CBI_OPT_FEATURE_COUNT);
    double bandwidth = cbi_option_real(options, CBI_OPT_BANDWIDTH);
    return (cbi_fourier_plan){
        .kind = (cbi_kernel_kind)cbi_option_integer(options, CBI_OPT_KERNEL),
        .count = count,
        .scale = cbi_option_real_or(options, CBI_OPT_FEATURE_SCALE, sqrt(2 / (double)count)),
        .seed = cbi_option_integer(options, CBI_OPT_SEED),
        .context_dim = context_dim,
        .action_dim = action_dim,
        .bandwidth = bandwidth,
        .action_bandwidth = cbi_option_real_or(options, CBI_OPT_ACTION_BANDWIDTH, bandwidth),
    };
}

/* A Matern kernel's spectrum is a t with 2 nu degrees of freedom: a normal over sqrt(chi^2 / 2 nu).
 */
static double draw_tail(cbi_kernel_kind kind, cbi_random *random) {
    int freedom = kind == CBI_KERNEL_EXPONENTIAL ? 1 : kind == CBI_KERNEL_MATERN32 ? 3 : 0;
    double chi_squared = 0;
    for (int i = 0; i < freedom; i++) {
        double normal = cbi_random_normal(random);
        chi_squared += normal * normal;
    }
    return freedom > 0 ? sqrt(freedom / fmax(chi_squared, 1e-30)) : 1;
}

/* One part of a frequency. Its direction is made orthogonal to the earlier ones of its block, and
 * its length stays that of a normal vector: each is then still normal, and together they cover the
 * spectrum more evenly (Yu et al., 2016). `block` keeps the directions, a padded row each. */
static void draw_part(const cbi_fourier_plan *plan, size_t index, size_t dim, double bandwidth,
                      double *block, cbi_random *random, double *frequency) {
    if (dim == 0) {
        return;
    }
    const cbi_vector_ops *ops = cbi_vector();
    size_t place = index % cbi_min(dim, LONGEST_BLOCK);
    double *direction = block + place * cbi_padded(dim);
    for (size_t j = 0; j < dim; j++) {
        direction[j] = cbi_random_normal(random);
    }
    double length =
        sqrt(ops->dot(direction, direction, dim)) * draw_tail(plan->kind, random) / bandwidth;
    for (size_t i = 0; i < place; i++) {
        const double *earlier = block + i * cbi_padded(dim);
        ops->add_scaled(direction, -ops->dot(direction, earlier, dim), earlier, dim);
    }
    double norm = fmax(sqrt(ops->dot(direction, direction, dim)), 1e-100);
    for (size_t j = 0; j < dim; j++) {
        direction[j] /= norm;
        frequency[j] = length * direction[j];
    }
}

static cb_status draw(cbi_fourier *fourier, const cbi_fourier_plan *plan) {
    size_t block_rows = cbi_min(LONGEST_BLOCK, plan->count);
    size_t context_block = block_rows * cbi_padded(plan->context_dim);
    size_t action_block = block_rows * cbi_padded(plan->action_dim);
    cbi_array workspace = {0};
    CBI_TRY(cbi_cloud_reserve(&fourier->frequencies, plan->count));
    CBI_TRY(cbi_array_reserve(&fourier->phases, plan->count));
    CBI_TRY(cbi_array_reserve(&workspace, context_block + action_block + fourier->frequencies.dim));

    double *frequency = workspace.data + context_block + action_block;
    cbi_random random = cbi_random_open(plan->seed, CBI_STREAM_FEATURES, 0);
    for (size_t i = 0; i < plan->count; i++) {
        draw_part(plan, i, plan->context_dim, plan->bandwidth, workspace.data, &random, frequency);
        draw_part(plan, i, plan->action_dim, plan->action_bandwidth, workspace.data + context_block,
                  &random, frequency + plan->context_dim);
        cbi_cloud_append(&fourier->frequencies, frequency);
        fourier->phases.data[i] = 2 * CBI_PI * cbi_random_uniform(&random);
    }
    cbi_array_release(&workspace);
    return CB_OK;
}

static void transfer(cbi_archive *archive, cbi_fourier *fourier) {
    cbi_archive_size(archive, &fourier->count, CB_MAX_VALUES, "feature_count");
    cbi_archive_check(archive, fourier->count > 0, "feature_count");
    cbi_archive_real(archive, &fourier->scale, 0, 1e30, "feature_scale");
    cbi_archive_array(archive, &fourier->phases, fourier->count);
    cbi_cloud_transfer(archive, &fourier->frequencies, fourier->count);
}

cb_status cbi_fourier_init(cbi_fourier *fourier, const cbi_fourier_plan *plan, cbi_archive *saved) {
    size_t dim = plan->context_dim + plan->action_dim;
    *fourier = (cbi_fourier){.count = plan->count, .scale = plan->scale, .frequencies.dim = dim};
    if (plan->kind == CBI_KERNEL_LINEAR) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "Fourier features are unsupported for kernel=linear, "
                                              "which has none; use features=raw or another kernel");
    }
    CBI_TRY(cbi_check_matrix("the Fourier features", plan->count, dim));
    if (!saved) {
        return draw(fourier, plan);
    }
    transfer(saved, fourier);
    return saved->status;
}

void cbi_fourier_save(const cbi_fourier *fourier, cbi_archive *archive) {
    transfer(archive, (cbi_fourier *)fourier);
}

void cbi_fourier_release(cbi_fourier *fourier) {
    cbi_cloud_release(&fourier->frequencies);
    cbi_array_release(&fourier->phases);
}

void cbi_fourier_widen(cbi_fourier *fourier, size_t first, size_t count, double factor) {
    cbi_cloud *frequencies = &fourier->frequencies;
    for (size_t i = 0; i < fourier->count; i++) {
        for (size_t j = first; j < first + count; j++) {
            frequencies->coordinates.data[cbi_cloud_index(i, j, frequencies->dim)] /= factor;
        }
    }
}

void cbi_fourier_apply(const cbi_fourier *fourier, const double *input, double *features) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t count = fourier->count;
    ops->cloud_dots(features, fourier->frequencies.coordinates.data, count, input,
                    fourier->frequencies.dim);
    ops->cosines(features, fourier->phases.data, count, fourier->scale);
    cbi_zero(features + count, cbi_padded(count) - count);
}

size_t cbi_fourier_memory(const cbi_fourier *fourier) {
    return cbi_cloud_memory(&fourier->frequencies) + cbi_array_memory(&fourier->phases);
}
