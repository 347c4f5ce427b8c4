/* Contexts that drift one way leave a trail of ground that they will not come back to. A kernel
 * that had to cover it all would grow without end, and fit the present ever worse. */
#ifndef CBI_ENGINE_TRAIL_H
#define CBI_ENGINE_TRAIL_H

#include "engine/kernel_model.h"
#include "stream/window.h"

/* Sets the count of the oldest rows that lie at the far end of a trail, which is usually 0. */
cb_status cbi_trail_end(const cbi_kernel_model *model, const cbi_window *window, size_t *count);

#endif
