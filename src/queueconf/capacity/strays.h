/* Says why a setting of the Capacity Scheduler that nothing read has no effect. */
#pragma once

#include "queueconf/capacity/tree.h"

/* For each such setting that is not in the pass's `used`. */
void strays_report(const Pass *pass, const Tree *tree);
