#include "published/model/action_table.h"

#include "published/model/constants.h"

void cbi_action_table_update(cbi_action_table *table, const cbi_model *model, const double *actions,
                             size_t count) {
    if (cbi_action_table_is_current(table, model, count)) {
        return;
    }
    if (table->edition != model->atoms.edition ||
        (table->rows != count && table->columns != model->size) || table->stride < model->size) {
        size_t roomy = cbi_min(model->size + model->size / 4, model->settings->max_atoms);
        table->stride = cbi_max(table->stride, cbi_padded(roomy));
        table->rows = table->columns = 0;
    }
    if (count * table->stride > CBI_MOST_TABLE_VALUES ||
        cbi_array_reserve(&table->values, count * table->stride) != CB_OK) {
        table->rows = table->columns = 0;
        return;
    }

    /* Only the rows of new actions, or else the groups that hold new atoms. */
    bool has_new_rows = table->rows < count;
    size_t first = has_new_rows ? 0 : table->columns / CBI_GROUP * CBI_GROUP;
    cbi_cloud recent = model->atoms.actions;
    if (first > 0) {
        recent.coordinates.data += first * recent.dim;
        recent.norms.data += first;
        recent.count -= first;
    }
    for (size_t i = has_new_rows ? table->rows : 0; i < count; i++) {
        cbi_kernel_row(&model->settings->action_kernel, &recent, actions + i * recent.dim,
                       table->values.data + i * table->stride + first);
    }
    table->rows = count;
    table->columns = model->size;
    table->edition = model->atoms.edition;
}
