/* Format 2: the summaries of ids at which an old price or surface is asked for its predictions.
 *
 * It knew an id only by its summary, and the kept rounds need not have any like those of older ids.
 * Those ids' names are gone, but their features' keys can be found from the keys of the weights. */
#include "format/version_2_records.h"

/* The inverses, modulo 2^64, of the two factors in cbi_value_key. */
static const uint64_t FIRST_INVERSE = UINT64_C(0xf1de83e19937733d),
                      SECOND_INVERSE = UINT64_C(0xcfee444d8b59a89b);

/* The `first` for which cbi_value_key(first, second) is this key. */
static uint64_t first_of_key(uint64_t key, uint64_t second) {
    uint64_t bits = (key ^ (key >> 32)) * SECOND_INVERSE;
    return ((bits ^ (bits >> 32)) - second) * FIRST_INVERSE;
}

typedef struct summarising {
    const cbi_encoded *model;
    const cbi_shape *shape;
    cbi_history *summaries;
    size_t slot; /* of the table: the next to look at */
    bool has_none;
    cbi_scratch scratch;
} summarising;

/* Replaces a context's feature by the table's next, going round. Each has a weight with the
 * action's constant and one with its first score, and a slot has lost the last bit of its key. */
static void take_next_feature(summarising *self, const cbi_feature_list *action,
                              cbi_feature *feature) {
    const cbi_weight_table *table = &self->model->inner->summary.sparse.weights;
    size_t slots = table->pages->count * CBI_PAGE_SLOTS;
    for (size_t seen = 0; seen < slots && !self->has_none; seen++) {
        uint64_t key = cbi_old_entry(table, self->slot++ % slots)->key;
        for (uint64_t bit = 0; key != 0 && bit < 2; bit++) {
            uint64_t first = first_of_key(key ^ bit, action->features[0].key);
            if (cbi_weights_find(table, cbi_value_key(first, action->features[1].key))) {
                feature->key = first;
                return;
            }
        }
    }
    self->has_none = true;
}

static cb_status summarise(void *object, const cbi_feedback *kept, double time) {
    (void)time;
    summarising *self = object;
    const cbi_inner *inner = self->model->inner;
    cbi_source context = cbi_context_source(self->shape, kept->round, kept->context);
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&self->scratch, cbi_inner_summary_workspace(inner, &context), &arena));
    cbi_summary_round round = cbi_summary_round_of(&self->model->schema, &context, kept->context,
                                                   self->shape->action_dim, arena);
    for (size_t i = 0; i < round.context.group_count; i++) {
        const cbi_group *group = &round.context.groups[i];
        if (group->is_sparse) {
            take_next_feature(self, &round.action, &round.context.features[group->first]);
        }
    }
    cbi_id_summary_read(&inner->summary, &round, inner->summary_width,
                        cbi_history_append(self->summaries));
    return CB_OK;
}

cb_status cbi_old_summaries(const cbi_encoded *model, const cbi_round_queue *queue,
                            cbi_history *summaries) {
    cbi_round_queue latest = cbi_round_queue_tail(queue, cbi_min(queue->count, CBI_MOST_PREDICTED));
    summarising self = {model, &queue->shape, summaries, .slot = 0};
    summaries->width = model->inner->summary_width;
    CBI_TRY(cbi_history_reserve(summaries, latest.count));
    cb_status status = cbi_round_queue_replay(&latest, summarise, &self);
    cbi_scratch_release(&self.scratch);
    return status;
}
