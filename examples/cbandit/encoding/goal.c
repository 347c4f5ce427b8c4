#include "encoding/goal.h"

const char *const goal_names[GOALS] = {"", "maximize", "minimize"};

static bool has_word(const char *name, const char *words) {
    g_autofree char *pattern =
        g_strdup_printf("((?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:%s)(?![a-z])", words);
    return g_regex_match_simple(pattern, name, 0, 0);
}

static bool is_named_like_a_cost(const char *name) {
    return has_word(name,
                    "costs?|loss(es)?|latenc(y|ies)|errors?|regrets?|penalty|delays?|(run)?times?|"
                    "duration|elapsed|(milli|micro|nano)?sec(ond)?s?|ms|r?mse|mae|failures?") &&
           !has_word(name, "rewards?|neg(ative|ated)?|minus|saved|savings?");
}

bool goal_settle(goal *aim, goal_flags flags, const char *column, failure *why) {
    if (flags.minimize && flags.maximize) {
        return failed(why, "give --minimize or --maximize, not both");
    }
    if (flags.minimize || flags.maximize) {
        *aim = flags.minimize ? GOAL_MINIMIZE : GOAL_MAXIMIZE;
    } else if (*aim == GOAL_UNSAID && is_named_like_a_cost(column)) {
        return failed(why,
                      "column \"%.60s\" is named like a cost; give --minimize to keep it low, or "
                      "--maximize if higher is better",
                      column);
    } else if (*aim == GOAL_UNSAID) {
        *aim = GOAL_MAXIMIZE;
    }
    return true;
}
