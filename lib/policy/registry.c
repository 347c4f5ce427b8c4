/* The algorithms by name. */
#include <cbandit/policy.h>

#include "core/algorithm.h"
#include "core/names.h"
#include "policy/encoded.h"

extern const cbi_algorithm cbi_linucb, cbi_kucb, cbi_cgpucb, cbi_ekucb, cbi_bkb, cbi_bbkb,
    cbi_supkucb, cbi_supekucb, cbi_bgd, cbi_nbgd, cbi_price, cbi_surface, cbi_trust_region,
    cbi_hkucb, cbi_knobs;

/* A name with no algorithm leaves the choice to the space. */
static const struct {
    const char *name;
    const cbi_algorithm *algorithm;
} entries[] = {
    {"auto", NULL},
    {"linucb", &cbi_linucb},
    {"kucb", &cbi_kucb},
    {"cgpucb", &cbi_cgpucb},
    {"ekucb", &cbi_ekucb},
    {"bkb", &cbi_bkb},
    {"bbkb", &cbi_bbkb},
    {"supkucb", &cbi_supkucb},
    {"supekucb", &cbi_supekucb},
    {"bgd", &cbi_bgd},
    {"nbgd", &cbi_nbgd},
    {"price", &cbi_price},
    {"surface", &cbi_surface},
    {"trust", &cbi_trust_region},
    {"records", NULL},
    {"hkucb", &cbi_hkucb},
    {"knobs", &cbi_knobs},
};

#define ENTRY_COUNT (sizeof entries / sizeof entries[0])

/* The most columns for which "auto" is surface, whose round costs their square. */
enum { SURFACE_COLUMNS = 128 };

/* The same for trust. */
enum { TRUST_COLUMNS = 512 };

const char *cb_algorithm_name(size_t index) {
    return index < ENTRY_COUNT ? entries[index].name : NULL;
}

/* ENTRY_COUNT for an unknown name. */
static size_t find_entry(const char *name) {
    size_t entry = 0;
    while (entry < ENTRY_COUNT && strcmp(name, entries[entry].name) != 0) {
        entry++;
    }
    return entry;
}

/* Of all that "auto" can be under adapt=on. */
static cbi_option_set options_of_auto(void) {
    return cbi_algorithm_options(&cbi_hkucb) | cbi_algorithm_options(&cbi_price) |
           cbi_algorithm_options(&cbi_surface) | cbi_algorithm_options(&cbi_trust_region) |
           cbi_algorithm_options(&cbi_nbgd) | cbi_algorithm_options(&cbi_knobs);
}

int cb_algorithm_takes(const char *algorithm, const char *option) {
    size_t entry = algorithm && option ? find_entry(algorithm) : ENTRY_COUNT;
    for (size_t i = 0; entry < ENTRY_COUNT && i < CBI_OPT_COUNT; i++) {
        if (strcmp(option, cb_option_name(i)) == 0) {
            const cbi_algorithm *found = entries[entry].algorithm;
            return cbi_option_in(found ? cbi_algorithm_options(found) : options_of_auto(),
                                 (cbi_option)i);
        }
    }
    return 0;
}

static const cbi_algorithm *for_box(const cb_space *box) {
    bool is_guided = box->has_start || cbi_space_has_scale(box);
    if (box->shape.context_dim > TRUST_COLUMNS || !(is_guided || cbi_space_is_bounded(box))) {
        return &cbi_nbgd;
    }
    return is_guided || box->shape.action_dim > 2 || box->shape.context_dim > SURFACE_COLUMNS
               ? &cbi_trust_region
               : &cbi_surface;
}

static const cbi_algorithm *for_space(const cb_space *space, const cb_options *options) {
    bool adapts = cbi_option_integer(options, CBI_OPT_ADAPT) == CBI_ON;
    switch (space->shape.kind) {
    case CB_SPACE_PRICE:
        return &cbi_price;
    case CB_SPACE_KNOBS:
        return &cbi_knobs;
    case CB_SPACE_BOX:
        return adapts ? for_box(space) : &cbi_nbgd;
    default:
        return adapts ? &cbi_hkucb : &cbi_ekucb;
    }
}

static bool plays(const cbi_algorithm *algorithm, const cb_space *space) {
    return algorithm->spaces & (1U << space->shape.kind);
}

static cbi_option_set options_in(const cbi_algorithm *algorithm, const cb_space *space) {
    return cbi_algorithm_options(algorithm) |
           (cbi_has_records(&space->shape) ? CBI_ENCODER_OPTIONS : 0);
}

static bool suits(const cbi_algorithm *algorithm, const cb_space *space, cbi_option_set options) {
    return algorithm && plays(algorithm, space) && !(options & ~options_in(algorithm, space));
}

/* One that plays the space and takes the options, or NULL. Those that scale come first. */
static const cbi_algorithm *find_taker(const cb_space *space, cbi_option_set options) {
    bool is_box = space->shape.kind == CB_SPACE_BOX;
    const cbi_algorithm *taker =
        is_box && suits(&cbi_nbgd, space, options) ? &cbi_nbgd : &cbi_ekucb;
    for (size_t i = 0; i < ENTRY_COUNT && !suits(taker, space, options); i++) {
        taker = entries[i].algorithm;
    }
    return suits(taker, space, options) ? taker : NULL;
}

static cb_status check_options_of_auto(const cbi_algorithm *algorithm, const cb_space *space,
                                       const cb_options *options) {
    cbi_option_set stray = options ? options->chosen & ~options_in(algorithm, space) : 0;
    cbi_option_set first = stray & -stray;
    const cbi_algorithm *taker = stray ? find_taker(space, options->chosen) : NULL;
    taker = stray && !taker ? find_taker(space, first) : taker;
    return taker ? CBI_FAIL(CB_ERROR_OPTION,
                            "\"auto\" is %s here, which does not use option %s; leave it out, or "
                            "name an algorithm that takes it, such as %s",
                            algorithm->name, cb_option_name((size_t)__builtin_ctzll(first)),
                            taker->name)
                 : CB_OK;
}

cb_status cbi_algorithm_find(const char *name, const cb_space *space, const cb_options *options,
                             const cbi_algorithm **algorithm) {
    size_t entry = find_entry(name);
    if (entry == ENTRY_COUNT) {
        char names[256];
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "unknown algorithm \"%.64s\"; the nearest is \"%s\", of %s", name,
                        cbi_nearest_name(name, cb_algorithm_name),
                        cbi_list_names(cb_algorithm_name, names, sizeof names));
    }
    const cbi_algorithm *found = entries[entry].algorithm;
    if (!found) {
        found = for_space(space, options);
        CBI_TRY(check_options_of_auto(found, space, options));
    }
    if (!plays(found, space)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "playing %s is unsupported by %s; \"auto\" plays every space",
                        cbi_space_kind_text(space->shape.kind), name);
    }
    CBI_TRY(cbi_options_check(options, options_in(found, space), found->name));
    *algorithm = found;
    return CB_OK;
}
