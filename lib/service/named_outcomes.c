#include "service/named_outcomes.h"

#include <math.h>
#include <stdlib.h>

typedef struct cbi_outcome_node {
    cbi_round_outcomes round;
    struct cbi_outcome_node *next;
} node;

cb_status cbi_named_outcomes_reserve(cbi_named_outcomes *self, const cb_policy *policy,
                                     size_t rounds) {
    if (self->buckets || cb_policy_limit_count(policy) == 0) {
        return CB_OK;
    }
    self->bucket_count = rounds;
    self->buckets = (node **)cbi_allocate(rounds, sizeof(node *));
    return self->buckets ? CB_OK : CB_ERROR_MEMORY;
}

static size_t find_name(const cbi_named_outcomes *self, const char *name) {
    size_t place = 0;
    while (place < self->name_count && strcmp(self->names[place], name) != 0) {
        place++;
    }
    return place;
}

void cbi_named_outcomes_meet(cbi_named_outcomes *self, const cb_policy *policy) {
    for (size_t i = 0; i < cb_policy_limit_count(policy); i++) {
        const char *name = "";
        (void)cb_policy_limit(policy, i, &name, NULL, NULL);
        if (find_name(self, name) == self->name_count && self->name_count < CB_MAX_LIMITS) {
            memcpy(self->names[self->name_count++], name, strlen(name) + 1);
        }
    }
}

cb_status cbi_named_outcomes_place(const cbi_named_outcomes *self, const char *name,
                                   size_t *place) {
    *place = find_name(self, name);
    return *place < self->name_count
               ? CB_OK
               : CBI_FAIL(CB_ERROR_ARGUMENT,
                          "the outcome \"%s\" is unknown: the service has no limit on it", name);
}

/* The link to the round's node, or else the NULL that ends its chain. */
static node **find_link(const cbi_named_outcomes *self, uint64_t number) {
    node **link = &self->buckets[number % self->bucket_count];
    while (*link && (*link)->round.number != number) {
        link = &(*link)->next;
    }
    return link;
}

static cb_status reserve_list(cbi_outcome_list *list, size_t more) {
    cbi_round_outcomes *items =
        cbi_grow(list->items, &list->capacity, list->count + more, sizeof *items);
    if (!items) {
        return CB_ERROR_MEMORY;
    }
    list->items = items;
    return CB_OK;
}

cb_status cbi_named_outcomes_put(cbi_named_outcomes *self, uint64_t number, size_t place,
                                 double value, bool is_for_journal) {
    CBI_TRY(is_for_journal ? reserve_list(&self->fresh, 1) : CB_OK);
    node **link = find_link(self, number);
    if (!*link) {
        node *added = self->spares ? self->spares : cbi_allocate(1, sizeof *added);
        if (!added) {
            return CB_ERROR_MEMORY;
        }
        self->node_count += !self->spares;
        self->spares = added->next;
        *added = (node){.round.number = number};
        for (size_t i = 0; i < CB_MAX_LIMITS; i++) {
            added->round.values[i] = NAN;
        }
        *link = added;
    }
    (*link)->round.values[place] = value;
    if (is_for_journal) {
        cbi_outcome_list *list = &self->fresh;
        list->count -= list->count > 0 && list->items[list->count - 1].number == number;
        list->items[list->count++] = (*link)->round;
    }
    return CB_OK;
}

bool cbi_named_outcomes_get(const cbi_named_outcomes *self, uint64_t number,
                            cbi_round_outcomes *found) {
    const node *own = *find_link(self, number);
    if (own) {
        *found = own->round;
    }
    return own != NULL;
}

void cbi_named_outcomes_forget(cbi_named_outcomes *self, uint64_t number) {
    node **link = find_link(self, number), *own = *link;
    if (own) {
        *link = own->next;
        own->next = self->spares;
        self->spares = own;
    }
}

cb_status cbi_named_outcomes_take(cbi_named_outcomes *self) {
    cbi_outcome_list *fresh = &self->fresh, *all = &self->unwritten;
    if (all->count == 0) {
        cbi_outcome_list empty = *all;
        *all = *fresh;
        *fresh = empty;
    } else if (fresh->count > 0) {
        CBI_TRY(reserve_list(all, fresh->count));
        memcpy(all->items + all->count, fresh->items, fresh->count * sizeof *all->items);
        all->count += fresh->count;
        fresh->count = 0;
    }
    return CB_OK;
}

size_t cbi_named_outcomes_memory(const cbi_named_outcomes *self) {
    size_t buckets = self->name_count > 0 ? self->bucket_count : 0;
    return buckets * sizeof(node *) + self->node_count * sizeof(node) +
           self->fresh.capacity * sizeof(cbi_round_outcomes);
}

static void free_chain(node *first) {
    while (first) {
        node *next = first->next;
        free(first);
        first = next;
    }
}

void cbi_named_outcomes_free(cbi_named_outcomes *self) {
    for (size_t i = 0; self->buckets && i < self->bucket_count; i++) {
        free_chain(self->buckets[i]);
    }
    free_chain(self->spares);
    free((void *)self->buckets);
    free(self->fresh.items);
    free(self->unwritten.items);
}

size_t cbi_named_outcomes_pack(const cbi_named_outcomes *self, const cbi_round_outcomes *round,
                               unsigned char bytes[CBI_MOST_OUTCOME_BYTES]) {
    cbi_archive archive = {0};
    archive.target = bytes;
    for (size_t i = 0; i < CB_MAX_LIMITS; i++) {
        if (!isnan(round->values[i])) {
            cbi_archive_name(&archive, (char *)self->names[i], sizeof self->names[i]);
            cbi_archive_bits(&archive, &(double){round->values[i]});
        }
    }
    return archive.position;
}

cb_status cbi_named_outcomes_unpack(const unsigned char *bytes, size_t size,
                                    cb_status (*take)(void *user, const char *name, double value),
                                    void *user) {
    cbi_archive archive = {bytes, .end = size, .reading = true};
    while (archive.position < size && archive.status == CB_OK) {
        char name[CB_MAX_OUTCOME_LENGTH + 1];
        double value = 0;
        cbi_archive_name(&archive, name, sizeof name);
        cbi_archive_real(&archive, &value, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE, "outcome");
        CBI_TRY(cbi_archive_check(&archive, name[0], "outcome") ? take(user, name, value) : CB_OK);
    }
    return archive.status;
}
