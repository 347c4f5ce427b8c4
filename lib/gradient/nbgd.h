/* The state of nbgd, which nbgd_predictor.c plays from, nbgd_learn.c moves and nbgd_refit.c
 * rescales. */
#ifndef CBI_GRADIENT_NBGD_H
#define CBI_GRADIENT_NBGD_H

#include "algebra/triangle.h"
#include "algebra/vector.h"
#include "core/algorithm.h"
#include "features/fourier.h"
#include "features/scaler.h"
#include "gradient/advantage.h"

/* A linear function of the features. There is one for each side of the box, which gives the centre
 * of play in scales from the start, and after them the baseline, which expects the reward. */
typedef struct cbi_nbgd_output {
    double *weights;    /* the predictor's */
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
    uint64_t due;      /* the round of the next planned refit */
    uint64_t finished; /* the round that the last one ended in */
    bool provisional;  /* its rows were too few, spanned a drift, or ran one way */
    double change;     /* the detector's sum since */
    cbi_array lives; /* each column's lowest and highest value so far, and the ways it has moved */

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
    double bandwidth, column_scale;
    cbi_scaler scaler;

    cbi_array weights; /* a row an output */
    double clock;      /* the experience, but slow while the centre hurries */
} cbi_nbgd_model;

typedef struct cbi_nbgd_trainer {
    cbi_nbgd_model *model;
    cbi_triangle factor; /* T, with T'T = (lambda I + sum of weight phi phi')^-1 */
    double lambda;
    cbi_nbgd_output *outputs;
    cbi_array trends;
    cbi_advantage advantage;

    double experience; /* the discounted weight of the rounds learned */
    double leverage;   /* a running mean of the share of a step that reaches its own context */

    cbi_nbgd_refit refit;
    cbi_scratch scratch; /* three rows, a context, and the outputs or a column of the ring */
} cbi_nbgd_trainer;

extern const cbi_part_ops cbi_nbgd_predictor;

/* The word of a round's trace: the rounds that the policy had learned when it chose. */
enum { CBI_NBGD_CHOSEN_AT, CBI_NBGD_TRACE_WORDS };

/* Fills a row of `stride` features; `scaled` has room for a context. Returns how many of the
 * context's values the scaler finds far. */
size_t cbi_nbgd_features(const cbi_nbgd_model *model, const cbi_scaler *scaler,
                         const double *context, double *scaled, double *features);

/* How far from its centre a round plays, in scales. */
double cbi_nbgd_radius(const cbi_nbgd_model *model);

/* The ridge that suits so many rounds, unless the user has set one. */
double cbi_nbgd_lambda(const cbi_predictor *predictor, double experience);

cb_status cbi_nbgd_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count);
cb_status cbi_nbgd_learn(cbi_learner *learner, const cbi_feedback *feedback);

/* Reads the refit from `saved` unless that is NULL. */
cb_status cbi_nbgd_refit_init(cbi_nbgd_trainer *trainer, cbi_archive *saved);
void cbi_nbgd_refit_release(cbi_nbgd_refit *refit);

/* Keeps the context of the round being learned, and does a round's share of any refit. */
void cbi_nbgd_refit_advance(cbi_learner *learner, const double *context, size_t far_values);

size_t cbi_nbgd_refit_memory(const cbi_nbgd_refit *refit);
void cbi_nbgd_refit_save(cbi_nbgd_trainer *trainer, cbi_archive *archive);

#endif
