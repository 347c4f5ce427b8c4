#include "engine/tails.h"

/* Actions whose excess is summed, of which those with a shift are kept. */
enum { MOST_SUMMED = 4 * CBI_MOST_TAILS };

typedef struct excess {
    uint64_t key;
    double sum, squares, mass;
} excess;

static size_t place_of(const excess *all, size_t count, uint64_t key) {
    size_t place = 0;
    while (place < count && all[place].key != key) {
        place++;
    }
    return place;
}

cbi_tails cbi_tails_fit(cbi_samples samples, const cbi_likelihood *likelihood) {
    excess all[MOST_SUMMED];
    size_t count = 0;
    bool is_relative = likelihood->kind == CBI_GAMMA;
    const cbi_sample *end = samples.items + samples.count;
    for (const cbi_sample *sample = samples.items; sample < end; sample++) {
        double lost = sample->weight * (sample->target - sample->tamed);
        size_t place = lost != 0 ? place_of(all, count, sample->key) : MOST_SUMMED;
        if (place < MOST_SUMMED) {
            all[place] = place < count ? all[place] : (excess){.key = sample->key};
            count += place == count;
            lost /= is_relative ? sample->at.mean : 1;
            all[place].sum += lost;
            all[place].squares += lost * lost;
        }
    }
    for (const cbi_sample *sample = samples.items; count > 0 && sample < end; sample++) {
        size_t place = place_of(all, count, sample->key);
        if (place < count) {
            all[place].mass += sample->weight;
        }
    }
    cbi_tails tails = {0};
    for (size_t i = 0; i < count && tails.count < CBI_MOST_TAILS; i++) {
        double size = (fabs(all[i].sum) - sqrt(all[i].squares)) / all[i].mass;
        if (size > 1e-9) {
            tails.keys[tails.count] = all[i].key;
            tails.shifts[tails.count++] =
                is_relative ? -log1p(size) : copysign(fmin(size, 1e9), all[i].sum);
        }
    }
    return tails;
}

void cbi_tails_transfer(cbi_archive *archive, cbi_tails *tails) {
    cbi_archive_size(archive, &tails->count, CBI_MOST_TAILS, "count of tails");
    for (size_t i = 0; i < tails->count; i++) {
        cbi_archive_u64(archive, &tails->keys[i]);
        cbi_archive_real(archive, &tails->shifts[i], -1e9, 1e9, "the shift of a tail");
    }
}
