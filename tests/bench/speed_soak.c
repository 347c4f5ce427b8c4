/* Long streams, steady and drifting. */
#include <math.h>
#include <stdio.h>

#include "algebra/vector.h"
#include "policy/policy.h"
#include "published/ucb/ucb.h"
#include "speed.h"

enum { PARTS = 10, PROBES = 200 };

/* The widths of a model, beside those of fresh LAPACK factors of the same two matrices: K_ZZ from
 * the atoms, and V as the model has summed it. Returns the largest gap, over the prior's width^2.
 */
static double compare_with_fresh(const cbi_model *model, player *stream) {
    const cbi_model_settings *settings = model->settings;
    const cbi_model_set *set = cbi_ucb_set(&stream->policy->learner.predictor);
    size_t size = model->size;
    cbi_scratch memory = {0};
    must(cbi_scratch_reserve(&memory, 4 * cbi_matrix_workspace(size, size) +
                                          cbi_model_workspace(size) + cbi_sample_width(settings)));
    cbi_arena arena = cbi_arena_of(&memory);
    double worst = 0;
    cbi_matrix kernel = cbi_matrix_take(&arena, size, size),
               design = cbi_matrix_take(&arena, size, size);
    cbi_matrix root = cbi_matrix_take(&arena, size, size);
    cbi_projection seen = cbi_projection_take(&arena, size);
    double *sample = cbi_arena_take(&arena, cbi_sample_width(settings));

    for (size_t i = 0; i < size; i++) {
        cbi_atoms_get(&model->atoms, i, sample);
        cbi_atoms_row(&model->atoms, settings, sample, cbi_matrix_row(kernel, i), seen.whitened);
    }
    cbi_model_whitened_factor(model, root, arena);
    cbi_dense_lower_invert(root);
    cbi_dense_add_square(design, 1, root, CBI_PLAIN);
    if (!cbi_dense_cholesky(kernel) || !cbi_dense_cholesky(design)) {
        die("a model's matrices are no longer positive definite");
    }
    for (size_t probe = 0; probe < PROBES; probe++) {
        player_next_context(stream);
        cbi_model_set_make_sample(set, stream->context, NULL, 0, 1, sample);
        cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
        cbi_matrix row = {seen.row, 1, size, size};
        cbi_dense_lower_solve(row, CBI_RIGHT, kernel, CBI_TRANSPOSED);
        double fresh = (seen.prior - cbi_squared_norm(seen.row, size)) / settings->lambda;
        cbi_dense_lower_solve(row, CBI_RIGHT, design, CBI_TRANSPOSED);
        fresh += cbi_squared_norm(seen.row, size);
        worst = fmax(worst, fabs(pow(cbi_model_width(model, &seen), 2) - fresh) * settings->lambda /
                                seen.prior);
    }
    cbi_scratch_release(&memory);
    return worst;
}

static smooth_problem problem_with(double drift) {
    return (smooth_problem){.context_dim = 4, .choices = 5, .unrelated = true, .drift = drift};
}

static void time_stream(const char *name, double drift, const char *options, size_t part) {
    smooth_problem problem = problem_with(drift);
    player stream = player_create(smooth_env(&problem), "auto", options);
    double seconds[PARTS] = {0}, memory[PARTS], rewards[PARTS] = {0}, longest = 0;
    for (size_t i = 0; i < PARTS; i++) {
        for (size_t round = 0; round < part; round++) {
            double start = wall_seconds();
            rewards[i] += player_play(&stream, 1) / (double)part;
            double taken = wall_seconds() - start;
            seconds[i] += taken / (double)part;
            longest = fmax(longest, taken);
        }
        memory[i] = (double)cb_policy_memory(stream.policy);
        progress(name, i + 1, PARTS);
    }
    char work[64];
    (void)g_snprintf(work, sizeof work, "%s: time, last tenth over second", name);
    report(work, seconds[PARTS - 1] / seconds[1], AT_MOST, 1.2,
           "%.1f against %.1f us; reward %.3f against %.3f; longest round %.0f ms",
           1e6 * seconds[PARTS - 1], 1e6 * seconds[1], rewards[PARTS - 1], rewards[1],
           1e3 * longest);
    (void)g_snprintf(work, sizeof work, "%s: memory, the same", name);
    report(work, memory[PARTS - 1] / memory[1], AT_MOST, 1.05,
           "%.1f against %.1f MB; %zu atoms after %zu rounds", 1e-6 * memory[PARTS - 1],
           1e-6 * memory[1], cb_policy_dictionary_size(stream.policy), PARTS * part);
    player_destroy(&stream);
}

void measure_soak(size_t rounds) {
    const double drift = 1e-5; /* the contexts move by their own range every 100,000 rounds */
    size_t part = (rounds + PARTS - 1) / PARTS;
    time_stream("steady", 0, "", part);
    time_stream("drifting", drift, "", part);
    time_stream("with forget", drift, "forget=0.9999", part);

    smooth_problem problem = problem_with(drift);
    player stream = player_create(smooth_env(&problem), "ekucb", "");
    player_play(&stream, part);
    const cbi_model_set *set = cbi_ucb_set(&stream.policy->learner.predictor);
    double worst = 1e-16;
    for (size_t i = 0; i < set->model_count; i++) {
        worst = fmax(worst, compare_with_fresh(&set->models[i], &stream));
    }
    report("ekucb, drifting: digits of fresh factors", -log10(worst), AT_LEAST, 8,
           "squared widths differ by %.1e", worst);
    player_destroy(&stream);
}
