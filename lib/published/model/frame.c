#include "published/model/frame.h"

cb_status cbi_frame_init(cbi_frame *frame, bool scales, size_t context_dim, size_t action_dim) {
    *frame = (cbi_frame){
        .scales = scales, .context_dim = context_dim, .action_dim = action_dim, .reward_scale = 1};
    if (!scales) {
        return CB_OK;
    }
    CBI_TRY(cbi_scaler_init(&frame->context, context_dim));
    CBI_TRY(cbi_scaler_init(&frame->action, action_dim));
    CBI_TRY(cbi_array_reserve(&frame->relevance, context_dim));
    for (size_t j = 0; j < context_dim; j++) {
        frame->relevance.data[j] = 1;
    }
    return CB_OK;
}

void cbi_frame_release(cbi_frame *frame) {
    cbi_scaler_release(&frame->context);
    cbi_scaler_release(&frame->action);
    cbi_array_release(&frame->relevance);
}

size_t cbi_frame_context(const cbi_frame *frame, const double *context, double *scaled) {
    if (!frame->scales) {
        cbi_copy(scaled, context, frame->context_dim);
        return 0;
    }
    size_t unusual = cbi_scaler_apply(&frame->context, context, scaled);
    for (size_t j = 0; j < frame->context_dim; j++) {
        scaled[j] *= frame->relevance.data[j];
    }
    return unusual;
}

size_t cbi_frame_action(const cbi_frame *frame, const double *action, double *scaled) {
    if (!frame->scales) {
        cbi_copy(scaled, action, frame->action_dim);
        return 0;
    }
    return cbi_scaler_apply(&frame->action, action, scaled);
}

size_t cbi_frame_memory(const cbi_frame *frame) {
    return cbi_scaler_memory(&frame->context) + cbi_scaler_memory(&frame->action) +
           cbi_array_memory(&frame->relevance);
}

void cbi_frame_transfer(cbi_archive *archive, cbi_frame *frame) {
    if (!frame->scales) {
        return;
    }
    cbi_scaler_transfer(archive, &frame->context);
    cbi_scaler_transfer(archive, &frame->action);
    for (size_t j = 0; j < frame->context_dim; j++) {
        cbi_archive_real(archive, &frame->relevance.data[j], 0, 1e30, "relevance");
    }
    cbi_archive_real(archive, &frame->reward_offset, -2 * CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE,
                     "reward offset");
    cbi_archive_real(archive, &frame->reward_scale, 1 / CB_MAX_MAGNITUDE, 1e10 * CB_MAX_MAGNITUDE,
                     "reward scale");
}
