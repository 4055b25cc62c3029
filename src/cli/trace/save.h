/* A recording as a workload, in the format of sim/typed.h. */
#pragma once

#include "cli/trace/recording.h"

typedef struct {
    int64_t apps;
    int64_t containers; /* that were seen, without masters */
    int64_t estimated;  /* applications of which something is */
    int64_t unfinished; /* applications */
    int64_t left_out;   /* applications that held nothing, as far as the caller may know */
} Tally;

/* With the applications that were watched, or had not ended by `since`. */
GString *recording_text(const Recording *recording, int64_t since, Tally *tally);
