/* Reading a policy over records, and handing it to the algorithm that its dense policy was. */
#include "format/version_2_records.h"

enum { POSITION_CLASSES = 32, PART_SUMS = 3, WORD = 8 };

/* The bytes of a field, and the words of a category's value and of a number's scale. */
enum { FIELD_BYTES = 9 * WORD + 3, VALUE_WORDS = 3, SCALE_WORDS = 4 };

static void copy_bytes(cbi_archive *out, cbi_archive *saved, size_t count) {
    size_t start = saved->position;
    saved->position += cbi_archive_holds(saved, count, 1, "length") ? count : 0;
    cbi_old_copy(out, saved, start);
}

static size_t copy_count(cbi_archive *out, cbi_archive *saved, size_t limit) {
    size_t count = cbi_old_count(saved, limit);
    cbi_archive_size(out, &count, limit, "count");
    return count;
}

/* Each round was its length, its reward and time, the verdicts, and then itself. */
static size_t copy_rounds(cbi_archive *out, cbi_archive *saved, size_t end, size_t verdicts) {
    size_t count = 0;
    for (; saved->position < end && saved->status == CB_OK; count++) {
        size_t length = cbi_old_count(saved, end - saved->position);
        if (cbi_archive_check(saved, length >= (3 + verdicts) * WORD, "length of a round")) {
            cbi_archive_u64(out, &(uint64_t){length - verdicts * WORD});
            copy_bytes(out, saved, 2 * WORD);
            cbi_old_skip(saved, verdicts, 1);
            copy_bytes(out, saved, length - (3 + verdicts) * WORD);
        }
    }
    return count;
}

void cbi_rewrite_old_queue(cbi_archive *out, cbi_archive *saved, const cbi_shape *shape) {
    size_t size = cbi_old_count(saved, SIZE_MAX), verdicts = cbi_old_verdict_count(shape);
    if (cbi_archive_holds(saved, size, 1, "size of the history")) {
        cbi_archive ahead = *saved;
        size_t end = saved->position + size;
        size_t count = copy_rounds(&(cbi_archive){0}, &ahead, end, verdicts);
        cbi_archive_u64(out, &(uint64_t){size - count * verdicts * WORD});
        copy_rounds(out, saved, end, verdicts);
    }
}

/* A run of bytes to rewrite: a reader at its start, and one that is left at its end. */
typedef struct run {
    cbi_archive start, *end;
    const cbi_shape *shape;
} run;

static void write_queue(cbi_archive *out, void *object) {
    const run *self = object;
    *self->end = self->start;
    cbi_rewrite_old_queue(out, self->end, self->shape);
    cbi_archive_try(out, self->end->status);
}

static void read_queue(cbi_archive *archive, void *queue) {
    cbi_round_queue_transfer(archive, queue);
}

/* Only the context had columns, and a field did not hold its part in the score. */
static void write_schema(cbi_archive *out, void *object) {
    const run *self = object;
    cbi_archive *saved = self->end;
    *saved = self->start;
    copy_bytes(out, saved, 2 * WORD);
    cbi_archive_u64(out, &(uint64_t){0});
    copy_bytes(out, saved, WORD);
    size_t fields = copy_count(out, saved, CB_MAX_FIELDS);
    if (fields > 0) {
        size_t values = copy_count(out, saved, CB_MAX_DIM);
        size_t scales = copy_count(out, saved, CB_MAX_RECORD_BYTES);
        copy_bytes(out, saved, copy_count(out, saved, SIZE_MAX));
        for (size_t i = 0; i < fields; i++) {
            copy_bytes(out, saved, FIELD_BYTES);
            cbi_archive_reals(out, (double[2]){0}, 2);
        }
        copy_bytes(out, saved, (values * VALUE_WORDS + scales * SCALE_WORDS) * WORD);
    }
    cbi_archive_try(out, saved->status);
}

static void read_schema(cbi_archive *archive, void *schema) {
    cbi_schema_transfer(archive, schema);
}

static cb_status read_sparse(cbi_archive *saved, const cbi_shape *shape, cbi_old_records *old) {
    const double most = 1e3 * CB_MAX_MAGNITUDE;
    size_t lanes = cbi_old_count(saved, CBI_MOST_LANES);
    cbi_archive_check(saved, lanes > 0 && (lanes > 1) == (shape->kind == CB_SPACE_ARMS),
                      "count of lanes");
    old->sparse = (cbi_sparse){.inflation = cbi_old_real(saved, 1, 1e6), .scale = 1, .usual = 1};
    cbi_archive_flag(saved, &(bool){false});
    old->count = cbi_old_real(saved, 0, 1e30);
    old->centre = cbi_old_real(saved, -most, most);
    old->lowest = cbi_old_real(saved, -most, most);
    old->highest = cbi_old_real(saved, old->lowest, most);
    old->unit = cbi_old_real(saved, 0, most);
    old->noise = cbi_old_real(saved, 0, 1e100);
    cbi_old_skip(saved, 1 + POSITION_CLASSES, 3); /* the spread and the trust; the attention */
    CBI_TRY(saved->status);
    CBI_TRY(cbi_weights_init(&old->sparse.weights, lanes, 0, saved));
    return cbi_weights_init(&old->sparse.priors, 1, 0, saved);
}

