#include "conf/value.h"

#include "core/resource_types.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define LIST_SEPARATORS ",\n"

static bool parse_bool(const char *text, bool *flag, GError **error)
{
    *flag = g_ascii_strcasecmp(text, "true") == 0;
    if (!*flag && g_ascii_strcasecmp(text, "false") != 0) {
        return fail(error, ERROR_INVALID, "\"%.80s\" is neither true nor false", text);
    }
    return true;
}

static bool read_whole_number(const char *text, int64_t *integer)
{
    bool negative = text[0] == '-';
    if (g_ascii_strncasecmp(text + negative, "0x", 2) != 0) {
        return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, integer, NULL);
    }
    guint64 size = 0;
    bool valid = g_ascii_string_to_unsigned(text + negative + 2, 16, 0, INT64_MAX, &size, NULL);
    *integer = negative ? -(int64_t)size : (int64_t)size;
    return valid;
}

static bool read_milliseconds(const char *text, int64_t *integer)
{
    static const struct {
        const char *name;
        double milliseconds;
    } UNITS[] = {{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1},   {"s", 1e3},
                 {"m", 6e4},   {"h", 36e5},  {"d", 864e5}};
    size_t digits = strspn(text, DIGITS);
    for (size_t i = 0; digits > 0 && i < G_N_ELEMENTS(UNITS); i++) {
        if (g_ascii_strcasecmp(text + digits, UNITS[i].name) == 0) {
            *integer = (int64_t)fmin(g_ascii_strtod(text, NULL) * UNITS[i].milliseconds,
                                     (double)LONG_CEILING);
            return true;
        }
    }
    return false;
}

static bool parse_integer(const SettingRow *row, const char *text, int64_t *integer, GError **error)
{
    if (!read_whole_number(text, integer) &&
        !(row->takes_time_unit && read_milliseconds(text, integer))) {
        return fail(error, ERROR_INVALID, "\"%.80s\" is not a whole number of at most 64 bits",
                    text);
    }
    int64_t widest = row->type == TYPE_INT ? INT32_MAX : INT64_MAX;
    int64_t max = row->max != 0 ? row->max : widest;
    if (*integer < row->min) {
        return fail(error, ERROR_INVALID, "%.80s is below the least, %" PRId64, text, row->min);
    }
    if (*integer > max) {
        return fail(error, ERROR_INVALID, "%.80s is above the most, %" PRId64, text, max);
    }
    *integer = CLAMP(*integer, -LONG_CEILING, LONG_CEILING);
    return true;
}

bool value_parse_real(const char *text, double *real, GError **error)
{
    char *end = NULL;
    *real = g_ascii_strtod(text, &end);
    bool has_digits = end != text;
    if (*end != '\0' && strchr("fFdD", *end) != NULL) {
        end++;
    }
    if (!has_digits || *end != '\0' || !isfinite(*real)) {
        return fail(error, ERROR_INVALID, "\"%.80s\" is not a number", text);
    }
    /* Java counts most of these as floats, and takes a larger one for infinity. */
    *real = CLAMP(*real, -FLT_MAX, FLT_MAX);
    return true;
}

static bool parse_real(const SettingRow *row, const char *text, double *real, GError **error)
{
    if (!value_parse_real(text, real, error)) {
        return false;
    }
    if (*real < (double)row->min) {
        return fail(error, ERROR_INVALID, "%.80s is below the least, %" PRId64, text, row->min);
    }
    if (row->max != 0 && *real > (double)row->max) {
        return fail(error, ERROR_INVALID, "%.80s is above the most, %" PRId64, text, row->max);
    }
    return true;
}

bool value_parse_amount(const char *text, const char *bare_unit, const char *unit, int64_t *amount,
                        GError **error)
{
    g_autofree char *number = g_strndup(text, strspn(text, DIGITS));
    const char *given_unit = text + strlen(number);
    given_unit += strspn(given_unit, " ");
    int64_t count = 0;
    if (!g_ascii_string_to_signed(number, 10, 0, INT64_MAX, &count, NULL) ||
        (*given_unit != '\0' && !g_ascii_isalpha(*given_unit))) {
        return fail(error, ERROR_INVALID, "\"%.80s\" is not an amount such as 512 or 4Gi", text);
    }
    return resource_convert(count, *given_unit != '\0' ? given_unit : bare_unit, unit, amount,
                            error);
}

const char *const *value_split(const char *text, const char *separators, Arena *arena)
{
    size_t most = 1;
    for (const char *at = text; (at = strpbrk(at, separators)) != NULL; at++) {
        most++;
    }
    const char **pieces = arena_array(arena, const char *, most + 1);
    size_t count = 0;
    for (char *rest = arena_strdup(arena, text); rest != NULL;) {
        char *piece = strsep(&rest, separators);
        if (*g_strstrip(piece) != '\0') {
            pieces[count++] = piece;
        }
    }
    return pieces;
}

