/* Mapping rules in Hadoop's JSON notation. */
#include "core/bom.h"
#include "queueconf/capacity/rules.h"

#include <jansson.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    const char *name;
    Action action;
    bool takes_parent;        /* whether "parentQueue" goes before the target */
    const char *target;       /* if it is always the same, */
    const char *target_field; /* or else the field that has it */
} Policy;

static const Policy POLICIES[] = {
    {"specified", .target = "%specified"},
    {"defaultQueue", .target = "%default"},
    {"user", .takes_parent = true, .target = "%user"},
    {"applicationName", .takes_parent = true, .target = "%application"},
    {"primaryGroup", .takes_parent = true, .target = "%primary_group"},
    {"primaryGroupUser", .takes_parent = true, .target = "%primary_group.%user"},
    {"secondaryGroup", .takes_parent = true, .target = "%secondary_group"},
    {"secondaryGroupUser", .takes_parent = true, .target = "%secondary_group.%user"},
    {"custom", .target_field = "customPlacement"},
    {"setDefaultQueue", ACTION_SET_DEFAULT, .target_field = "value"},
    {"reject", ACTION_REJECT, .target = ""},
};

/* Leaves *text alone if the field is missing or null. */
static bool get_text(const json_t *object, const char *field, const char **text, GError **error)
{
    const json_t *value = json_object_get(object, field);
    if (json_is_string(value)) {
        *text = json_string_value(value);
    } else if (value != NULL && !json_is_null(value)) {
        return fail(error, ERROR_INVALID, "\"%s\" must be a string", field);
    }
    return true;
}

static bool require_text(const json_t *object, const char *field, const char **text, GError **error)
{
    *text = "";
    return get_text(object, field, text, error) &&
           (**text != '\0' || fail(error, ERROR_INVALID, "\"%s\" is missing or empty", field));
}

