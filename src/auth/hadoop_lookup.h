/*
 * Questions that only Java can answer, put to the operator's Hadoop. `weft-lookup` starts a JVM at
 * the first, and another if that one has gone.
 *
 * A question is a line: its kind and two words. The answer is a line too: "ok" and any number of
 * words, or "failed" and the cause. Words are in base64, each after one space.
 *
 *     password PROVIDERS NAME   the password, if one of them has it
 *     load CLASS ""             nothing, once the group mapping has been made
 *     groups CLASS USER         the user's groups
 */
#pragma once

#include "conf/conf.h"

enum {
    LOOKUP_MAX_ANSWER_BYTES = 1024 * 1024,
};

typedef struct HadoopLookup HadoopLookup;

HadoopLookup *hadoop_lookup_new(const Conf *conf);

/* Ends the JVM. NULL is allowed. */
void hadoop_lookup_free(HadoopLookup *lookup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HadoopLookup, hadoop_lookup_free)

/*
 * The words of the answer, for g_strfreev(). It BLOCKS for up to
 * weft.security.hadoop-lookup-timeout-ms, and one thread asks at a time. Fails with ERROR_CONFIG.
 */
char **hadoop_lookup_ask(HadoopLookup *lookup, const char *kind, const char *first,
                         const char *second, GError **error);

/* Makes the question that another thread is asking fail soon, and all later ones. */
void hadoop_lookup_interrupt(HadoopLookup *lookup);

/* The words of an answer's line, which has no line end. */
char **hadoop_lookup_parse(const char *line, GError **error);
