/* Models and updates that release 1.1 saved after long play, in the working directory. Linked with
 * that release and given the argument "write", this program makes those that are missing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "support/player.h"

enum {
    SEGMENTS = 3,
    USERS = 45,
    MANY_USERS = 600,
    TICKS = 5,
    UPDATE_ROUNDS = 60,
    LARGEST_FILE = 1 << 22
};

typedef enum action_kind {
    ARMS,
    POINTS,
    ITEMS,
    BOX,
    SQUARE,
    START,
    FREE,
    PRICE,
    HIDDEN_PRICE
} action_kind;

/* Of MANY_IDS, the odd ones come only in the first third of the rounds, and so in no kept round. */
typedef enum context_kind { COLUMNS, FIELDS, IDS, MANY_IDS } context_kind;

typedef struct job {
    const char *name;
    action_kind action;
    context_kind context;
    const char *options;
    size_t rounds;
    const char *algorithm; /* that it opens as */
    bool leaves_a_segment; /* the first comes only in the first third of the rounds */
} job;

#define DEPARTED "../../departed-ids/"

static const job jobs[] = {
    {"arms", ARMS, COLUMNS, "history=128", 3000, "hkucb", true},
    {"points", POINTS, COLUMNS, "history=128", 3000, "ekucb", true},
    {"price", PRICE, COLUMNS, "history=1024", 8000, "price", false},
    {"box", BOX, COLUMNS, "history=256", 3000, "surface", false},
    {"square", SQUARE, COLUMNS, "history=512", 3000, "surface", false},
    {"hidden-price", HIDDEN_PRICE, COLUMNS, "history=1024", 8000, "surface", false},
    {"start", START, COLUMNS, "history=128", 3000, "trust", false},
    {"start-odd-options", START, COLUMNS, "forget=0.5 explore=thompson", 200, "trust", false},
    {"arms-fields", ARMS, FIELDS, "history=100", 900, "hkucb", true},
    {"arms-ids", ARMS, IDS, "history=200", 1800, "hkucb", true},
    {"points-ids", POINTS, IDS, "history=200", 1800, "hkucb", true},
    {"items-ids", ITEMS, IDS, "history=200", 3000, "hkucb", true},
    {"price-fields", PRICE, FIELDS, "history=100", 3000, "price", false},
    {"box-ids", BOX, IDS, "", 1500, "surface", false},
    {"start-fields", START, FIELDS, "history=100", 900, "trust", false},
    {"start-ids", START, IDS, "", 2000, "trust", false},
    {"free-fields", FREE, FIELDS, "", 900, "nbgd", false},
    {"free-ids", FREE, IDS, "", 1200, "nbgd", false},
    {"price-ids", PRICE, IDS, "seed=1", 4000, "price", false},
    {DEPARTED "price", PRICE, MANY_IDS, "max_memory=1048576", 7500, "price", false},
    {DEPARTED "box", BOX, MANY_IDS, "max_memory=1048576", 7500, "surface", false},
    {DEPARTED "box-segment", BOX, IDS, "max_memory=1048576", 7500, "surface", true},
    {DEPARTED "start", START, MANY_IDS, "max_memory=1048576", 7500, "trust", false},
    {DEPARTED "free", FREE, MANY_IDS, "max_memory=1048576", 7500, "nbgd", false},
};

static size_t user_count(const job *self) {
    return self->context == MANY_IDS ? MANY_USERS : USERS;
}

static bool is_price(const job *self) {
    return self->action >= PRICE;
}

static cb_space *space_of(const job *self) {
    size_t dim = self->context == COLUMNS ? 2 : CB_RECORD, sides = self->action == SQUARE ? 2 : 1;
    double low = is_price(self) ? 1 : self->action == FREE ? -INFINITY : 0;
    double high = is_price(self) ? 30 : self->action == FREE ? INFINITY : 1;
    cb_space *space = NULL;
    assert_ok(self->action == ARMS ? cb_space_create_arms(dim, TICKS, &space)
              : self->action == POINTS
                  ? cb_space_create_points(dim, 1, (double[]){0, 0.25, 0.5, 0.75, 1}, TICKS, &space)
              : self->action == ITEMS ? cb_space_create_points(dim, CB_RECORD, NULL, 0, &space)
              : self->action == PRICE ? cb_space_create_price(dim, low, high, &space)
                                      : cb_space_create_box(dim, sides, (double[]){low, low},
                                                            (double[]){high, high}, &space));
    assert_ok(self->action == START ? cb_space_set_start(space, &(double){0.5}, 1) : CB_OK);
    return space;
}

