#include "queueconf/fair/rules.h"

#include "queueconf/names.h"

#include <string.h>

#define NESTED "nestedUserQueue"

static const struct {
    const char *name;
    RuleKind kind;
} KINDS[] = {
    {"specified", RULE_SPECIFIED},
    {"user", RULE_USER},
    {NESTED, RULE_USER},
    {"primaryGroup", RULE_PRIMARY_GROUP},
    {"secondaryGroupExistingQueue", RULE_SECONDARY_GROUP},
    {"default", RULE_DEFAULT},
    {"reject", RULE_REJECT},
};

bool placement_check_path(const char *path, GError **error)
{
    g_auto(GStrv) names = g_strsplit(path, ".", QUEUE_MAX_DEPTH + 1);
    for (char **name = names; *name != NULL; name++) {
        if (!queue_name_check(*name, error)) {
            return false;
        }
    }
    return true;
}

static bool is_rule(const XmlElement *element)
{
    return g_ascii_strcasecmp(element->name, "rule") == 0;
}

static const char *attribute_or_empty(const XmlElement *element, const char *name)
{
    const char *text = xml_attribute(element, name);
    return text != NULL ? text : "";
}

static const char *default_queue_of(const XmlElement *element, const FileReader *reader)
{
    const char *queue = attribute_or_empty(element, "queue");
    g_autoptr(GError) error = NULL;
    if (!placement_check_path(queue, &error)) {
        element_report(reader, FINDING_WARNING, element,
                       "root.default stands in for \"%.200s\": %s", queue, error->message);
    }
    return *queue != '\0' && error == NULL ? queue : "default";
}

/* Without its parent. */
static bool read_plain_rule(const XmlElement *element, const FileReader *reader,
                            PlacementRule *rule)
{
    const char *name = attribute_or_empty(element, "name");
    const char *create = attribute_or_empty(element, "create");
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        if (strcmp(KINDS[i].name, name) == 0) {
            *rule = (PlacementRule){
                .kind = KINDS[i].kind,
                .may_create = *create == '\0' || g_ascii_strcasecmp(create, "true") == 0,
                .queue = KINDS[i].kind == RULE_DEFAULT ? default_queue_of(element, reader) : NULL,
            };
            return true;
        }
    }
    element_report(reader, FINDING_ERROR, element,
                   "the name \"%.80s\" is not one of: specified, user, " NESTED
                   ", primaryGroup, secondaryGroupExistingQueue, default, reject",
                   name);
    return false;
}

static bool read_parent(const XmlElement *element, const FileReader *reader, PlacementRule *rule)
{
    PlacementRule *parent = arena_array(reader->arena, PlacementRule, 1);
    if (!read_plain_rule(element, reader, parent)) {
        return false;
    }
    const char *name = attribute_or_empty(element, "name");
    bool takes_parent = rule->kind == RULE_USER || rule->kind == RULE_PRIMARY_GROUP ||
                        rule->kind == RULE_SECONDARY_GROUP;
    if (!takes_parent || parent->kind == rule->kind || parent->kind == RULE_REJECT ||
        strcmp(name, NESTED) == 0) {
        element_report(reader, FINDING_ERROR, element, "%s cannot stand inside the rule around it",
                       name);
        return false;
    }
    rule->parent = parent;
    return true;
}

static bool read_rule(const XmlElement *element, const FileReader *reader, PlacementRule *rule)
{
    const XmlElement *inner = NULL;
    for (const XmlElement *child = element->first_child; child != NULL; child = child->next) {
        inner = is_rule(child) ? child : inner;
    }
    if (inner == NULL && strcmp(attribute_or_empty(element, "name"), NESTED) == 0) {
        element_report(reader, FINDING_ERROR, element, NESTED " needs a rule inside it");
        return false;
    }
    return read_plain_rule(element, reader, rule) &&
           (inner == NULL || read_parent(inner, reader, rule));
}

static bool always_decides(const PlacementRule *rule)
{
    if (rule->kind == RULE_SPECIFIED || rule->kind == RULE_SECONDARY_GROUP) {
        return false;
    }
    return rule->kind == RULE_REJECT ||
           (rule->may_create && (rule->parent == NULL || always_decides(rule->parent)));
}

GArray *placement_rules_read(const XmlElement *policy, const Conf *conf, const FileReader *reader)
{
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(PlacementRule));
    Severity unreachable =
        conf_bool(conf, SETTING_FAIR_UNREACHABLE_RULES) ? FINDING_WARNING : FINDING_ERROR;
    bool decided = false;
    bool readable = true;
    for (const XmlElement *child = policy->first_child; child != NULL; child = child->next) {
        PlacementRule rule;
        if (!is_rule(child)) {
            element_report(reader, FINDING_WARNING, child, "ignored, because it is not a <rule>");
        } else if (!read_rule(child, reader, &rule)) {
            readable = false;
        } else {
            if (decided) {
                element_report(reader, unreachable, child,
                               "is never reached, because the rule before it always decides");
            }
            decided = always_decides(&rule);
            g_array_append_val(rules, rule);
        }
    }
    if (readable && !decided && rules->len > 0) {
        element_report(reader, FINDING_ERROR, policy,
                       "the last rule must always decide, as default and reject do");
    }
    if (readable && rules->len == 0) {
        element_report(reader, FINDING_WARNING, policy, "ignored, because it has no rule");
        g_array_unref(rules);
        return placement_rules_default(conf);
    }
    return rules;
}

GArray *placement_rules_default(const Conf *conf)
{
    bool may_create = conf_bool(conf, SETTING_FAIR_UNDECLARED_POOLS);
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(PlacementRule));
    g_array_append_vals(rules, &(PlacementRule){.kind = RULE_SPECIFIED, .may_create = may_create},
                        1);
    if (conf_bool(conf, SETTING_FAIR_USER_AS_DEFAULT)) {
        g_array_append_vals(rules, &(PlacementRule){.kind = RULE_USER, .may_create = may_create},
                            1);
    }
    const PlacementRule last = {.kind = RULE_DEFAULT, .may_create = true, .queue = "default"};
    return g_array_append_val(rules, last);
}
