/* Format 2: finding the way through its bytes, and to the reader of each algorithm. */
#include "format/version_2.h"

#include <stdio.h>
#include <stdlib.h>

cbi_archive cbi_old_section(cbi_archive *saved, const char *name) {
    cbi_section section;
    bool is_open = cbi_section_require(saved, name, &section);
    cbi_archive contents = *saved;
    if (is_open) {
        saved->position = saved->end;
        cbi_section_close(saved, section);
    }
    return contents;
}

void cbi_old_skip(cbi_archive *saved, size_t rows, size_t words) {
    if (cbi_archive_holds(saved, rows, words * sizeof(uint64_t), "length")) {
        saved->position += rows * words * sizeof(uint64_t);
    }
}

size_t cbi_old_count(cbi_archive *saved, size_t limit) {
    size_t count = 0;
    cbi_archive_size(saved, &count, limit, "count");
    return count;
}

double cbi_old_real(cbi_archive *saved, double low, double high) {
    double value = 0;
    cbi_archive_real(saved, &value, low, high, "number");
    return saved->status == CB_OK ? value : cbi_clamp(0, low, high);
}

void cbi_old_copy(cbi_archive *out, const cbi_archive *saved, size_t start) {
    cbi_archive_bytes(out, (void *)(saved->source + start), saved->position - start);
}

cb_status cbi_old_finish(cbi_archive *saved) {
    cbi_archive_check(saved, saved->position == saved->end, "bytes after the end");
    return saved->status;
}

/* The bytes that are read come from a file, so unlike a copy's they hold no pointer. */
cb_status cbi_pass_on(cbi_transfer_fn write, const void *source, cbi_transfer_fn read,
                      void *target) {
    void *bytes;
    size_t size;
    CBI_TRY(cbi_archive_write_bare(write, source, &bytes, &size));
    cbi_archive archive = {bytes, .end = size, .reading = true};
    read(&archive, target);
    cb_status status = cbi_old_finish(&archive);
    free(bytes);
    return status;
}

typedef struct opening {
    cbi_learner *learner;
    const cbi_part_ops *part;
} opening;

static void open_part(cbi_archive *archive, void *object) {
    const opening *self = object;
    cbi_archive_try(archive, self->part->create(self->learner, archive));
}

cb_status cbi_open_rewritten(cbi_learner *learner, const cbi_part_ops *part, cbi_transfer_fn write,
                             const void *source) {
    return cbi_pass_on(write, source, open_part, &(opening){learner, part});
}

static bool is(const char *name, const char *other) {
    return strcmp(name, other) == 0;
}

cb_status cbi_open_old_learner(cbi_learner *learner, cbi_old_state *old) {
    const cbi_algorithm *algorithm = learner->predictor.algorithm;
    const char *name = algorithm->name;
    learner->predictor.rounds = old->rounds;
    if (is(name, "hkucb") || is(name, "price") || is(name, "surface")) {
        return cbi_open_old_fitted(learner, old);
    }
    if (is(name, "trust")) {
        return cbi_open_old_trust(learner, old);
    }
    if (!strstr(name, "bgd") &&
        cbi_option_integer(learner->predictor.options, CBI_OPT_ADAPT) == CBI_ON) {
        return cbi_open_old_ucb(learner, old);
    }
    CBI_TRY(algorithm->predictor->create(learner, &old->predictor));
    CBI_TRY(cbi_old_finish(&old->predictor));
    CBI_TRY(algorithm->trainer->create(learner, &old->trainer));
    return cbi_old_finish(&old->trainer);
}

/* Price, surface and trust remembered at least 16 rounds whatever option forget said, and ignored
 * Thompson sampling, and the options of any rule that was not in use. */
static void keep_options_as_obeyed(cb_options *options) {
    double least = exp(-1.0 / 16);
    if (cbi_option_integer(options, CBI_OPT_CLOCK) == CBI_CLOCK_ROUNDS &&
        cbi_option_real(options, CBI_OPT_FORGET) < least) {
        options->values[CBI_OPT_FORGET].real = least;
    }
    if (cbi_option_integer(options, CBI_OPT_EXPLORE) != CBI_EXPLORE_SQUARECB) {
        options->chosen &= ~(CBI_TAKES(EXPLORE) | CBI_TAKES(SQUARECB_SCALE) | CBI_TAKES(DRAWS));
    }
}

cb_status cbi_bind_old(cb_policy *policy, const char *algorithm) {
    cb_options options = policy->options;
    if (is(algorithm, "price") || is(algorithm, "surface") || is(algorithm, "trust")) {
        keep_options_as_obeyed(&options);
    }
    policy->options.chosen = 0;
    CBI_TRY(cbi_policy_bind(policy, algorithm));
    options.chosen &= cbi_algorithm_options(cbi_policy_algorithm(policy));
    policy->options = options;
    return CB_OK;
}

cb_status cbi_open_version_2(cb_policy *policy, const char *algorithm, cbi_archive *saved) {
    cbi_old_state old = {0};
    (void)snprintf(old.algorithm, sizeof old.algorithm, "%s", algorithm);
    cbi_archive_u64(saved, &old.rounds);
    cbi_archive_check(saved, old.rounds < CBI_MOST_ROUNDS, "count of rounds");
    old.predictor = cbi_old_section(saved, "predictor");
    old.trainer = cbi_old_section(saved, "trainer");
    bool has_records = cbi_has_records(&policy->space->shape);
    cbi_archive_check(saved, is(algorithm, "records") == has_records && !is(algorithm, "auto"),
                      "algorithm");
    CBI_TRY(saved->status);
    if (has_records) {
        return cbi_open_old_records(policy, &old);
    }
    CBI_TRY(cbi_bind_old(policy, algorithm));
    return cbi_open_old_learner(&policy->learner, &old);
}
