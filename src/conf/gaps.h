/*
 * Settings that turn on something that Weft does not have. One that asks for protection or
 * isolation, or would silently change who gets what, stops the start; any other gets a warning.
 */
#pragma once

#include "conf/reader.h"

typedef struct {
    const char *name;
    const char *harmless; /* the values that ask for nothing, separated by "|" */
    Severity severity;
    Role roles;
    const char *consequence;
} Gap;

/* The rows of settings/gaps.def, and then one whose name is NULL. */
extern const Gap GAPS[];

void gaps_check(const Reader *reader, Role roles);
