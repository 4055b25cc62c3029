#include "auth/name_rules.h"

#include "auth/kerberos.h"
#include "auth/kerberos/library.h"
#include "auth/user_name.h"

#include <string.h>

/* Expressions are the operator's, but run on the loop, against a name that a peer has chosen. */
#define MATCH_LIMIT "(*LIMIT_MATCH=100000)"

enum {
    MAX_COMPONENTS = 2,
    MAX_RESULT_BYTES = 4 * NAME_RULES_MAX_PRINCIPAL_BYTES, /* of any stage of a rule */
};

/* RULE:[components:format](filter)s/pattern/replacement/g/L, or with no format, DEFAULT. */
typedef struct {
    unsigned components;
    char *format;
    GRegex *filter;  /* may be NULL */
    GRegex *pattern; /* may be NULL */
    char *replacement;
    bool is_global;
    bool to_lower_case;
} Rule;

struct NameRules {
    GArray *rules;
    NameMechanism mechanism;
    char *default_realm;
};

/* $0 is the realm, which may be "", and the others are the components. */
typedef struct {
    const char *parts[1 + MAX_COMPONENTS];
    unsigned components;
} Principal;

/* ---- Formats and replacements ---- */

/* With no `principal` it only checks. */
static bool expand_format(const Rule *rule, const Principal *principal, GString *out)
{
    for (const char *at = rule->format; *at != '\0' && out->len <= MAX_RESULT_BYTES;) {
        if (*at != '$') {
            g_string_append_len(out, at++, principal != NULL);
            continue;
        }
        char *end = NULL;
        guint64 index = g_ascii_isdigit(at[1]) ? g_ascii_strtoull(at + 1, &end, 10) : G_MAXUINT64;
        if (index > rule->components) {
            return false;
        }
        g_string_append(out, principal != NULL ? principal->parts[index] : "");
        at = end;
    }
    return true;
}

/* As in Java, "$12" is group 1 and a 2 unless there are twelve groups. -1 if there is none. */
static int take_group(const char **at, int groups)
{
    if (!g_ascii_isdigit(**at) || **at - '0' > groups) {
        return -1;
    }
    int group = *(*at)++ - '0';
    while (g_ascii_isdigit(**at) && group * 10 + (**at - '0') <= groups) {
        group = group * 10 + (*(*at)++ - '0');
    }
    return group;
}

/* With no `match` it only checks. */
static bool expand_replacement(const Rule *rule, const GMatchInfo *match, GString *out)
{
    for (const char *at = rule->replacement; *at != '\0' && out->len <= MAX_RESULT_BYTES;) {
        if (*at != '$') {
            at += *at == '\\';
            if (*at == '\0') {
                return false;
            }
            g_string_append_len(out, at++, match != NULL);
            continue;
        }
        at++;
        int group = take_group(&at, g_regex_get_capture_count(rule->pattern));
        if (group < 0) {
            return false;
        }
        g_autofree char *text = match != NULL ? g_match_info_fetch(match, group) : NULL;
        g_string_append(out, text != NULL ? text : "");
    }
    return true;
}

/* ---- Parsing ---- */

static bool skip(const char **at, const char *word)
{
    bool is_there = g_str_has_prefix(*at, word);
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

/* The text before the next `end`, which is skipped too; NULL if there is none. */
static char *take_until(const char **at, char end)
{
    const char *found = strchr(*at, end);
    if (found == NULL) {
        return NULL;
    }
    char *text = g_strndup(*at, (size_t)(found - *at));
    *at = found + 1;
    return text;
}

static GRegex *compile(const char *expression, bool is_whole, GError **error)
{
    if (strstr(expression, "&&") != NULL) { /* PCRE would take it, and mean something else */
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "Java's && in a class is not supported");
        return NULL;
    }
    g_autofree char *text = is_whole ? g_strconcat(MATCH_LIMIT "\\A(?:", expression, ")\\z", NULL)
                                     : g_strconcat(MATCH_LIMIT, expression, NULL);
    GRegex *regex = g_regex_new(text, 0, 0, NULL);
    if (regex == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "\"%.200s\" is no regular expression",
                    expression);
    }
    return regex;
}

static bool parse_format(const char **at, Rule *rule, GError **error)
{
    g_autofree char *count = take_until(at, ':');
    guint64 components = 0;
    if (count == NULL || !g_ascii_string_to_unsigned(count, 10, 0, G_MAXINT, &components, NULL) ||
        (rule->format = take_until(at, ']')) == NULL) {
        return fail(error, ERROR_CONFIG, "it does not begin as RULE:[COUNT:FORMAT]");
    }
    rule->components = (unsigned)components;
    g_autoptr(GString) unused = g_string_new(NULL);
    return expand_format(rule, NULL, unused) ||
           fail(error, ERROR_CONFIG, "its format has a $ that is not one of $0 to $%u",
                rule->components);
}

static bool parse_filter(const char **at, Rule *rule, GError **error)
{
    g_autofree char *expression = take_until(at, ')');
    if (expression == NULL) {
        return fail(error, ERROR_CONFIG, "its ( is not closed");
    }
    rule->filter = compile(expression, true, error);
    return rule->filter != NULL;
}