static bool parse_choice(const SettingRow *row, const char *text, Arena *arena, const char **choice,
                         GError **error)
{
    g_auto(GStrv) choices = g_strsplit(row->choices, "|", -1);
    for (char **each = choices; *each != NULL; each++) {
        if (g_ascii_strcasecmp(*each, text) == 0) {
            *choice = arena_strdup(arena, *each);
            return true;
        }
    }
    g_autofree char *list = g_strjoinv(", ", choices);
    return fail(error, ERROR_INVALID, "\"%.200s\" is not one of: %s", text, list);
}

static bool parse_directories(const char *text, Arena *arena, const char *const **list,
                              GError **error)
{
    const char **paths = (const char **)value_split(text, LIST_SEPARATORS, arena);
    *list = paths;
    for (; *paths != NULL; paths++) {
        *paths += g_str_has_prefix(*paths, "file:/") ? strlen("file:") : 0;
        if (g_uri_peek_scheme(*paths) != NULL || strstr(*paths, "${") != NULL) {
            return fail(error, ERROR_INVALID, "\"%.200s\" is not a local directory", *paths);
        }
    }
    return **list != NULL || fail(error, ERROR_INVALID, "names no directory");
}

static bool parse_mode(const char *text, int64_t *mode, GError **error)
{
    return g_ascii_string_to_signed(text, 8, 0, 01777, mode, NULL) ||
           fail(error, ERROR_INVALID, "\"%.80s\" is not a mode in octal, such as 710", text);
}

static bool parse_host(const char *text, Arena *arena, const char **host, GError **error)
{
    HostPort address;
    if (!host_port_parse(text, 0, &address, error)) {
        return false;
    }
    if (address.port != 0) {
        return fail(error, ERROR_INVALID, "\"%s\" has a port, but must be a host alone", text);
    }
    *host = arena_strdup(arena, address.host);
    return true;
}

static bool parse_address(const SettingRow *row, const char *text, HostPort *address,
                          GError **error)
{
    /* Hadoop also takes a URL, and uses only its host and port. */
    const char *scheme_end = strstr(text, "://");
    const char *start = scheme_end != NULL ? scheme_end + strlen("://") : text;
    g_autofree char *plain =
        g_strndup(start, scheme_end != NULL ? strcspn(start, "/") : strlen(start));
    /* "${host}:port" has no brackets, even where the host is an IPv6 address. */
    const char *last_colon = strrchr(plain, ':');
    if (plain[0] != '[' && strchr(plain, ':') != last_colon) {
        g_autofree char *bracketed =
            g_strdup_printf("[%.*s]%s", (int)(last_colon - plain), plain, last_colon);
        return host_port_parse(bracketed, NET_PORT_REQUIRED, address, error);
    }
    int default_port = (int)g_ascii_strtoll(strrchr(row->default_text, ':') + 1, NULL, 10);
    return host_port_parse(plain, default_port, address, error);
}

bool value_parse(const SettingRow *row, const char *text, Arena *arena, Value *value,
                 GError **error)
{
    char *copy = arena_strdup(arena, text);
    if (row->type != TYPE_ACL) {
        g_strstrip(copy);
    }
    bool empty = *copy == '\0';
    *value = (Value){.integer = 0};
    switch (row->type) {
    case TYPE_BOOL:
        return empty || parse_bool(copy, &value->flag, error);
    case TYPE_INT:
    case TYPE_LONG:
        return empty || parse_integer(row, copy, &value->integer, error);
    case TYPE_REAL:
        return empty || parse_real(row, copy, &value->real, error);
    case TYPE_TEXT:
    case TYPE_ACL:
        value->text = copy;
        return true;
    case TYPE_CHOICE:
        value->text = copy;
        return empty || parse_choice(row, copy, arena, &value->text, error);
    case TYPE_LIST:
        value->list = value_split(copy, LIST_SEPARATORS, arena);
        return true;
    case TYPE_DIRECTORIES:
        return parse_directories(copy, arena, &value->list, error);
    case TYPE_MODE:
        return parse_mode(copy, &value->integer, error);
    case TYPE_HOST:
        value->text = copy;
        return empty || parse_host(copy, arena, &value->text, error);
    case TYPE_ADDRESS: {
        HostPort *address = arena_array(arena, HostPort, 1);
        value->address = address;
        return parse_address(row, copy, address, error);
    }
    }
    g_assert_not_reached();
}