static player start(const job *self, cb_policy *policy, uint64_t seed) {
    player host = {policy, make_decision(policy), make_random(seed),
                   .context_dim = cb_space_context_dim(cb_policy_space(policy))};
    cb_record *items[TICKS];
    for (size_t i = 0; i < TICKS; i++) {
        items[i] = make_category_record("item", i);
    }
    if (self->action == ITEMS) {
        assert_ok(cb_decision_offer_records(host.decision, (const cb_record *const *)items, TICKS));
    }
    for (size_t i = 0; i < TICKS; i++) {
        cb_record_destroy(items[i]);
    }
    return host;
}

/* Returns the context to pass. */
static const double *meet(const job *self, player *host, size_t user) {
    host->context[0] = (double)(user % SEGMENTS);
    host->context[1] = cbi_random_uniform(&host->random);
    if (self->context == COLUMNS) {
        return host->context;
    }
    cb_record *record = make_category_record("who", self->context >= IDS ? user : user % SEGMENTS);
    assert_ok(cb_record_set_number(record, "noise", host->context[1]));
    assert_ok(cb_decision_offer_context(host->decision, record));
    cb_record_destroy(record);
    return NULL;
}

/* Each segment wants another action. A price sells below that. */
static double mean_of(const job *self, const player *host) {
    const double *action = cb_decision_action(host->decision);
    double want = 0.25 * (1 + host->context[0]), square = 0;
    if (is_price(self)) {
        return 0.5 * *action / (1 + exp((log(*action) - want * log(30)) / 0.2));
    }
    for (size_t j = 0; j < (self->action == SQUARE ? 2U : 1U); j++) {
        double gap = (action ? action[j] : (double)cb_decision_arm(host->decision) / 4) - want;
        square += gap * gap;
    }
    return 0.1 + 0.4 * exp(-square / 0.05);
}

static void learn(const job *self, player *host) {
    double mean = mean_of(self, host),
           price = is_price(self) ? *cb_decision_action(host->decision) : 0;
    double reward = is_price(self) ? price * (cbi_random_uniform(&host->random) < mean / price)
                                   : mean + 0.05 * cbi_random_normal(&host->random);
    assert_ok(cb_policy_learn(host->policy, host->decision, reward));
}

/* Those who leave do so at round `departure`. */
static void play(const job *self, player *host, size_t rounds, size_t departure) {
    for (size_t round = 0; round < rounds; round++) {
        size_t user = cbi_random_below(&host->random, user_count(self));
        user += round >= departure && self->leaves_a_segment && user % SEGMENTS == 0;
        user -= round >= departure && self->context == MANY_IDS && user % 2 == 1;
        assert_ok(cb_policy_choose(host->policy, meet(self, host, user), host->context_dim,
                                   host->decision));
        learn(self, host);
    }
}

/* Rounds that do not depend on the policy. */
static void teach_log(const job *self, player *host) {
    host->random = make_random(3);
    for (size_t round = 0; round < UPDATE_ROUNDS; round++) {
        const double *context = meet(self, host, round % USERS);
        double action[2];
        fill_uniform(&host->random, action, 2);
        action[0] = is_price(self) ? 1 + 29 * action[0] * action[0] : action[0];
        assert_ok(
            self->action < BOX
                ? cb_decision_set_arm(host->decision, context, host->context_dim, round % TICKS)
                : cb_decision_set_action(host->decision, context, host->context_dim, action,
                                         self->action == SQUARE ? 2 : 1));
        assert_ok(cb_decision_set_weight(host->decision, self->action == ARMS ? 2 : 1));
        learn(self, host);
    }
}

/* The mean reward of the best guesses. */
static double score(const job *self, player *host) {
    double sum = 0;
    host->random = make_random(2);
    for (size_t i = 0; i < 4 * user_count(self); i++) {
        assert_ok(cb_policy_exploit(host->policy, meet(self, host, i % user_count(self)),
                                    host->context_dim, host->decision));
        sum += mean_of(self, host);
    }
    return sum / (double)(4 * user_count(self));
}

typedef struct file_path {
    char text[64];
} file_path;

static file_path path_of(const job *self, const char *kind) {
    file_path path;
    (void)snprintf(path.text, sizeof path.text, "%s.%s.gz", self->name, kind);
    return path;
}

static gzFile open_file(const job *self, const char *kind, const char *mode) {
    gzFile file = gzopen(path_of(self, kind).text, mode);
    assert_non_null(file);
    return file;
}

