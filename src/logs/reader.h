/*
 * Reads one node's file of aggregated logs: a TFile or an IFile, plain or compressed with zlib.
 *
 * It blocks as its source does, and trusts nothing in it. A file that is damaged gives
 * ERROR_INVALID, one past a limit ERROR_LIMIT, and one compressed with LZO ERROR_UNSUPPORTED.
 */
#pragma once

#include "core/ids.h"
#include "logs/sink.h"

enum {
    LOG_HEAD_SIZE = 1024,
    LOG_MAX_PARTS = 250 * 1000,            /* in one file */
    LOG_MAX_INDEX_SIZE = 64 * 1024 * 1024, /* of an IFile's index */
};

typedef struct {
    /* Gives exactly those bytes, which lie within `size`, or fails. */
    bool (*read)(void *data, int64_t offset, void *bytes, size_t size, GError **error);
    void *data;
    int64_t size;
} LogSource;

/* Where in the file a part's bytes begin. It is the reader's own business. */
typedef struct {
    int64_t block_start;
    int64_t block_end;
    bool compressed;
    int64_t position; /* among the block's bytes, once they are inflated */
    int64_t chunk_left;
    bool is_last_chunk;
} LogPlace;

/* One of a container's log files, or as much of it as one upload took. */
typedef struct {
    ContainerId container;
    char *name;
    int64_t offset; /* in the container's file; Hadoop uploads only from 0 */
    int64_t size;
    bool recurs;  /* its node uploads every file each time, changed or not, as for an IFile */
    GBytes *head; /* its first LOG_HEAD_SIZE bytes */
    LogPlace place;
} LogPart;

void log_part_free(LogPart *part);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogPart, log_part_free)

typedef struct LogReader LogReader;

LogReader *log_reader_new(const LogSource *source);
void log_reader_free(LogReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogReader, log_reader_free)

/* Appends the file's LogParts, oldest first. If it is damaged, those before the damage. */
bool log_reader_list(LogReader *reader, GPtrArray *parts, GError **error);

/* Gives `sink` the part's bytes but for the first `skip`. Any reader of the file may have listed
 * it. */
bool log_reader_copy(LogReader *reader, const LogPart *part, int64_t skip, LogSink *sink,
                     void *data, GError **error);
