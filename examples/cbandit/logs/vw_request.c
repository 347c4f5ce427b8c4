/* Which of VW's formats a log is read in, and whether the flags and the model suit it. */
#include <math.h>
#include <string.h>

#include "logs/vw_log.h"

const char *const vw_format_names[VW_FORMATS] = {"csv", "cb", "cb_adf", "dsjson", "ca"};

static vw_format format_named(const char *name) {
    for (vw_format format = VW_NONE; format < VW_FORMATS; format++) {
        if (strcmp(name, vw_format_names[format]) == 0) {
            return format;
        }
    }
    die("--format is \"%.60s\"; it takes csv, cb, cb_adf, ca or dsjson", name);
}

bool vw_is_asked(const log_rules *rules, const text_input *lines) {
    if (rules->format) {
        return format_named(rules->format) != VW_NONE;
    }
    g_autofree char *head = input_head(lines);
    return !rules->table.separator && vw_starts_file(head);
}

/* The text format that has the model's kind of action. */
static vw_format format_of_model(const model *learner) {
    if (!learner->policy || learner->actions.labels) {
        return VW_CB;
    }
    return learner->actions.candidates ? VW_CB_ADF : VW_CA;
}

static vw_format find_format(const log_file *log, text_input *lines) {
    if (log->rules->format) {
        return format_named(log->rules->format);
    }
    failure why;
    vw_format format = format_of_model(log->learner);
    if (!vw_find_format(lines, &format, &why) || !input_rewind(lines, &why)) {
        die("%s", why.text);
    }
    return format;
}

static void check_request(log_file *log, vw_format format) {
    const log_rules *rules = log->rules;
    log_rules unranged = *rules;
    unranged.low = unranged.high = NAN;
    if (any_csv_flag(format == VW_CA && !log->learner->policy ? &unranged : rules)) {
        die("%s is in VW's format %s, to which the flags for a table's columns do not apply; "
            "--format csv reads it as a table",
            log->name, vw_format_names[format]);
    }
    for (size_t i = 0; i < rules->kept.count; i++) {
        if (strcmp(rules->kept.words[i], "tag") != 0) {
            die("of VW's events, --keep takes only tag, which in DSJSON is the EventId");
        }
        log->kept[i] = "tag";
    }
    const model *learner = log->learner;
    if (learner->policy &&
        (!learner->columns.records || (learner->note && !learner->columns.open))) {
        die("%s is in VW's format %s, and the model takes a table's columns", log->name,
            vw_format_names[format]);
    }
    vw_format text = format == VW_DSJSON ? VW_CB_ADF : format;
    if (learner->policy &&
        (text != format_of_model(learner) || actions_sides(&learner->actions) > 1)) {
        static const char *const kinds[VW_FORMATS] = {
            [VW_CB] = "among arms", [VW_CB_ADF] = "among candidates", [VW_CA] = "one number"};
        die("%s is in VW's format %s, and the model does not choose %s; --format names another",
            log->name, vw_format_names[format], kinds[text]);
    }
}

vw_format vw_settle_format(log_file *log, text_input *lines) {
    vw_format format = find_format(log, lines);
    check_request(log, format);
    return format;
}
