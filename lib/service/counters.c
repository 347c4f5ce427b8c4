/* What a service tells of itself. */
#include "core/names.h"
#include "service/service.h"

static const char *const counter_names[] = {
    "rounds",      "rewarded",   "expired",    "dropped",        "refused",       "failures",
    "mean_reward", "waiting",    "lag",        "predictor_age",  "floor",         "memory",
    "openings",    "cancelled",  "late",       "damaged",        "timeout",       "held_out",
    "lift",        "lift_lower", "lift_upper", "unknown_fields", "absent_fields", "unknown_values"};

/* Of the lift's interval. */
#define CONFIDENCE 0.95

#define COUNTER_COUNT (sizeof counter_names / sizeof counter_names[0])

const char *cb_service_counter_name(size_t index) {
    return index < COUNTER_COUNT ? counter_names[index] : NULL;
}

cb_status cb_service_counter(cb_service *service, const char *name, double *value) {
    CBI_TRY(cbi_service_enter(service));
    CBI_REQUIRE(name);
    CBI_REQUIRE(value);
    pthread_mutex_lock(&service->serving);
    const cbi_tallies *tallies = &service->tallies;
    const cbi_lift *lift = &service->progress.lift;
    cbi_interval interval = cbi_lift_interval(lift, CONFIDENCE, service->stragglers.leverage);
    uint64_t unlearned =
        service->ledger.next - service->progress.learned + service->stragglers.count;
    const double values[COUNTER_COUNT] = {tallies->rounds,
                                          tallies->rewarded,
                                          tallies->expired,
                                          tallies->dropped,
                                          tallies->refused,
                                          tallies->failures,
                                          tallies->reward_sum / fmax(tallies->learned, 1),
                                          (double)service->waiting,
                                          (double)(unlearned - service->waiting),
                                          fabs(service->clock.confirmed - service->published_at),
                                          service->published->floor,
                                          (double)(cbi_rounds_memory(&service->rounds) +
                                                   cbi_named_outcomes_memory(&service->outcomes) +
                                                   cbi_ledger_memory(&service->ledger) +
                                                   service->stragglers.bytes +
                                                   service->model_memory),
                                          (double)service->openings,
                                          tallies->cancelled,
                                          tallies->late,
                                          tallies->damaged,
                                          service->wait,
                                          tallies->held_out,
                                          cbi_lift_value(lift),
                                          interval.lower,
                                          interval.upper,
                                          tallies->unknown_fields,
                                          tallies->absent_fields,
                                          tallies->unknown_values};
    pthread_mutex_unlock(&service->serving);
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (strcmp(name, counter_names[i]) == 0) {
            *value = values[i];
            return CB_OK;
        }
    }
    char names[384];
    return CBI_FAIL(CB_ERROR_ARGUMENT, "unknown counter \"%.64s\"; there are %s", name,
                    cbi_list_names(cb_service_counter_name, names, sizeof names));
}
