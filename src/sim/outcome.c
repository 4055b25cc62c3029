#include "sim/outcome.h"

void outcome_free(Outcome *outcome)
{
    arena_free(outcome->arena);
    g_free(outcome);
}

const char *fate_name(Fate fate)
{
    static const char *const NAMES[] = {
        [FATE_UNFINISHED] = "unfinished",
        [FATE_FINISHED] = "finished",
        [FATE_REJECTED] = "rejected",
        [FATE_FAILED] = "failed",
    };
    return NAMES[fate];
}

const char *ending_name(Ending ending)
{
    static const char *const NAMES[] = {
        [ENDING_COMPLETE] = "complete",
        [ENDING_STUCK] = "stuck",
        [ENDING_THRASHING] = "thrashing",
        [ENDING_CUT_SHORT] = "cut-short",
    };
    return NAMES[ending];
}
