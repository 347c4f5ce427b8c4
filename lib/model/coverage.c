#include "model/coverage.h"

#define GROWTH 4.0

static size_t count_parts(size_t arm_count, bool shared) {
    return shared ? cbi_min(arm_count, CBI_MOST_SHARED_PARTS) : arm_count;
}

static void find_owed(cbi_coverage *coverage) {
    coverage->owed = 0;
    double due = (double)coverage->part_count;
    while (due > 0 && due <= coverage->total) {
        coverage->owed++;
        due *= GROWTH;
    }
}

cb_status cbi_coverage_reserve(cbi_coverage *coverage, size_t arm_count, bool shared) {
    return cbi_array_reserve(&coverage->plays, count_parts(arm_count, shared));
}

void cbi_coverage_resize(cbi_coverage *coverage, size_t arm_count, bool shared) {
    coverage->arm_count = arm_count;
    coverage->part_count = count_parts(arm_count, shared);
    find_owed(coverage);
}

void cbi_coverage_count(cbi_coverage *coverage, size_t arm) {
    if (arm < coverage->arm_count) {
        coverage->plays.data[cbi_coverage_part(coverage, arm)]++;
        coverage->total++;
        find_owed(coverage);
    }
}

bool cbi_coverage_may_owe(const cbi_coverage *coverage) {
    bool owes = coverage->part_count == coverage->arm_count;
    for (size_t part = 0; !owes && part < coverage->part_count; part++) {
        owes = coverage->plays.data[part] < coverage->owed;
    }
    return owes && coverage->owed > 0;
}

void cbi_coverage_transfer(cbi_archive *archive, cbi_coverage *coverage) {
    double total = 0;
    for (size_t part = 0; part < coverage->part_count; part++) {
        cbi_archive_real(archive, &coverage->plays.data[part], 0, 0x1p62,
                         "count of an arm's rounds");
        total += coverage->plays.data[part];
    }
    if (cbi_archive_loading(archive)) {
        coverage->total = total;
        find_owed(coverage);
    }
}

cbi_plays cbi_coverage_since(const cbi_coverage *coverage, const cbi_coverage *earlier) {
    cbi_plays plays = {.part_count = coverage->part_count};
    for (size_t part = 0; part < plays.part_count; part++) {
        double before = earlier && part < earlier->part_count ? earlier->plays.data[part] : 0;
        double now = coverage->plays.data[part];
        plays.counts[part] = now > before ? (size_t)(now - before) : 0;
    }
    return plays;
}

void cbi_coverage_add(cbi_coverage *coverage, const cbi_plays *plays) {
    for (size_t part = 0; part < cbi_min(plays->part_count, coverage->part_count); part++) {
        coverage->plays.data[part] += (double)plays->counts[part];
        coverage->total += (double)plays->counts[part];
    }
    find_owed(coverage);
}

void cbi_plays_transfer(cbi_archive *archive, cbi_plays *plays, size_t rounds) {
    cbi_archive_size(archive, &plays->part_count, CBI_MOST_SHARED_PARTS, "count of parts");
    for (size_t part = 0; part < plays->part_count && archive->status == CB_OK; part++) {
        cbi_archive_size(archive, &plays->counts[part], rounds, "count of a part's rounds");
    }
}
