/* libcbandit: contextual bandits for C programs. This header includes all the others. */
#ifndef CBANDIT_H
#define CBANDIT_H

#include <cbandit/bgd.h>
#include <cbandit/decision.h>
#include <cbandit/env.h>
#include <cbandit/evaluate.h>
#include <cbandit/features.h>
#include <cbandit/log.h>
#include <cbandit/merge.h>
#include <cbandit/options.h>
#include <cbandit/policy.h>
#include <cbandit/record.h>
#include <cbandit/service.h>
#include <cbandit/space.h>
#include <cbandit/status.h>
#include <cbandit/table.h>

#endif
