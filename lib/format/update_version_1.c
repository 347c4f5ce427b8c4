/* In format 1 each family of algorithms had its own kind of update. All that held rounds become
 * updates for a merge by replay. */
#include "format/update_version_1.h"

#include "format/version_2.h"
#include "stream/replay.h"

/* The settings that began the update of a UCB algorithm, after options adapt and sharing. */
enum { OTHER_SETTINGS = 6 };

typedef struct translation {
    cbi_archive in, *out;
    cbi_shape shape;
    const cbi_window *window; /* the policy's, or NULL */
} translation;

static bool is(const char *name, const char *other) {
    return strcmp(name, other) == 0;
}

static void put_word(const translation *self, uint64_t word) {
    cbi_archive_u64(self->out, &word);
}

static void put_real(const translation *self, double value) {
    cbi_archive_bits(self->out, &value);
}

static double read_real(cbi_archive *in) {
    double value = 0;
    cbi_archive_bits(in, &value);
    return value;
}

static void copy_words(translation *self, size_t count) {
    size_t start = self->in.position;
    cbi_old_skip(&self->in, count, 1);
    cbi_old_copy(self->out, &self->in, start);
}

/* Of rounds with so many values of their own. Returns how many the policy's rows have. */
static size_t open_rows(const translation *self, size_t action_width, size_t length, size_t count) {
    bool is_alike = self->window && self->window->action_width == action_width;
    size_t values = is_alike ? self->window->rounds.width - CBI_KEPT_POINT : length;
    put_word(self, action_width);
    put_word(self, CBI_REPLAYED_POINT + values);
    put_word(self, count);
    return values;
}

static void put_head(const translation *self, double reward, double weight, double arm) {
    const double head[CBI_REPLAYED_POINT] = {
        [CBI_REPLAYED_REWARD] = reward,
        [CBI_REPLAYED_WEIGHT] = cbi_clamp(weight, 1 / CB_MAX_WEIGHT, CB_MAX_WEIGHT),
        [CBI_REPLAYED_ARM] = arm};
    for (size_t i = 0; i < CBI_REPLAYED_POINT; i++) {
        put_real(self, head[i]);
    }
}

/* Rewards, arms and points; counts of plays; and any weights, in a section. */
static void translate_ucb_rounds(translation *self, bool is_shared) {
    cbi_archive *in = &self->in;
    size_t action_width = is_shared ? self->shape.action_dim : 0;
    size_t dim = self->shape.context_dim + action_width;
    cbi_old_skip(in, OTHER_SETTINGS, 1);
    size_t rounds = cbi_old_count(in, CB_MAX_VALUES), count = cbi_old_count(in, CB_MAX_VALUES);
    cbi_archive_check(in, count == rounds, "count of rounds");
    cbi_archive weights = *in;
    cbi_old_skip(&weights, count, 2 + dim);
    cbi_old_skip(&weights, cbi_old_count(&weights, 32), 1);
    cbi_section section;
    bool has_weights = cbi_section_open(&weights, "weights", &section);
    size_t values = open_rows(self, action_width, dim, count);
    for (size_t i = 0; i < count && cbi_archive_try(in, weights.status); i++) {
        double reward = read_real(in), arm = read_real(in);
        put_head(self, reward, has_weights ? read_real(&weights) : 1, is_shared ? -1 : arm);
        cbi_old_skip(&weights, has_weights, 1); /* its time */
        copy_words(self, dim);
        for (size_t j = dim; j < values; j++) {
            put_real(self, 0);
        }
    }
    if (has_weights) {
        cbi_section_close(&weights, section);
    }
    cbi_archive_try(in, weights.status);
    in->position = weights.position;
}

static void translate_ucb(translation *self) {
    bool adapts = cbi_old_count(&self->in, 1) > 0;
    cbi_archive_flag(self->out, &adapts);
    if (adapts) {
        translate_ucb_rounds(self, cbi_old_count(&self->in, 1) > 0);
        return;
    }
    size_t start = self->in.position;
    self->in.position = self->in.end;
    cbi_old_copy(self->out, &self->in, start);
}

static void translate_continuous(translation *self, cbi_trace_kind trace_kind) {
    cbi_archive *in = &self->in;
    size_t length = cbi_round_length(&self->shape), count = cbi_old_count(in, CB_MAX_VALUES);
    size_t values = open_rows(self, self->shape.action_dim, length, count);
    cbi_archive_holds(in, count, (length + CBI_OLD_TAIL) * sizeof(double), "count of rounds");
    for (size_t i = 0; i < count && in->status == CB_OK; i++) {
        double tail[CBI_OLD_TAIL];
        cbi_archive after = *in;
        cbi_old_skip(&after, length, 1);
        cbi_archive_reals(&after, tail, CBI_OLD_TAIL);
        put_head(self, tail[CBI_OLD_REWARD], tail[CBI_OLD_WEIGHT], -1);
        copy_words(self, cbi_min(length, values));
        if (values == length + CBI_KEPT_TRACE_FIELDS) {
            put_real(self, tail[CBI_OLD_KEY] > 0 ? trace_kind : CBI_TRACE_NONE);
            put_real(self, tail[CBI_OLD_KEY]);
            put_real(self, tail[CBI_OLD_CHOSEN_AT]);
        }
        *in = after;
    }
}

void cbi_translate_update_version_1(cbi_archive *out, void *source) {
    const cbi_old_update *old = source;
    const cbi_learner *learner = &old->policy->learner;
    const cbi_algorithm *algorithm = learner->predictor.algorithm;
    const cbi_shape *shape = &learner->predictor.space->shape;
    translation self = {*old->saved, out, .shape = *shape};
    self.window = algorithm->window && !cbi_has_records(shape) ? algorithm->window(learner) : NULL;
    char name[32];
    cbi_archive_name(&self.in, name, sizeof name);
    cbi_shape_transfer(&self.in, &self.shape);

    /* The updates of hkucb bore the name of ekucb, and all those over records one name. */
    bool is_records = is(name, "records");
    bool is_own = is_records || (is(name, "ekucb") && is(algorithm->name, "hkucb"));
    cbi_archive_name(out, is_own ? (char *)algorithm->name : name, sizeof name);
    cbi_shape_transfer(out, &self.shape);
    cbi_archive_check(&self.in, is_records == cbi_has_records(&self.shape), "algorithm");
    if (is_records) {
        cbi_archive_flag(out, &(bool){true});
        cbi_rewrite_old_queue(out, &self.in, &self.shape);
    } else if (is(name, "price") || is(name, "surface") || is(name, "trust")) {
        cbi_archive_flag(out, &(bool){true});
        translate_continuous(&self, is(name, "trust") ? CBI_TRACE_TRUST : CBI_TRACE_SURFACE);
    } else {
        translate_ucb(&self);
    }
    cbi_archive_try(out, cbi_old_finish(&self.in));
}
