#include "fs/settings.h"

#include "fs/filesystem.h"

#include <string.h>

static bool refuse(const Conf *conf, Setting setting, const char *wanted, GError **error)
{
    return fail(error, ERROR_CONFIG, "%s: \"%s\" is not %s", setting_name(setting),
                conf_text(conf, setting), wanted);
}

/* The union of `bits[i]` for each `letters[i]` at the start of *text, which moves past them. */
static mode_t take_letters(const char **text, const char *letters, const mode_t *bits)
{
    mode_t all = 0;
    for (; **text != '\0' && strchr(letters, **text) != NULL; ++*text) {
        all |= bits[strchr(letters, **text) - letters];
    }
    return all;
}

static bool apply_clause(const char *clause, mode_t *allowed)
{
    mode_t who = take_letters(&clause, "ugoa", (const mode_t[]){0700, 0070, 0007, 0777});
    char sign = *clause++;
    if (sign != '=' && sign != '+' && sign != '-') {
        return false;
    }
    who = who != 0 ? who : 0777;
    mode_t what = who & take_letters(&clause, "rwx", (const mode_t[]){0444, 0222, 0111});
    *allowed = sign == '-'   ? *allowed & ~what
               : sign == '+' ? *allowed | what
                             : (*allowed & ~who) | what;
    return *clause == '\0';
}

bool fs_settings_umask(const Conf *conf, mode_t *umask, GError **error)
{
    const char *text = conf_text(conf, SETTING_FS_UMASK);
    text = *text != '\0' ? text : setting_row(SETTING_FS_UMASK)->default_text;
    guint64 octal;
    if (g_ascii_string_to_unsigned(text, 8, 0, 0777, &octal, NULL)) {
        *umask = (mode_t)octal;
        return true;
    }
    mode_t allowed = 0;
    g_auto(GStrv) clauses = g_strsplit(text, ",", -1);
    for (char **clause = clauses; *clause != NULL; clause++) {
        if (!apply_clause(g_strstrip(*clause), &allowed)) {
            return refuse(conf, SETTING_FS_UMASK, "a umask", error);
        }
    }
    *umask = ~allowed & 0777;
    return true;
}

bool fs_settings_block_size(const Conf *conf, int64_t *size, GError **error)
{
    static const char UNITS[] = "kmgt";
    const char *text = conf_text(conf, SETTING_DFS_BLOCK_SIZE);
    text = *text != '\0' ? text : setting_row(SETTING_DFS_BLOCK_SIZE)->default_text;
    size_t length = strlen(text);
    const char *unit = strchr(UNITS, g_ascii_tolower(text[length - 1]));
    int shift = unit != NULL ? 10 * (int)(unit - UNITS + 1) : 0;
    g_autofree char *digits = g_strndup(text, length - (unit != NULL));
    gint64 count;
    if (!g_ascii_string_to_signed(digits, 10, 1, LONG_CEILING >> shift, &count, NULL)) {
        return refuse(conf, SETTING_DFS_BLOCK_SIZE, "a size", error);
    }
    *size = count << shift;
    return true;
}

static bool name_setting(bool is_valid, Setting setting, GError **error)
{
    if (!is_valid) {
        g_prefix_error(error, "%s: ", setting_name(setting));
    }
    return is_valid;
}

bool fs_settings_protections(const Conf *conf, Setting setting, Protections *protections,
                             GError **error)
{
    return name_setting(protections_parse(conf_list(conf, setting), protections, error), setting,
                        error);
}

bool fs_settings_cipher_suite(const Conf *conf, CipherSuite *suite, GError **error)
{
    return name_setting(cipher_suite_parse(conf_text(conf, SETTING_DFS_CIPHER_SUITE), suite, error),
                        SETTING_DFS_CIPHER_SUITE, error);
}

const char *fs_settings_directory(const Conf *conf)
{
    const char *directory = conf_text(conf, SETTING_FS_CONF_DIR);
    return *directory != '\0' ? directory : conf_directory(conf);
}

const char *fs_settings_program(const Conf *conf, Arena *arena)
{
    const char *configured = conf_text(conf, SETTING_FS_COMMAND);
    const char *home = g_getenv("HADOOP_HOME");
    if (*configured != '\0') {
        return configured;
    }
    return home != NULL && *home != '\0' ? arena_printf(arena, "%s/bin/hadoop", home) : "hadoop";
}

static void export(GString *out, const char *name, const char *text)
{
    if (text != NULL) {
        g_string_append_uri_escaped(out, name, NULL, false);
        g_string_append_c(out, '&');
        g_string_append_uri_escaped(out, text, ":/,", false);
        g_string_append_c(out, '&');
    }
}

static bool is_for_file_systems(const char *name)
{
    static const Setting ROWS[] = {
        SETTING_AUTHENTICATION,
        SETTING_RPC_PROTECTION,
        SETTING_RPC_SIMPLE_FALLBACK,
#define SETTING(id, ...) SETTING_##id,
#include "conf/settings/filesystem.def"
#undef SETTING
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        if (g_str_equal(name, setting_name(ROWS[i]))) {
            return ROWS[i] != SETTING_FS_CONF_DIR;
        }
    }
    return g_str_has_prefix(name, NAMENODES_PREFIX) ||
           g_str_has_prefix(name, NAMENODE_ADDRESS_PREFIX);
}

char *fs_export_settings(const Conf *conf)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GPtrArray) all = properties_list(conf_scheduler_properties(conf));
    for (guint i = 0; i < all->len; i++) {
        const Property *property = all->pdata[i];
        if (is_for_file_systems(property->name)) {
            g_autofree char *text = conf_lookup(conf, property->name);
            export(out, property->name, text);
        }
    }
    export(out, setting_name(SETTING_FS_CONF_DIR), fs_settings_directory(conf));
    return g_string_free(out, false);
}

Conf *fs_import_settings(const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, "&", -1);
    guint count = g_strv_length(words) / 2 * 2;
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++) {
        char *word = g_uri_unescape_string(words[i], NULL);
        if (word == NULL) {
            g_set_error(error, WEFT_ERROR, ERROR_CONFIG,
                        "the settings of file systems are garbled");
            return NULL;
        }
        g_ptr_array_add(pairs, word);
    }
    g_ptr_array_add(pairs, NULL);
    return conf_from_pairs((const char *const *)pairs->pdata, ROLE_COMMAND, error);
}
