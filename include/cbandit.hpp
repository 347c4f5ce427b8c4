/* libcbandit for C++17: each class owns one C handle, and a failed call throws cbandit::Error.
 *
 * The C headers document the calls. Objects move and do not copy, and get() lends the handle to any
 * C function, whose status check() turns into the same exception. */
#ifndef CBANDIT_HPP
#define CBANDIT_HPP

#include <cbandit.h>

#include <initializer_list>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace cbandit {

class Error : public std::runtime_error {
  public:
    Error(cb_status status, const char *message) : std::runtime_error(message), status_(status) {
    }
    cb_status status() const noexcept {
        return status_;
    }

  private:
    cb_status status_;
};

inline void check(cb_status status) {
    if (status != CB_OK) {
        throw Error(status, cb_last_error());
    }
}

/* An argument that borrows contiguous items for one call: from a container, an array, a braced
 * list, or a pointer with a count. */
template <typename Item> struct View {
    const Item *data = nullptr;
    size_t size = 0;

    View() = default;
    /* A template, so that {0, 1} is a list of two numbers and never a null pointer. */
    template <typename Pointee> View(Pointee *first, size_t count) : data(first), size(count) {
    }
    View(std::initializer_list<Item> items) : View(std::data(items), items.size()) {
    }
    template <typename Items, typename = decltype(std::data(std::declval<const Items &>()))>
    View(const Items &items) : View(std::data(items), std::size(items)) {
    }
};

using Values = View<double>;
using Bytes = std::vector<unsigned char>;

namespace detail {

template <typename Raw, void (*destroy)(Raw *)> class Handle {
  public:
    /* Takes ownership. */
    explicit Handle(Raw *raw) noexcept : raw_(raw) {
    }
    Raw *get() noexcept {
        return raw_.get();
    }
    const Raw *get() const noexcept {
        return raw_.get();
    }

  protected:
    template <typename Create, typename... Arguments>
    static Raw *make(Create create, Arguments... arguments) {
        Raw *raw = nullptr;
        check(create(arguments..., &raw));
        return raw;
    }

  private:
    struct Deleter {
        void operator()(Raw *raw) const noexcept {
            destroy(raw);
        }
    };
    std::unique_ptr<Raw, Deleter> raw_;
};

template <typename Save, typename Raw> Bytes save(Save save_into, const Raw *raw) {
    size_t size = 0;
    check(save_into(raw, nullptr, 0, &size));
    Bytes bytes(size);
    check(save_into(raw, bytes.data(), bytes.size(), &size));
    return bytes;
}

inline void require(bool condition, const char *message) {
    if (!condition) {
        throw Error(CB_ERROR_ARGUMENT, message);
    }
}

inline size_t rows_of(Values matrix, size_t columns) {
    require(columns > 0 && matrix.size % columns == 0,
            "the number of coordinates must be a multiple of a positive action_dim");
    return matrix.size / columns;
}

} // namespace detail

class Space : public detail::Handle<cb_space, cb_space_destroy> {
  public:
    using Handle::Handle;

