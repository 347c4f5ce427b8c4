/* A service's life. */
#include "service/service.h"

#include <stdlib.h>

#define SERVICE_OPTIONS                                                                            \
    (CBI_TAKES(TIMEOUT) | CBI_TAKES(REWARDS) | CBI_TAKES(DEFAULT_REWARD) | CBI_TAKES(HOLDOUT) |    \
     CBI_TAKES(FLOOR) | CBI_TAKES(MAX_WAITING) | CBI_TAKES(MAX_JOURNAL) | CBI_TAKES(THREAD))

static void release(cb_service *service) {
    cbi_published_sweep(service->published);
    cbi_rounds_free(&service->rounds);
    cbi_ledger_free(&service->ledger);
    cbi_stragglers_free(&service->stragglers);
    cbi_named_outcomes_free(&service->outcomes);
    cb_decision_destroy(service->decision);
    cb_policy_destroy(service->policy);
    cbi_service_unwatch_forks(service);
    free(service->changes.items);
    free(service->unwritten.items);
    free(service->witnesses);
    free(service->previous.bytes);
    free(service->fields);
    pthread_mutex_destroy(&service->serving);
    pthread_mutex_destroy(&service->writing);
    pthread_mutex_destroy(&service->learning);
    pthread_mutex_destroy(&service->next_in_line);
    free(service);
}

/* The host's lie over the journal's. A thread is the business of one process, and is not kept. */
static cb_status take_options(cb_service *service, const cb_options *given) {
    cb_options *options = &service->options;
    *options = service->settings.options;
    for (cbi_option option = 0; option < CBI_OPT_COUNT; option++) {
        if (cbi_option_is_set(given, option)) {
            cbi_option_put(options, option, given->values[option]);
        }
    }
    service->settings.options = *options;
    service->settings.options.chosen &= ~CBI_TAKES(THREAD);
    service->settings_changes++;
    service->holdout = cbi_option_real(options, CBI_OPT_HOLDOUT);
    if (service->holdout > 0 && service->holdout < 1 / CB_MAX_WEIGHT) {
        return CBI_FAIL(CB_ERROR_OPTION, "holdout is %g; it must be 0, or at least %g",
                        service->holdout, 1 / CB_MAX_WEIGHT);
    }
    return cbi_options_forbid(given, cbi_takes_floor(service->policy) ? 0 : CBI_TAKES(FLOOR),
                              "in a box, for knobs, or with an algorithm that has no density");
}

static cb_status set_memory_aside(cb_service *service) {
    CBI_TRY(cb_decision_create(service->policy->space, &service->decision));
    CBI_TRY(cbi_rounds_init(&service->rounds,
                            (size_t)cbi_option_integer(&service->options, CBI_OPT_MAX_WAITING)));
    size_t usual = service->rounds.capacity;
    CBI_TRY(cbi_ledger_init(&service->ledger, usual,
                            2 * usual + (service->journal ? CBI_MOST_OPEN_ROUNDS : 0)));
    CBI_TRY(cbi_named_outcomes_reserve(&service->outcomes, service->policy, usual));
    cbi_named_outcomes_meet(&service->outcomes, service->policy);
    if (!cbi_option_is_set(&service->options, CBI_OPT_TIMEOUT)) {
        service->witnesses = cbi_allocate(CBI_WITNESSES, sizeof *service->witnesses);
        CBI_TRY(service->witnesses ? CB_OK : CB_ERROR_MEMORY);
    }
    return cbi_list_fields(service->policy, &service->fields, &service->field_count);
}

static cb_status take_policy(cb_service *service, const cb_policy *policy,
                             cbi_checkpoint *checkpoint) {
    if (checkpoint->policy) {
        service->policy = checkpoint->policy;
        service->checkpoint_size = checkpoint->size;
        checkpoint->policy = NULL;
        CBI_TRY(cbi_settings_load(service->journal, &service->settings));
        return policy ? cbi_service_check_resumes(service, policy) : CB_OK;
    }
    CBI_TRY(cb_policy_clone(policy, &service->policy));
    return service->journal ? cbi_service_know_first(service, policy) : CB_OK;
}

static cb_status start(cb_service *service, const cb_policy *policy, const char *folder,
                       const cb_options *options, cbi_checkpoint *checkpoint) {
    CBI_TRY(cbi_service_watch_forks(service));
    bool needs_checkpoint = true;
    if (folder) {
        CBI_TRY(cbi_journal_open(folder, policy ? CBI_JOURNAL_CREATE : CBI_JOURNAL_RESUME,
                                 &service->journal));
        CBI_TRY(cbi_checkpoint_load(service->journal, checkpoint));
        const cbi_journal_facts *facts = cbi_journal_facts_of(service->journal);
        service->openings = facts->openings;
        needs_checkpoint = facts->is_empty || facts->is_first_version;
    }
    bool resumes = checkpoint->policy != NULL;
    CBI_TRY(take_policy(service, policy, checkpoint));
    CBI_TRY(take_options(service, options));
    /* A checkpoint's seed has served since it was written, so each opening takes another way. */
    service->policy->draw_seed =
        cbi_random_open(service->policy->draw_seed, CBI_STREAM_SERVICE, service->openings).state;
    service->shape = service->policy->space->shape;
    CBI_TRY(set_memory_aside(service));
    cbi_service_renew_wait(service);
    CBI_TRY(resumes ? cbi_service_recover(service, checkpoint) : CB_OK);
    CBI_TRY(cbi_service_publish(service, 0));
    CBI_TRY(cbi_service_write(service, true, needs_checkpoint ? service->policy : NULL, NULL));
    bool wants_thread = cbi_option_integer(&service->options, CBI_OPT_THREAD) == CBI_ON;
    return wants_thread ? cbi_service_start_thread(service) : CB_OK;
}

cb_status cb_service_open(const cb_policy *policy, const char *folder, const cb_options *options,
                          cb_service **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_TRY(cbi_options_check(options, SERVICE_OPTIONS, "a service"));
    CBI_TRY(cbi_options_forbid(options, folder ? 0 : CBI_TAKES(MAX_JOURNAL), "without a folder"));
    cb_service *service = cbi_allocate(1, sizeof *service);
    if (!service) {
        return CB_ERROR_MEMORY;
    }
    service->openings = 1;
    service->policy_time = INFINITY;
    service->events_at_forecast = -INFINITY;
    pthread_mutex_init(&service->serving, NULL);
    pthread_mutex_init(&service->writing, NULL);
    pthread_mutex_init(&service->learning, NULL);
    pthread_mutex_init(&service->next_in_line, NULL);
    cbi_checkpoint checkpoint = {0};
    cb_status status = start(service, policy, folder, options, &checkpoint);
    cbi_checkpoint_release(&checkpoint);
    if (status == CB_OK) {
        *out = service;
    } else {
        cbi_journal_close(service->journal);
        release(service);
    }
    return status;
}

/* A copy that was forked in the middle of a call may be half changed, and is left as it is. */
static void destroy_forked_copy(cb_service *service) {
    if (cbi_service_is_idle(service)) {
        if (service->journal) {
            cbi_journal_disown(service->journal);
        }
        release(service);
    }
}

void cb_service_destroy(cb_service *service) {
    if (!service) {
        return;
    }
    if (!cbi_service_is_ours(service)) {
        destroy_forked_copy(service);
        return;
    }
    cbi_service_stop_thread(service);
    service->settings_changes++;
    if (cbi_service_write(service, true, NULL, NULL) == CB_OK && service->bytes_since > 0) {
        (void)cbi_service_write(service, true, service->policy, NULL);
    }
    cbi_journal_close(service->journal);
    release(service);
}
