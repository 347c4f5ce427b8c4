/* Vowpal Wabbit's logs, an event at a time: --cb and --cb_adf text, and DSJSON. */
#ifndef CBANDIT_TOOL_VW_H
#define CBANDIT_TOOL_VW_H

#include "input/input.h"

typedef enum vw_format { VW_NONE, VW_CB, VW_CB_ADF, VW_DSJSON } vw_format;

/* The format that a file's first lines are in. */
vw_format vw_format_of(const char *head);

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
    VW_NO_DECISION, /* nor is there anything to choose for */
    VW_GAPS
} vw_gap;

typedef struct vw_event {
    size_t line; /* where it starts; 0 at the end of the file */
    vw_gap gap;
    size_t action; /* from 1: the arm, or the candidate's place */
    double cost, probability, weight;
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
bool vw_set_label(vw_event *self, size_t action, double cost, double probability, failure *why);
bool vw_parse_text(vw_event *self, char *line, vw_format format, failure *why);
bool vw_parse_json(vw_event *self, const char *line, failure *why);

#endif
