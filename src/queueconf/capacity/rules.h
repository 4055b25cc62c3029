/* Mapping rules, in the one form that both of Hadoop's notations come to, and workflow mappings. */
#pragma once

#include "queueconf/capacity/tree.h"

typedef enum {
    MATCH_ANYONE,
    MATCH_USER,
    MATCH_GROUP,
    MATCH_APPLICATION
} Match;
typedef enum {
    ACTION_PLACE,
    ACTION_REJECT,
    ACTION_SET_DEFAULT
} Action;

/* What follows when the queue to place in cannot be had. */
typedef enum {
    FALLBACK_SKIP,
    FALLBACK_DEFAULT,
    FALLBACK_REJECT
} Fallback;

typedef enum {
    VARIABLE_USER,
    VARIABLE_PRIMARY_GROUP,
    VARIABLE_SECONDARY_GROUP,
    VARIABLE_APPLICATION,
    VARIABLE_SPECIFIED,
    VARIABLE_DEFAULT,
    VARIABLE_COUNT,
} Variable;

extern const char *const VARIABLE_NAMES[VARIABLE_COUNT]; /* "%user" and so on */

/* The variable that has exactly this name, or VARIABLE_COUNT. */
Variable variable_find(const char *name);

/* Its strings are in the Source's arena, and may hold variables. */
typedef struct {
    Match match;
    const char *matches;
    Action action;
    const char *target;
    bool may_create;
    Fallback fallback;
    const Property *setting; /* with the next, where it was written */
    const char *label;
} Rule;

/* Fills in the source's rules and workflows, and checks them against the tree. It may block. */
void rules_read(Source *source, const Reader *reader, const Tree *tree);

/* Adds the rules that `text`, of the setting `property`, has in JSON. */
void rules_parse_json(Source *source, const Reader *reader, const Property *property,
                      const char *text, size_t size);
