/* The predictors that a service's choices read. */
#include <stdlib.h>

#include "format/model.h"
#include "service/service.h"

/* Each predictor takes a seed from the policy's, which then moves on, so no draw comes twice. */
cb_status cbi_service_make_predictor(cb_service *service, cb_policy *policy, cbi_published **out) {
    cbi_published *fresh = *out = cbi_allocate(1, sizeof *fresh);
    cb_status status = fresh ? cbi_policy_copy_predictor(policy, &fresh->policy) : CB_ERROR_MEMORY;
    if (status != CB_OK) {
        free(fresh);
        *out = NULL;
        return status;
    }
    cbi_random seeds = {policy->draw_seed};
    fresh->policy->draw_seed = cbi_random_bits(&seeds);
    policy->draw_seed = cbi_random_bits(&seeds);
    if (!cbi_option_is_set(&policy->options, CBI_OPT_FLOOR) &&
        !cbi_is_continuous(&policy->space->shape)) {
        cbi_option_put(
            &fresh->policy->options, CBI_OPT_FLOOR,
            (cbi_option_value){cbi_floor_share(&service->floor, (double)cb_policy_rounds(policy))});
    }
    return CB_OK;
}

cbi_published *cbi_published_sweep(cbi_published *list) {
    for (cbi_published **link = &list; *link;) {
        cbi_published *item = *link;
        if (atomic_load_explicit(&item->readers, memory_order_acquire) > 0) {
            link = &item->older;
        } else {
            *link = item->older;
            cb_policy_destroy(item->policy);
            free(item);
        }
    }
    return list;
}

void cbi_service_serve(cb_service *service, cbi_published *fresh) {
    size_t memory = cb_policy_memory(service->policy) + cb_policy_memory(fresh->policy);
    pthread_mutex_lock(&service->serving);
    cbi_published *old = service->published;
    service->published = fresh;
    service->published_at = service->clock.now;
    service->model_memory = memory;
    pthread_mutex_unlock(&service->serving);
    fresh->older = cbi_published_sweep(old);
    service->unpublished = 0;
}

cb_status cbi_service_publish(cb_service *service) {
    cbi_published *fresh;
    CBI_TRY(cbi_service_make_predictor(service, service->policy, &fresh));
    cbi_service_serve(service, fresh);
    return CB_OK;
}
