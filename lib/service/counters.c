/* What a service tells of itself. */
#include "core/names.h"
#include "service/service.h"

static const char *const counter_names[] = {
    "rounds",  "rewarded", "expired",       "dropped", "refused", "failures", "mean_reward",
    "waiting", "lag",      "predictor_age", "floor",   "memory",  "openings"};

#define COUNTER_COUNT (sizeof counter_names / sizeof counter_names[0])

const char *cb_service_counter_name(size_t index) {
    return index < COUNTER_COUNT ? counter_names[index] : NULL;
}

cb_status cb_service_counter(cb_service *service, const char *name, double *value) {
    CBI_REQUIRE(service);
    CBI_REQUIRE(name);
    CBI_REQUIRE(value);
    pthread_mutex_lock(&service->serving);
    const cbi_tallies *tallies = &service->tallies;
    const double values[COUNTER_COUNT] = {
        tallies->rounds,
        tallies->rewarded,
        tallies->expired,
        tallies->dropped,
        tallies->refused,
        tallies->failures,
        tallies->reward_sum / fmax(tallies->learned, 1),
        (double)service->waiting,
        (double)(service->rounds.next - service->learned - service->waiting),
        fabs(service->clock.now - service->published_at),
        cbi_option_real(&service->published->policy->options, CBI_OPT_FLOOR),
        (double)(cbi_rounds_memory(&service->rounds) + service->model_memory),
        (double)service->openings};
    pthread_mutex_unlock(&service->serving);
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (strcmp(name, counter_names[i]) == 0) {
            *value = values[i];
            return CB_OK;
        }
    }
    char names[256];
    return CBI_FAIL(CB_ERROR_ARGUMENT, "unknown counter \"%.64s\"; there are %s", name,
                    cbi_list_names(cb_service_counter_name, names, sizeof names));
}
