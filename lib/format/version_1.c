/* Format 1 left out whatever release 1.0 could derive from the options, so that release's defaults
 * are written out here. This file uses nothing of the library but the byte archive, and its numbers
 * are the format's: never tune them. */
#include "format/version_1.h"

#include <math.h>

enum { WORD = 8, SCALER_WORDS = 7, KERNEL_WORDS = 5, ARMS = 1, BOX = 3, LARGEST_MODEL = 20000 };

typedef struct span {
    size_t start, end;
} span;

typedef enum part { PREDICTOR, TRAINER } part;

typedef struct translation {
    cbi_archive in, *out;
    part part; /* the one being written; each reads the whole state */

    char algorithm[32];
    size_t kind, context_dim, action_dim, arm_count;

    /* From the options. A real that was not set is 0. */
    bool adapts, shared, fourier, asks_for_kors, has_history;
    uint64_t feature_count, history, horizon;
    double bandwidth, feature_scale;
} translation;

static bool is(const char *name, const char *other) {
    return strcmp(name, other) == 0;
}

static span skip_bytes(translation *self, size_t count, size_t size) {
    span skipped = {self->in.position, self->in.position};
    if (cbi_archive_holds(&self->in, count, size, "length")) {
        skipped.end = self->in.position += count * size;
    }
    return skipped;
}

static span skip(translation *self, size_t rows, size_t words) {
    return skip_bytes(self, rows, words * WORD);
}

static span since(const translation *self, size_t start) {
    return (span){start, self->in.position};
}

static size_t read_count(translation *self, size_t limit) {
    size_t count = 0;
    cbi_archive_size(&self->in, &count, limit, "count");
    return count;
}

static double read_real(translation *self) {
    double value = 0;
    cbi_archive_bits(&self->in, &value);
    return value;
}

static void put(translation *self, part owner, span bytes) {
    if (owner == self->part) {
        cbi_archive_bytes(self->out, (void *)(self->in.source + bytes.start),
                          bytes.end - bytes.start);
    }
}

static void put_word(translation *self, part owner, uint64_t word) {
    if (owner == self->part) {
        cbi_archive_u64(self->out, &word);
    }
}

static void put_real(translation *self, part owner, double value) {
    put_word(self, owner, cbi_bits_of(value));
}

static void put_rest(translation *self) {
    put(self, TRAINER, skip_bytes(self, self->in.end - self->in.position, 1));
}

static void put_fourier(translation *self, double scale, span features) {
    put_word(self, PREDICTOR, self->feature_count);
    put_real(self, PREDICTOR, scale);
    put(self, PREDICTOR, features);
}

static double scale_or(const translation *self, double fallback) {
    return self->feature_scale > 0 ? self->feature_scale : fallback;
}

/* ---- The head ---- */

static void read_space(translation *self) {
    self->kind = read_count(self, BOX);
    self->context_dim = read_count(self, 100000);
    self->action_dim = read_count(self, 100000);
    self->arm_count = read_count(self, 1000000);
    skip(self, self->kind == BOX ? 4 : self->arm_count, self->action_dim);
    size_t live = self->kind == BOX ? self->arm_count : read_count(self, self->arm_count);
    skip(self, live < self->arm_count ? live : 0, 1);
}

static void read_option(translation *self) {
    static const char *const words[] = {"adapt",    "refit",   "relevance", "sharing", "kernel",
                                        "features", "explore", "radius",    "schedule"};
    char name[64], word[64];
    cbi_archive_name(&self->in, name, sizeof name);
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        if (is(name, words[i])) {
            cbi_archive_name(&self->in, word, sizeof word);
            self->adapts = is(name, "adapt") ? is(word, "on") : self->adapts;
            self->shared = is(name, "sharing") ? is(word, "on") : self->shared;
            self->fourier = is(name, "features") ? is(word, "fourier") : self->fourier;
            return;
        }
    }
    uint64_t value = 0;
    cbi_archive_u64(&self->in, &value);
    self->asks_for_kors |= is(name, "mu") || is(name, "gamma") || is(name, "epsilon");
    self->has_history |= is(name, "history");
    self->history = is(name, "history") ? value : self->history;
    self->horizon = is(name, "horizon") ? value : self->horizon;
    self->feature_count = is(name, "feature_count") ? value : self->feature_count;
    self->bandwidth = is(name, "bandwidth") ? cbi_value_of(value) : self->bandwidth;
    self->feature_scale = is(name, "feature_scale") ? cbi_value_of(value) : self->feature_scale;
}