    static Space arms(size_t context_dim, size_t arm_count) {
        return Space(make(cb_space_create_arms, context_dim, arm_count));
    }
    static Space points(size_t context_dim, size_t action_dim, Values coordinates = {}) {
        return Space(make(cb_space_create_points, context_dim, action_dim, coordinates.data,
                          detail::rows_of(coordinates, action_dim)));
    }
    static Space box(size_t context_dim, Values lower, Values upper) {
        detail::require(lower.size == upper.size, "lower and upper must have the same size");
        return Space(make(cb_space_create_box, context_dim, lower.size, lower.data, upper.data));
    }
    static Space price(size_t context_dim, double lower, double upper) {
        return Space(make(cb_space_create_price, context_dim, lower, upper));
    }
    static Space knobs(size_t context_dim) {
        return Space(make(cb_space_create_knobs, context_dim));
    }
    Space &add_choice(const std::string &name, const std::vector<std::string> &values) {
        std::vector<const char *> texts;
        texts.reserve(values.size());
        for (const std::string &value : values) {
            texts.push_back(value.c_str());
        }
        check(cb_space_add_choice(get(), name.c_str(), texts.data(), texts.size()));
        return *this;
    }
    Space &add_choice(const std::string &name, std::initializer_list<const char *> values) {
        check(cb_space_add_choice(get(), name.c_str(), std::data(values), values.size()));
        return *this;
    }
    Space &add_levels(const std::string &name, Values levels) {
        check(cb_space_add_levels(get(), name.c_str(), levels.data, levels.size));
        return *this;
    }
    Space &add_integer(const std::string &name, int64_t lower, int64_t upper) {
        check(cb_space_add_integer(get(), name.c_str(), lower, upper));
        return *this;
    }
    Space &add_real(const std::string &name, double lower, double upper) {
        check(cb_space_add_real(get(), name.c_str(), lower, upper));
        return *this;
    }
    Space &set_condition(const std::string &name, const std::string &choice,
                         const std::string &value) {
        check(cb_space_set_condition(get(), name.c_str(), choice.c_str(), value.c_str()));
        return *this;
    }
    void set_start(Values start) {
        check(cb_space_set_start(get(), start.data, start.size));
    }
    void set_scale(Values scale) {
        check(cb_space_set_scale(get(), scale.data, scale.size));
    }
};

/* An argument that is a Space, or the space that a policy or an environment lends. */
struct SpaceView {
    const cb_space *raw;

    SpaceView(const cb_space *space) : raw(space) {
    }
    SpaceView(const Space &space) : raw(space.get()) {
    }
};

class Options : public detail::Handle<cb_options, cb_options_destroy> {
  public:
    using Handle::Handle;

    Options(const char *text = "") : Handle(make(cb_options_create)) {
        check(cb_options_parse(get(), text));
    }
    Options(const std::string &text) : Options(text.c_str()) {
    }
    void set_real(const std::string &name, double value) {
        check(cb_options_set_real(get(), name.c_str(), value));
    }
    void set_integer(const std::string &name, uint64_t value) {
        check(cb_options_set_integer(get(), name.c_str(), value));
    }
    void set_word(const std::string &name, const std::string &value) {
        check(cb_options_set_word(get(), name.c_str(), value.c_str()));
    }
};

class Record : public detail::Handle<cb_record, cb_record_destroy> {
  public:
    using Handle::Handle;

    Record() : Handle(make(cb_record_create)) {
    }
    Record &clear() {
        check(cb_record_clear(get()));
        return *this;
    }
    Record &set_number(const std::string &name, double value) {
        check(cb_record_set_number(get(), name.c_str(), value));
        return *this;
    }
    Record &set_vector(const std::string &name, Values values) {
        check(cb_record_set_vector(get(), name.c_str(), values.data, values.size));
        return *this;
    }
    Record &add_category(const std::string &name, const std::string &value) {
        check(cb_record_add_category(get(), name.c_str(), value.c_str()));
        return *this;
    }
    Record &add_integer(const std::string &name, int64_t value) {
        check(cb_record_add_integer(get(), name.c_str(), value));
        return *this;
    }
    Record &add_boolean(const std::string &name, bool value) {
        check(cb_record_add_boolean(get(), name.c_str(), value));
        return *this;
    }
    Record &add_text(const std::string &name, const std::string &utf8) {
        check(cb_record_add_text(get(), name.c_str(), utf8.c_str()));
        return *this;
    }
};

/* The context to pass once Decision::offer_context has given a record. */
inline Values offered_context() {
    return Values(static_cast<const double *>(nullptr), CB_RECORD);
}

class Decision : public detail::Handle<cb_decision, cb_decision_destroy> {
  public:
    using Handle::Handle;