static void write_file(const job *self, const char *kind, saved_bytes saved) {
    gzFile file = open_file(self, kind, "wb9");
    assert_true(gzfwrite(saved.at, 1, saved.size, file) == saved.size && gzclose(file) == Z_OK);
    free(saved.at);
}

static saved_bytes read_file(const job *self, const char *kind) {
    gzFile file = open_file(self, kind, "rb");
    saved_bytes saved = {malloc(LARGEST_FILE), 0};
    saved.size = gzfread(saved.at, 1, LARGEST_FILE, file);
    assert_true(gzclose(file) == Z_OK && saved.size < LARGEST_FILE);
    return saved;
}

static bool merges(const job *self) {
    return self->action != FREE;
}

/* A model's note is its score. */
static void write_all(void) {
    for (const job *self = jobs; self < jobs + COUNT(jobs); self++) {
        if (access(path_of(self, "model").text, F_OK) == 0) {
            continue;
        }
        player host = start(self, make_policy("auto", space_of(self), "%s", self->options), 1);
        play(self, &host, self->rounds, self->rounds / 3);
        char note[32];
        (void)snprintf(note, sizeof note, "%.6f", score(self, &host));
        assert_ok(cb_policy_set_note(host.policy, note));
        write_file(self, "model", save_policy(host.policy));
        player base = clone_player(&host);
        teach_log(self, &host);
        saved_bytes update = {malloc(LARGEST_FILE), 0};
        if (merges(self)) {
            assert_ok(cb_policy_save_update(host.policy, base.policy, update.at, LARGEST_FILE,
                                            &update.size));
            write_file(self, "update", update);
        } else {
            free(update.at);
        }
        player_free(&base);
        player_free(&host);
    }
}

static player open_model(const job *self) {
    note_case("%s", self->name);
    saved_bytes saved = read_file(self, "model");
    cb_policy *policy = NULL;
    assert_int_equal(saved.at[strlen("CBPOLICY")], 2);
    assert_ok(cb_policy_load(saved.at, saved.size, &policy));
    free(saved.at);
    assert_ok(cb_policy_reseed(policy, 1)); /* or each load would play differently */
    return start(self, policy, 4);
}

/* A model that had lost one segment of the three would earn about a fifth less. */
static void assert_as_good_as_saved(const job *self, player *host) {
    double saved = strtod(cb_policy_note(host->policy), NULL);
    assert_between(score(self, host) / saved, 0.97, 2);
}

static void each_chooses_as_well_as_it_did_there_and_after_refits(void) {
    for (const job *self = jobs; self < jobs + COUNT(jobs); self++) {
        player host = open_model(self);
        assert_string_equal(cb_policy_algorithm(host.policy), self->algorithm);
        assert_int_equal(cb_policy_rounds(host.policy), self->rounds);
        assert_as_good_as_saved(self, &host);
        play(self, &host, 600, 0);
        assert_ok(self->action == FREE ? CB_OK : cb_policy_refit(host.policy));
        assert_as_good_as_saved(self, &host);

        saved_bytes saved = save_policy(host.policy);
        cb_policy *again = NULL;
        assert_ok(cb_policy_load(saved.at, saved.size, &again));
        assert_int_equal(cb_policy_rounds(again), self->rounds + 600);
        player loaded = start(self, again, 4);
        assert_close(score(self, &loaded), score(self, &host), 0);
        player_free(&loaded);
        free(saved.at);
        player_free(&host);
    }
}

/* The note has six decimals. */
static void trust_and_nbgd_choose_exactly_as_they_did(void) {
    for (const job *self = jobs; self < jobs + COUNT(jobs); self++) {
        if (self->action == START || self->action == FREE) {
            player host = open_model(self);
            assert_close(score(self, &host), strtod(cb_policy_note(host.policy), NULL), 2e-6);
            player_free(&host);
        }
    }
}

static double predict_for(const job *self, player *host, size_t user, double action) {
    double mean = NAN;
    assert_ok(
        cb_decision_set_action(host->decision, meet(self, host, user), CB_RECORD, &action, 1));
    assert_ok(cb_policy_predict(host->policy, host->decision, &mean, NULL));
    return mean;
}

