/* What the example programs and the benchmarks share. In meson: dependencies: support_dep. */
#ifndef SUPPORT_SUPPORT_H
#define SUPPORT_SUPPORT_H

#include "support/flags.h"
#include "support/game.h"
#include "support/handles.h"
#include "support/output.h"
#include "support/plot.h"
#include "support/program.h"
#include "support/statistics.h"

#endif