    explicit Decision(SpaceView space) : Handle(make(cb_decision_create, space.raw)) {
    }
    void set_arm(Values context, size_t arm) {
        check(cb_decision_set_arm(get(), context.data, context.size, arm));
    }
    void set_action(Values context, Values action) {
        check(cb_decision_set_action(get(), context.data, context.size, action.data, action.size));
    }
    void set_probability(double probability, cb_probability_kind kind = CB_PROBABILITY_EXACT) {
        check(cb_decision_set_probability(get(), probability, kind));
    }
    void set_position(size_t position) {
        check(cb_decision_set_position(get(), position));
    }
    void set_weight(double weight) {
        check(cb_decision_set_weight(get(), weight));
    }
    void set_outcome(const std::string &outcome, double value) {
        check(cb_decision_set_outcome(get(), outcome.c_str(), value));
    }
    void offer_known(const std::string &outcome, Values values) {
        check(cb_decision_offer_known(get(), outcome.c_str(), values.size ? values.data : nullptr,
                                      values.size));
    }
    void offer_known_reward(Values values) {
        check(cb_decision_offer_known(get(), nullptr, values.size ? values.data : nullptr,
                                      values.size));
    }
    void offer_arms(View<size_t> arms) {
        check(cb_decision_offer_arms(get(), arms.data, arms.size));
    }
    void offer_actions(Values coordinates, size_t action_dim) {
        check(cb_decision_offer_actions(get(), coordinates.data,
                                        detail::rows_of(coordinates, action_dim), action_dim));
    }
    void offer_range(Values lower, Values upper) {
        detail::require(lower.size == upper.size, "lower and upper must have the same size");
        check(cb_decision_offer_range(get(), lower.data, upper.data, lower.size));
    }
    void offer_payoff(double offset, double slope) {
        check(cb_decision_offer_payoff(get(), offset, slope));
    }
    void offer_context(const Record &context) {
        check(cb_decision_offer_context(get(), context.get()));
    }
    void offer_records(View<const cb_record *> candidates) {
        check(cb_decision_offer_records(get(), candidates.data, candidates.size));
    }
    void offer_records(const Record *first, size_t count) {
        std::vector<const cb_record *> candidates;
        for (size_t i = 0; i < count; i++) {
            candidates.push_back(first[i].get());
        }
        offer_records(candidates);
    }
    void offer_baseline(size_t arm) {
        check(cb_decision_offer_baseline(get(), arm, nullptr, 0));
    }
    void offer_baseline_action(Values action) {
        check(cb_decision_offer_baseline(get(), 0, action.data, action.size));
    }
    void offer_all() {
        check(cb_decision_offer_all(get()));
    }
    size_t arm() const noexcept {
        return cb_decision_arm(get());
    }
    size_t position() const noexcept {
        return cb_decision_position(get());
    }
    const double *action() const noexcept {
        return cb_decision_action(get());
    }
    double probability() const noexcept {
        return cb_decision_probability(get());
    }
    Bytes save() const {
        return detail::save(cb_decision_save, get());
    }
    void load(View<unsigned char> bytes) {
        check(cb_decision_load(get(), bytes.data, bytes.size));
    }
};

class Log : public detail::Handle<cb_log, cb_log_destroy> {
  public:
    using Handle::Handle;

    explicit Log(SpaceView space) : Handle(make(cb_log_create, space.raw)) {
    }
    void add(const Decision &decision, double reward) {
        check(cb_log_add(get(), decision.get(), reward));
    }
    size_t size() const noexcept {
        return cb_log_size(get());
    }
    double mean_reward() const noexcept {
        return cb_log_mean_reward(get());
    }
    void clear() noexcept {
        cb_log_clear(get());
    }
};

struct Prediction {
    double mean, width;
};

struct Field {
    std::string name;
    bool of_candidates;
    double relevance;
};

struct Limit {
    std::string outcome;
    double most, mean;
};

class Policy : public detail::Handle<cb_policy, cb_policy_destroy> {
  public:
    using Handle::Handle;

