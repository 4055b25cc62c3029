#include "queueconf/capacity/rules.h"

#include "conf/file.h"
#include "queueconf/capacity/target.h"

#include <string.h>

enum {
    MAX_JSON_BYTES = 16 * 1024 * 1024
};

const char *const VARIABLE_NAMES[VARIABLE_COUNT] = {
    [VARIABLE_USER] = "%user",
    [VARIABLE_PRIMARY_GROUP] = "%primary_group",
    [VARIABLE_SECONDARY_GROUP] = "%secondary_group",
    [VARIABLE_APPLICATION] = "%application",
    [VARIABLE_SPECIFIED] = "%specified",
    [VARIABLE_DEFAULT] = "%default",
};

Variable variable_find(const char *name)
{
    Variable variable = 0;
    while (variable < VARIABLE_COUNT && strcmp(VARIABLE_NAMES[variable], name) != 0) {
        variable++;
    }
    return variable;
}

/* The parts of an item such as "u:alice:reports" if there are `count`; else NULL, and a finding. */
static const char *const *split_item(Source *source, const Reader *reader, Setting setting,
                                     const char *item, guint count, const char *form)
{
    const char *const *parts = value_split(item, ":", source->arena);
    if (g_strv_length((char **)parts) != count) {
        reader_report(reader, FINDING_ERROR, conf_property(source->conf, setting),
                      "\"%.200s\" is not of the form %s", item, form);
        return NULL;
    }
    return parts;
}

static void add_legacy_rule(Source *source, Setting setting, const char *item, Match match,
                            const char *const *parts)
{
    Rule rule = {
        .match = match == MATCH_USER && strcmp(parts[0], "%user") == 0 ? MATCH_ANYONE : match,
        .matches = parts[0],
        .target = parts[1],
        .may_create = true,
        .fallback = FALLBACK_DEFAULT,
        .setting = conf_property(source->conf, setting),
        .label = arena_printf(source->arena, "\"%.200s\"", item),
    };
    g_array_append_val(source->rules, rule);
}

static void read_legacy_rules(Source *source, const Reader *reader)
{
    Setting setting = SETTING_QUEUE_MAPPINGS;
    for (const char *const *item = conf_list(source->conf, setting); *item != NULL; item++) {
        const char *const *parts =
            split_item(source, reader, setting, *item, 3, "u:USER:QUEUE or g:GROUP:QUEUE");
        if (parts != NULL && strcmp(parts[0], "u") != 0 && strcmp(parts[0], "g") != 0) {
            reader_report(reader, FINDING_ERROR, conf_property(source->conf, setting),
                          "\"%.200s\" begins with neither u: nor g:", *item);
        } else if (parts != NULL) {
            add_legacy_rule(source, setting, *item, *parts[0] == 'u' ? MATCH_USER : MATCH_GROUP,
                            parts + 1);
        }
    }
    setting = SETTING_APP_NAME_MAPPINGS;
    for (const char *const *item = conf_list(source->conf, setting); *item != NULL; item++) {
        const char *const *parts =
            split_item(source, reader, setting, *item, 2, "APPLICATION:QUEUE");
        if (parts != NULL) {
            add_legacy_rule(source, setting, *item, MATCH_APPLICATION, parts);
        }
    }
}

static void read_json_rules(Source *source, const Reader *reader)
{
    const Conf *conf = source->conf;
    const char *text = conf_text(conf, SETTING_MAPPING_JSON);
    const char *path = conf_text(conf, SETTING_MAPPING_JSON_FILE);
    if (*text != '\0') {
        rules_parse_json(source, reader, conf_property(conf, SETTING_MAPPING_JSON), text,
                         strlen(text));
        return;
    }
    if (*path == '\0') {
        reader_report(reader, FINDING_WARNING, conf_property(conf, SETTING_MAPPING_FORMAT),
                      "there are no rules, because neither mapping-rule-json nor "
                      "mapping-rule-json-file is set");
        return;
    }
    const Property *setting = conf_property(conf, SETTING_MAPPING_JSON_FILE);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) content = file_read_whole(path, MAX_JSON_BYTES, &error);
    if (content == NULL) {
        reader_report(reader, FINDING_ERROR, setting, "%s: %s", path, error->message);
    } else {
        rules_parse_json(source, reader, setting, content->str, content->len);
    }
}

static void warn_if_set(const Source *source, const Reader *reader, Setting setting,
                        const char *cause)
{
    const Property *property = conf_property(source->conf, setting);
    if (property != NULL && property->text[strspn(property->text, " \t\r\n")] != '\0') {
        reader_report(reader, FINDING_WARNING, property, "ignored, because %s", cause);
    }
}

static const QueueSpec *find_configured(void *queues, const char *name, GError **error)
{
    const Tree *tree = queues;
    const QueueSpec *spec = g_hash_table_lookup(tree->by_path, name);
    spec = spec != NULL ? spec : g_hash_table_lookup(tree->by_name, name);
    if (spec == NULL && g_hash_table_contains(tree->by_name, name)) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID,
                    "several queues are called %s: give the full path", name);
    } else if (spec == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_NOT_FOUND, "there is no queue %.400s", name);
    }
    return spec;
}

