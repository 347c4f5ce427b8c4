#include "policy/surprise.h"

#include <math.h>

/* An error counts for at most this many deviations, unless a streak of them shows that the
 * deviation is out of date. */
static const double LARGEST_ERROR = 6;
enum { CONVINCING_STREAK = 3 };

/* Keeps errors clear of the denormals while rewards are constant. */
static const double SMALLEST_DEVIATION = 1e-200;

/* The median, and the smaller gap beside it: neither depends on the wildest of the three. */
static void open_with(cbi_surprise *surprise, double reward) {
    double *kept = surprise->opening;
    kept[surprise->opened++] = reward;
    if (surprise->opened == CBI_OPENING_REWARDS) {
        double low = fmin(fmin(kept[0], kept[1]), kept[2]);
        double high = fmax(fmax(kept[0], kept[1]), kept[2]);
        surprise->level = fmax(fmin(kept[0], kept[1]), fmin(fmax(kept[0], kept[1]), kept[2]));
        surprise->deviation = fmin(surprise->level - low, high - surprise->level);
    }
}

static void follow_streak(cbi_surprise *surprise, double size) {
    if (size <= LARGEST_ERROR * surprise->deviation) {
        surprise->streak = 0;
        return;
    }
    surprise->least_of_streak =
        surprise->streak++ > 0 ? fmin(surprise->least_of_streak, size) : size;
    if (surprise->streak == CONVINCING_STREAK || surprise->deviation == 0) {
        surprise->deviation = surprise->least_of_streak;
        surprise->streak = 0;
    }
}

double cbi_surprise_measure(cbi_surprise *surprise, double reward, double lead, double share) {
    if (surprise->opened < CBI_OPENING_REWARDS) {
        open_with(surprise, reward);
        return 0;
    }
    double error = (reward - surprise->level) - lead;
    follow_streak(surprise, fabs(error));
    if (surprise->deviation == 0) {
        return 0;
    }
    double believed = fmin(fmax(error / surprise->deviation, -LARGEST_ERROR), LARGEST_ERROR);
    double growth = sqrt(1 + share * (believed * believed - 1));
    surprise->deviation = fmax(surprise->deviation * growth, SMALLEST_DEVIATION);
    return believed / growth;
}

void cbi_surprise_transfer(cbi_archive *archive, cbi_surprise *surprise) {
    const double most = 1e150;
    cbi_archive_size(archive, &surprise->opened, CBI_OPENING_REWARDS, "count of first rewards");
    for (size_t i = 0; i < CBI_OPENING_REWARDS; i++) {
        cbi_archive_real(archive, &surprise->opening[i], -most, most, "first reward");
    }
    cbi_archive_real(archive, &surprise->level, -most, most, "reward level");
    cbi_archive_real(archive, &surprise->deviation, 0, most, "reward deviation");
    cbi_archive_size(archive, &surprise->streak, CONVINCING_STREAK - 1, "streak");
    cbi_archive_real(archive, &surprise->least_of_streak, 0, most, "streak");
}
