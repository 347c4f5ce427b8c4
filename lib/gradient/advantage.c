#include "gradient/advantage.h"

#include <math.h>

#include "gradient/constants.h"

/* Keeps errors clear of the denormals while rewards are constant. */
static const double SMALLEST_DEVIATION = 1e-200;

/* The median, and the smaller gap beside it: neither depends on the wildest of the three. */
static void open_with(cbi_advantage *gauge, double reward) {
    double *kept = gauge->opening;
    kept[gauge->opened++] = reward;
    if (gauge->opened == CBI_OPENING_REWARDS) {
        double low = fmin(fmin(kept[0], kept[1]), kept[2]);
        double high = fmax(fmax(kept[0], kept[1]), kept[2]);
        gauge->level = fmax(fmin(kept[0], kept[1]), fmin(fmax(kept[0], kept[1]), kept[2]));
        gauge->deviation = fmin(gauge->level - low, high - gauge->level);
    }
}

static void follow_streak(cbi_advantage *gauge, double size) {
    if (size <= LARGEST_ERROR * gauge->deviation) {
        gauge->streak = 0;
        return;
    }
    gauge->least_of_streak = gauge->streak++ > 0 ? fmin(gauge->least_of_streak, size) : size;
    if (gauge->streak >= CONVINCING_STREAK || gauge->deviation == 0) {
        gauge->deviation = gauge->least_of_streak;
        gauge->streak = 0;
    }
}

double cbi_advantage_measure(cbi_advantage *gauge, double reward, double lead, double share) {
    if (gauge->opened < CBI_OPENING_REWARDS) {
        open_with(gauge, reward);
        return 0;
    }
    double error = (reward - gauge->level) - lead;
    follow_streak(gauge, fabs(error));
    if (gauge->deviation == 0) {
        return 0;
    }
    double believed = fmin(fmax(error / gauge->deviation, -LARGEST_ERROR), LARGEST_ERROR);
    double growth = sqrt(1 + share * (believed * believed - 1));
    gauge->deviation = fmax(gauge->deviation * growth, SMALLEST_DEVIATION);
    return believed / growth;
}

void cbi_advantage_transfer(cbi_archive *archive, cbi_advantage *gauge) {
    const double most = 1e150;
    cbi_archive_size(archive, &gauge->opened, CBI_OPENING_REWARDS, "count of first rewards");
    for (size_t i = 0; i < CBI_OPENING_REWARDS; i++) {
        cbi_archive_real(archive, &gauge->opening[i], -most, most, "first reward");
    }
    cbi_archive_real(archive, &gauge->level, -most, most, "reward level");
    cbi_archive_real(archive, &gauge->deviation, 0, most, "reward deviation");
    cbi_archive_size(archive, &gauge->streak, UINT32_MAX, "streak");
    cbi_archive_real(archive, &gauge->least_of_streak, 0, most, "streak");
}
