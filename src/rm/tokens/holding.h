/* Which application holds which token. The parts of the renewer share it. */
#pragma once

#include "rm/journal/journal.h"
#include "rm/tokens/renewal.h"
#include "rm/tokens/renewer.h"

struct Renewer {
    ResourceManager *rm;
    GHashTable *holdings; /* from an AppId */
    GHashTable *renewals; /* from a token's fingerprint */
    List cancelling;      /* of Renewal.link */
    int64_t sequence;     /* changes with each new system token */
};

typedef struct {
    Renewal *renewal; /* NULL until there is one */
    struct TokenErrand *errand;
    char *trouble;    /* why the last try to get one failed, or NULL */
    int64_t pause_ms; /* before the last retry, or 0 */
    int64_t next_try; /* by the loop's clock, like the next */
    int64_t
        spread_by; /* when every node will have heard of the first; 0 until the first try ends */
} SystemToken;

/* One application's tokens. */
typedef struct {
    Renewer *renewer;
    AppId app;
    char *user;
    GPtrArray *renewals; /* of Renewal: those that it was submitted with */
    bool has_hdfs_token; /* of any sort */
    SystemToken system;
    Timer *review; /* of all that may have changed */

    bool is_admitted;
    int64_t since;    /* by the loop's clock */
    List first_tries; /* of TokenWait.link, like the next */
    List admissions;
    bool has_warned;

    bool has_ended;
    StoreWait end_stored;
    int64_t release_time; /* by the loop's clock, once it has ended */
} Holding;

/* Whether the token is to be renewed, if its service is trusted. */
bool holding_wants(const Conf *conf, const Pb__Token *token);

/* Joins the token's renewal, which is begun if there is none. NULL if it holds that already. */
Renewal *holding_take(Holding *holding, const Pb__Token *token);

/* After its last holder, the token is cancelled if that is allowed, or else forgotten. */
void holding_drop(Holding *holding, Renewal *renewal);
