/* What container-executor.cfg says about users. Other keys, such as Docker's, are ignored. */
#pragma once

#include "conf/findings.h"
#include "core/arena.h"

#include <sys/types.h>

#define RULES_FILE "container-executor.cfg"

enum {
    RULES_MAX_BYTES = 1 << 20
};

typedef struct {
    const char *group; /* or NULL */
    const char *const *banned;
    const char *const *allowed; /* although their ids are below the minimum */
    uid_t min_uid;
} Rules;

/* What is wrong becomes a finding in `file`; what is missing has Hadoop's default. */
Rules rules_parse(const char *text, size_t size, const char *file, Arena *arena,
                  Findings *findings);

/* Whether programs may run as this account; else ERROR_DENIED, with the rule that forbids it. */
bool rules_admit(const Rules *rules, const char *name, uid_t uid, GError **error);
