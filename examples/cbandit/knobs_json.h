/* Knobs, their settings and limits in JSON, as reports and exports have them. */
#ifndef CBANDIT_TOOL_KNOBS_JSON_H
#define CBANDIT_TOOL_KNOBS_JSON_H

#include "encoding/knobs.h"
#include "json.h"

/* A list with an object for each knob. The second adds them to a space that has none. */
cJSON *knobs_to_json(const cb_space *knobs);
cb_status knobs_from_json(const cJSON *list, cb_space *space);

/* An object with a member for each knob that applies. */
cJSON *setting_to_json(const cb_space *knobs, const double *setting);
bool setting_from_json(const cb_space *knobs, const cJSON *json, double *setting, failure *why);

#endif
