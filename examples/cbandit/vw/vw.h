/* Vowpal Wabbit's logs, an event at a time: --cb, --cb_adf and --cats text, and DSJSON. */
#ifndef CBANDIT_TOOL_VW_H
#define CBANDIT_TOOL_VW_H

#include "input/input.h"

typedef enum vw_format { VW_NONE, VW_CB, VW_CB_ADF, VW_DSJSON, VW_CA, VW_FORMATS } vw_format;

/* Whether a file's first lines are VW's. */
bool vw_starts_file(const char *head);

/* Which format such a file is in. Text with no label may be in any, and is then taken for the one
 * that *format holds. It reads the lines that it needs, so rewind them afterwards. */
bool vw_find_format(text_input *lines, vw_format *format, failure *why);

static inline bool vw_has_candidates(vw_format format) {
    return format == VW_CB_ADF || format == VW_DSJSON;
}

typedef struct vw_feature {
    size_t owner;     /* 0 for the context, or a candidate from 1 */
    const char *key;  /* "namespace^name" */
    const char *name; /* the end of the key */
    const char *text; /* the red of colour:red; NULL for a number */
    double value;     /* 1 for a bare name */
} vw_feature;

/* Why an event is no round to learn from. */
typedef enum vw_gap {
    VW_LABELLED,
    VW_NO_LABEL,
    VW_NO_PROBABILITY,
    VW_LABEL_IS_TAG,
    VW_SKIP_LEARN,
    VW_SURE_DROP,
    VW_NO_DECISION, /* from here on, nor is there anything to choose for */
    VW_CUT_SHORT,
    VW_GAPS
} vw_gap;

typedef struct vw_event {
    size_t line; /* where it starts; 0 at the end of the file */
    vw_gap gap;
    double action; /* the arm's number, the candidate's place from 1, or a continuous action */
    double cost, probability, weight; /* a continuous action's probability is a density */
    const char *tag;
    GArray *listed; /* of size_t: the actions that a --cb line names */
    size_t candidate_count;
    GArray *features; /* of vw_feature, by owner */
    GStringChunk *texts;
    GString *scratch;
} vw_event;

vw_event vw_event_create(void);
void vw_event_free(vw_event *self);

/* Replaces the event with the next. */
bool vw_read(vw_event *self, text_input *lines, vw_format format, failure *why);

/* For the parsers. */
bool vw_add_feature(vw_event *self, const char *space, const char *name, const char *text,
                    double value, failure *why);
bool vw_set_label(vw_event *self, vw_format format, double action, double cost, double probability,
                  failure *why);
bool vw_parse_text(vw_event *self, char *line, vw_format format, failure *why);
bool vw_parse_json(vw_event *self, const char *line, bool is_last, failure *why);

#endif
