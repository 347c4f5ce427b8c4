/* The algorithms by name. */
#include <cbandit/policy.h>

#include "algorithms/algorithm.h"
#include "core/names.h"

extern const cbi_algorithm cbi_linucb, cbi_kucb, cbi_cgpucb, cbi_ekucb, cbi_bkb, cbi_bbkb,
    cbi_supkucb, cbi_supekucb, cbi_hkucb_algorithm;
extern const cbi_algorithm cbi_bgd, cbi_nbgd, cbi_price, cbi_surface, cbi_trust_region;
extern const cbi_algorithm cbi_records_algorithm;

static const cbi_algorithm *const algorithms[] = {
    &cbi_linucb,
    &cbi_kucb,
    &cbi_cgpucb,
    &cbi_ekucb,
    &cbi_bkb,
    &cbi_bbkb,
    &cbi_supkucb,
    &cbi_supekucb,
    &cbi_bgd,
    &cbi_nbgd,
    &cbi_price,
    &cbi_surface,
    &cbi_trust_region,
    &cbi_records_algorithm,
    &cbi_hkucb_algorithm,
};

#define ALGORITHM_COUNT (sizeof algorithms / sizeof algorithms[0])

static const cbi_algorithm *find(const char *name, cb_space_kind kind) {
    if (strcmp(name, "auto") == 0) {
        name = kind == CB_SPACE_BOX ? "nbgd" : kind == CB_SPACE_PRICE ? "price" : "ekucb";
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
    return algorithm && cbi_option_in(cbi_algorithm_options(algorithm), (cbi_option)option);
}

int cb_algorithm_takes(const char *algorithm, const char *option) {
    for (size_t i = 0; algorithm && option && i < CBI_OPT_COUNT; i++) {
        if (strcmp(option, cb_option_name(i)) == 0) {
            return takes(find(algorithm, CB_SPACE_ARMS), i) ||
                   takes(find(algorithm, CB_SPACE_BOX), i) ||
                   (strcmp(algorithm, "auto") == 0 && takes(&cbi_records_algorithm, i));
        }
    }
    return 0;
}

/* nbgd keeps the boxes that it does best in, and any host that sets one of its own options. */
static const cbi_algorithm *for_box(const cb_space *box, const cb_options *options) {
    enum { SURFACE_COLUMNS = 128, TRUST_COLUMNS = 512 }; /* a round costs their square */
    bool is_guided = box->has_start || cbi_space_has_scale(box);
    if ((options && (options->chosen & cbi_nbgd.options & ~cbi_surface.options)) ||
        cbi_option_integer(options, CBI_OPT_ADAPT) == CBI_OFF ||
        box->shape.context_dim > TRUST_COLUMNS || !(is_guided || cbi_space_is_bounded(box))) {
        return &cbi_nbgd;
    }
    return is_guided || box->shape.action_dim > 2 || box->shape.context_dim > SURFACE_COLUMNS
               ? &cbi_trust_region
               : &cbi_surface;
}

/* ekucb keeps any host that sets an option that hkucb lacks. */
static const cbi_algorithm *for_arms(const cb_options *options) {
    bool needs_ekucb =
        (options && (options->chosen & ~cbi_algorithm_options(&cbi_hkucb_algorithm))) ||
        cbi_option_integer(options, CBI_OPT_ADAPT) == CBI_OFF;
    return needs_ekucb ? &cbi_ekucb : &cbi_hkucb_algorithm;
}

cb_status cbi_algorithm_find(const char *name, const cb_space *space, const cb_options *options,
                             const cbi_algorithm **algorithm) {
    cb_space_kind kind = space->shape.kind;
    bool has_records = cbi_has_records(&space->shape);
    name = has_records && strcmp(name, "auto") == 0 ? cbi_records_algorithm.name : name;
    bool is_auto = strcmp(name, "auto") == 0;
    const cbi_algorithm *found = is_auto && kind == CB_SPACE_BOX    ? for_box(space, options)
                                 : is_auto && kind == CB_SPACE_ARMS ? for_arms(options)
                                                                    : find(name, kind);
    if (!found) {
        char names[256];
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "unknown algorithm \"%.64s\"; the nearest is \"%s\", of %s", name,
                        cbi_nearest_name(name, cb_algorithm_name),
                        cbi_list_names(cb_algorithm_name, names, sizeof names));
    }
    if (has_records != (found == &cbi_records_algorithm)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "a space %s CB_RECORD is unsupported by %s; \"auto\" plays every space",
                        has_records ? "with" : "without", name);
    }
    if (!(found->spaces & (1U << kind))) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "playing %s is unsupported by %s; \"auto\" plays every space",
                        cbi_space_kind_text(kind), name);
    }
    CBI_TRY(cbi_options_check(options, cbi_algorithm_options(found), found->name));
    *algorithm = found;
    return CB_OK;
}
