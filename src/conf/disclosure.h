/*
 * A configuration as strangers may see it. A value is a secret if its name matches
 * hadoop.security.sensitive-config-keys in any letter case, or is that of a key store's password or
 * of ZooKeeper's credentials or ACLs; if a secret is made of it; or if it is made of a secret.
 */
#pragma once

#include "conf/conf.h"

typedef struct Disclosure Disclosure;

typedef struct {
    const char *name;
    const char *text;     /* as written; NULL for a secret */
    const char *expanded; /* with its variables replaced; NULL for a secret */
    const char *file;     /* without its directory; NULL for a default */
    bool is_final;
} Disclosed;

/* Takes a reference to `conf`. Fails with ERROR_CONFIG on a malformed expression. */
Disclosure *disclosure_new(Conf *conf, Role role, GError **error);
void disclosure_free(Disclosure *disclosure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disclosure, disclosure_free)

/* All that the site's files set, and then the defaults of the role's other settings. */
size_t disclosure_count(const Disclosure *disclosure);

/* False if none has this name, which may be an old one. */
bool disclosure_find(const Disclosure *disclosure, const char *name, size_t *index);

/* Its strings hold until the next call. */
Disclosed disclosure_at(Disclosure *disclosure, size_t index);
