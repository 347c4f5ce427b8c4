/* Changes to a service's policy, and copies of it. */
#include <stdlib.h>

#include "service/service.h"

/* Of all that the policy has saved but its draws, so a reseeded copy is the same policy. */
static cb_status digest_of(const cb_policy *policy, uint64_t *digest) {
    cb_policy *copy = NULL;
    CBI_TRY(cb_policy_clone(policy, &copy));
    copy->draw_seed = 0;
    atomic_store(&copy->draws, 0);
    cbi_blob saved = {0};
    cb_status status = cbi_policy_save_new(copy, &saved.bytes, &saved.size);
    *digest = status == CB_OK ? cbi_digest_of(saved.bytes, saved.size).low : 0;
    free(saved.bytes);
    cb_policy_destroy(copy);
    return status;
}

static bool is_among(const cbi_known_policies *known, uint64_t digest) {
    for (size_t i = 0; i < CBI_KNOWN_POLICIES && i < known->count; i++) {
        if (known->digests[i] == digest) {
            return true;
        }
    }
    return false;
}

static void remember(cb_service *service, cbi_known_policies *known, uint64_t digest) {
    pthread_mutex_lock(&service->serving);
    if (!is_among(known, digest)) {
        known->digests[known->count == 0 ? 0 : 1 + (known->count - 1) % (CBI_KNOWN_POLICIES - 1)] =
            digest;
        known->count++;
        service->settings_changes++;
    }
    pthread_mutex_unlock(&service->serving);
}

static cb_status know(cb_service *service, cbi_known_policies *known, const cb_policy *policy) {
    uint64_t digest = 0;
    if (service->journal) {
        CBI_TRY(digest_of(policy, &digest));
        remember(service, known, digest);
    }
    return CB_OK;
}

static uint64_t this_release(void) {
    return cbi_digest_of(cb_version(), strlen(cb_version())).low;
}

cb_status cbi_service_know_first(cb_service *service, const cb_policy *policy) {
    service->settings.first_arms = policy->space->arm_count;
    service->settings.release = this_release();
    return know(service, &service->settings.served, policy);
}

/* Digests from another release say nothing. A policy then passes if the journal's could have grown
 * from it, and is known from there on. */
static cb_status is_known(cb_service *service, const cb_policy *given, bool *known) {
    cbi_settings *settings = &service->settings;
    uint64_t digest = 0, own = 0;
    CBI_TRY(digest_of(given, &digest));
    if (settings->release != this_release()) {
        *known = cb_policy_rounds(given) <= cb_policy_rounds(service->policy);
        settings->release = this_release();
        settings->served.count = settings->copied.count = 0;
    } else {
        *known = is_among(&settings->served, digest) || is_among(&settings->copied, digest);
        CBI_TRY(*known ? CB_OK : digest_of(service->policy, &own));
        *known |= digest == own;
    }
    remember(service, &settings->served, digest);
    return CB_OK;
}

/* An arm with no label may be any. */
static cb_status check_labels(const cb_space *kept, const cb_space *given) {
    for (size_t arm = 0; arm < given->arm_count; arm++) {
        const char *label = cb_space_label(given, arm), *own = cb_space_label(kept, arm);
        size_t owner = label ? cb_space_find_label(kept, label) : SIZE_MAX;
        if (label && owner != arm && (own || owner != SIZE_MAX)) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "arm %zu is \"%.64s\" in the policy but not in the service; they must "
                            "number their arms alike",
                            arm, label);
        }
    }
    return CB_OK;
}

/* The host may know of the arms that the service has added since, or not. */
cb_status cbi_service_check_resumes(cb_service *service, const cb_policy *given) {
    const cb_space *kept = service->policy->space, *space = given->space;
    CBI_TRY(cbi_shape_check(&kept->shape, "journal", &space->shape, "policy"));
    CBI_TRY(check_labels(kept, space));
    CBI_TRY(cbi_knobs_check_same(space, "policy", kept, "journal"));
    bool known = cb_policy_rounds(given) == 0;
    if (space->arm_count > kept->arm_count ||
        (known && space->arm_count < service->settings.first_arms)) {
        return CBI_FAIL(
            CB_ERROR_ARGUMENT,
            "the journal has %zu arms, but the policy has %zu; to serve another policy, "
            "open with NULL and call cb_service_deploy",
            kept->arm_count, space->arm_count);
    }
    CBI_TRY(known ? CB_OK : is_known(service, given, &known));
    return known ? CB_OK
                 : CBI_FAIL(
                       CB_ERROR_ARGUMENT,
                       "the journal has never served this policy, and would resume its own; open "
                       "with NULL to do that, and then call cb_service_deploy to serve this one");
}

