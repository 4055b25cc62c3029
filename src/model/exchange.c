#include "model/exchange.h"

#include <stdbool.h>

/* Ids wrap from the largest positive number to 0. */
static int32_t id_after(int32_t id)
{
    return id == INT32_MAX ? 0 : id + 1;
}

CallOrder exchange_place(const Exchange *exchange, int32_t quoted_id)
{
    if (quoted_id == exchange->id) {
        return CALL_NEW;
    }
    bool missed_last_reply = exchange->reply != NULL && id_after(quoted_id) == exchange->id;
    return missed_last_reply ? CALL_REPEATED : CALL_OUT_OF_SEQUENCE;
}

int32_t exchange_next_id(const Exchange *exchange)
{
    return id_after(exchange->id);
}

void exchange_advance(Exchange *exchange, GBytes *reply)
{
    g_bytes_unref(exchange->reply);
    *exchange = (Exchange){exchange_next_id(exchange), reply};
}

void exchange_reset(Exchange *exchange)
{
    g_bytes_unref(exchange->reply);
    *exchange = (Exchange){0};
}
