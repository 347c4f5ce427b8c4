#include "vw/vw.h"

#include <math.h>
#include <string.h>

enum { MAX_FEATURES = 1 << 22, LONGEST_NAMESPACE = 200 };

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

bool vw_set_label(vw_event *self, vw_format format, double action, double cost, double probability,
                  failure *why) {
    if (!(fabs(cost) <= CB_MAX_MAGNITUDE)) {
        return failed(why, "the cost is not a number within %g", CB_MAX_MAGNITUDE);
    }
    if (!(probability >= 0 && (probability <= 1 || format == VW_CA))) {
        return failed(why, format == VW_CA ? "the density is not a number from 0 up"
                                           : "the probability is not a number from 0 to 1");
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
    lines->may_be_cut = format == VW_DSJSON;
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
        if (!blank && !(format == VW_DSJSON
                            ? vw_parse_json(self, text, input_has_only_blanks_left(lines), &cause)
                            : vw_parse_text(self, text, format, &cause))) {
            return failed(why, "%s:%zu: %s", lines->name, lines->line, cause.text);
        }
        self->line = self->line || blank ? self->line : lines->line;
    }
    if (vw_has_candidates(format) && self->candidate_count == 0 && self->gap != VW_CUT_SHORT) {
        self->gap = VW_NO_DECISION;
    }
    return true;
}
