/*
 * A standby's answer over HTTP: a redirect to the ResourceManager that says it is active. Asking
 * them finds it with or without an election, and whether it is Hadoop's or Weft's.
 */
#pragma once

#include "http/request.h"
#include "rm/context.h"

typedef struct Redirector Redirector;

Redirector *redirector_new(RmDaemon *daemon);

/* Fails the requests that still wait. NULL is allowed. */
void redirector_free(Redirector *redirector);

/* Replies, later, with 307; or with 503 if none is active. */
void redirector_serve(Redirector *redirector, HttpRequest *request);
