#include "logs/journal.h"

journal journal_read(const char *folder, const log_rules *rules, report *result) {
    if (any_csv_flag(rules) || rules->format || rules->table.records) {
        die("%s is a folder, and the flags for reading a file do not apply to a journal", folder);
    }
    journal self = {0};
    must(cb_service_read_journal(folder, &self.checkpoint, &self.rounds));
    size_t count = cb_log_size(self.rounds);
    if (count == 0) {
        die("the journal in %s holds no finished round", folder);
    }
    remark("read %s as a service's journal: %zu round%s, up to the first that still waits", folder,
           count, plural(count));
    report_line(result, "Journal", "%s: %zu round%s", folder, count, plural(count));
    json_add_text(result->json, "file", folder);
    report_number(result, "rows", (double)count);
    double mean = cb_log_mean_reward(self.rounds);
    report_line(result, "Reward", "mean %.6g", mean);
    report_number(result, "logged_reward", mean);
    return self;
}

void journal_free(journal *self) {
    cb_policy_destroy(self->checkpoint);
    cb_log_destroy(self->rounds);
}
