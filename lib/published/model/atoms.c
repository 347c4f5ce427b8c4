#include "published/model/atoms.h"

#include "algebra/vector.h"

double cbi_point_prior(const cbi_model_settings *settings, const double *point) {
    const double *action = point + settings->context_dim;
    return cbi_kernel_self(&settings->context_kernel,
                           cbi_squared_norm(point, settings->context_dim)) *
           cbi_kernel_self(&settings->action_kernel,
                           cbi_squared_norm(action, settings->action_dim));
}

static size_t original_dim(const cbi_model_settings *settings) {
    return settings->adapts ? cbi_point_dim(settings) : 0;
}

void cbi_atoms_init(cbi_atoms *atoms, const cbi_model_settings *settings) {
    *atoms =
        (cbi_atoms){.contexts.dim = settings->context_dim, .actions.dim = settings->action_dim};
}

cb_status cbi_atoms_reserve(cbi_atoms *atoms, const cbi_model_settings *settings, size_t count) {
    CBI_TRY(cbi_cloud_reserve(&atoms->contexts, count));
    CBI_TRY(cbi_cloud_reserve(&atoms->actions, count));
    return cbi_array_reserve(&atoms->originals, count * original_dim(settings));
}

void cbi_atoms_release(cbi_atoms *atoms) {
    cbi_cloud_release(&atoms->contexts);
    cbi_cloud_release(&atoms->actions);
    cbi_array_release(&atoms->originals);
}

void cbi_atoms_append(cbi_atoms *atoms, const cbi_model_settings *settings, const double *sample) {
    const double *point = sample + CBI_SAMPLE_POINT;
    size_t dim = original_dim(settings);
    cbi_copy(atoms->originals.data + atoms->contexts.count * dim, point + dim, dim);
    cbi_cloud_append(&atoms->contexts, point);
    cbi_cloud_append(&atoms->actions, point + settings->context_dim);
}

void cbi_atoms_remove(cbi_atoms *atoms, const cbi_model_settings *settings, size_t index) {
    size_t dim = original_dim(settings);
    cbi_cloud_remove(&atoms->contexts, index);
    cbi_cloud_remove(&atoms->actions, index);
    double *original = atoms->originals.data + index * dim;
    cbi_copy(original, original + dim, (atoms->contexts.count - index) * dim);
    atoms->edition++;
}

void cbi_atoms_clear(cbi_atoms *atoms) {
    atoms->contexts.count = atoms->actions.count = 0;
    atoms->edition++;
}

void cbi_atoms_get(const cbi_atoms *atoms, size_t index, double *point) {
    cbi_cloud_get(&atoms->contexts, index, point);
    cbi_cloud_get(&atoms->actions, index, point + atoms->contexts.dim);
}

void cbi_atoms_get_original(const cbi_atoms *atoms, const cbi_model_settings *settings,
                            size_t index, double *point) {
    size_t dim = original_dim(settings);
    if (dim > 0) {
        cbi_copy(point, atoms->originals.data + index * dim, dim);
    } else {
        cbi_atoms_get(atoms, index, point);
    }
}

bool cbi_atoms_holds_at(const cbi_atoms *atoms, size_t index, const double *point) {
    return cbi_cloud_holds_at(&atoms->contexts, index, point) &&
           cbi_cloud_holds_at(&atoms->actions, index, point + atoms->contexts.dim);
}

void cbi_atoms_row(const cbi_atoms *atoms, const cbi_model_settings *settings, const double *point,
                   double *row, double *spare) {
    cbi_kernel_row(&settings->context_kernel, &atoms->contexts, point, row);
    if (settings->action_dim > 0) {
        cbi_kernel_row(&settings->action_kernel, &atoms->actions, point + settings->context_dim,
                       spare);
        cbi_vector()->multiply(row, row, spare, atoms->contexts.count);
    }
}

size_t cbi_atoms_memory(const cbi_atoms *atoms) {
    return cbi_cloud_memory(&atoms->contexts) + cbi_cloud_memory(&atoms->actions) +
           cbi_array_memory(&atoms->originals);
}

void cbi_atoms_transfer(cbi_archive *archive, cbi_atoms *atoms, const cbi_model_settings *settings,
                        size_t count) {
    size_t values = count * original_dim(settings);
    cbi_cloud_transfer(archive, &atoms->contexts, count);
    cbi_cloud_transfer(archive, &atoms->actions, count);
    cbi_archive_array(archive, &atoms->originals, values);
    cbi_archive_check_given(archive, atoms->originals.data, values, "atom");
}