/* `path` is what comes before a variable, so it must be able to have children. */
static bool check_stem(const Finder *finder, const char *path, GError **error)
{
    g_autofree char *full = target_full_path(finder, path, error);
    if (full == NULL) {
        return false;
    }
    const QueueSpec *queue = finder->find(finder->queues, full, NULL);
    if (queue != NULL && queue->is_leaf) {
        return fail(error, ERROR_INVALID, "%s is a leaf, and can have no queue under it",
                    queue->path);
    }
    return queue != NULL || target_parent_creates(finder, full) != CREATE_NOTHING ||
           fail(error, ERROR_NOT_FOUND,
                "there is no queue %.400s, and none is made there on demand", full);
}

static bool check_target(const Finder *finder, const char *target, GError **error)
{
    g_auto(GStrv) names = g_strsplit(target, ".", -1);
    size_t stem_length = 0;
    for (char **name = names; *name != NULL; name++) {
        if (variable_find(*name) != VARIABLE_COUNT) {
            g_autofree char *stem = g_strndup(target, MAX(stem_length, 1) - 1);
            return name == names || check_stem(finder, stem, error);
        }
        stem_length += strlen(*name) + 1;
    }
    g_autofree char *leaf = target_resolve(finder, target, true, error);
    return leaf != NULL;
}

static void check_rules(const Source *source, const Reader *reader, const Tree *tree)
{
    const Finder finder = {find_configured, (void *)tree};
    for (guint i = 0; i < source->rules->len; i++) {
        const Rule *rule = &g_array_index(source->rules, Rule, i);
        g_autoptr(GError) error = NULL;
        if (rule->action == ACTION_PLACE && !check_target(&finder, rule->target, &error)) {
            reader_report(reader, FINDING_ERROR, rule->setting, "%s: %s", rule->label,
                          error->message);
        }
    }
}

static void check_rule_classes(const Source *source, const Reader *reader)
{
    for (const char *const *name = conf_list(source->conf, SETTING_PLACEMENT_RULES); *name != NULL;
         name++) {
        if (strcmp(*name, "user-group") != 0 && strcmp(*name, "app-name") != 0) {
            reader_report(
                reader, FINDING_ERROR, conf_property(source->conf, SETTING_PLACEMENT_RULES),
                "\"%.200s\" is not supported: Weft has only user-group and app-name", *name);
        }
    }
}

static void read_workflow(Source *source, const Reader *reader, const Tree *tree, const char *item)
{
    const Property *setting = conf_property(source->conf, SETTING_WORKFLOW_MAPPINGS);
    const char *const *parts = split_item(source, reader, SETTING_WORKFLOW_MAPPINGS, item, 3,
                                          "WORKFLOW:QUEUE_PATH:PRIORITY");
    gint64 priority = 0;
    if (parts == NULL) {
        return;
    }
    if (!g_ascii_string_to_signed(parts[2], 10, INT32_MIN, INT32_MAX, &priority, NULL)) {
        reader_report(reader, FINDING_ERROR, setting, "\"%.80s\" is not a priority", parts[2]);
    } else if (!g_hash_table_contains(tree->by_path, parts[1])) {
        reader_report(reader, FINDING_ADVICE, setting,
                      "%.200s is not the full path of a configured queue", parts[1]);
    }
    g_autofree char *workflow = g_ascii_strdown(parts[0], -1);
    int32_t value = (int32_t)priority;
    g_hash_table_insert(source->workflows, arena_printf(source->arena, "%s:%s", parts[1], workflow),
                        arena_memdup(source->arena, &value, sizeof value));
}

void rules_read(Source *source, const Reader *reader, const Tree *tree)
{
    check_rule_classes(source, reader);
    if (strcmp(conf_text(source->conf, SETTING_MAPPING_FORMAT), "json") == 0) {
        read_json_rules(source, reader);
        warn_if_set(source, reader, SETTING_QUEUE_MAPPINGS, "mapping-rule-format is json");
        warn_if_set(source, reader, SETTING_APP_NAME_MAPPINGS, "mapping-rule-format is json");
    } else {
        read_legacy_rules(source, reader);
        warn_if_set(source, reader, SETTING_MAPPING_JSON, "mapping-rule-format is not json");
        warn_if_set(source, reader, SETTING_MAPPING_JSON_FILE, "mapping-rule-format is not json");
    }
    check_rules(source, reader, tree);

    for (const char *const *item = conf_list(source->conf, SETTING_WORKFLOW_MAPPINGS);
         *item != NULL; item++) {
        read_workflow(source, reader, tree, *item);
    }
    if (!conf_bool(source->conf, SETTING_WORKFLOW_OVERRIDE)) {
        warn_if_set(source, reader, SETTING_WORKFLOW_MAPPINGS,
                    "workflow-priority-mappings-override.enable is not true");
    }
}
