/*
 * A small site on loopback, with a route for each kind of reply, and a peer that talks bytes to it.
 */
#pragma once

#include "http/server.h"

#define SITE_FILE_TEXT "0123456789"

typedef struct {
    Loop *loop;
    Groups *groups;
    HttpServer *server;
    HostPort address;
    int changes;           /* calls of the handler of POST /echo */
    HttpRequest *deferred; /* what GET /later has left unanswered */
    int64_t items_written;
    int lists_freed;
} Site;

/* A limit of 0 takes the default. */
Site *site_new(int max_connections, int patience_ms);
void site_free(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

/* Runs the loop for one short turn. */
void site_turn(Site *site);

int site_connect(Site *site);

/* Sends all of `text`, or as much as the server takes before it closes the connection. */
void site_send(Site *site, int peer, const char *text);

/* Reads until the server closes the connection, and closes `peer`. */
char *site_read_to_end(Site *site, int peer);

/* The raw reply to "METHOD TARGET". Each of `headers` ends with CRLF. */
char *site_ask(Site *site, const char *method_and_target, const char *headers, const char *body);
