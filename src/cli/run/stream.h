/*
 * Copies containers' output to the console as it is written, by polling their NodeManagers. A
 * stream is asked less often the longer it has been idle, and none is while the console is behind.
 */
#pragma once

#include "cli/run/console.h"
#include "core/ids.h"
#include "http/agent.h"
#include "os/resolver.h"

enum {
    STREAM_MAX_LINE_BYTES = 1024 * 1024 /* a longer labelled line is shown in parts */
};

/* What all the streams share: the console, and a limit on the requests under way. */
typedef struct Streams Streams;

/* Freed after its streams. */
Streams *streams_new(Loop *loop, Resolver *resolver, HttpAgent *agent, Console *console);
void streams_free(Streams *streams);

typedef struct {
    HostPort server; /* the NodeManager's HTTP address */
    ContainerId container;
    int fd;            /* STDOUT_FILENO or STDERR_FILENO: which log it is, and where it goes */
    const char *label; /* to put before each line, or NULL to pass the bytes on as they are */
} StreamSource;

/*
 * After stream_end(), all has been copied, or `error` says why not: ERROR_NOT_FOUND if there never
 * was such a log. It may free the stream.
 */
typedef void (*StreamDoneFunc)(const GError *error, void *data);

typedef struct Stream Stream;

/* `source->label` outlives the stream. */
Stream *stream_new(Streams *streams, const StreamSource *source, StreamDoneFunc done, void *data);

/* The container has ended, so the log is whole. Its node may be away for `patience_ms`; -1 for
 * ever. */
void stream_end(Stream *stream, int64_t patience_ms);

/* NULL is allowed. */
void stream_free(Stream *stream);
