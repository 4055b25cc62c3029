#include "rm/asks.h"

#include "proto/convert.h"
#include "rm/bounds.h"

/* An ask that only prefers opportunistic containers may be given guaranteed ones. */
static bool insists_on_opportunistic(const Pb__Ask *ask)
{
    return ask->execution != NULL && ask->execution->enforce &&
           ask->execution->execution == PB__EXECUTION__EXECUTION_OPPORTUNISTIC;
}

static bool read_ask(const ResourceTypes *types, const Pb__Ask *ask, AskLine *line, GError **error)
{
    *line = (AskLine){
        .priority = priority_from_proto(ask->priority),
        .request_id = ask->request_id,
        .place = ask->place,
        .count = ask->count,
        .relax_locality = ask->relax_locality,
        .label = ask->label_expression,
    };
    if (line->place == NULL) {
        return fail(error, ERROR_INVALID, "it names no host or rack, nor \"*\"");
    }
    return check_length("its host or rack", line->place, MAX_NAME_BYTES, error) &&
           check_length("its label expression", line->label, MAX_NAME_BYTES, error) &&
           resource_from_proto(types, ask->resource, &line->size, error);
}

AskLine *ask_lines_from_proto(Arena *arena, const ResourceTypes *types, Pb__Ask *const *asks,
                              size_t count, GError **error)
{
    if (count > APP_MAX_ASKS) {
        g_set_error(error, WEFT_ERROR, ERROR_BAD_ASK,
                    "a call may hold at most %d resource requests", APP_MAX_ASKS);
        return NULL;
    }
    AskLine *lines = arena_array(arena, AskLine, count);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) cause = NULL;
        if (insists_on_opportunistic(asks[i])) {
            g_set_error(error, WEFT_ERROR, ERROR_UNSUPPORTED,
                        "Weft does not support opportunistic containers");
            return NULL;
        }
        if (!read_ask(types, asks[i], &lines[i], &cause)) {
            g_set_error(error, WEFT_ERROR, ERROR_BAD_ASK, "Invalid resource request: %s",
                        cause->message);
            return NULL;
        }
    }
    return lines;
}
