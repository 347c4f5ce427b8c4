/* A line of VW's text: "action:cost:probability tag|namespace:scale name name:value ...". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/numbers.h"
#include "vw/vw.h"

/* Ends the text at the first `mark`, and returns what follows it, or NULL. */
static char *cut_at(char *text, char mark) {
    char *found = text ? strchr(text, mark) : NULL;
    if (found) {
        *found++ = '\0';
    }
    return found;
}

static double number_of(const char *text) {
    text += *text == '+';
    return plain_number(text, strlen(text));
}

static bool parse_feature(vw_event *self, const char *space, double scale, char *word,
                          size_t *unnamed, failure *why) {
    const char *rest = cut_at(word, ':');
    double value = rest ? number_of(rest) : 1;
    char place[32];
    if (!*word) {
        snprintf(place, sizeof place, "#%zu", (*unnamed)++);
        word = place;
    }
    if (!isnan(value)) {
        return vw_add_feature(self, space, word, NULL, scale * value, why);
    }
    char *end = NULL;
    if (!isfinite(g_ascii_strtod(rest, &end)) && !*end) {
        return failed(why, "feature \"%.60s\" is %.60s, which is no finite number", word, rest);
    }
    return vw_add_feature(self, space, word, rest, 1, why);
}

static bool parse_namespace(vw_event *self, char *text, failure *why) {
    bool named = *text && !g_ascii_isspace(*text);
    char *rest = NULL;
    char *word = strtok_r(text, " \t", &rest);
    const char *space = named ? word : "";
    const char *scale_text = named ? cut_at(word, ':') : NULL;
    double scale = scale_text ? number_of(scale_text) : 1;
    if (isnan(scale)) {
        return failed(why,
                      "namespace \"%.60s\" has the scale \"%.60s\", which is no number; a "
                      "feature needs a space after the bar",
                      space, scale_text);
    }
    size_t unnamed = 0;
    for (word = named ? strtok_r(NULL, " \t", &rest) : word; word;
         word = strtok_r(NULL, " \t", &rest)) {
        if (!parse_feature(self, space, scale, word, &unnamed, why)) {
            return false;
        }
    }
    return true;
}

/* Among candidates the line's place says which was played, and the label's number is ignored. */
static bool parse_action(vw_event *self, char *word, vw_format format, failure *why) {
    char *cost = cut_at(word, ':');
    const char *probability = cut_at(cost, ':');
    double action = format == VW_CA ? number_of(word) : (double)self->candidate_count;
    if (format == VW_CB) {
        guint64 arm = 0;
        if (!g_ascii_string_to_unsigned(word, 10, 0, CB_MAX_ARMS, &arm, NULL)) {
            return failed(why,
                          "\"%.60s\" is no action: a label is action:cost:probability, and an "
                          "action is a whole number (--format names another format)",
                          word);
        }
        g_array_append_vals(self->listed, &(size_t){arm}, 1);
        action = (double)arm;
    } else if (!(fabs(action) <= CB_MAX_MAGNITUDE)) {
        return failed(why, "\"%.60s\" is no action: a label is ca action:cost:density", word);
    }
    return !cost || vw_set_label(self, format, action, number_of(cost),
                                 probability ? number_of(probability) : 0, why);
}

/* The last word is a tag if it touches the bar or starts with an apostrophe. */
static void cut_tag(vw_event *self, char *label, bool has_bar) {
    bool touches = has_bar && *label && !g_ascii_isspace(label[strlen(label) - 1]);
    char *space = strrchr(g_strchomp(label), ' ');
    char *last = space ? space + 1 : label;
    if (touches || *last == '\'') {
        if (self->gap == VW_NO_LABEL && g_ascii_isdigit(*last) && strchr(last, ':')) {
            self->gap = VW_LABEL_IS_TAG;
        }
        if (!*self->tag) {
            self->tag = g_string_chunk_insert(self->texts, last + (*last == '\''));
        }
        *last = '\0';
    }
}

/* After a continuous label may come the density over the whole range, which is not needed. */
static bool starts_whole_density(const char *word, vw_format format) {
    return format == VW_CA && (strcmp(word, "pdf") == 0 || strcmp(word, "chosen_action") == 0);
}

bool vw_parse_text(vw_event *self, char *line, vw_format format, failure *why) {
    char *features = cut_at(line, '|');
    char *after_tab = cut_at(line, '\t');
    char *label = after_tab ? after_tab : line;
    if (after_tab && self->gap == VW_NO_LABEL && strchr(line, ':')) {
        self->gap = VW_LABEL_IS_TAG;
    }
    cut_tag(self, label, features != NULL);
    char *rest = NULL;
    char *word = strtok_r(label, " \t", &rest);
    bool shared = format == VW_CB_ADF && g_strcmp0(word, "shared") == 0;
    if (shared && self->line) {
        return failed(why, "a shared line must start its event, after a blank line");
    }
    self->candidate_count += format == VW_CB_ADF && !shared;
    if (format == VW_CA && g_strcmp0(word, "ca") == 0) {
        word = strtok_r(NULL, " \t", &rest);
    }
    for (; word && !shared && !starts_whole_density(word, format);
         word = strtok_r(NULL, " \t", &rest)) {
        if (!parse_action(self, word, format, why)) {
            return false;
        }
    }
    while (features) {
        char *next = cut_at(features, '|');
        if (!parse_namespace(self, features, why)) {
            return false;
        }
        features = next;
    }
    return true;
}
