/* A guard, as the gate reads it. Nothing outside this folder includes it. */
#pragma once

#include "auth/kerberos.h"
#include "auth/name_rules.h"
#include "http/guard.h"
#include "http/tls.h"

/* How a caller comes to be someone. */
typedef enum {
    CALLERS_NAME_THEMSELVES,
    CALLERS_USE_SPNEGO,
    CALLERS_STAY_NOBODY, /* RPC has Kerberos and HTTP has not, so a mere name must not count */
} Callers;

struct HttpGuard {
    Conf *conf;
    Tls *tls; /* NULL for plain HTTP */
    Callers callers;
    KerberosLogin *login; /* for SPNEGO */
    NameRules *names;
    bool takes_tokens;
    bool takes_do_as;

    GBytes *cookie_key;
    const char *cookie_type;
    bool always_gives_cookie; /* if not, only in reply to OPTIONS */

    GPtrArray *headers; /* of every reply: a name, its value, and so on */

    GRegex *csrf_browsers; /* NULL unless a browser must send the header */
    const char *csrf_header;
    const char *const *csrf_free_methods;
};
