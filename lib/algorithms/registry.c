/* The algorithms by name. */
#include <cbandit/policy.h>

#include "algorithms/algorithm.h"
#include "core/names.h"

extern const cbi_algorithm cbi_linucb, cbi_kucb, cbi_cgpucb, cbi_ekucb, cbi_bkb, cbi_bbkb,
    cbi_supkucb, cbi_supekucb;
extern const cbi_algorithm cbi_bgd, cbi_nbgd;

static const cbi_algorithm *const algorithms[] = {
    &cbi_linucb, &cbi_kucb,    &cbi_cgpucb,   &cbi_ekucb, &cbi_bkb,
    &cbi_bbkb,   &cbi_supkucb, &cbi_supekucb, &cbi_bgd,   &cbi_nbgd,
};

#define ALGORITHM_COUNT (sizeof algorithms / sizeof algorithms[0])

static const cbi_algorithm *find(const char *name, cb_space_kind kind) {
    if (strcmp(name, "auto") == 0) {
        name = kind == CB_SPACE_BOX ? "nbgd" : "ekucb";
    }
    for (size_t i = 0; i < ALGORITHM_COUNT; i++) {
        if (strcmp(name, algorithms[i]->name) == 0) {
            return algorithms[i];
        }
    }
    return NULL;
}

const char *cb_algorithm_name(size_t index) {
    return index == 0 ? "auto" : index <= ALGORITHM_COUNT ? algorithms[index - 1]->name : NULL;
}

static bool takes(const cbi_algorithm *algorithm, size_t option) {
    return algorithm && cbi_option_in(algorithm->options, (cbi_option)option);
}

int cb_algorithm_takes(const char *algorithm, const char *option) {
    for (size_t i = 0; algorithm && option && i < CBI_OPT_COUNT; i++) {
        if (strcmp(option, cb_option_name(i)) == 0) {
            return takes(find(algorithm, CB_SPACE_ARMS), i) ||
                   takes(find(algorithm, CB_SPACE_BOX), i);
        }
    }
    return 0;
}

cb_status cbi_algorithm_find(const char *name, const cb_space *space, const cb_options *options,
                             const cbi_algorithm **algorithm) {
    cb_space_kind kind = space->shape.kind;
    const cbi_algorithm *found = find(name, kind);
    if (!found) {
        char names[256];
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "unknown algorithm \"%.64s\"; the nearest is \"%s\", of %s", name,
                        cbi_nearest_name(name, cb_algorithm_name),
                        cbi_list_names(cb_algorithm_name, names, sizeof names));
    }
    if (cbi_has_records(&space->shape)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "records are unsupported by %s", name);
    }
    if (!(found->spaces & (1U << kind))) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "playing %s is unsupported by %s; \"auto\" plays every space",
                        cbi_space_kind_text(kind), name);
    }
    CBI_TRY(cbi_options_check(options, found->options, found->name));
    *algorithm = found;
    return CB_OK;
}