    Policy(const std::string &algorithm, SpaceView space, const Options &options = Options())
        : Handle(make(cb_policy_create, algorithm.c_str(), space.raw, options.get())) {
    }
    static Policy load(View<unsigned char> bytes) {
        return Policy(make(cb_policy_load, bytes.data, bytes.size));
    }
    static Policy load_file(const std::string &path) {
        return Policy(make(cb_policy_load_file, path.c_str()));
    }
    Policy clone() const {
        return Policy(make(cb_policy_clone, get()));
    }
    Bytes save() const {
        return detail::save(cb_policy_save, get());
    }
    void save_file(const std::string &path) const {
        check(cb_policy_save_file(get(), path.c_str()));
    }
    void choose(Values context, Decision &decision) {
        check(cb_policy_choose(get(), context.data, context.size, decision.get()));
    }
    void choose_record(const Record &context, Decision &decision) {
        check(cb_policy_choose_record(get(), context.get(), decision.get()));
    }
    void choose_top(Values context, std::vector<Decision> &slate) {
        std::vector<cb_decision *> decisions;
        decisions.reserve(slate.size());
        for (Decision &decision : slate) {
            decisions.push_back(decision.get());
        }
        check(cb_policy_choose_top(get(), context.data, context.size, decisions.data(),
                                   decisions.size()));
    }
    void exploit(Values context, Decision &decision) const {
        check(cb_policy_exploit(get(), context.data, context.size, decision.get()));
    }
    Prediction predict(Decision &decision) const {
        Prediction prediction{};
        check(cb_policy_predict(get(), decision.get(), &prediction.mean, &prediction.width));
        return prediction;
    }
    void learn(const Decision &decision, double reward) {
        check(cb_policy_learn(get(), decision.get(), reward));
    }
    void learn(const Log &log) {
        check(cb_policy_learn_batch(get(), log.get()));
    }
    void merge(const Policy &other, const Policy *base = nullptr) {
        check(cb_policy_merge(get(), other.get(), base ? base->get() : nullptr));
    }
    void advance_clock(double elapsed) {
        check(cb_policy_advance_clock(get(), elapsed));
    }
    void reseed(uint64_t seed) {
        check(cb_policy_reseed(get(), seed));
    }
    size_t add_arm(Values action = {}) {
        size_t arm = 0;
        check(cb_policy_add_arm(get(), action.data, action.size, &arm));
        return arm;
    }
    void retire_arm(size_t arm) {
        check(cb_policy_retire_arm(get(), arm));
    }
    void set_limit(const std::string &outcome, double most) {
        check(cb_policy_set_limit(get(), outcome.c_str(), most));
    }
    std::vector<Limit> limits() const {
        std::vector<Limit> all(cb_policy_limit_count(get()));
        for (size_t i = 0; i < all.size(); i++) {
            const char *outcome = "";
            check(cb_policy_limit(get(), i, &outcome, &all[i].most, &all[i].mean));
            all[i].outcome = outcome;
        }
        return all;
    }
    void set_label(size_t arm, const std::string &label) {
        check(cb_policy_set_label(get(), arm, label.c_str()));
    }
    /* Empty for an arm that has none. */
    std::string label(size_t arm) const {
        const char *text = cb_space_label(space(), arm);
        return text ? text : "";
    }
    size_t arm_of(const std::string &label) const {
        size_t arm = cb_space_find_label(space(), label.c_str());
        detail::require(arm != SIZE_MAX, ("no arm has the label \"" + label + '"').c_str());
        return arm;
    }
    const cb_space *space() const noexcept {
        return cb_policy_space(get());
    }
    uint64_t rounds() const noexcept {
        return cb_policy_rounds(get());
    }
    std::vector<Field> fields() const {
        std::vector<Field> all;
        for (size_t i = 0; i < cb_policy_field_count(get()); i++) {
            const char *name = nullptr;
            int of_candidates = 0;
            double relevance = 0;
            check(cb_policy_field(get(), i, &name, &of_candidates, &relevance));
            all.push_back({name, of_candidates != 0, relevance});
        }
        return all;
    }
    size_t dictionary_size() const noexcept {
        return cb_policy_dictionary_size(get());
    }
};

/* A repeated, unknown or expired id is routine, so the calls that take one late return that status.
 */
class Service : public detail::Handle<cb_service, cb_service_destroy> {
  public:
    using Handle::Handle;

