/* A small space of every kind of knob, with a chain of conditions. */
#ifndef TESTS_SUPPORT_CODEC_H
#define TESTS_SUPPORT_CODEC_H

#include "support/player.h"

/* CODEC is "none", "lz" or "zip". LEVEL, 1 to 4, and MODE, "fast" or "deep", apply to "zip"; and
 * WINDOW, of 4, 16 or 64, to "deep". So there are 18 settings, unless a real SHARE is added. */
enum { WINDOW, CODEC, LEVEL, MODE, CODEC_KNOBS, SHARE = CODEC_KNOBS };
enum { CODEC_SETTINGS = 18 };

/* With a context of one column. */
cb_space *make_codec(void);

/* Writes one of the settings, and returns the chance of it when every knob is drawn evenly. */
double codec_setting(size_t index, double setting[CODEC_KNOBS]);

double codec_reward(const double *setting);

#endif
