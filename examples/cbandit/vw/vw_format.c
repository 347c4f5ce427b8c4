/* Whether a file is VW's, and in which of its formats. */
#include <string.h>

#include "vw/vw.h"

/* Enough for many events of the most candidates that a round may have. */
enum { LINES_SEARCHED = 20 * CB_MAX_CANDIDATES };

/* What may stand before the first bar, and a label as action:cost:probability. */
#define BEFORE_BAR "[^|,;\"\\r\\n]*"
#define LABEL "\\d+:[-+]?[\\d.]+(e[-+]?\\d+)?:(0?\\.\\d+|[01]\\.?0*|[\\d.]+e-\\d+)"
#define CONTINUOUS_LABEL "ca +[-+\\d.e]+:"
#define SLOT_LABEL "(ccb|slates) +(shared|action|slot)\\b[^|\\r\\n]*\\|"

static bool matches(const char *pattern, const char *text, GRegexCompileFlags flags) {
    return g_regex_match_simple(pattern, text, flags | G_REGEX_CASELESS, 0);
}

static bool is_json(const char *head) {
    return matches("^\\s*(\\[\\s*)?\\{\\s*\"[^\"\\r\\n]*\"\\s*:", head, 0) ||
           matches("^\\{.*\"_multi\"\\s*:", head, G_REGEX_MULTILINE);
}

bool vw_starts_file(const char *head) {
    if (!strchr(head, '|') && !strchr(head, '{')) {
        return false; /* as for most tables, which are spared the patterns */
    }
    head += strspn(head, " \t\r\n");
    if (is_json(head) || matches("^shared( +'\\S*)? +\\|(\\S|.*\\R *(\\||\\d+:))", head, 0) ||
        matches("^(" CONTINUOUS_LABEL BEFORE_BAR "\\||" SLOT_LABEL ")", head, G_REGEX_MULTILINE)) {
        return true;
    }
    /* In a table with bars between its cells, a bar touches both sides or neither. */
    bool labelled =
        matches("^(" BEFORE_BAR "[ \\t])?" LABEL "( " BEFORE_BAR ")?\\|", head, 0) ||
        matches("^(\\d+ +)*" LABEL " +(\\d+ +)*('?[^\\s|]+)?\\|\\S* \\S", head, G_REGEX_MULTILINE);
    bool bare =
        matches("^([-\\d.:]+ +)*('\\S* *)?\\|[^\\s|]* [^|\\r\\n]+( \\|[^\\s|][^|\\r\\n]*)*(\\R|$)",
                head, 0) &&
        (*head == '|' || matches("^[^|]*\\|.*\\w[:=]\\S|^[^|]*\\|\\S", head, 0));
    return labelled || bare;
}

/* Labelled lines, by the format that each speaks for. An event of cb_adf is a block of several
 * lines, of which one has a label. */
typedef struct census {
    size_t of_candidates, of_arms;
    size_t lines, labels; /* of the block being read */
    bool has_zero;        /* whether one of those names action 0, as cb_adf's usually do */
} census;

static void end_block(census *self, bool at_blank) {
    bool is_event = self->labels == 1 && self->lines > 1 &&
                    (at_blank || self->has_zero || self->of_candidates > 0);
    *self = (census){self->of_candidates + is_event, self->of_arms + (is_event ? 0 : self->labels),
                     0, 0, false};
}

static bool starts_with_word(const char *line, const char *word) {
    return g_str_has_prefix(line, word) && strchr(" \t|", line[strlen(word)]);
}

static void count_line(census *self, const char *line) {
    bool labelled = g_ascii_isdigit(*line) && line[strcspn(line, ":|")] == ':';
    self->lines++;
    self->labels += labelled;
    self->has_zero = self->has_zero || g_str_has_prefix(line, "0:");
}

bool vw_find_format(text_input *lines, vw_format *format, failure *why) {
    g_autofree char *head = input_head(lines);
    if (is_json(head)) {
        *format = VW_DSJSON;
        return true;
    }
    census seen = {0};
    while (!input_ended(lines) && lines->line < LINES_SEARCHED) {
        char *line = NULL;
        size_t length = 0;
        if (!input_line(lines, &line, &length, why)) {
            return false;
        }
        line = line ? line + strspn(line, " \t") : NULL;
        if (!line || !*line) {
            end_block(&seen, true);
        } else if (starts_with_word(line, "ccb") || starts_with_word(line, "slates")) {
            return failed(why,
                          "%s:%zu: this is VW's format %s, which is not read; give each slot a row "
                          "of a CSV log, and name its place with --position",
                          lines->name, lines->line, *line == 'c' ? "ccb" : "slates");
        } else if (starts_with_word(line, "shared") || starts_with_word(line, "ca")) {
            *format = *line == 's' ? VW_CB_ADF : VW_CA;
            return true;
        } else {
            count_line(&seen, line);
        }
    }
    end_block(&seen, false);
    if (seen.of_candidates + seen.of_arms > 0) {
        *format = seen.of_candidates >= seen.of_arms ? VW_CB_ADF : VW_CB;
    }
    return true;
}
