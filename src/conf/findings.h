/* The errors and warnings that checking a configuration turns up, each with its place. */
#pragma once

#include "core/error.h"

#include <stddef.h>

/* Where a value was written. `file` is NULL if in no file, and `line` is 0 if on no one line. */
typedef struct {
    const char *file;
    int line;
} Origin;

typedef enum {
    FINDING_ERROR,   /* stops a start or a refresh */
    FINDING_WARNING, /* a daemon logs it */
    FINDING_ADVICE,  /* only `weft check` prints it, as a warning */
} Severity;

typedef struct {
    Severity severity;
    Origin origin;
    const char *message; /* "SETTING: cause", on one line, with no control characters */
    const char *text;    /* "FILE:LINE: SETTING: cause" */
} Finding;

typedef struct Findings Findings;

Findings *findings_new(void);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* Adds a finding, unless the very same one is there already. */
void findings_add(Findings *findings, Severity severity, Origin origin, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* In the order in which they were added. */
size_t findings_count(const Findings *findings);
const Finding *findings_at(const Findings *findings, size_t index);

size_t findings_error_count(const Findings *findings);

/* True if there is no error. Otherwise fails with ERROR_CONFIG and the first errors, one a line. */
bool findings_check(const Findings *findings, GError **error);

/* Adds those of `more`. */
void findings_merge(Findings *findings, const Findings *more);