static void translate_head(translation *self) {
    cbi_archive_name(&self->in, self->algorithm, sizeof self->algorithm);
    cbi_archive_name(self->out, self->algorithm, sizeof self->algorithm);
    size_t start = self->in.position;
    read_space(self);
    cbi_section section;
    if (cbi_section_open(self->out, "space", &section)) {
        put(self, self->part, since(self, start));
        cbi_section_close(self->out, section);
    }
    start = self->in.position;
    self->shared = self->kind != ARMS;
    self->fourier = strstr(self->algorithm, "bgd") != NULL;
    for (size_t left = read_count(self, 64); left > 0; left--) {
        read_option(self);
    }
    cbi_archive_check(&self->in, self->feature_count <= 1000000, "feature_count");
    skip_bytes(self, read_count(self, SIZE_MAX), 1); /* the note */
    skip(self, 3, 1);                                /* the seed, the draws and the rounds */
    put(self, self->part, since(self, start));
}

/* ---- The UCB algorithms ---- */

typedef struct layout {
    bool linear, exact, samples_atoms, by_error, keeps_samples;
    size_t point_dim;
} layout;

static void translate_model(translation *self, const layout *form) {
    size_t start = self->in.position, size = read_count(self, LARGEST_MODEL);
    size_t triangle = size * (size + 1) / 2, point_words = (self->adapts ? 2 : 1) * form->point_dim;
    skip(self, 1, 1);
    skip(self, !form->linear, triangle + size * point_words);
    skip(self, 1, form->exact ? 3 * size : triangle + size);
    put(self, PREDICTOR, since(self, start));

    start = self->in.position;
    skip(self, form->samples_atoms, (form->by_error ? 0 : triangle) + 3 * size + 1);
    skip(self, form->keeps_samples ? read_count(self, SIZE_MAX) : 0, 3 + point_words);
    put(self, TRAINER, since(self, start));
}

static size_t count_layers(const translation *self) {
    size_t layers = 1;
    while (strncmp(self->algorithm, "sup", 3) == 0 &&
           ldexp(1, 2 * (int)layers) < (double)self->horizon) {
        layers++;
    }
    return layers;
}

static void translate_ucb(translation *self) {
    const char *name = self->algorithm;
    bool redraws = is(name, "bkb") || is(name, "bbkb");
    layout form = {.linear = is(name, "linucb"),
                   .samples_atoms = is(name, "ekucb") || is(name, "supekucb"),
                   .point_dim = self->context_dim + (self->shared ? self->action_dim : 0)};
    bool nystrom = redraws || form.samples_atoms, fourier = form.linear && self->fourier;
    form.exact = !form.linear && !nystrom;
    form.by_error = form.samples_atoms && self->adapts && !self->asks_for_kors;
    form.keeps_samples =
        (redraws || (nystrom && !self->adapts)) && !(self->has_history && self->history == 0);
    size_t layers = count_layers(self);
    size_t parts = self->shared ? cbi_min(self->arm_count, 32) : self->arm_count;

    span features = skip(self, fourier ? self->feature_count : 0, 1 + form.point_dim);
    span learned =
        skip(self, self->adapts,
             SCALER_WORDS * form.point_dim + self->context_dim + 2 + 2 * KERNEL_WORDS + 3);
    span beta = skip(self, self->adapts, 1), plays = skip(self, self->adapts, parts);
    double scale = self->adapts && fourier ? read_real(self)
                                           : scale_or(self, sqrt(2 / (double)self->feature_count));
    put_word(self, PREDICTOR, layers);
    if (fourier) {
        put_fourier(self, scale, features);
    }
    put(self, PREDICTOR, learned);
    if (self->adapts && nystrom) {
        put(self, PREDICTOR, skip(self, 1, 1));
        if (self->part == PREDICTOR) {
            cbi_archive_flag(self->out, &form.by_error);
        }
    }
    if (self->adapts && redraws) {
        put_word(self, PREDICTOR, self->has_history ? self->history : 4096);
    }
    put(self, TRAINER, skip(self, 1, 1)); /* the phase of forgetting */
    size_t model_count = (self->shared ? 1 : self->arm_count) * layers;
    for (size_t i = 0; i < model_count && self->in.status == CB_OK; i++) {
        translate_model(self, &form);
    }
    if (self->adapts) {
        put(self, PREDICTOR, beta);
        put_word(self, PREDICTOR, parts);
        put(self, PREDICTOR, plays);
        put(self, TRAINER, skip(self, 3, 1));
        double alarm = read_real(self);
        put_real(self, TRAINER, alarm < 0 ? -1 : alarm / 32);
    }
    put_rest(self);
}

