/* What `weft simulate` shows of one run, or of two side by side. */
#pragma once

#include "sim/outcome.h"

enum {
    MAX_RUNS = 2
};

typedef struct {
    const char *name; /* of its configuration */
    const Outcome *outcome;
} Run;

/* These two write to standard output. */
void output_table(const Run *runs, size_t count, bool with_apps);
void output_json(const Run *runs, size_t count);

/* One page, which has no script and fetches nothing. */
GString *output_html(const Run *runs, size_t count);