cb_status cb_service_policy(cb_service *service, cb_policy **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_TRY(cbi_service_enter(service));
    cbi_service_lock_learning(service);
    cb_status status = cb_policy_clone(service->policy, out);
    pthread_mutex_unlock(&service->learning);
    status = status == CB_OK ? know(service, &service->settings.copied, *out) : status;
    if (status != CB_OK) {
        cb_policy_destroy(*out);
        *out = NULL;
    }
    return status;
}

/* Under `learning`: takes over another policy once it is durable, or else destroys it. */
static cb_status adopt(cb_service *service, cb_policy *changed, const cbi_blob *previous,
                       cb_status status) {
    cbi_published *fresh = NULL;
    if (status == CB_OK) {
        bool forecasts = cbi_service_forecast_need(service, changed) != CBI_NO_FORECAST;
        status = cbi_service_make_predictor(service, changed, forecasts, &fresh);
    }
    status = status == CB_OK ? cbi_service_write(service, true, changed, previous) : status;
    if (status == CB_OK) {
        cb_policy_destroy(service->policy);
        service->policy = changed;
        cbi_service_serve(service, fresh);
    } else {
        cb_policy_destroy(changed);
        cbi_published_sweep(fresh);
    }
    return status;
}

cb_status cb_service_add_arm(cb_service *service, const double *action, size_t action_dim,
                             size_t *arm) {
    return cb_service_add_labelled_arm(service, NULL, action, action_dim, arm);
}

cb_status cb_service_add_labelled_arm(cb_service *service, const char *label, const double *action,
                                      size_t action_dim, size_t *arm) {
    CBI_TRY(cbi_service_enter(service));
    cb_policy *changed = NULL;
    size_t added = 0;
    cbi_service_lock_learning(service);
    cb_status status = cb_policy_clone(service->policy, &changed);
    status = status == CB_OK ? cb_policy_add_arm(changed, action, action_dim, &added) : status;
    status = status == CB_OK && label ? cb_policy_set_label(changed, added, label) : status;
    status = adopt(service, changed, NULL, status);
    pthread_mutex_unlock(&service->learning);
    if (arm && status == CB_OK) {
        *arm = added;
    }
    return status;
}

cb_status cb_service_retire_arm(cb_service *service, size_t arm) {
    CBI_TRY(cbi_service_enter(service));
    cb_policy *changed = NULL;
    cbi_service_lock_learning(service);
    cb_status status = cb_policy_clone(service->policy, &changed);
    status = adopt(service, changed, NULL,
                   status == CB_OK ? cb_policy_retire_arm(changed, arm) : status);
    pthread_mutex_unlock(&service->learning);
    return status;
}

cb_status cb_service_set_limit(cb_service *service, const char *outcome, double most) {
    CBI_TRY(cbi_service_enter(service));
    cb_policy *changed = NULL;
    cbi_service_lock_learning(service);
    cb_status status = cb_policy_clone(service->policy, &changed);
    status = adopt(service, changed, NULL,
                   status == CB_OK ? cb_policy_set_limit(changed, outcome, most) : status);
    pthread_mutex_unlock(&service->learning);
    return status;
}

/* Rounds in flight carry the old policy's outcomes, and the host goes on giving them. */
static cb_status inherit_limits(const cb_policy *old, cb_policy *fresh) {
    for (size_t i = 0; i < cb_policy_limit_count(old); i++) {
        const char *name = "";
        double most = 0;
        CBI_TRY(cb_policy_limit(old, i, &name, &most, NULL));
        CBI_TRY(cbi_has_limit(fresh, name) ? CB_OK : cb_policy_set_limit(fresh, name, most));
    }
    return CB_OK;
}

/* Rounds in flight and in the journal name their arms by number, so a number never changes meaning.
 */
