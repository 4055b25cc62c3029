/* hadoop.security.auth_to_local: which user a Kerberos principal is. */
#pragma once

#include "conf/conf.h"

enum {
    NAME_RULES_MAX_PRINCIPAL_BYTES = 1024,
};

/* They never change, so any thread may use them. */
typedef struct NameRules NameRules;

typedef enum {
    NAME_RULES_HADOOP, /* some rule must apply, and give a name with neither "@" nor "/" */
    NAME_RULES_MIT,    /* a principal to which no rule applies is its own name */
} NameMechanism;

/* `default_realm` is for the rule DEFAULT. Fails with ERROR_CONFIG. */
NameRules *name_rules_parse(const char *text, NameMechanism mechanism, const char *default_realm,
                            GError **error);

/*
 * From the settings and krb5.conf, on which it BLOCKS. Without Kerberos the default is Hadoop's for
 * that case: the first component, of any realm.
 */
NameRules *name_rules_from_conf(const Conf *conf, GError **error);

void name_rules_free(NameRules *rules); /* NULL is allowed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameRules, name_rules_free)

/*
 * The short name, for g_free(): plain text, of at most USER_NAME_MAX_BYTES. A name with neither
 * host nor realm is short already. It does not block. Fails with ERROR_DENIED, as for a principal
 * of a foreign realm that no rule admits.
 */
char *name_rules_apply(const NameRules *rules, const char *principal, GError **error);
