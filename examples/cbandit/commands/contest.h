/* The curves of several policies over several seeds, and their table, CSV and plot. */
#ifndef CBANDIT_TOOL_CONTEST_H
#define CBANDIT_TOOL_CONTEST_H

#include "report.h"

typedef enum measure {
    MEASURE_REWARD,
    MEASURE_REGRET,
    MEASURE_MICROSECONDS, /* a round */
    MEASURE_DICTIONARY,
    MEASURE_COUNT
} measure;

typedef struct entrant {
    char *name, *algorithm, *settings;
    char *failure;                 /* why a run could not finish, or NULL */
    double *curves[MEASURE_COUNT]; /* seeds x marks */
} entrant;

typedef struct contest {
    size_t seeds, marks;
    goal aim;         /* the curves of rewards hold costs, if it is to keep them low */
    double *rounds;   /* at each mark */
    GArray *entrants; /* of entrant */
} contest;

contest contest_create(size_t seeds, goal aim);

static inline entrant *contest_entrant(const contest *self, size_t index) {
    return &g_array_index(self->entrants, entrant, index);
}

/* Takes over the texts. */
void contest_add(contest *self, char *name, char *algorithm, char *settings);
void contest_record(contest *self, entrant *player, size_t run, const score *curves);

/* An entrant that failed has no figures in any of these. */
void contest_report(const contest *self, report *result);
void contest_write_curves(const contest *self, const char *path);
void contest_plot(const contest *self, const char *title, measure headline, const char *path);

void contest_free(contest *self);

#endif