static bool parse_substitution(const char **at, Rule *rule, GError **error)
{
    g_autofree char *expression = take_until(at, '/');
    if (expression == NULL || (rule->replacement = take_until(at, '/')) == NULL) {
        return fail(error, ERROR_CONFIG, "its substitution is not s/PATTERN/REPLACEMENT/");
    }
    rule->is_global = skip(at, "g");
    rule->pattern = compile(expression, false, error);
    g_autoptr(GString) unused = g_string_new(NULL);
    return rule->pattern != NULL &&
           (expand_replacement(rule, NULL, unused) ||
            fail(error, ERROR_CONFIG, "its replacement ends in \\, or has a $ with no group"));
}

static bool parse_rule(const char **at, Rule *rule, GError **error)
{
    if (!skip(at, "DEFAULT")) {
        if (!skip(at, "RULE:[")) {
            return fail(error, ERROR_CONFIG, "it is neither DEFAULT nor RULE:[COUNT:FORMAT]");
        }
        if (!parse_format(at, rule, error) || (skip(at, "(") && !parse_filter(at, rule, error)) ||
            (skip(at, "s/") && !parse_substitution(at, rule, error))) {
            return false;
        }
    }
    skip(at, "/");
    rule->to_lower_case = skip(at, "L") && rule->format != NULL; /* Hadoop's DEFAULT ignores it */
    return true;
}

static void clear_rule(void *data)
{
    Rule *rule = data;
    g_free(rule->format);
    g_clear_pointer(&rule->filter, g_regex_unref);
    g_clear_pointer(&rule->pattern, g_regex_unref);
    g_free(rule->replacement);
}

NameRules *name_rules_parse(const char *text, NameMechanism mechanism, const char *default_realm,
                            GError **error)
{
    if (!g_utf8_validate(text, -1, NULL)) {
        g_set_error(error, WEFT_ERROR, ERROR_CONFIG, "the rules are not UTF-8");
        return NULL;
    }
    g_autoptr(NameRules) rules = g_new0(NameRules, 1);
    rules->mechanism = mechanism;
    rules->default_realm = g_strdup(default_realm);
    rules->rules = g_array_new(false, true, sizeof(Rule));
    g_array_set_clear_func(rules->rules, clear_rule);
    for (const char *at = text; *(at += strspn(at, " \t\r\n\f\v")) != '\0';) {
        g_autofree char *start = g_strndup(at, MIN(strcspn(at, "\r\n"), 200));
        guint index = rules->rules->len;
        g_array_set_size(rules->rules, index + 1);
        if (!parse_rule(&at, &g_array_index(rules->rules, Rule, index), error)) {
            g_prefix_error(error, "rule %u, \"%s\": ", index + 1, start);
            return NULL;
        }
    }
    return g_steal_pointer(&rules);
}

static char *read_default_realm(GError **error)
{
    g_auto(krb5_context) library = library_open(error);
    if (library == NULL) {
        return NULL;
    }
    char *realm = NULL;
    krb5_error_code cause = krb5_get_default_realm(library, &realm);
    if (cause != 0) {
        library_fail(error, ERROR_CONFIG, library, cause, "krb5.conf gives no default_realm");
        return NULL;
    }
    char *copy = g_strdup(realm);
    krb5_free_default_realm(library, realm);
    return copy;
}

NameRules *name_rules_from_conf(const Conf *conf, GError **error)
{
    bool is_secure = kerberos_is_enabled(conf);
    g_autofree char *realm = read_default_realm(is_secure ? error : NULL);
    if (realm == NULL && is_secure) {
        return NULL;
    }
    const char *text = is_secure || conf_is_set(conf, SETTING_NAME_RULES)
                           ? conf_text(conf, SETTING_NAME_RULES)
                           : "RULE:[1:$1] RULE:[2:$1]";
    bool is_mit = g_str_equal(conf_text(conf, SETTING_NAME_RULES_MECHANISM), "MIT");
    NameRules *rules = name_rules_parse(text, is_mit ? NAME_RULES_MIT : NAME_RULES_HADOOP,
                                        realm != NULL ? realm : "", error);
    if (rules == NULL) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_NAME_RULES));
    }
    return rules;
}

void name_rules_free(NameRules *rules)
{
    if (rules != NULL) {
        g_array_unref(rules->rules);
        g_free(rules->default_realm);
        g_free(rules);
    }
}

/* ---- Applying ---- */

/* Cuts `text` up. A backslash would quote a separator, of which the rules know nothing. */
static bool split_principal(char *text, Principal *principal)
{
    if (strchr(text, '\\') != NULL) {
        return false;
    }
    char *realm = text;
    char *host = strsep(&realm, "@");
    const char *first = strsep(&host, "/");
    *principal = (Principal){{realm != NULL ? realm : "", first, host}, host != NULL ? 2 : 1};
    return *first != '\0' && (host == NULL || (*host != '\0' && strchr(host, '/') == NULL)) &&
           (realm == NULL || (*realm != '\0' && strpbrk(realm, "/@") == NULL));
}