/* The place of `text` among NULL-terminated `names`. */
static bool choose(const char *field, const char *text, const char *const *names, int *place,
                   GError **error)
{
    for (*place = 0; names[*place] != NULL; ++*place) {
        if (strcmp(names[*place], text) == 0) {
            return true;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return fail(error, ERROR_INVALID, "\"%s\" is \"%.80s\", which is not one of: %s", field, text,
                list);
}

static bool parse_match(const json_t *object, Arena *arena, Rule *rule, GError **error)
{
    static const char *const TYPES[] = {"user", "group", "application", NULL};
    static const Match MATCHES[] = {MATCH_USER, MATCH_GROUP, MATCH_APPLICATION};
    const char *type = NULL;
    const char *matches = NULL;
    int place = 0;
    if (!require_text(object, "type", &type, error) ||
        !choose("type", type, TYPES, &place, error) ||
        !require_text(object, "matches", &matches, error)) {
        return false;
    }
    bool is_star = strcmp(matches, "*") == 0;
    rule->match = is_star && MATCHES[place] == MATCH_USER ? MATCH_ANYONE : MATCHES[place];
    rule->matches = arena_strdup(arena, matches);
    return !is_star || rule->match != MATCH_GROUP ||
           fail(error, ERROR_INVALID, "\"*\" matches users, not groups");
}

static const Policy *parse_policy(const json_t *object, GError **error)
{
    const char *names[G_N_ELEMENTS(POLICIES) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(POLICIES); i++) {
        names[i] = POLICIES[i].name;
    }
    const char *name = NULL;
    int place = 0;
    bool known = require_text(object, "policy", &name, error) &&
                 choose("policy", name, names, &place, error);
    return known ? &POLICIES[place] : NULL;
}

static bool parse_action(const json_t *object, Arena *arena, Rule *rule, GError **error)
{
    const Policy *policy = parse_policy(object, error);
    const char *target = policy != NULL ? policy->target : NULL;
    const char *parent = NULL;
    if (policy == NULL ||
        (target == NULL && !require_text(object, policy->target_field, &target, error)) ||
        (policy->takes_parent && !get_text(object, "parentQueue", &parent, error))) {
        return false;
    }
    rule->action = policy->action;
    rule->target =
        parent != NULL ? arena_printf(arena, "%s.%s", parent, target) : arena_strdup(arena, target);
    rule->may_create &= strcmp(policy->name, "defaultQueue") != 0;
    return true;
}

/* Hadoop's parser takes "true" and "false" in quotes as well. */
static bool parse_create(const json_t *object, Rule *rule, GError **error)
{
    const json_t *create = json_object_get(object, "create");
    const char *text = json_string_value(create);
    rule->may_create = !json_is_false(create) && g_strcmp0(text, "false") != 0;
    return !rule->may_create || create == NULL || json_is_null(create) || json_is_true(create) ||
           g_strcmp0(text, "true") == 0 ||
           fail(error, ERROR_INVALID, "\"create\" must be true or false");
}

static bool parse_rule(const json_t *object, Arena *arena, Rule *rule, GError **error)
{
    static const char *const FALLBACKS[] = {[FALLBACK_SKIP] = "skip",
                                            [FALLBACK_DEFAULT] = "placeDefault",
                                            [FALLBACK_REJECT] = "reject",
                                            NULL};
    const char *fallback = FALLBACKS[FALLBACK_SKIP];
    int place = 0;
    bool valid = parse_match(object, arena, rule, error) && parse_create(object, rule, error) &&
                 parse_action(object, arena, rule, error) &&
                 get_text(object, "fallbackResult", &fallback, error) &&
                 choose("fallbackResult", fallback, FALLBACKS, &place, error);
    rule->fallback = (Fallback)place;
    return valid;
}

static void warn_of_oddities(const Reader *reader, json_t *object, const Rule *rule)
{
    static const char *const FIELDS[] = {"type",        "matches",         "policy",
                                         "parentQueue", "fallbackResult",  "create",
                                         "value",       "customPlacement", NULL};
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        if (!g_strv_contains(FIELDS, json_object_iter_key(at))) {
            reader_report(reader, FINDING_WARNING, rule->setting,
                          "%s: the field \"%.80s\" is ignored", rule->label,
                          json_object_iter_key(at));
        }
    }
    if (rule->match == MATCH_APPLICATION && strcmp(rule->matches, "*") == 0) {
        reader_report(reader, FINDING_WARNING, rule->setting,
                      "%s: \"*\" matches only an application of that very name; \"%%application\" "
                      "matches all",
                      rule->label);
    }
}

void rules_parse_json(Source *source, const Reader *reader, const Property *property,
                      const char *text, size_t size)
{
    size_t skipped = bom_length(text);
    json_error_t problem;
    g_autoptr(json_t) document = json_loadb(text + skipped, size - skipped, 0, &problem);
    if (document == NULL) {
        reader_report(reader, FINDING_ERROR, property, "line %d of the JSON: %s", problem.line,
                      problem.text);
        return;
    }
    const json_t *rules = json_object_get(document, "rules");
    if (!json_is_array(rules)) {
        bool harmless = rules == NULL && json_is_object(document);
        reader_report(reader, harmless ? FINDING_WARNING : FINDING_ERROR, property,
                      "the JSON is not of the form {\"rules\": [...]}");
    }
    for (size_t i = 0; i < json_array_size(rules); i++) {
        Rule rule = {.setting = property, .label = arena_printf(source->arena, "rule %zu", i + 1)};
        g_autoptr(GError) error = NULL;
        if (parse_rule(json_array_get(rules, i), source->arena, &rule, &error)) {
            warn_of_oddities(reader, json_array_get(rules, i), &rule);
            g_array_append_val(source->rules, rule);
        } else {
            reader_report(reader, FINDING_ERROR, property, "%s: %s", rule.label, error->message);
        }
    }
}
