/* Teaching a set's models their kept rounds afresh, once its frame or kernels have changed. */
#ifndef CBI_TUNE_REBUILD_H
#define CBI_TUNE_REBUILD_H

#include "model/set_trainer.h"
#include "tune/window.h"

/* Makes room in the models, allowing for one more round in the sorted window. *workspace receives
 * what the other calls take together. */
cb_status cbi_rebuild_reserve(cbi_set_trainer *trainer, const cbi_window *window,
                              size_t *workspace);

/* The weighted squared error of the models as they stand on their rounds, in the host's units. */
double cbi_rebuild_error(const cbi_model_set *set, const cbi_window *window, cbi_arena arena);

/* Before the frame changes: what the models with few kept rounds know beyond those, as their own
 * predictions. Each row is a round as the window holds one, and then 1 over its deviation. */
cbi_matrix cbi_rebuild_carry(const cbi_model_set *set, const cbi_window *window, cbi_arena *arena);

/* `carried` is that, or empty. */
void cbi_rebuild(cbi_set_trainer *trainer, const cbi_window *window, cbi_matrix carried,
                 cbi_arena arena);

#endif
