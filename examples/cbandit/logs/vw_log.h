/* Vowpal Wabbit's events as rounds of records. */
#ifndef CBANDIT_TOOL_VW_LOG_H
#define CBANDIT_TOOL_VW_LOG_H

#include "logs/log_file.h"
#include "vw/vw.h"

/* Whether --format names one of VW's, or else the file starts as they do. */
bool vw_is_asked(const log_rules *rules, const text_input *lines);

/* Dies if the flags or the model do not suit the format. It leaves the lines at their start. */
vw_format vw_settle_format(log_file *log, text_input *lines);
extern const char *const vw_format_names[VW_FORMATS];

/* VW adds a record's features up and takes an absent one as 0, where the library tells numbers from
 * categories and takes an absent one as missing. So the names that ever have a value other than 1
 * are listed, and are numbers in every record of their side. Any other is a category.
 *
 * A category's field is named by the start of the feature. Where that holds an id, there would be
 * more fields than a policy takes, so features whose field is rare share one. */
typedef struct vw_fields {
    vocabulary *numbers[2]; /* the context's, then the candidates' */
    vocabulary *category_fields[2];
    size_t records[2]; /* surveyed, of each side */
    double *sums;
    GString *name;
} vw_fields;

vw_fields vw_fields_create(void);
void vw_fields_free(vw_fields *self);

/* Counts the event's fields. */
void vw_fields_survey(vw_fields *self, const vw_event *event);

/* Settles on the fields that the model has, and if it may grow the commonest of the surveyed.
 * Returns how many numbers found no room. */
size_t vw_fields_settle(vw_fields *self, model *learner, bool may_grow);

/* Fills the record from one owner's features, which start at *next, and moves that past them. */
cb_status vw_fields_record(vw_fields *self, const vw_event *event, size_t owner, size_t *next,
                           cb_record *record);

#endif
