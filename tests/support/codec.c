#include "support/codec.h"

cb_space *make_codec(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_knobs(1, &space));
    assert_ok(cb_space_add_levels(space, "window", (double[]){4, 16, 64}, 3));
    assert_ok(cb_space_add_choice(space, "codec", (const char *[]){"none", "lz", "zip"}, 3));
    assert_ok(cb_space_add_integer(space, "level", 1, 4));
    assert_ok(cb_space_add_choice(space, "mode", (const char *[]){"fast", "deep"}, 2));
    assert_ok(cb_space_set_condition(space, "window", "mode", "deep"));
    assert_ok(cb_space_set_condition(space, "level", "codec", "zip"));
    assert_ok(cb_space_set_condition(space, "mode", "codec", "zip"));
    return space;
}

double codec_setting(size_t index, double setting[CODEC_KNOBS]) {
    static const double windows[] = {NAN, 4, 16, 64};
    bool zips = index >= 2;
    size_t level = (index - 2) / 4, window = zips ? (index - 2) % 4 : 0;
    setting[WINDOW] = windows[window];
    setting[CODEC] = zips ? 2 : (double)index;
    setting[LEVEL] = zips ? 1 + (double)level : NAN;
    setting[MODE] = zips ? (double)(window > 0) : NAN;
    return !zips ? 1.0 / 3 : window == 0 ? 1.0 / 24 : 1.0 / 72;
}

double codec_reward(const double *setting) {
    return setting[CODEC] < 2 ? 0.1 * setting[CODEC] : 0.2 * setting[LEVEL] + 0.1 * setting[MODE];
}
