#include "logs/journal.h"

#include "export/export.h"
#include "logs/limits.h"

bool journal_is_input(const text_input *lines, const log_rules *rules) {
    return !lines || (!rules->format && export_starts_file(lines));
}

journal journal_read_folder(const char *folder, bool salvages) {
    cb_policy *policy = NULL;
    cb_log *rounds = NULL;
    size_t lost = 0;
    cb_status status = salvages ? cb_service_salvage_journal(folder, &policy, &rounds, &lost)
                                : cb_service_read_journal(folder, &policy, &rounds);
    if (status == CB_ERROR_FORMAT && !salvages) {
        die("%s; `export --salvage' writes what is sound", cb_last_error());
    }
    must(status);
    if (lost > 0) {
        remark("left out %zu damaged round%s", lost, plural(lost));
    }
    size_t count = cb_log_size(rounds);
    if (count == 0) {
        die("the journal in %s holds no finished round", folder);
    }
    remark("read %s as a service's journal: %zu round%s, up to the first that still waits", folder,
           count, plural(count));
    return (journal){model_of_policy(policy, folder), rounds};
}

journal journal_read(const char *path, text_input *lines, const log_rules *rules,
                     const cb_policy *policy, report *result) {
    if (any_csv_flag(rules) || rules->format || rules->table.records) {
        die("%s is a %s, and the flags for reading a file do not apply to a journal", path,
            lines ? "journal's export (--format csv reads it as any table)" : "folder");
    }
    journal self =
        lines ? export_read(lines, &rules->table, policy) : journal_read_folder(path, false);
    size_t count = cb_log_size(self.rounds);
    if (lines) {
        remark("read %s as the export of a journal: %zu round%s", path, count, plural(count));
    }
    report_line(result, "Journal", "%s: %zu round%s", path, count, plural(count));
    json_add_text(result->json, "file", path);
    report_number(result, "rows", (double)count);
    double mean = cb_log_mean_reward(self.rounds);
    report_line(result, "Reward", "mean %.6g", mean);
    report_number(result, "logged_reward", mean);
    return self;
}

static bool are_equal(const cJSON *left, const cJSON *right) {
    return (!left && !right) || cJSON_Compare(left, right, true);
}

static bool are_same_column(const cJSON *left, const cJSON *right) {
    return are_equal(json_member(left, "name"), json_member(right, "name")) &&
           are_equal(json_member(left, "categories"), json_member(right, "categories")) &&
           are_equal(json_member(left, "marks_missing"), json_member(right, "marks_missing"));
}

/* As far as both lists go, since arms may have been added. */
static bool start_alike(const cJSON *left, const cJSON *right,
                        bool (*alike)(const cJSON *, const cJSON *)) {
    left = left ? left->child : NULL;
    right = right ? right->child : NULL;
    while (left && right && alike(left, right)) {
        left = left->next;
        right = right->next;
    }
    return !left || !right;
}

static bool labels_agree(const cb_space *left, const cb_space *right) {
    for (size_t arm = 0; arm < cb_space_arm_count(left); arm++) {
        const char *label = cb_space_label(left, arm);
        if (label && cb_space_label(right, arm) && cb_space_find_label(right, label) != arm) {
            return false;
        }
    }
    return true;
}

void journal_check_fits(const journal *self, const cb_policy *policy) {
    const char *other_arms = "the model numbers its arms otherwise than the journal does; "
                             "`inspect' lists both";
    if (!labels_agree(cb_policy_space(self->checkpoint.policy), cb_policy_space(policy))) {
        die("%s", other_arms);
    }
    const cb_space *knobs = self->checkpoint.actions.knobs;
    if (knobs && cb_space_kind_of(cb_policy_space(policy)) == CB_SPACE_KNOBS) {
        char *texts[] = {json_text(knobs_to_json(knobs), false),
                         json_text(knobs_to_json(cb_policy_space(policy)), false)};
        if (g_strcmp0(texts[0], texts[1]) != 0) {
            die("the model's knobs are not the journal's; `inspect' lists both");
        }
        cJSON_free(texts[0]);
        cJSON_free(texts[1]);
    }
    cJSON *own = cJSON_Parse(cb_policy_note(self->checkpoint.policy));
    cJSON *other = cJSON_Parse(cb_policy_note(policy));
    if (json_member(own, "cbandit_tool") && json_member(other, "cbandit_tool")) {
        bool by_name = cb_space_context_dim(cb_policy_space(policy)) == CB_RECORD;
        if (!start_alike(json_member(own, "labels"), json_member(other, "labels"), are_equal)) {
            die("%s", other_arms);
        }
        if (!by_name && !start_alike(json_member(own, "columns"), json_member(other, "columns"),
                                     are_same_column)) {
            die("the model's columns or categories are not the journal's; `inspect' lists both");
        }
    }
    cJSON_Delete(own);
    cJSON_Delete(other);
}

void journal_give_limits(const journal *self, cb_policy *policy, const log_rules *rules) {
    limits_inherit(policy, self->checkpoint.policy);
    limits_set(policy, &rules->limits);
}

void journal_free(journal *self) {
    model_free(&self->checkpoint);
    cb_log_destroy(self->rounds);
}
