/*
 * The JVM in which Java's auxiliary services run, started again whenever it ends or hangs.
 *
 * Its standard input is a socket that carries lines both ways, and it exits when that closes, so it
 * cannot outlive the daemon. services/ServiceHost.java lists the lines.
 */
#pragma once

#include "os/loop.h"
#include "proto/codec.h"

enum {
    HOST_START_TIMEOUT_MS = 5 * 60 * 1000, /* a service may have much to recover */
    HOST_ANSWER_TIMEOUT_MS = 60 * 1000,
    /* The pause before a restart doubles, and begins anew after a JVM that outlasts the longest. */
    HOST_FIRST_PAUSE_MS = 100,
    HOST_LONGEST_PAUSE_MS = 60 * 1000,
    HOST_MAX_LINE_BYTES = 128 * 1024,
};

typedef struct ServiceHost ServiceHost;

/* All of it must outlive the host. The functions are called from the loop. */
typedef struct {
    const char *const *argv;
    const char *const *envp;
    int64_t grace_ms;

    /* A new JVM knows nothing: this tells it, with host_send(), all that it should. */
    LoopFunc replay;
    void (*on_metadata)(const char *service, Blob metadata, void *data);
    LoopFunc on_progress; /* host_has_done() or host_trouble() may have changed */

    /* The first JVM is up; or it has failed, and there will be no other. */
    void (*on_started)(const GError *error, void *data);
    void *data;
} HostSpec;

ServiceHost *host_new(Loop *loop, const HostSpec *spec);

/* The JVM stops its services and exits, unwatched. */
void host_free(ServiceHost *host);

/* Sends one line. It is lost if the JVM is down or goes down, which `replay` makes good. */
void host_send(ServiceHost *host, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A mark for all that has been sent so far, and whether a JVM that is up has acted on all that. */
uint64_t host_mark(const ServiceHost *host);
bool host_has_done(const ServiceHost *host, uint64_t mark);

/* Why it has been down for longer than the grace; or NULL. Valid for this turn of the loop. */
const char *host_trouble(const ServiceHost *host);