/* ---- The gradient algorithms ---- */

static void translate_bgd(translation *self) {
    size_t size = self->fourier ? self->feature_count : self->context_dim + self->adapts;
    if (self->fourier) {
        put_fourier(self, scale_or(self, 1), skip(self, size, 1 + self->context_dim));
    }
    for (size_t side = 0; side < self->action_dim; side++) {
        put(self, PREDICTOR, skip(self, 1, size));
        put(self, TRAINER, skip(self, 1, size));
    }
    put_rest(self);
}

static void translate_nbgd_refit(translation *self, size_t size) {
    size_t dim = self->context_dim;
    put(self, PREDICTOR, skip(self, dim, SCALER_WORDS));
    put_word(self, TRAINER, cbi_min(cbi_max(512, 4 * size), ((size_t)1 << 22) / dim));
    size_t start = self->in.position, filled = read_count(self, SIZE_MAX);
    skip(self, 1, 1);
    skip(self, filled, dim);
    skip_bytes(self, 1, 2 * WORD + 1);
    put(self, TRAINER, since(self, start));
    skip(self, 2, 1); /* two tallies of far values, which the sum of change replaces */
    put_real(self, TRAINER, 0);
}

static void translate_nbgd(translation *self) {
    size_t dim = self->context_dim;
    bool scales = self->adapts && dim > 0;
    size_t columns = !self->fourier || (self->adapts && dim <= 512) ? dim : 0;
    size_t bends = self->fourier && self->adapts ? columns : 0;
    size_t size = (self->fourier && (scales || !self->adapts) ? self->feature_count : 0) + columns +
                  bends + self->adapts;
    double spread = sqrt((double)cbi_max(dim, 1));
    double weight = !self->adapts || dim > 512 ? 1 : fmin(sqrt(sqrt(2) / spread), 1);
    put_word(self, PREDICTOR, columns);
    put_word(self, PREDICTOR, bends);
    put_real(self, PREDICTOR, scales ? 0.8 / spread : 1);
    put_real(self, PREDICTOR,
             self->bandwidth > 0 ? self->bandwidth
             : self->adapts      ? 0.8 * spread
                                 : 1);
    if (self->fourier) {
        put_fourier(self, scale_or(self, weight * sqrt(2 / (double)self->feature_count)),
                    skip(self, self->feature_count, 1 + dim));
    }
    put(self, TRAINER, skip(self, 1, size * (size + 1) / 2 + 1));
    for (size_t output = 0; output <= self->action_dim; output++) {
        put(self, PREDICTOR, skip(self, 1, size));
        put(self, TRAINER, skip(self, 1, size + 2));
    }
    put(self, TRAINER, skip(self, 9, 1));   /* the advantage's eight, and the experience */
    put(self, PREDICTOR, skip(self, 1, 1)); /* the clock */
    put(self, TRAINER, skip(self, 1, 1));
    if (scales) {
        translate_nbgd_refit(self, size);
    }
    put_rest(self);
}

void cbi_translate_version_1(cbi_archive *out, void *source) {
    static const char *const names[] = {[PREDICTOR] = "predictor", [TRAINER] = "trainer"};
    translation self = {*(const cbi_archive *)source, out, .adapts = true, .feature_count = 100,
                        .horizon = 10000};
    translate_head(&self);
    size_t state = self.in.position;
    cbi_section section;
    for (int i = PREDICTOR;
         i <= TRAINER && self.in.status == CB_OK && cbi_section_open(out, names[i], &section);
         i++) {
        self.part = (part)i;
        self.in.position = state;
        if (is(self.algorithm, "bgd")) {
            translate_bgd(&self);
        } else if (is(self.algorithm, "nbgd")) {
            translate_nbgd(&self);
        } else {
            translate_ucb(&self);
        }
        cbi_section_close(out, section);
    }
    cbi_archive_try(out, self.in.status);
}
