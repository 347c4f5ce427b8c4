/* Writes the fuzzers' first inputs into a folder a target, under the working one: what
 * each algorithm really saves, in each space and under each of these options that it takes. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

static const char *const settings[] = {
    "seed=1",
    "adapt=off",
    "adapt=off feature_count=4",
    "features=fourier feature_count=4",
    "adapt=off kernel=matern32 bandwidth=0.5 lambda=0.1",
    "explore=thompson forget=0.9",
    "explore=squarecb sharing=off refit=manual",
    "max_dictionary=3 history=8",
    "history=3 forget=0.5 clock=host",
    "adapt=off max_dictionary=3 history=8",
    "adapt=off schedule=theory directions=2 repeats=1 feature_count=4",
};

static void write_seed(const char *target, size_t number, const void *bytes, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "%s/seed-%zu", target, number);
    FILE *file = fopen(path, "wb");
    expect(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, path);
}

static void write_seeds(size_t algorithm, size_t kind, const char *setting, size_t number) {
    cb_space *space = small_space(kind);
    cb_options *options = NULL;
    cb_decision *decision = NULL;
    cb_policy *policy = NULL;
    expect(cb_options_create(&options) == CB_OK && cb_options_parse(options, setting) == CB_OK &&
               cb_decision_create(space, &decision) == CB_OK,
           setting);
    if (cb_policy_create(cb_algorithm_name(algorithm), space, options, &policy) == CB_OK) {
        char bytes[2048] = {(char)algorithm, (char)kind};
        size_t size = 2 + (size_t)snprintf(bytes + 2, sizeof bytes - 2, "%s", setting);
        write_seed("options", number, bytes, size);

        /* Some models are saved before their first refit, and some after. */
        play_rounds(policy, decision, (number + number / SPACE_KINDS) % 2 ? 5 : 40);
        void *model = saved_policy(policy, &size);
        expect(model, "a real model to save");
        write_seed("model", number, model, size);
        free(model);

        static unsigned char update[1 << 16];
        if (cb_policy_save_update(policy, NULL, update, sizeof update, &size) == CB_OK) {
            write_seed("update", number, update, size);
        }

        expect(cb_decision_save(decision, bytes, sizeof bytes, &size) == CB_OK, "a saved decision");
        write_seed("decision", number, bytes, size);
    }
    cb_policy_destroy(policy);
    cb_decision_destroy(decision);
    cb_options_destroy(options);
    cb_space_destroy(space);
}

int main(void) {
    size_t number = 0;
    for (size_t setting = 0; setting < sizeof settings / sizeof *settings; setting++) {
        for (size_t algorithm = 0; cb_algorithm_name(algorithm); algorithm++) {
            for (size_t kind = 0; kind < SPACE_KINDS; kind++) {
                write_seeds(algorithm, kind, settings[setting], number++);
            }
        }
    }
    FILE *words = fopen("options.dict", "w");
    expect(words, "options.dict");
    for (size_t i = 0; i < cb_option_count(); i++) {
        fprintf(words, "\" %s=\"\n", cb_option_name(i));
    }
    return fclose(words) != 0;
}
