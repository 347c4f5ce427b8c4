#include "model/action_table.h"

/* 64 MB. Past that the table would be read from main memory, and save little. */
#define MOST_VALUES ((size_t)1 << 23)

void cbi_action_table_update(cbi_action_table *table, const cbi_model *model, const double *actions,
                             size_t count) {
    if (cbi_action_table_is_current(table, model, count)) {
        return;
    }
    if (table->rows != count || table->edition != model->atoms.edition ||
        table->stride < model->size) {
        size_t roomy = cbi_min(model->size + model->size / 4, model->settings->max_atoms);
        table->stride = cbi_max(table->stride, cbi_padded(roomy));
        table->rows = table->columns = 0;
    }
    if (count * table->stride > MOST_VALUES ||
        cbi_array_reserve(&table->values, count * table->stride) != CB_OK) {
        table->rows = 0;
        return;
    }

    /* Only the groups that hold new atoms. */
    size_t first = table->columns / CBI_GROUP * CBI_GROUP;
    cbi_cloud recent = model->atoms.actions;
    if (first > 0) {
        recent.coordinates.data += first * recent.dim;
        recent.norms.data += first;
        recent.count -= first;
    }
    for (size_t i = 0; i < count; i++) {
        cbi_kernel_row(&model->settings->action_kernel, &recent, actions + i * recent.dim,
                       table->values.data + i * table->stride + first);
    }
    table->rows = count;
    table->columns = model->size;
    table->edition = model->atoms.edition;
}
