/* What the generator says to bench/load/run: one line of JSON for each command. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Takes over `json`. */
void answer(json_t *json);

/* A check has failed, or a call: says so in place of the next answer, and ends the process. */
_Noreturn void give_up(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Gives up if `error` is set. */
void give_up_on(const GError *error, const char *what);