static bool substitute(const Rule *rule, const char *text, GString *out, GError **error)
{
    int length = (int)strlen(text);
    int copied = 0;
    for (int from = 0; from <= length && out->len <= MAX_RESULT_BYTES;) {
        g_autoptr(GMatchInfo) match = NULL;
        g_autoptr(GError) cause = NULL;
        int start = 0;
        int end = 0;
        bool is_found = g_regex_match_full(rule->pattern, text, length, from, 0, &match, &cause) &&
                        g_match_info_fetch_pos(match, 0, &start, &end);
        if (cause != NULL || (is_found && (start < copied || end < MAX(start, from)))) {
            return fail(error, ERROR_DENIED, "a substitution cannot be carried out");
        }
        if (!is_found) {
            break;
        }
        g_string_append_len(out, text + copied, start - copied);
        expand_replacement(rule, match, out);
        copied = end;
        from = !rule->is_global ? G_MAXINT
               : end > start    ? end
                                : (int)(g_utf8_next_char(text + end) - text);
    }
    g_string_append(out, text + copied);
    return true;
}

/* `*name` stays NULL if the rule does not apply. */
static bool apply_rule(const Rule *rule, const Principal *principal, char **name, GError **error)
{
    if (rule->components != principal->components) {
        return true;
    }
    g_autoptr(GString) base = g_string_new(NULL);
    expand_format(rule, principal, base);
    if (base->len > MAX_RESULT_BYTES) {
        return fail(error, ERROR_DENIED, "a rule makes it too long");
    }
    g_autoptr(GError) cause = NULL;
    if (rule->filter != NULL &&
        !g_regex_match_full(rule->filter, base->str, -1, 0, 0, NULL, &cause)) {
        /* Going on to a later rule might give a name that this one was meant to withhold. */
        return cause == NULL || fail(error, ERROR_DENIED, "a rule's expression takes too long");
    }
    g_autoptr(GString) result = g_string_new(rule->pattern == NULL ? base->str : "");
    if (rule->pattern != NULL && !substitute(rule, base->str, result, error)) {
        return false;
    }
    *name = rule->to_lower_case && g_utf8_validate(result->str, -1, NULL)
                ? g_utf8_strdown(result->str, -1)
                : g_strdup(result->str);
    return true;
}

static char *apply_rules(const NameRules *rules, const char *text, GError **error)
{
    g_autofree char *pieces = g_strdup(text);
    Principal principal;
    if (!split_principal(pieces, &principal)) {
        g_set_error(error, WEFT_ERROR, ERROR_DENIED, "it is not NAME@REALM or NAME/HOST@REALM");
        return NULL;
    }
    const char *realm = principal.parts[0];
    bool is_local = *realm != '\0' && g_str_equal(realm, rules->default_realm);
    char *name = *realm == '\0' && principal.components == 1 ? g_strdup(text) : NULL;
    for (guint i = 0; name == NULL && i < rules->rules->len; i++) {
        const Rule *rule = &g_array_index(rules->rules, Rule, i);
        if (rule->format == NULL) {
            name = is_local ? g_strdup(principal.parts[1]) : NULL;
        } else if (!apply_rule(rule, &principal, &name, error)) {
            return NULL;
        }
    }
    if (name == NULL && rules->mechanism == NAME_RULES_HADOOP) {
        g_set_error(error, WEFT_ERROR, ERROR_DENIED, "%sno rule of %s applies",
                    is_local ? "" : "it is of a foreign realm, and ",
                    setting_name(SETTING_NAME_RULES));
        return NULL;
    }
    return name != NULL ? name : g_strdup(text);
}

static bool check_name(const NameRules *rules, const char *name, GError **error)
{
    if (*name == '\0' || strlen(name) > USER_NAME_MAX_BYTES || !user_name_is_plain(name)) {
        return fail(error, ERROR_DENIED,
                    "the rules make it empty, or longer than %d bytes, or not plain text",
                    USER_NAME_MAX_BYTES);
    }
    return rules->mechanism == NAME_RULES_MIT || strpbrk(name, "/@") == NULL ||
           fail(error, ERROR_DENIED, "%s makes it \"%s\", which still has a / or an @",
                setting_name(SETTING_NAME_RULES), name);
}

char *name_rules_apply(const NameRules *rules, const char *principal, GError **error)
{
    if (strlen(principal) > NAME_RULES_MAX_PRINCIPAL_BYTES || !user_name_is_plain(principal)) {
        g_set_error(error, WEFT_ERROR, ERROR_DENIED,
                    "a principal must be at most %d bytes of UTF-8, without control characters",
                    NAME_RULES_MAX_PRINCIPAL_BYTES);
        return NULL;
    }
    g_autofree char *name = apply_rules(rules, principal, error);
    if (name == NULL || !check_name(rules, name, error)) {
        g_prefix_error(error, "the principal %s is no user here: ", principal);
        return NULL;
    }
    return g_steal_pointer(&name);
}
