/* The predictors that a service's choices read. */
#include <stdlib.h>

#include "service/service.h"

static double floor_of(const cb_service *service, const cb_policy *policy) {
    if (!cbi_takes_floor(policy)) {
        return 0;
    }
    double learned = cbi_floor_share(&service->progress.floor, (double)cb_policy_rounds(policy));
    if (cbi_is_continuous(&policy->space->shape)) {
        learned = fmax(learned, CBI_LEAST_PRICE_FLOOR);
    }
    return cbi_option_real_or(&service->options, CBI_OPT_FLOOR,
                              cbi_option_real_or(&policy->options, CBI_OPT_FLOOR, learned));
}

static cb_status fill(cb_service *service, const cb_policy *policy, cbi_published *fresh) {
    cb_policy *forecast = NULL;
    cb_status status =
        fresh->is_forecast ? cbi_service_forecast(service, policy, &forecast) : CB_OK;
    const cb_policy *source = forecast ? forecast : policy;
    status = status == CB_OK ? cbi_policy_copy_predictor(source, &fresh->policy) : status;
    fresh->floor = floor_of(service, source);
    cb_policy_destroy(forecast);
    return status;
}

/* Each predictor takes its seeds from the policy's, which then moves on, so no draw comes twice. */
cb_status cbi_service_make_predictor(cb_service *service, cb_policy *policy, bool forecasts,
                                     cbi_published **out) {
    *out = NULL;
    CBI_TRY(cbi_named_outcomes_reserve(&service->outcomes, policy, service->rounds.capacity));
    cbi_published *fresh = cbi_allocate(1, sizeof *fresh);
    if (!fresh) {
        return CB_ERROR_MEMORY;
    }
    fresh->is_forecast = forecasts;
    cb_status status = fill(service, policy, fresh);
    if (status != CB_OK) {
        free(fresh);
        return status;
    }
    cbi_random seeds = {policy->draw_seed};
    fresh->policy->draw_seed = cbi_random_bits(&seeds);
    policy->draw_seed = cbi_random_bits(&seeds);
    fresh->seed = cbi_random_bits(&seeds);
    if (cbi_takes_floor(policy)) { /* the driver uses it only on a list, such as a ladder */
        cbi_option_put(&fresh->policy->options, CBI_OPT_FLOOR, (cbi_option_value){fresh->floor});
    }
    *out = fresh;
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
    cbi_named_outcomes_meet(&service->outcomes, service->policy);
    service->published_at = service->clock.confirmed;
    service->model_memory = memory;
    pthread_mutex_unlock(&service->serving);
    fresh->older = cbi_published_sweep(old);
    service->unpublished = 0;
}

cb_status cbi_service_publish(cb_service *service, uint64_t learned) {
    cbi_forecast_need need = cbi_service_forecast_need(service, service->policy);
    bool serves_forecast = service->published && service->published->is_forecast;
    bool is_due = serves_forecast ? need == CBI_NO_FORECAST : service->unpublished >= learned;
    if (!is_due && need != CBI_FORECAST_DUE) {
        return CB_OK;
    }
    cbi_published *fresh;
    CBI_TRY(cbi_service_make_predictor(service, service->policy, need == CBI_FORECAST_DUE, &fresh));
    cbi_service_serve(service, fresh);
    return CB_OK;
}
