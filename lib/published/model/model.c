/* A model's life. */
#include "published/model/model.h"

#include <float.h>

void cbi_model_init(cbi_model *model, const cbi_model_settings *settings) {
    *model = (cbi_model){.settings = settings};
    cbi_atoms_init(&model->atoms, settings);
}

void cbi_model_release(cbi_model *model) {
    cbi_array_release(&model->whitener.cells);
    cbi_ridge_release(&model->ridge);
    cbi_atoms_release(&model->atoms);
    cbi_array_release(&model->counts);
    cbi_array_release(&model->rewards);
}

size_t cbi_model_memory(const cbi_model *model) {
    return cbi_array_memory(&model->whitener.cells) + cbi_ridge_memory(&model->ridge) +
           cbi_atoms_memory(&model->atoms) + cbi_array_memory(&model->counts) +
           cbi_array_memory(&model->rewards);
}

void cbi_model_transfer(cbi_archive *archive, cbi_model *model) {
    cbi_archive_size(archive, &model->size, cbi_min(model->settings->max_atoms, CB_MAX_MODEL_SIZE),
                     "size of a model");
    cbi_archive_real(archive, &model->mass, 0, DBL_MAX, "weight of a model's samples");
    model->settings->ops->transfer(archive, model);
}