static cb_status read_records(const cbi_shape *shape, cbi_old_state *state, cbi_old_records *old) {
    cbi_archive *saved = &state->predictor;
    CBI_TRY(read_sparse(saved, shape, old));
    CBI_TRY(cbi_pass_on(write_schema, &(run){*saved, saved, shape}, read_schema, &old->schema));
    cbi_old_skip(saved, old->schema.field_count + (old->schema.field_count > 0), PART_SUMS);
    cbi_archive_flag(saved, &old->has_dense);
    if (old->has_dense) {
        cbi_archive_name(saved, old->dense.algorithm, sizeof old->dense.algorithm);
        old->dense_width = cbi_old_count(saved, CB_MAX_DIM - 5);
        cbi_archive_check(saved, old->schema.column_counts[0] <= old->dense_width, "dense model");
        old->dense_width += cbi_old_verdict_count(shape);
        cbi_old_skip(saved, 1, 1); /* its beta */
        cbi_archive_u64(saved, &old->dense.rounds);
        cbi_archive_check(saved, old->dense.rounds <= old->rounds, "count of rounds");
        old->dense.predictor = cbi_old_section(saved, "predictor");
    }
    cbi_archive_check(saved, shape->kind == CB_SPACE_ARMS || old->has_dense != shape->record_action,
                      "dense model");
    CBI_TRY(cbi_old_finish(saved));

    saved = &state->trainer;
    old->queue.time = cbi_old_real(saved, 0, CB_MAX_MAGNITUDE);
    CBI_TRY(cbi_pass_on(write_queue, &(run){*saved, saved, shape}, read_queue, &old->queue));
    cbi_archive_check(saved, old->queue.count <= old->rounds, "size of the history");
    old->dense.trainer = *saved;
    return old->has_dense ? saved->status : cbi_old_finish(saved);
}

static void take_table(cbi_weight_table *table, cbi_weight_table *old) {
    old->most_bytes = table->most_bytes;
    cbi_weights_release(table);
    *table = *old;
    *old = (cbi_weight_table){0};
}

/* The sparse model is today's summary of ids, and the dense policy reads it as it did. */
static cb_status open_encoded(cbi_learner *learner, cbi_old_records *old) {
    const cbi_predictor *outer = &learner->predictor;
    CBI_TRY(cbi_learner_open(learner, NULL));
    cbi_encoded *model = outer->state;
    cbi_layout layout = {.widths = {old->dense_width - cbi_old_verdict_count(&outer->space->shape)},
                         .shuns_hashing = cbi_needs_hashing(&old->schema, false)};
    cbi_inner_destroy(model->inner);
    CBI_TRY(cbi_inner_create(outer, layout, NULL, &model->inner));
    cbi_id_summary *summary = &model->inner->summary;
    *summary = (cbi_id_summary){summary->sparse, old->count, old->centre, old->lowest,
                                old->highest,    old->unit,  old->noise};
    summary->sparse.inflation = old->sparse.inflation;
    take_table(&summary->sparse.weights, &old->sparse.weights);
    take_table(&summary->sparse.priors, &old->sparse.priors);
    model->schema = old->schema;
    old->schema = (cbi_schema){0};
    CBI_TRY(cbi_encoded_inner(outer)->reads_records
                ? cbi_old_summaries(model, &old->queue, &old->dense.summaries)
                : CB_OK);
    cbi_take_old_queue(&((cbi_encoded_trainer *)learner->trainer)->queue, old);
    return cbi_open_old_learner(&model->inner->learner, &old->dense);
}

/* Option history was the length of the queue alone, and a price or a box took and ignored the
 * options of any rule. */
static cb_status open_records(cb_policy *policy, cbi_old_state *state, cbi_old_records *old) {
    const cbi_shape *shape = &policy->space->shape;
    cbi_learner *learner = &policy->learner;
    CBI_TRY(read_records(shape, state, old));
    if (cbi_option_integer(&policy->options, CBI_OPT_HISTORY) < CBI_USUAL_ROUNDS) {
        policy->options.chosen &= ~CBI_TAKES(HISTORY);
    }
    const char *name = cbi_is_continuous(shape) ? old->dense.algorithm : "hkucb";
    bool is_fitted =
        !cbi_is_continuous(shape) || strcmp(name, "price") == 0 || strcmp(name, "surface") == 0;
    cbi_archive_check(&state->predictor,
                      is_fitted || strcmp(name, "trust") == 0 || strcmp(name, "nbgd") == 0,
                      "dense model");
    CBI_TRY(state->predictor.status);
    CBI_TRY(cbi_bind_old(policy, name));
    learner->predictor.rounds = old->rounds;
    if (is_fitted && cbi_is_continuous(shape) && cbi_needs_hashing(&old->schema, false)) {
        cbi_policy_encode_records(policy);
    }
    if (cbi_policy_encodes_records(policy)) {
        return open_encoded(learner, old);
    }
    if (old->queue.count < old->rounds || old->has_dense) {
        return cbi_open_old_records_fitted(learner, old);
    }
    learner->predictor.rounds = 0;
    CBI_TRY(cbi_learner_open(learner, NULL));
    return cbi_teach_old_queue(learner, old);
}

cb_status cbi_open_old_records(cb_policy *policy, cbi_old_state *state) {
    cbi_old_records old = {state->rounds, .schema.position_column = CBI_NOWHERE,
                           .queue.shape = policy->space->shape};
    cb_status status = open_records(policy, state, &old);
    cbi_schema_release(&old.schema);
    cbi_round_queue_release(&old.queue);
    cbi_sparse_release(&old.sparse);
    cbi_history_release(&old.dense.summaries);
    return status;
}
