/*
 * Calls to the issuers of applications' tokens, each on a worker. The workers are the daemon's, so
 * that a failover never waits for a NameNode or a KDC. When all are busy, the users of errands take
 * turns, and the errands that have none count as one user's.
 */
#pragma once

#include "proto/tokens.pb-c.h"
#include "rm/context.h"

typedef struct TokenErrands TokenErrands;
typedef struct TokenErrand TokenErrand;

TokenErrands *token_errands_new(RmDaemon *daemon);

/* After every errand has ended or been abandoned. It waits for their threads. NULL is allowed. */
void token_errands_free(TokenErrands *errands);

typedef enum {
    ERRAND_RENEW,
    ERRAND_CANCEL,
    ERRAND_GET, /* a token of fs.defaultFS, on a user's behalf */
} ErrandKind;

/* It is valid during the callback. */
typedef struct {
    const GError *error;    /* as in fs/delegation.h */
    bool is_untrusted;      /* nothing was done: see rm/tokens/trust.h */
    int64_t expiry_time;    /* after a renewal; 0 if the issuer did not tell */
    const Pb__Token *token; /* that was got; NULL if the file system has none */
} ErrandResult;

typedef struct {
    ErrandKind kind;
    const Pb__Token *token; /* to renew or cancel: HDFS's own, or else through `hadoop dtutil` */
    const char *user;       /* to get one for, or whose new application awaits it; else NULL */
    void (*done)(const ErrandResult *result, void *data);
    void *data;
} ErrandOrder;

/* Copies the order. The result is valid until `done` is called, which is from the loop. */
TokenErrand *token_errand_start(const ResourceManager *rm, const ErrandOrder *order);

/* False while it waits for its turn. */
bool token_errand_has_begun(const TokenErrand *errand);

/* `done` is not called, and a call that is under way is cut short. NULL is allowed. */
void token_errand_abandon(TokenErrand *errand);
