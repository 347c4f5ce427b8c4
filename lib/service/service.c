/* A service's life, and changes to its policy. */
#include "service/service.h"

#include <stdlib.h>

#define SERVICE_OPTIONS                                                                            \
    (CBI_TAKES(TIMEOUT) | CBI_TAKES(DEFAULT_REWARD) | CBI_TAKES(MAX_WAITING) |                     \
     CBI_TAKES(MAX_JOURNAL) | CBI_TAKES(THREAD))

static void release(cb_service *service) {
    cbi_published_sweep(service->published);
    cbi_journal_close(service->journal);
    cbi_rounds_free(&service->rounds);
    cb_decision_destroy(service->decision);
    cb_policy_destroy(service->policy);
    pthread_mutex_destroy(&service->serving);
    pthread_mutex_destroy(&service->writing);
    pthread_mutex_destroy(&service->learning);
    pthread_mutex_destroy(&service->next_in_line);
    free(service);
}

/* The host may know of the arms that the service has added since, or not. */
static cb_status check_resumes(const cbi_checkpoint *checkpoint, const cb_space *given) {
    const cb_space *kept = checkpoint->policy->space;
    CBI_TRY(cbi_shape_check(&kept->shape, "journal", &given->shape, "policy"));
    if (given->arm_count < checkpoint->first_arms || given->arm_count > kept->arm_count) {
        return CBI_FAIL(
            CB_ERROR_ARGUMENT,
            "the journal has %zu arms, but the policy has %zu; another policy needs another folder",
            kept->arm_count, given->arm_count);
    }
    return CB_OK;
}

static cb_status start(cb_service *service, const cb_policy *policy, const char *folder) {
    cbi_checkpoint checkpoint = {.openings = 1};
    cbi_journal_mode mode = policy ? CBI_JOURNAL_CREATE : CBI_JOURNAL_RESUME;
    CBI_TRY(folder ? cbi_journal_open(folder, mode, &service->journal, &checkpoint) : CB_OK);
    service->openings = checkpoint.openings;
    service->policy = checkpoint.policy;
    service->checkpoint_size = checkpoint.size;
    if (!checkpoint.policy) {
        CBI_TRY(cb_policy_clone(policy, &service->policy));
    } else if (policy) {
        CBI_TRY(check_resumes(&checkpoint, policy->space));
    }
    /* A checkpoint's seed has served since it was written, so each opening takes another way. */
    service->policy->draw_seed =
        cbi_random_open(service->policy->draw_seed, CBI_STREAM_SERVICE, checkpoint.openings).state;
    service->action_dim = service->policy->space->shape.action_dim;
    CBI_TRY(cb_decision_create(service->policy->space, &service->decision));
    CBI_TRY(cbi_rounds_init(&service->rounds,
                            (size_t)cbi_option_integer(&service->options, CBI_OPT_MAX_WAITING)));
    CBI_TRY(checkpoint.policy ? cbi_service_recover(service, checkpoint.learned) : CB_OK);
    CBI_TRY(cbi_service_write(service, true, checkpoint.policy ? NULL : service->policy));
    CBI_TRY(cbi_service_publish(service));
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
    *service = (cb_service){.options = options ? *options : (cb_options){0},
                            .clock.timeout = cbi_option_real(options, CBI_OPT_TIMEOUT),
                            .policy_time = INFINITY,
                            .serving = PTHREAD_MUTEX_INITIALIZER,
                            .writing = PTHREAD_MUTEX_INITIALIZER,
                            .learning = PTHREAD_MUTEX_INITIALIZER,
                            .next_in_line = PTHREAD_MUTEX_INITIALIZER};
    cb_status status = start(service, policy, folder);
    if (status == CB_OK) {
        *out = service;
    } else {
        release(service);
    }
    return status;
}

void cb_service_destroy(cb_service *service) {
    if (service) {
        cbi_service_stop_thread(service);
        if (cbi_service_write(service, true, NULL) == CB_OK && service->bytes_since > 0) {
            (void)cbi_service_write(service, true, service->policy);
        }
        release(service);
    }
}

cb_status cb_service_policy(cb_service *service, cb_policy **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(service);
    cbi_service_lock_learning(service);
    cb_status status = cb_policy_clone(service->policy, out);
    pthread_mutex_unlock(&service->learning);
    return status;
}

/* Takes over a changed copy of the policy, once it is durable; and lets go of `learning`. */
static cb_status adopt(cb_service *service, cb_policy *changed, cb_status status) {
    cbi_published *fresh = NULL;
    status = status == CB_OK ? cbi_service_make_predictor(service, changed, &fresh) : status;
    status = status == CB_OK ? cbi_service_write(service, true, changed) : status;
    if (status == CB_OK) {
        cb_policy_destroy(service->policy);
        service->policy = changed;
        cbi_service_serve(service, fresh);
    } else {
        cb_policy_destroy(changed);
        cbi_published_sweep(fresh);
    }
    pthread_mutex_unlock(&service->learning);
    return status;
}

cb_status cb_service_add_arm(cb_service *service, const double *action, size_t action_dim,
                             size_t *arm) {
    CBI_REQUIRE(service);
    cb_policy *changed = NULL;
    size_t added = 0;
    cbi_service_lock_learning(service);
    cb_status status = cb_policy_clone(service->policy, &changed);
    CBI_TRY(
        adopt(service, changed,
              status == CB_OK ? cb_policy_add_arm(changed, action, action_dim, &added) : status));
    if (arm) {
        *arm = added;
    }
    return CB_OK;
}

cb_status cb_service_retire_arm(cb_service *service, size_t arm) {
    CBI_REQUIRE(service);
    cb_policy *changed = NULL;
    cbi_service_lock_learning(service);
    cb_status status = cb_policy_clone(service->policy, &changed);
    return adopt(service, changed, status == CB_OK ? cb_policy_retire_arm(changed, arm) : status);
}
