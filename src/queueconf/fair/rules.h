/* The rules of a <queuePlacementPolicy>. */
#pragma once

#include "conf/conf.h"
#include "queueconf/fair/elements.h"

typedef enum {
    RULE_SPECIFIED,
    RULE_USER, /* nestedUserQueue too */
    RULE_PRIMARY_GROUP,
    RULE_SECONDARY_GROUP,
    RULE_DEFAULT,
    RULE_REJECT,
} RuleKind;

typedef struct PlacementRule {
    RuleKind kind;
    bool may_create;
    const char *queue;                  /* for RULE_DEFAULT; "root." may be missing */
    const struct PlacementRule *parent; /* gives the queue under which this one's lies, or NULL */
} PlacementRule;

/* Each gives an array of PlacementRule. The second is for a file that has no policy. */
GArray *placement_rules_read(const XmlElement *policy, const Conf *conf, const FileReader *reader);
GArray *placement_rules_default(const Conf *conf);

/* Fails unless each name in `path` is one that a queue may have. */
bool placement_check_path(const char *path, GError **error);
