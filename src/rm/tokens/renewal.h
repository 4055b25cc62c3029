/* The life of one token that applications hold: renewed again and again, and then cancelled. */
#pragma once

#include "auth/delegation.h"
#include "rm/context.h"

typedef enum {
    RENEWAL_UNTRIED,
    RENEWAL_GOOD,
    RENEWAL_AWAY,      /* the issuer did not answer */
    RENEWAL_REFUSED,   /* it is tried again, unless the issuer has called the token bad */
    RENEWAL_UNTRUSTED, /* its service is not one that is called, so it is left alone */
} RenewalState;

typedef struct Renewal Renewal;

/* What a renewal needs of those who hold it. */
typedef struct {
    /* Called from the loop after each try. It must not end the renewal. */
    void (*tried)(Renewal *renewal);
    /* The user of a holder that has yet to run, or NULL. Until the token is good, it is tried in
     * that user's turn. */
    const char *(*find_waiter)(const Renewal *renewal);
} RenewalHooks;

/* The fields up to `holders` are for reading. */
struct Renewal {
    const Pb__Token *token;
    DelegationClaims claims; /* all zero or "" if the identifier cannot be read */
    const char *name;        /* for messages: "the KIND 12 of alice at SERVICE" */
    RenewalState state;
    char *trouble;       /* why the last try failed, or NULL */
    int64_t expiry_time; /* 0 until it has been renewed */

    /* The renewer's. */
    GHashTable *holders; /* a set */
    bool has_served;     /* an application was let run with it */
    bool is_kept;        /* one of them has asked that it not be cancelled */

    ResourceManager *rm;
    const RenewalHooks *hooks;
    Arena *arena;
    Timer *timer;
    struct TokenErrand *errand;
    bool is_awaited;  /* that was started in a waiter's turn */
    int64_t pause_ms; /* before the last retry, or 0 */
    Link link;        /* while it is being cancelled */
};

/* Whether tokens of this kind are renewed at all. */
bool renewal_knows_kind(const Conf *conf, const char *kind);

/* Copies the token, and tries it soon. `hooks` must outlive it. */
Renewal *renewal_new(ResourceManager *rm, const Pb__Token *token, const RenewalHooks *hooks);

/* For a new holder: tries it soon, unless it is known to be good or is being tried. */
void renewal_verify(Renewal *renewal);

/* From when the end of its maximum life is near; TIME_NEVER if that is unknown. */
int64_t renewal_last_hours(const Renewal *renewal);

/* The pause after one of `last_ms`, which is 0 for the first. */
int64_t renewal_next_pause(const Conf *conf, int64_t last_ms);

/* Cancels the token, and then frees itself. Until then it is in `cancelling`, by its `link`. */
void renewal_cancel(Renewal *renewal, List *cancelling);

void renewal_free(Renewal *renewal);
