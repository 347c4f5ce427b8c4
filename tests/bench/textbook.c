#include "textbook.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* Matrices are column-major, with a column a candidate. */
struct textbook {
    player *model;
    int size, choices;
    size_t dim;
    double lambda, beta, context_rate, action_rate;
    double *atoms;           /* a row each: the context, then the action */
    double *kernel_factor;   /* L L' = K_ZZ */
    double *design_factor;   /* C C' = V */
    double *moment, *solved; /* sum of reward psi, and C^-1 of it */
    double *psi, *whitened, *distances;
};

static double context_exponent(const textbook *self, const double *a, const double *b) {
    double total = 0;
    for (size_t j = 0; j < self->dim; j++) {
        total += (a[j] - b[j]) * (a[j] - b[j]);
    }
    return self->context_rate * total;
}

static double kernel(const textbook *self, double exponent, double action, size_t atom) {
    double gap = action - self->atoms[atom * (self->dim + 1) + self->dim];
    return exp(-exponent - self->action_rate * gap * gap);
}

static double setting(const player *model, const char *name) {
    double value = 0;
    must(cb_policy_get_real(model->policy, name, &value));
    return value;
}

textbook *textbook_create(player *model) {
    size_t size = cb_policy_dictionary_size(model->policy), dim = model->context_dim;
    size_t choices = cb_space_arm_count(cb_env_space(model->env));
    textbook *self = scratch_array(textbook, 1);
    *self =
        (textbook){model,
                   (int)size,
                   (int)choices,
                   dim,
                   setting(model, "lambda"),
                   setting(model, "beta"),
                   0.5 / pow(setting(model, "bandwidth"), 2),
                   0.5 / pow(setting(model, "action_bandwidth"), 2),
                   .atoms = scratch_array(double, size *(dim + 1 + 2 * size + 2 * choices + 3))};
    self->kernel_factor = self->atoms + size * (dim + 1);
    self->design_factor = self->kernel_factor + size * size;
    self->psi = self->design_factor + size * size;
    self->whitened = self->psi + size * choices;
    self->moment = self->whitened + size * choices;
    self->solved = self->moment + size;
    self->distances = self->solved + size;
    for (size_t i = 0; i < size; i++) {
        double *atom = self->atoms + i * (dim + 1);
        must(cb_policy_dictionary_atom(model->policy, i, model->decision));
        memcpy(atom, cb_decision_context(model->decision), dim * sizeof *atom);
        atom[dim] = cb_decision_action(model->decision)[0];
        for (size_t j = 0; j <= i; j++) {
            self->kernel_factor[j * size + i] = kernel(
                self, context_exponent(self, atom, self->atoms + j * (dim + 1)), atom[dim], j);
        }
        self->design_factor[i * size + i] = sqrt(self->lambda);
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', self->size, self->kernel_factor, self->size) !=
        0) {
        die("the atoms' kernel matrix is not positive definite");
    }
    return self;
}

void textbook_destroy(textbook *self) {
    g_free(self->atoms);
    g_free(self);
}

static void solve(const textbook *self, const double *factor, double *columns) {
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, self->size,
                self->choices, 1, factor, self->size, columns, self->size);
}

static size_t choose(textbook *self, const double *context) {
    size_t size = (size_t)self->size, choices = (size_t)self->choices, best = 0;
    for (size_t i = 0; i < size; i++) {
        self->distances[i] = context_exponent(self, context, self->atoms + i * (self->dim + 1));
    }
    for (size_t arm = 0; arm < choices; arm++) {
        double action = cb_space_point(cb_env_space(self->model->env), arm)[0];
        for (size_t i = 0; i < size; i++) {
            self->psi[arm * size + i] = kernel(self, self->distances[i], action, i);
        }
    }
    solve(self, self->kernel_factor, self->psi);
    memcpy(self->whitened, self->psi, size * choices * sizeof(double));
    solve(self, self->design_factor, self->whitened);
    double best_score = -INFINITY;
    for (size_t arm = 0; arm < choices; arm++) {
        const double *psi = self->psi + arm * size, *whitened = self->whitened + arm * size;
        double variance = (1 - cblas_ddot(self->size, psi, 1, psi, 1)) / self->lambda +
                          cblas_ddot(self->size, whitened, 1, whitened, 1);
        double bound = cblas_ddot(self->size, whitened, 1, self->solved, 1) +
                       self->beta * sqrt(fmax(variance, 0));
        if (bound > best_score) {
            best_score = bound;
            best = arm;
        }
    }
    return best;
}

static void learn(textbook *self, size_t arm, double reward) {
    int size = self->size;
    double *psi = self->psi + arm * (size_t)size;
    cblas_daxpy(size, reward, psi, 1, self->moment, 1);
    for (int j = 0; j < size; j++) {
        double *column = self->design_factor + (size_t)j * (size_t)(size + 1);
        double length = sqrt(column[0] * column[0] + psi[j] * psi[j]);
        double cosine = column[0] / length, sine = psi[j] / length;
        cblas_drot(size - j, column, 1, psi + j, 1, cosine, sine);
    }
    cblas_dcopy(size, self->moment, 1, self->solved, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, size, self->design_factor,
                size, self->solved, 1);
}

double textbook_play(textbook *self, size_t rounds) {
    player *model = self->model;
    double total = 0, reward = 0;
    for (size_t i = 0; i < rounds; i++) {
        player_next_context(model);
        size_t arm = choose(self, model->context);
        must(cb_decision_set_arm(model->decision, model->context, self->dim, arm));
        must(cb_env_reward(model->env, model->decision, &reward));
        learn(self, arm, reward);
        total += reward;
    }
    return total / (double)rounds;
}