    explicit Service(const Policy &policy, const Options &options = Options())
        : Handle(make(cb_service_open, policy.get(), nullptr, options.get())) {
    }
    static Service with_journal(const Policy &policy, const std::string &folder,
                                const Options &options = Options()) {
        return Service(make(cb_service_open, policy.get(), folder.c_str(), options.get()));
    }
    void choose(const std::string &id, double now, Values context, Decision &decision) {
        check(
            cb_service_choose(get(), id.c_str(), now, context.data, context.size, decision.get()));
    }
    cb_status reward(const std::string &id, double value) {
        return check_unless_routine(cb_service_reward(get(), id.c_str(), value));
    }
    cb_status set_outcome(const std::string &id, const std::string &outcome, double value) {
        return check_unless_routine(
            cb_service_set_outcome(get(), id.c_str(), outcome.c_str(), value));
    }
    void set_limit(const std::string &outcome, double most) {
        check(cb_service_set_limit(get(), outcome.c_str(), most));
    }
    cb_status cancel(const std::string &id) {
        return check_unless_routine(cb_service_cancel(get(), id.c_str()));
    }
    void deploy(const Policy &policy) {
        check(cb_service_deploy(get(), policy.get()));
    }
    size_t add_arm(const std::string &label, Values action = {}) {
        size_t arm = 0;
        check(cb_service_add_labelled_arm(get(), label.c_str(), action.data, action.size, &arm));
        return arm;
    }
    void roll_back() {
        check(cb_service_roll_back(get()));
    }
    void step(double now) {
        check(cb_service_step(get(), now));
    }
    void sync() {
        check(cb_service_sync(get()));
    }
    Policy policy() {
        cb_policy *copy = nullptr;
        check(cb_service_policy(get(), &copy));
        return Policy(copy);
    }
    double counter(const std::string &name) {
        double value = 0;
        check(cb_service_counter(get(), name.c_str(), &value));
        return value;
    }

  private:
    static cb_status check_unless_routine(cb_status status) {
        bool is_routine = status == CB_ERROR_REPEATED_ID || status == CB_ERROR_UNKNOWN_ID ||
                          status == CB_ERROR_EXPIRED_ID;
        check(is_routine ? CB_OK : status);
        return status;
    }
};

struct Estimate {
    double value, lower, upper;
};

class Evaluation : public detail::Handle<cb_evaluation, cb_evaluation_destroy> {
  public:
    using Handle::Handle;

    static Evaluation of_policy(const Log &log, const Policy &policy, cb_target target) {
        return Evaluation(make(cb_evaluate_policy, log.get(), policy.get(), target));
    }
    static Evaluation of_smoothed(const Log &log, const Policy &policy, double share) {
        return Evaluation(make(cb_evaluate_smoothed, log.get(), policy.get(), share));
    }
    static Evaluation of_uniform(const Log &log, SpaceView space) {
        return Evaluation(make(cb_evaluate_uniform, log.get(), space.raw));
    }
    static Evaluation of_probabilities(const Log &log, Values target) {
        return Evaluation(make(cb_evaluate_probabilities, log.get(), target.data, target.size));
    }
    static Evaluation of_baseline(const Log &log, SpaceView space) {
        return Evaluation(make(cb_evaluate_baseline, log.get(), space.raw));
    }
    static Evaluation of_arm(const Log &log, SpaceView space, size_t arm) {
        return Evaluation(make(cb_evaluate_arm, log.get(), space.raw, arm));
    }
    static Evaluation of_logger(const Log &log) {
        return Evaluation(make(cb_evaluate_logger, log.get()));
    }
    Estimate difference(const Evaluation &other, cb_estimator estimator,
                        double confidence = 0.95) const {
        Estimate result{};
        check(cb_evaluation_difference(get(), other.get(), estimator, confidence, &result.value,
                                       &result.lower, &result.upper));
        return result;
    }
    Estimate estimate(cb_estimator estimator, double confidence = 0.95) const {
        Estimate result{};
        check(cb_evaluation_estimate(get(), estimator, confidence, &result.value, &result.lower,
                                     &result.upper));
        return result;
    }
    double effective_size() const noexcept {
        return cb_evaluation_effective_size(get());
    }
    size_t rounds_learned() const noexcept {
        return cb_evaluation_rounds_learned(get());
    }
    const char *warning() const noexcept {
        return cb_evaluation_warning(get());
    }
};

/* These own a handle made by the C functions, and add nothing else. */
using Table = detail::Handle<cb_table, cb_table_destroy>;
using Env = detail::Handle<cb_env, cb_env_destroy>;
using Features = detail::Handle<cb_features, cb_features_destroy>;

} // namespace cbandit

#endif
