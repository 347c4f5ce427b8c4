#include "service/delays.h"

#include <math.h>

#include "core/random.h"
#include "service/constants.h"
#include "service/ledger.h"

unsigned cbi_delay_group_of(const cb_decision *decision, const cb_space *space) {
    const cbi_round *round = &decision->round;
    const cbi_shape *shape = &decision->shape;
    const double *action = decision->values + shape->context_dim;
    if (round->fixed_arm) {
        return (unsigned)(round->arm % CBI_GROUPS);
    }
    if (shape->record_action) {
        const uint64_t *words = cbi_snapshot_record(round->offer, round->arm);
        return (unsigned)(cbi_digest_of(words, (size_t)words[0] * sizeof *words).low % CBI_GROUPS);
    }
    if (!cbi_is_continuous(shape)) {
        return (unsigned)(cbi_digest_of(action, shape->action_dim * sizeof *action).low %
                          CBI_GROUPS);
    }
    uint64_t cell = 0;
    for (size_t i = 0; i < shape->action_dim; i++) {
        cell = cbi_random_mix(cell +
                              cbi_bits_of(floor(CBI_CELLS_A_SIDE * action[i] / space->scale[i])));
    }
    return (unsigned)(cell % CBI_GROUPS);
}

double cbi_delay_place(double delay) {
    return delay > 0
               ? cbi_clamp(CBI_BINS_AN_OCTAVE * log2(delay) + CBI_BIN_OF_ONE, 0, CBI_DELAY_BINS - 1)
               : 0;
}

static void halve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] /= 2;
    }
}

static void count_recent(cbi_delays *self, size_t bin, double count) {
    self->recent[bin] += count;
    self->recent_count += count;
    if (self->recent_count > CBI_DELAY_MEMORY) {
        halve(self->recent, CBI_DELAY_BINS);
        self->recent_count /= 2;
    }
}

void cbi_delays_hear(cbi_delays *self, unsigned group, double delay, double reward, double amount) {
    size_t bin = (size_t)ceil(cbi_delay_place(delay));
    self->groups[group].arrived[bin] += amount;
    count_recent(self, bin, 1);
    self->lowest = self->heard == 0 || reward < self->lowest ? reward : self->lowest;
    self->highest = self->heard == 0 || reward > self->highest ? reward : self->highest;
    self->heard++;
}

void cbi_delays_hear_late(cbi_delays *self, double delay, double count) {
    count_recent(self, (size_t)ceil(cbi_delay_place(delay)), count);
}

/* Halving would part the rewards of open rounds from their count, so it waits until they are few.
 */
void cbi_delays_pass(cbi_delays *self, unsigned group, double open) {
    cbi_delay_group *own = &self->groups[group];
    if (++own->passed > CBI_DELAY_MEMORY + CBI_PASSED_OVER_OPEN * open) {
        halve(own->arrived, CBI_DELAY_BINS);
        own->chosen /= 2;
        own->paid /= 2;
        own->passed /= 2;
    }
}

/* While longer delays keep appearing, the longest is about the age of the service, so the wait
 * stays ahead of every round. */
double cbi_delays_wait(const cbi_delays *self) {
    size_t bin = CBI_DELAY_BINS - 1;
    for (double later = 0; bin > 0; bin--) {
        later += self->recent[bin];
        if (later > CBI_LATE_SHARE * self->recent_count) {
            break;
        }
    }
    double longest = exp2(((double)bin - CBI_BIN_OF_ONE) / CBI_BINS_AN_OCTAVE);
    double margin = CBI_WAIT_MARGIN + CBI_YOUNG_WAIT_MARGIN / fmax(self->recent_count, 1);
    return fmax(margin * longest, CBI_LEAST_WAIT);
}

double cbi_delays_first_wait(const cbi_delays *self, double wait) {
    return self->recent_count > 0 ? CBI_UNPAID_WAITS * wait : CBI_UNHEARD_WAIT;
}

/* Silence is 0 where a reward marks an event, be it a click or a complaint. Where rewards are costs
 * that vary, and some action nearly always reports one, silence is a failure and the worst there
 * is. */
double cbi_delays_missing_reward(const cbi_delays *self) {
    bool are_costs = self->highest <= 0 && self->lowest < self->highest;
    for (const cbi_delay_group *group = self->groups;
         are_costs && group < self->groups + CBI_GROUPS; group++) {
        if (group->paid >= fmax(CBI_FEWEST_COSTS, CBI_REPORTING_SHARE * group->chosen)) {
            return self->lowest;
        }
    }
    return 0;
}

static void transfer_count(cbi_archive *archive, double *count) {
    cbi_archive_real(archive, count, 0, 1e300, "count of rewards");
}

/* Only the bins from the first in use to the last. */
static void transfer_bins(cbi_archive *archive, double *bins) {
    size_t first = 0, end = CBI_DELAY_BINS;
    while (end > 0 && bins[end - 1] == 0) {
        end--;
    }
    while (first < end && bins[first] == 0) {
        first++;
    }
    cbi_archive_size(archive, &end, CBI_DELAY_BINS, "bin of delays");
    cbi_archive_size(archive, &first, end, "bin of delays");
    for (size_t bin = first; bin < end; bin++) {
        transfer_count(archive, &bins[bin]);
    }
}

void cbi_delays_transfer(cbi_archive *archive, cbi_delays *self) {
    for (cbi_delay_group *group = self->groups; group < self->groups + CBI_GROUPS; group++) {
        transfer_count(archive, &group->chosen);
        transfer_count(archive, &group->paid);
        transfer_count(archive, &group->passed);
        transfer_bins(archive, group->arrived);
    }
    transfer_bins(archive, self->recent);
    transfer_count(archive, &self->recent_count);
    transfer_count(archive, &self->heard);
    cbi_archive_real(archive, &self->lowest, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE, "reward");
    cbi_archive_real(archive, &self->highest, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE, "reward");
}