/* The last segment wants a higher action than the first. All these users have left. */
static void a_price_or_a_surface_predicts_by_id_and_credits_the_field(void) {
    for (const job *self = jobs; self < jobs + COUNT(jobs); self++) {
        if (self->context != MANY_IDS || !(self->action == BOX || self->action == PRICE)) {
            continue;
        }
        player host = open_model(self);
        double high = is_price(self) ? 8 : 0.75, of_first = 0, of_last = 0, relevance = 0;
        for (size_t user = 3; user < MANY_USERS; user += 2 * (size_t)SEGMENTS) {
            of_first += predict_for(self, &host, user, high);
            of_last += predict_for(self, &host, user + 2, high);
        }
        assert_true(of_last > 0 && of_first < 0.8 * of_last);
        const char *name = NULL;
        assert_ok(cb_policy_field(host.policy, 0, &name, NULL, &relevance));
        assert_string_equal(name, "who");
        assert_between(relevance, 0.8, 1);
        assert_null(cb_policy_unused_option(host.policy, 0));
        player_free(&host);
    }
}

static void a_price_with_ids_takes_a_ladder_and_a_limit(void) {
    enum { ROUNDS = 3000 };
    const job *self = jobs;
    while (self->action != PRICE || self->context != MANY_IDS) {
        self++;
    }
    player host = open_model(self);
    assert_ok(cb_policy_set_limit(host.policy, "sold", 0.2));
    assert_ok(
        cb_decision_offer_actions(host.decision, (double[]){1.5, 2.5, 4, 6, 10, 15, 25}, 7, 1));
    double sales = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        assert_ok(cb_policy_choose(host.policy, meet(self, &host, round % MANY_USERS), CB_RECORD,
                                   host.decision));
        double price = *cb_decision_action(host.decision);
        double sold = cbi_random_uniform(&host.random) < mean_of(self, &host) / price;
        assert_ok(cb_decision_set_outcome(host.decision, "sold", sold));
        assert_ok(cb_policy_learn(host.policy, host.decision, sold * price));
        sales += sold;
    }
    assert_between(sales / ROUNDS, 0.17, 0.23);
    player_free(&host);
}

static void an_old_update_teaches_what_its_rounds_would(void) {
    for (const job *self = jobs; self < jobs + COUNT(jobs); self++) {
        if (!merges(self)) {
            continue;
        }
        player merged = open_model(self);
        cb_policy *copy = NULL;
        assert_ok(cb_policy_clone(merged.policy, &copy));
        player taught = start(self, copy, 4);
        saved_bytes update = read_file(self, "update");
        assert_ok(cb_policy_merge_update(merged.policy, update.at, update.size));
        teach_log(self, &taught);
        assert_int_equal(cb_policy_rounds(merged.policy), self->rounds + UPDATE_ROUNDS);
        assert_ok(cb_policy_refit(merged.policy));
        assert_ok(cb_policy_refit(taught.policy));
        assert_close(score(self, &merged), score(self, &taught), 1e-9);
        double means[2] = {0};
        for (size_t i = 0; i < 2 && self->action != START; i++) {
            assert_ok(
                cb_policy_predict(i ? merged.policy : copy, taught.decision, &means[i], NULL));
        }
        assert_close(means[0], means[1], 1e-9);
        free(update.at);
        player_free(&merged);
        player_free(&taught);
    }
}

static void an_old_update_of_another_policy_is_refused_by_cause(void) {
    player host = open_model(&jobs[0]);
    saved_bytes update = read_file(&jobs[2], "update");
    assert_refused(cb_policy_merge_update(host.policy, update.at, update.size), CB_ERROR_ARGUMENT,
                   "is of price");
    free(update.at);
    player_free(&host);
}

static void an_option_that_was_not_obeyed_reads_as_what_was_played(void) {
    player host = open_model(&jobs[7]);
    double forget = NAN;
    assert_ok(cb_policy_get_real(host.policy, "forget", &forget));
    assert_close(forget, exp(-1.0 / 16), 1e-15);
    assert_null(cb_policy_unused_option(host.policy, 0));
    player_free(&host);
}

int main(int argc, char **argv) {
    const struct CMUnitTest writing[] = {case_test(write_all)};
    const struct CMUnitTest tests[] = {
        case_test(each_chooses_as_well_as_it_did_there_and_after_refits),
        case_test(trust_and_nbgd_choose_exactly_as_they_did),
        case_test(a_price_or_a_surface_predicts_by_id_and_credits_the_field),
        case_test(a_price_with_ids_takes_a_ladder_and_a_limit),
        case_test(an_old_update_teaches_what_its_rounds_would),
        case_test(an_old_update_of_another_policy_is_refused_by_cause),
        case_test(an_option_that_was_not_obeyed_reads_as_what_was_played),
    };
    return argc == 2 && strcmp(argv[1], "write") == 0 ? cmocka_run_group_tests(writing, NULL, NULL)
                                                      : cmocka_run_group_tests(tests, NULL, NULL);
}
