/* Teaching a set's models their kept rounds afresh, once its frame or kernels have changed. */
#ifndef CBI_PUBLISHED_ADAPTER_REBUILD_H
#define CBI_PUBLISHED_ADAPTER_REBUILD_H

#include "published/model/set_trainer.h"
#include "stream/tracker.h"

/* Makes room in the models, allowing for one more round in the sorted window. *workspace receives
 * what the other calls take together. */
cb_status cbi_rebuild_reserve(cbi_set_trainer *trainer, const cbi_tracker *tracker,
                              size_t *workspace);

/* Of a sorted window. */
void cbi_rebuild(cbi_set_trainer *trainer, const cbi_tracker *tracker, cbi_arena arena);

#endif
