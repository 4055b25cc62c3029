#include "nm/launcher/rules.h"

#include "conf/value.h"
#include "core/bom.h"

#include <string.h>

typedef enum {
    KEY_GROUP,
    KEY_BANNED,
    KEY_ALLOWED,
    KEY_MIN_UID,
    KEY_COUNT,
} Key;

static const char *const key_names[] = {
    [KEY_GROUP] = "yarn.nodemanager.linux-container-executor.group",
    [KEY_BANNED] = "banned.users",
    [KEY_ALLOWED] = "allowed.system.users",
    [KEY_MIN_UID] = "min.user.id",
};

typedef struct {
    Rules rules;
    bool seen[KEY_COUNT];
    Arena *arena;
    Findings *findings;
    Origin origin;
} Parser;

/* A name in quotes, or two with only a space between, would ban nobody and say nothing. */
static const char *const *read_users(Parser *parser, Key key, const char *value)
{
    const char *const *names = value_split(value, ",", parser->arena);
    for (const char *const *name = names; *name != NULL; name++) {
        if (strpbrk(*name, " \t\"';") != NULL) {
            findings_add(parser->findings, FINDING_ERROR, parser->origin,
                         "%s: %.100s is not one name; put commas between names, and no quotes",
                         key_names[key], *name);
        }
    }
    return names;
}

static void read_min_uid(Parser *parser, const char *value)
{
    guint64 number;
    if (g_ascii_string_to_unsigned(value, 10, 0, UINT32_MAX, &number, NULL)) {
        parser->rules.min_uid = (uid_t)number;
    } else {
        findings_add(parser->findings, FINDING_ERROR, parser->origin,
                     "%s: \"%.100s\" is not a user id", key_names[KEY_MIN_UID], value);
    }
}

static void read_value(Parser *parser, Key key, const char *value)
{
    if (parser->seen[key]) {
        findings_add(parser->findings, FINDING_WARNING, parser->origin,
                     "%s is set again, and only the first value counts", key_names[key]);
    } else if (key == KEY_GROUP) {
        parser->rules.group = arena_strdup(parser->arena, value);
    } else if (key == KEY_BANNED) {
        parser->rules.banned = read_users(parser, key, value);
    } else if (key == KEY_ALLOWED) {
        parser->rules.allowed = read_users(parser, key, value);
    } else {
        read_min_uid(parser, value);
    }
    parser->seen[key] = true;
}

/* No section has a key of ours, so they are taken wherever they stand. */
static void read_line(Parser *parser, char *line)
{
    line[strcspn(line, "#")] = '\0';
    g_strstrip(line);
    if (line[0] == '\0' || (line[0] == '[' && g_str_has_suffix(line, "]"))) {
        return;
    }
    g_auto(GStrv) sides = g_strsplit(line, "=", 2);
    if (sides[1] == NULL) {
        findings_add(parser->findings, FINDING_ERROR, parser->origin, "\"%.100s\" is not KEY=VALUE",
                     line);
        return;
    }
    g_strstrip(sides[0]);
    g_strstrip(sides[1]);
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (g_ascii_strcasecmp(sides[0], key_names[key]) == 0 && sides[1][0] != '\0') {
            read_value(parser, key, sides[1]);
        }
    }
}

Rules rules_parse(const char *text, size_t size, const char *file, Arena *arena, Findings *findings)
{
    static const char *const daemons[] = {"yarn", "mapred", "hdfs", "bin", NULL};
    static const char *const none[] = {NULL};
    Parser parser = {
        .rules = {.banned = daemons, .allowed = none, .min_uid = 1000},
        .arena = arena,
        .findings = findings,
        .origin = {.file = file},
    };
    if (memchr(text, '\0', size) != NULL) {
        findings_add(findings, FINDING_ERROR, parser.origin, "it is not text; save it as UTF-8");
        return parser.rules;
    }
    g_autofree char *copy = g_strndup(text, size);
    char *rest = copy + bom_length(copy);
    const char *line_end = strchr(rest, '\n') != NULL ? "\n" : "\r";
    while (rest != NULL) {
        parser.origin.line++;
        read_line(&parser, strsep(&rest, line_end));
    }
    return parser.rules;
}

bool rules_admit(const Rules *rules, const char *name, uid_t uid, GError **error)
{
    if (uid == 0) {
        return fail(error, ERROR_DENIED, "Running as root is not allowed");
    }
    if (g_strv_contains(rules->banned, name)) {
        return fail(error, ERROR_DENIED, "The user %s is banned: see %s in " RULES_FILE, name,
                    key_names[KEY_BANNED]);
    }
    return uid >= rules->min_uid || g_strv_contains(rules->allowed, name) ||
           fail(error, ERROR_DENIED,
                "The user %s has the id %u, which is below the minimum allowed %u: see %s and %s "
                "in " RULES_FILE,
                name, uid, rules->min_uid, key_names[KEY_MIN_UID], key_names[KEY_ALLOWED]);
}
