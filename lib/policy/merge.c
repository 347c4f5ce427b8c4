/* The driver's calls that pass updates between policies. */
#include <cbandit/merge.h>
#include <stdio.h>

#include "policy/policy.h"

static const cbi_format saved_update = {"CBUPDATE", "update", 1};

typedef struct update {
    const cb_policy *policy; /* that it is made from, or read for */
    const cbi_merge_ops *ops;
    void *body;
} update;

static cb_status check_merges(const cb_policy *policy) {
    CBI_REQUIRE(policy);
    if (!cbi_policy_algorithm(policy)->merge) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "merging is unsupported by %s",
                        cb_policy_algorithm(policy));
    }
    return CB_OK;
}

static const char *merging_name(const cb_policy *policy) {
    const cbi_algorithm *algorithm = cbi_policy_algorithm(policy);
    return algorithm->merges_as ? algorithm->merges_as : algorithm->name;
}

static cb_status check_alike(const cb_policy *policy, const char *algorithm, const cbi_shape *shape,
                             const char *name) {
    if (strcmp(merging_name(policy), algorithm) != 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the %s is of %s, but the policy is %s", name, algorithm,
                        cb_policy_algorithm(policy));
    }
    return cbi_shape_check(shape, name, &policy->space->shape, "policy");
}

static cb_status check_partner(const cb_policy *policy, const cb_policy *partner,
                               const char *name) {
    CBI_TRY(check_merges(partner));
    return check_alike(policy, merging_name(partner), &partner->space->shape, name);
}

static cb_status create(update *self, const cb_policy *policy) {
    CBI_TRY(check_merges(policy));
    *self = (update){policy, cbi_policy_algorithm(policy)->merge, NULL};
    return self->ops->create(&policy->learner, &self->body);
}

static cb_status collect(update *self, const cb_policy *policy, const cb_policy *base) {
    CBI_TRY(create(self, policy));
    CBI_TRY(base ? check_partner(policy, base, "base") : CB_OK);
    if (cb_policy_rounds(base) > cb_policy_rounds(policy)) {
        return CBI_FAIL(
            CB_ERROR_ARGUMENT,
            "base has learned %llu rounds and the policy only %llu; it must be an earlier copy",
            (unsigned long long)cb_policy_rounds(base),
            (unsigned long long)cb_policy_rounds(policy));
    }
    return self->ops->collect(self->body, base ? &base->learner : NULL);
}

/* Gives the update to a policy, unless that is NULL or all is not well, and destroys it. */
static cb_status finish(update *self, cb_policy *policy, cb_status status) {
    if (policy && status == CB_OK) {
        policy->changes++;
        status = cbi_learner_change_whole(&policy->learner, self->ops->apply, self->body);
    }
    if (self->body) {
        self->ops->destroy(self->body);
    }
    return status;
}

static void transfer(cbi_archive *archive, void *object) {
    update *self = object;
    char algorithm[32] = "";
    cbi_shape shape = self->policy->space->shape;
    (void)snprintf(algorithm, sizeof algorithm, "%s", merging_name(self->policy));
    cbi_archive_name(archive, algorithm, sizeof algorithm);
    cbi_shape_transfer(archive, &shape);
    if (archive->status == CB_OK &&
        cbi_archive_fits(archive, check_alike(self->policy, algorithm, &shape, "update"))) {
        self->ops->transfer(archive, self->body);
    }
}

cb_status cb_policy_merge(cb_policy *policy, const cb_policy *other, const cb_policy *base) {
    CBI_TRY(check_merges(policy));
    CBI_REQUIRE(other);
    CBI_TRY(check_partner(policy, other, "other policy"));
    update self = {0};
    return finish(&self, policy, collect(&self, other, base));
}

cb_status cb_policy_save_update(const cb_policy *policy, const cb_policy *base, void *buffer,
                                size_t capacity, size_t *size) {
    update self = {0};
    cb_status status = collect(&self, policy, base);
    return finish(&self, NULL,
                  status == CB_OK
                      ? cbi_archive_write(&saved_update, transfer, &self, buffer, capacity, size)
                      : status);
}

cb_status cb_policy_merge_update(cb_policy *policy, const void *buffer, size_t size) {
    update self = {0};
    cb_status status = create(&self, policy);
    return finish(&self, policy,
                  status == CB_OK ? cbi_archive_read(&saved_update, transfer, &self, buffer, size)
                                  : status);
}
