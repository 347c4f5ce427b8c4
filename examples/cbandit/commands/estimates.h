/* What evaluate reports. Each takes the goal by which the numbers are shown. */
#ifndef CBANDIT_TOOL_ESTIMATES_H
#define CBANDIT_TOOL_ESTIMATES_H

#include "commands/target.h"
#include "report.h"

typedef struct estimate {
    double value, lower, upper;
} estimate;

void report_estimates(report *result, const target *judged, double confidence, goal aim);
void report_difference(report *result, const target *judged, const target *other, double confidence,
                       goal aim);
void report_lift(report *result, estimate lift, double confidence, goal aim);

#endif
