/* Teaching a bank's models their kept rounds afresh, once its frame or kernels have changed. */
#ifndef CBI_TUNE_REBUILD_H
#define CBI_TUNE_REBUILD_H

#include "tune/window.h"

/* Makes room in the bank, allowing for one more round in the sorted window. *workspace receives
 * the values that the other two calls need. */
cb_status cbi_rebuild_reserve(cbi_bank *bank, const cbi_window *window, size_t *workspace);

/* The weighted squared error of the models as they stand on their rounds, in the host's units. */
double cbi_rebuild_error(const cbi_bank *bank, const cbi_window *window, double *workspace);

void cbi_rebuild(cbi_bank *bank, const cbi_window *window, double *workspace);

#endif
