/*
 * The one error convention.
 *
 * A function that can fail returns false or NULL, and explains in its last parameter, a GError **.
 * The message names the operation and its object. Callers add context with g_prefix_error(); only
 * the top logs it or sends it to a peer. Running out of memory ends the process, and an assertion
 * guards an invariant, never input.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WEFT_ERROR (error_quark())
GQuark error_quark(void);

/* What a caller can act on. RPC maps each to a Java class, and HTTP to a status. */
typedef enum {
    ERROR_FAILED,      /* anything that has no code of its own */
    ERROR_INVALID,     /* a malformed argument, field or file */
    ERROR_CONFIG,      /* a configuration that cannot be used */
    ERROR_SYSTEM,      /* a system call failed */
    ERROR_UNSUPPORTED, /* something of YARN's that Weft does not do */
    ERROR_LIMIT,       /* past one of the stated limits */
    ERROR_NOT_FOUND,   /* a missing thing that has no code of its own */
    ERROR_DENIED,      /* the caller may not do this */
    ERROR_BAD_TOKEN,   /* forged, expired or unknown */
    ERROR_UNREACHABLE, /* no answer from the peer; the call may or may not have happened */
    ERROR_STANDBY,     /* this ResourceManager is not the active one, and did nothing */
    ERROR_UNHEALTHY,   /* this ResourceManager could not become the active one */
    ERROR_NO_SUCH_METHOD,
    ERROR_NO_SUCH_APP,
    ERROR_NO_SUCH_ATTEMPT,
    ERROR_NO_SUCH_CONTAINER,
    ERROR_BAD_ASK,            /* a resource request that can never be met */
    ERROR_BAD_LABEL,          /* a label expression that cannot be used */
    ERROR_BAD_RELEASE,        /* a master gave back what is not its own */
    ERROR_BAD_BLACKLIST,      /* a blacklist that names "*" */
    ERROR_BAD_MASTER_REQUEST, /* a master's call out of sequence */
    ERROR_NOT_REGISTERED,     /* the master must register, again if it had */
    ERROR_NODE_NOT_READY,     /* the NodeManager has not registered yet */
    ERROR_BAD_CONTAINER,      /* a container that this NodeManager must not start */
    ERROR_BAD_AUX_SERVICE,
    ERROR_CODE_COUNT,
} ErrorCode;

/* Sets *error and is false, so that a failure is one line: return fail(error, CODE, "...", ...); */
#define fail(error, code, ...) (g_set_error((error), WEFT_ERROR, (code), __VA_ARGS__), false)

/* As fail(), with ERROR_SYSTEM, and the text of errno after the message. It keeps errno. */
#define fail_errno(error, ...) (error_set_errno((error), __VA_ARGS__), false)
void error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends the message of *error, if there is one, with "; " and what to do about it. */
void error_advise(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The code of an error of Weft's; ERROR_FAILED for one that a library set. */
ErrorCode error_code(const GError *error);
