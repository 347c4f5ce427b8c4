#include "vw/vw.h"

#include <math.h>
#include <string.h>

enum { MAX_FEATURES = 1 << 22, LONGEST_NAMESPACE = 200 };

/* What may stand before the first bar, and a label as action:cost:probability. */
#define BEFORE_BAR "[^|,;\"\\r\\n]*"
#define LABEL "\\d+:[-+]?[\\d.]+(e[-+]?\\d+)?:(0?\\.\\d+|[01]\\.?0*|[\\d.]+e-\\d+)"

static bool matches(const char *pattern, const char *text, GRegexCompileFlags flags) {
    return g_regex_match_simple(pattern, text, flags | G_REGEX_CASELESS, 0);
}

vw_format vw_format_of(const char *head) {
    head += strspn(head, " \t\r\n");
    if (matches("^(\\[\\s*)?\\{\\s*\"[^\"\\r\\n]*\"\\s*:", head, 0) ||
        matches("^\\{.*\"_multi\"\\s*:", head, G_REGEX_MULTILINE)) {
        return VW_DSJSON;
    }
    if (matches("^shared( +'\\S*)? +\\|(\\S|.*\\R *(\\||\\d+:))", head, 0)) {
        return VW_CB_ADF;
    }
    /* In a table with bars between its cells, a bar touches both sides or neither. */
    bool labelled =
        matches("^(" BEFORE_BAR "[ \\t])?" LABEL "( " BEFORE_BAR ")?\\|", head, 0) ||
        matches("^(\\d+ +)*" LABEL " +(\\d+ +)*('?[^\\s|]+)?\\|\\S* \\S", head, G_REGEX_MULTILINE);
    bool bare =
        matches("^([-\\d.:]+ +)*('\\S* *)?\\|[^\\s|]* [^|\\r\\n]+( \\|[^\\s|][^|\\r\\n]*)*(\\R|$)",
                head, 0) &&
        (*head == '|' || matches("^[^|]*\\|.*\\w[:=]\\S|^[^|]*\\|\\S", head, 0));
    if (!labelled && !bare) {
        return VW_NONE;
    }
    /* Candidates come in blocks, in which all lines but one have no label. */
    bool blocks = matches("^([ \\t]*\\S.*+\\R){2}[ \\t]*\\R", head, G_REGEX_MULTILINE) &&
                  !matches("^[^|\\r\\n]*:[^|\\r\\n]*\\|.*\\R[^|\\r\\n]*:[^|\\r\\n]*\\|", head,
                           G_REGEX_MULTILINE);
    return blocks || matches("^0:", head, G_REGEX_MULTILINE) ? VW_CB_ADF : VW_CB;
}

vw_event vw_event_create(void) {
    return (vw_event){.listed = g_array_new(FALSE, FALSE, sizeof(size_t)),
                      .features = g_array_new(FALSE, FALSE, sizeof(vw_feature)),
                      .texts = g_string_chunk_new(1 << 14),
                      .scratch = g_string_new(NULL)};
}

void vw_event_free(vw_event *self) {
    g_array_unref(self->listed);
    g_array_unref(self->features);
    g_string_chunk_free(self->texts);
    g_string_free(self->scratch, TRUE);
}

bool vw_add_feature(vw_event *self, const char *space, const char *name, const char *text,
                    double value, failure *why) {
    if (!(fabs(value) <= CB_MAX_MAGNITUDE)) {
        return failed(why, "feature \"%.60s\" is %g; the limit is %g", name, value,
                      CB_MAX_MAGNITUDE);
    }
    if (self->features->len == MAX_FEATURES || strlen(space) > LONGEST_NAMESPACE) {
        return failed(why, "an event holds at most %d features, and a namespace's name %d bytes",
                      MAX_FEATURES, LONGEST_NAMESPACE);
    }
    GString *key = g_string_append_c(g_string_assign(self->scratch, space), '^');
    size_t name_at = key->len;
    g_string_append(key, name);
    vw_feature item = {.owner = self->candidate_count,
                       .key = g_string_chunk_insert_len(self->texts, key->str, (gssize)key->len),
                       .text = text ? g_string_chunk_insert(self->texts, text) : NULL,
                       .value = value};
    item.name = item.key + name_at;
    g_array_append_val(self->features, item);
    return true;
}

bool vw_set_label(vw_event *self, size_t action, double cost, double probability, failure *why) {
    if (!(fabs(cost) <= CB_MAX_MAGNITUDE)) {
        return failed(why, "the cost is not a number within %g", CB_MAX_MAGNITUDE);
    }
    if (!(probability >= 0 && probability <= 1)) {
        return failed(why, "the probability is not a number from 0 to 1");
    }
    if (probability == 0) {
        self->gap = self->gap == VW_LABELLED ? VW_LABELLED : VW_NO_PROBABILITY;
        return true;
    }
    if (self->gap == VW_LABELLED) {
        return failed(why, "a second action has a cost and a probability, and only one was played");
    }
    self->gap = VW_LABELLED;
    self->action = action;
    self->cost = cost;
    self->probability = probability;
    return true;
}

bool vw_read(vw_event *self, text_input *lines, vw_format format, failure *why) {
    *self = (vw_event){.gap = VW_NO_LABEL,
                       .weight = 1,
                       .tag = "",
                       .listed = g_array_set_size(self->listed, 0),
                       .features = g_array_set_size(self->features, 0),
                       .texts = self->texts,
                       .scratch = self->scratch};
    g_string_chunk_clear(self->texts);
    while (!self->line || format == VW_CB_ADF) {
        char *text = NULL;
        size_t length = 0;
        if (!input_line(lines, &text, &length, why)) {
            return false;
        }
        bool blank = !text || strspn(text, " \t") == length;
        if (!text || (blank && self->line)) {
            break;
        }
        failure cause;
        if (!blank && !(format == VW_DSJSON ? vw_parse_json(self, text, &cause)
                                            : vw_parse_text(self, text, format, &cause))) {
            return failed(why, "%s:%zu: %s", lines->name, lines->line, cause.text);
        }
        self->line = self->line || blank ? self->line : lines->line;
    }
    if (format != VW_CB && self->candidate_count == 0) {
        self->gap = VW_NO_DECISION;
    }
    return true;
}
