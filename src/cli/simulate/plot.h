/* Series stacked on each other over time, as SVG in a page. The page's style gives the colours. */
#pragma once

#include "sim/outcome.h"

enum {
    PLOT_LAYERS = 8 /* layer N has the class "cN" */
};

typedef struct {
    const Outcome *outcome; /* whose steps the values follow */
    double layers[PLOT_LAYERS][OUTCOME_MAX_POINTS];
} Stack;

/* What plots that are to be compared have in common. */
typedef struct {
    int64_t duration_ms;
    double peak;
    bool is_fraction; /* shown in percent */
} Scale;

/* The highest sum of its layers. */
double stack_peak(const Stack *stack);

/* `description` is for those who cannot see it, and is written as it is. */
void plot_append(GString *page, const Stack *stack, const Scale *scale, const char *description);
