/*
 * Keeps the tokens of applications alive while they run, and cancels them afterwards. There is one
 * only under Kerberos, and each function here takes a NULL in its place.
 */
#pragma once

#include "proto/launch.pb-c.h"
#include "proto/tracker.pb-c.h"
#include "rm/context.h"

enum {
    RENEWER_MAX_TOKENS = 256,            /* that are renewed for one application */
    RENEWER_MAX_TOKEN_BYTES = 16 * 1024, /* of each of those */
    RENEWER_MAX_REPLY_DELAY_MS = 10 * 1000,
};

typedef struct Renewer Renewer;

Renewer *renewer_new(ResourceManager *rm);

/* Before the journal is freed. It cancels nothing, and those who still wait get an error. */
void renewer_free(Renewer *renewer);

/* Whether an application's tokens are within the limits. Its credentials have been checked. */
bool renewer_check_spec(const Renewer *renewer, const Pb__AppSpec *spec, GError **error);

/* After its submission, its recovery or any change. It sends the cluster no event. */
void renewer_note_app(Renewer *renewer, const App *app);

/* It belongs to whoever waits, who may give up with link_remove(). */
typedef struct {
    void (*done)(const GError *error, void *data);
    void *data;
    Link link;
} TokenWait;

/*
 * Each is false if there is nothing to wait for. The first ends when a new application's tokens
 * have all been tried once, or after RENEWER_MAX_REPLY_DELAY_MS. The second ends when they have all
 * been renewed; if they cannot be, the application fails first.
 */
bool renewer_await_first_try(Renewer *renewer, AppId app, TokenWait *wait);
bool renewer_await_admission(Renewer *renewer, AppId app, TokenWait *wait);

/* `diagnostics`, with a line for each token of the application that needs attention. */
const char *renewer_add_warnings(const Renewer *renewer, const App *app, const char *diagnostics,
                                 Arena *arena);

/* Takes a node's word on whose logs it has yet to upload, and gives it any tokens that are news. */
void renewer_serve_node(Renewer *renewer, const Pb__HeartbeatRequest *request,
                        Pb__HeartbeatReply *reply, Arena *arena);
