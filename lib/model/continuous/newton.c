#include "model/continuous/newton.h"

#include <math.h>

#include "algebra/vector.h"

cb_status cbi_newton_init(cbi_ridge *posterior, size_t size, cbi_archive *saved) {
    if (saved && !cbi_archive_holds(saved, size / 2, size * sizeof(double), "count of weights")) {
        return saved->status;
    }
    CBI_TRY(cbi_ridge_reserve(posterior, size));
    cbi_ridge_reset(posterior, size, 1);
    if (saved) {
        cbi_ridge_transfer(saved, posterior, size);
        return saved->status;
    }
    return CB_OK;
}

double cbi_newton_variance(const cbi_ridge *posterior, const double *row, double *projected) {
    cbi_triangle_apply(&posterior->factor, row, projected);
    return cbi_vector()->dot(projected, projected, posterior->factor.size);
}

void cbi_newton_absorb(cbi_ridge *posterior, double *projected, double curvature, double *gain) {
    size_t stride = cbi_padded(posterior->factor.size);
    double root = sqrt(fmax(curvature, 1e-100));
    for (size_t i = 0; i < stride; i++) {
        projected[i] *= root;
    }
    double total = cbi_vector()->triangle_absorb(posterior->factor.cells.data,
                                                 posterior->factor.size, projected, 1, gain);
    double share = 1 / (root * total);
    for (size_t i = 0; i < stride; i++) {
        gain[i] *= share;
    }
}

void cbi_newton_discount(cbi_ridge *posterior, double kept) {
    double *cells = posterior->factor.cells.data;
    if (kept < 1) {
        cbi_vector()->add_scaled(cells, 1 / sqrt(kept) - 1, cells,
                                 cbi_cell_count(posterior->factor.size));
    }
}
