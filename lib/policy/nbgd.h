/* The state of nbgd, which nbgd.c plays from, nbgd_learn.c moves and nbgd_refit.c rescales. */
#ifndef CBI_POLICY_NBGD_H
#define CBI_POLICY_NBGD_H

#include "algebra/triangle.h"
#include "algebra/vector.h"
#include "features/fourier.h"
#include "features/scaler.h"
#include "policy/algorithm.h"
#include "policy/surprise.h"

/* A linear function of the features. There is one for each side of the box, which gives the centre
 * of play in scales from the start, and after them the baseline, which expects the reward. */
typedef struct cbi_nbgd_output {
    double *weights;
    double *trend;      /* the recent steps, summed with a discount */
    double trend_power; /* the mean square of the trend's values */
    double log_pace;    /* steps are this much longer than plain ones */
} cbi_nbgd_output;

/* These values are saved. */
typedef enum cbi_nbgd_stage {
    CBI_NBGD_IDLE = 0,
    CBI_NBGD_SCALING = 1,
    CBI_NBGD_REPLAYING = 2
} cbi_nbgd_stage;

/* A new scaling of the columns, prepared a little in each round. */
typedef struct cbi_nbgd_refit {
    cbi_array contexts; /* a ring of the latest */
    size_t capacity, filled, next;
    uint64_t due;        /* the round of the next planned refit */
    uint64_t finished;   /* the round that the last one ended in */
    bool provisional;    /* its rows were too few, spanned a drift, or ran one way */
    uint64_t far_values; /* that the scaler has met since */
    double strangeness;  /* a running mean of their number in a row */

    cbi_nbgd_stage stage;
    size_t done;      /* columns scaled, or rows replayed */
    size_t row_count; /* to replay */
    double row_weight;
    cbi_scaler scaler;
    cbi_triangle factor;
    cbi_array overlap; /* sum of weight * new features * old features', size x stride */
} cbi_nbgd_refit;

typedef struct cbi_nbgd_model {
    bool adapts;
    size_t context_dim, output_count;

    /* The features: Fourier ones, then columns, then with adapt=on the columns' bends and a
     * constant. */
    size_t fourier_count, column_count, bend_count, size, stride;
    cbi_fourier fourier;
    cbi_scaler scaler;

    cbi_triangle factor; /* T, with T'T = (lambda I + sum of weight phi phi')^-1 */
    double lambda;
    cbi_nbgd_output *outputs;
    cbi_array rows; /* where their weights and trends lie */
    cbi_surprise surprise;

    double experience; /* the discounted weight of the rounds learned */
    double clock;      /* the same, but slow while the centre hurries */
    double leverage;   /* a running mean of the share of a step that reaches its own context */

    cbi_nbgd_refit refit;
    cbi_array workspace; /* for learn: CBI_NBGD_WORK_ROWS rows, a context, the outputs, the ring */
} cbi_nbgd_model;

enum { CBI_NBGD_WORK_ROWS = 3 };

/* The word of a round's record: the rounds that the policy had learned when it chose. */
enum { CBI_NBGD_CHOSEN_AT, CBI_NBGD_RECORD_WORDS };

/* Fills a row of `stride` features; `scaled` has room for a context. Returns how many of the
 * context's values the scaler finds far. */
size_t cbi_nbgd_features(const cbi_nbgd_model *model, const cbi_scaler *scaler,
                         const double *context, double *scaled, double *features);

/* How far from its centre a round plays, in scales. */
double cbi_nbgd_radius(const cbi_nbgd_model *model);

/* The ridge that suits so many rounds, unless the user has set one. */
double cbi_nbgd_lambda(const cb_policy *policy, double experience);

cb_status cbi_nbgd_learn(cb_policy *policy, const cbi_lesson *lesson);

cb_status cbi_nbgd_refit_init(cbi_nbgd_model *model);
void cbi_nbgd_refit_release(cbi_nbgd_refit *refit);

/* Keeps the context of the round being learned, and does a round's share of any refit. */
void cbi_nbgd_refit_advance(cb_policy *policy, const double *context, size_t far_values);

size_t cbi_nbgd_refit_memory(const cbi_nbgd_refit *refit);
void cbi_nbgd_refit_transfer(cbi_archive *archive, cbi_nbgd_model *model);

#endif
