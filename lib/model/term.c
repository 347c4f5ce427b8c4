#include "model/term.h"

#include <math.h>
#include <stdlib.h>

#include "algebra/vector.h"

cb_status cbi_term_reserve(cbi_term *term, size_t output_count) {
    cbi_output *outputs =
        cbi_grow(term->outputs, &term->output_capacity, cbi_max(output_count, 1), sizeof *outputs);
    if (!outputs) {
        return CB_ERROR_MEMORY;
    }
    term->outputs = outputs;
    return CB_OK;
}

void cbi_term_release(cbi_term *term) {
    for (size_t i = 0; i < term->output_count; i++) {
        cbi_array_release(&term->outputs[i].weights);
        cbi_array_release(&term->outputs[i].factor.cells);
    }
    free(term->outputs);
    cbi_array_release(&term->prior.cells);
    cbi_kernel_basis_release(&term->basis);
    *term = (cbi_term){0};
}

size_t cbi_term_memory(const cbi_term *term) {
    size_t bytes = cbi_kernel_basis_memory(&term->basis) + cbi_array_memory(&term->prior.cells) +
                   term->output_capacity * sizeof *term->outputs;
    for (size_t i = 0; i < term->output_count; i++) {
        bytes += cbi_array_memory(&term->outputs[i].weights) +
                 cbi_array_memory(&term->outputs[i].factor.cells);
    }
    return bytes;
}

void cbi_term_transfer(cbi_archive *archive, cbi_term *term, size_t context_dim) {
    cbi_kernel_basis_transfer(archive, &term->basis, context_dim);
    size_t size = cbi_kernel_basis_size(&term->basis);
    for (size_t part = 0; part < CBI_PARTS; part++) {
        cbi_archive_real(archive, &term->variances[part], 1e-30, 1e30, "a prior's variance");
    }
    cbi_archive_real(archive, &term->freedom, 0, 1e9, "the degrees of freedom");
    cbi_archive_real(archive, &term->all_freedom, 0, 1e18, "the degrees of freedom");
    cbi_triangle_transfer(archive, &term->prior, size);
    for (size_t i = 0; i < term->output_count && archive->status == CB_OK; i++) {
        cbi_output *output = &term->outputs[i];
        bool learned = !cbi_output_is_empty(output);
        cbi_archive_flag(archive, &learned);
        if (learned) {
            cbi_archive_real(archive, &output->experience, 0, 1e60, "the experience of an arm");
            cbi_archive_array(archive, &output->weights, size);
            cbi_triangle_transfer(archive, &output->factor, size);
        }
    }
}

cb_status cbi_term_reserve_output(cbi_term *term, size_t output) {
    size_t size = cbi_kernel_basis_size(&term->basis);
    CBI_TRY(cbi_array_reserve(&term->outputs[output].weights, size));
    return cbi_triangle_reserve(&term->outputs[output].factor, size);
}

double cbi_term_mean(const cbi_term *term, size_t output, const double *features) {
    const cbi_output *own = &term->outputs[output];
    return cbi_output_is_empty(own)
               ? 0
               : cbi_vector()->dot(own->weights.data, features, own->factor.size);
}

/* The diagonal of the prior's factor holds the deviations that it was made with: all of the trend's
 * and the constant's, and in its first place the kernel's. */
double cbi_term_prior_bound(const cbi_term *term, const double *features) {
    size_t count = term->basis.atoms.count, trend = term->basis.trend;
    double kernel = count > 0 ? cbi_triangle_at(&term->prior, 0, 0) : 0;
    double slope = cbi_triangle_at(&term->prior, count, count);
    double constant = cbi_triangle_at(&term->prior, count + trend, count + trend);
    return kernel * kernel + slope * slope * cbi_squared_norm(features + count, trend) +
           constant * constant;
}

double cbi_term_variance(const cbi_term *term, size_t output, const double *features,
                         double *whitened) {
    const cbi_output *own = &term->outputs[output];
    cbi_triangle_apply(cbi_output_is_empty(own) ? &term->prior : &own->factor, features, whitened);
    return cbi_vector()->dot(whitened, whitened, term->prior.size);
}

void cbi_term_learn(cbi_term *term, size_t output, double *whitened, double pull, double curvature,
                    cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    cbi_output *own = &term->outputs[output];
    if (cbi_output_is_empty(own)) {
        cbi_triangle_copy(&own->factor, &term->prior);
    }
    size_t size = own->factor.size;
    double *gain = cbi_arena_take(&arena, size), root = sqrt(fmax(curvature, 1e-100));
    for (size_t i = 0; i < size; i++) {
        whitened[i] *= root;
    }
    ops->triangle_absorb(own->factor.cells.data, size, whitened, 1, gain);
    ops->add_scaled(own->weights.data, pull / root, gain, size);
}
