/*
 * JMX's patterns for the names of beans, such as "Hadoop:service=*,name=Rpc*" and
 * "Hadoop:q0=root,*".
 *
 * `*` and `?` are wildcards in the domain and in values, a lone `*` admits further keys, and the
 * order of the keys does not count.
 */
#pragma once

#include "core/error.h"

enum {
    BEAN_PATTERN_MAX_BYTES = 4096
};

typedef struct BeanPattern BeanPattern;

/* Fails with ERROR_INVALID. */
BeanPattern *bean_pattern_parse(const char *text, GError **error);
void bean_pattern_free(BeanPattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BeanPattern, bean_pattern_free)

/* `name` is "DOMAIN:KEY=VALUE,...", with distinct keys and no quotes. */
bool bean_pattern_matches(const BeanPattern *pattern, const char *name);