static cb_status align_arms(const cb_space *old, cb_policy *fresh) {
    CBI_TRY(cbi_shape_check(&fresh->space->shape, "policy", &old->shape, "service"));
    CBI_TRY(check_labels(old, fresh->space));
    CBI_TRY(cbi_knobs_check_same(fresh->space, "policy", old, "service"));
    size_t dim = old->shape.action_dim;
    for (size_t arm = 0; arm < old->arm_count; arm++) {
        const double *point = cb_space_point(old, arm);
        if (arm >= fresh->space->arm_count) {
            CBI_TRY(cb_policy_add_arm(fresh, point, dim, NULL));
        }
        for (size_t i = 0; i < dim; i++) {
            if (point[i] != cb_space_point(fresh->space, arm)[i]) {
                return CBI_FAIL(
                    CB_ERROR_ARGUMENT,
                    "arm %zu has other coordinates in the policy than in the service; they "
                    "must be equal",
                    arm);
            }
        }
        if (cb_space_label(old, arm) && !cb_space_label(fresh->space, arm)) {
            CBI_TRY(cb_policy_set_label(fresh, arm, cb_space_label(old, arm)));
        }
        if (cb_space_is_retired(old, arm) && !cb_space_is_retired(fresh->space, arm)) {
            CBI_TRY(cb_policy_retire_arm(fresh, arm));
        }
    }
    return CB_OK;
}

/* Under `learning`. The new policy goes on with the old one's draws, so none comes twice. */
static cb_status replace(cb_service *service, cb_policy *fresh) {
    cbi_blob previous = {0};
    uint64_t *fields = NULL;
    size_t field_count = 0;
    fresh->draw_seed = service->policy->draw_seed;
    cb_status status = align_arms(service->policy->space, fresh);
    status = status == CB_OK ? inherit_limits(service->policy, fresh) : status;
    status = status == CB_OK ? cbi_list_fields(fresh, &fields, &field_count) : status;
    status = status == CB_OK ? cbi_policy_save_new(service->policy, &previous.bytes, &previous.size)
                             : status;
    status = adopt(service, fresh, &previous, status);
    if (status != CB_OK) {
        free(fields);
    } else {
        free(service->fields);
        service->fields = fields;
        service->field_count = field_count;
        service->value_trials = 0;
    }
    if (status != CB_OK || service->journal) {
        free(previous.bytes);
    } else {
        free(service->previous.bytes);
        service->previous = previous;
    }
    return status;
}

/* The policy is known before the commit that deploys it, so a restart with it is never refused. */
cb_status cb_service_deploy(cb_service *service, const cb_policy *policy) {
    CBI_TRY(cbi_service_enter(service));
    CBI_REQUIRE(policy);
    cbi_service_lock_learning(service);
    cbi_known_policies before = service->settings.served;
    cb_policy *fresh = NULL;
    cb_status status = know(service, &service->settings.served, policy);
    status = status == CB_OK ? cb_policy_clone(policy, &fresh) : status;
    status = status == CB_OK ? replace(service, fresh) : status;
    if (status != CB_OK) {
        pthread_mutex_lock(&service->serving);
        service->settings.served = before;
        service->settings_changes++;
        pthread_mutex_unlock(&service->serving);
    }
    pthread_mutex_unlock(&service->learning);
    return status;
}

static cb_status load_previous(cb_service *service, cb_policy **out) {
    cb_status status = CB_OK;
    if (service->journal) {
        pthread_mutex_lock(&service->writing);
        status = cbi_journal_load_policy(service->journal, CBI_BLOB_PREVIOUS, out, &(size_t){0});
        pthread_mutex_unlock(&service->writing);
    } else if (service->previous.bytes) {
        status = cb_policy_load(service->previous.bytes, service->previous.size, out);
    }
    return status != CB_OK || *out
               ? status
               : (cb_status)CBI_FAIL(CB_ERROR_ARGUMENT,
                                     "no policy has been deployed, so there is none to go back to");
}

cb_status cb_service_roll_back(cb_service *service) {
    CBI_TRY(cbi_service_enter(service));
    cb_policy *previous = NULL;
    cbi_service_lock_learning(service);
    cb_status status = load_previous(service, &previous);
    status = status == CB_OK ? replace(service, previous) : status;
    pthread_mutex_unlock(&service->learning);
    return status;
}
