/* What a linear model has learned since its base, as d samples that stand in for all the real ones.
 *
 * Sums of x x' would square the columns' condition, and two large columns that move together would
 * leave only rounding in their difference. The stand-ins are a square root of those sums. */
#ifndef CBI_MODEL_STAND_INS_H
#define CBI_MODEL_STAND_INS_H

#include "model/model.h"

/* Each column of the lower triangle `features` is a sample, and `rewards` is a row of theirs. */
typedef struct cbi_stand_ins {
    cbi_matrix features, rewards;
} cbi_stand_ins;

/* `base` is NULL or empty for all of the model's samples. False if the model does not hold all that
 * the base does, or if rounding would leave too few digits. The workspace holds four squares and a
 * row. */
bool cbi_stand_ins_make(cbi_stand_ins out, const cbi_model *model, const cbi_model *base,
                        double *workspace);

/* Of a model that has its prior. The workspace is that of one sample. */
void cbi_stand_ins_teach(cbi_stand_ins samples, cbi_model *model, double *workspace);

#endif
