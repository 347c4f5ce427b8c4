/* The points that a kernel model is built on. */
#ifndef CBI_PUBLISHED_MODEL_ATOMS_H
#define CBI_PUBLISHED_MODEL_ATOMS_H

#include "published/model/settings.h"

typedef struct cbi_atoms {
    cbi_cloud contexts, actions;
    cbi_array originals; /* if the settings adapt: each atom in the host's units, a row each */
    uint64_t edition;    /* changes whenever they do, except by appending */
} cbi_atoms;

void cbi_atoms_init(cbi_atoms *atoms, const cbi_model_settings *settings);
cb_status cbi_atoms_reserve(cbi_atoms *atoms, const cbi_model_settings *settings, size_t count);
void cbi_atoms_release(cbi_atoms *atoms);

void cbi_atoms_append(cbi_atoms *atoms, const cbi_model_settings *settings, const double *sample);
void cbi_atoms_remove(cbi_atoms *atoms, const cbi_model_settings *settings, size_t index);
void cbi_atoms_clear(cbi_atoms *atoms);

/* An atom as the model sees it, and in the host's units. */
void cbi_atoms_get(const cbi_atoms *atoms, size_t index, double *point);
void cbi_atoms_get_original(const cbi_atoms *atoms, const cbi_model_settings *settings,
                            size_t index, double *point);

bool cbi_atoms_holds_at(const cbi_atoms *atoms, size_t index, const double *point);

/* k(z, z) of one atom. */
static inline double cbi_atoms_prior(const cbi_atoms *atoms, const cbi_model_settings *settings,
                                     size_t index) {
    return cbi_kernel_self(&settings->context_kernel, atoms->contexts.norms.data[index]) *
           cbi_kernel_self(&settings->action_kernel, atoms->actions.norms.data[index]);
}

/* k between a point and each atom. `spare` holds a row too. */
void cbi_atoms_row(const cbi_atoms *atoms, const cbi_model_settings *settings, const double *point,
                   double *row, double *spare);

size_t cbi_atoms_memory(const cbi_atoms *atoms);
void cbi_atoms_transfer(cbi_archive *archive, cbi_atoms *atoms, const cbi_model_settings *settings,
                        size_t count);

#endif
