/* A context, as context.c and steps.c share it. */
#pragma once

#include "auth/kerberos/login.h"

typedef struct Step Step;

/* Its owner has a reference, and so has a step that is on a thread. */
struct KerberosContext {
    KerberosLogin *login;
    KerberosMechanism mechanism;
    bool is_initiator;
    Step *step; /* that the owner waits for; only the loop's thread touches it */

    char *peer; /* an initiator's from the start */
    int steps;
    bool is_established;
    TicketCache *cache;
    gss_cred_id_t credential;
    gss_ctx_id_t handle;
};

void context_unref(KerberosContext *context);

bool context_check_token(Blob token, GError **error);
