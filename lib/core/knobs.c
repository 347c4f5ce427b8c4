#include "core/knobs.h"

#include <stdlib.h>

void cbi_knob_table_hold(cbi_knob_table **slot, cbi_knob_table *table) {
    cbi_knob_table *old = *slot;
    if (old == table) {
        return;
    }
    if (table) {
        atomic_fetch_add(&table->holders, 1);
    }
    *slot = table;
    if (old && atomic_fetch_sub(&old->holders, 1) == 1) {
        for (size_t i = 0; i < old->count; i++) {
            cbi_snapshot_hold(&old->knobs[i].storage, NULL);
        }
        free(old);
    }
}

size_t cbi_knob_table_memory(const cbi_knob_table *table) {
    size_t bytes = table ? sizeof *table : 0;
    for (size_t i = 0; table && i < table->count; i++) {
        bytes += sizeof(cbi_snapshot) + table->knobs[i].storage->capacity * sizeof(uint64_t);
    }
    return bytes;
}
