/* How the calls of a node or a master are numbered, so that each takes effect once. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The last reply to a peer that numbers its calls, which it gets again if it repeats the call. */
typedef struct {
    int32_t id;    /* 0 from registration until the first reply */
    GBytes *reply; /* NULL until then */
} Exchange;

typedef enum {
    CALL_NEW,
    CALL_REPEATED,
    CALL_OUT_OF_SEQUENCE,
} CallOrder;

/* Places a call by the id that it quotes: that of the last reply which its sender received. */
CallOrder exchange_place(const Exchange *exchange, int32_t quoted_id);
int32_t exchange_next_id(const Exchange *exchange);

/* Takes `reply`, which carries the next id. */
void exchange_advance(Exchange *exchange, GBytes *reply);
void exchange_reset(Exchange *exchange);
