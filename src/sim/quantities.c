#include "sim/quantities.h"

#include "core/memory_size.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool read_whole(const char *text, int64_t min, int64_t max, int64_t *value, GError **error)
{
    gint64 number = 0;
    if (!g_ascii_string_to_signed(text, 10, min, max, &number, NULL)) {
        return fail(error, ERROR_INVALID,
                    "\"%.40s\" is not a whole number from %" PRId64 " to %" PRId64, text, min, max);
    }
    *value = number;
    return true;
}

bool quantity_count(const char *text, int64_t *count, GError **error)
{
    return read_whole(text, 0, INT32_MAX, count, error);
}

bool quantity_integer(const char *text, int64_t *integer, GError **error)
{
    return read_whole(text, INT32_MIN, INT32_MAX, integer, error);
}

/* Digits with perhaps a point, and no more: "1d" and "1e3" are not strtod()'s to read. */
static bool take_number(const char **text, double *number)
{
    size_t length = strspn(*text, "0123456789.");
    g_autofree char *digits = g_strndup(*text, length);
    char *end = NULL;
    *number = g_ascii_strtod(digits, &end);
    *text += length;
    return length > 0 && *end == '\0';
}

static bool take_unit(const char **text, double *ms)
{
    static const struct {
        const char *name;
        double ms;
    } UNITS[] = {{"ms", 1}, {"s", 1e3}, {"min", 60e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++) {
        size_t length = strlen(UNITS[i].name);
        if (g_ascii_strncasecmp(*text, UNITS[i].name, length) == 0) {
            *text += length;
            *ms = UNITS[i].ms;
            return true;
        }
    }
    return false;
}

bool quantity_time(const char *text, int64_t *ms, GError **error)
{
    double total = 0;
    const char *rest = g_str_equal(text, "0") ? "0s" : text;
    do {
        double number = 0;
        double unit = 0;
        if (!take_number(&rest, &number) || !take_unit(&rest, &unit)) {
            return fail(error, ERROR_INVALID,
                        "\"%.40s\" is not a time with its unit, such as 500ms, 30s, 1h30m or 2d",
                        text);
        }
        total += number * unit;
    } while (*rest != '\0');
    if (total > (double)WORKLOAD_MAX_MS) {
        return fail(error, ERROR_LIMIT, "\"%.40s\" is more than 3650 days", text);
    }
    *ms = llround(total);
    return true;
}

bool quantity_rate(const char *text, int64_t *gap_ms, GError **error)
{
    const char *rest = text;
    double count = 0;
    int64_t period_ms = 0;
    bool has_count = take_number(&rest, &count) && *rest++ == '/' && count > 0;
    g_autofree char *period =
        has_count ? g_strconcat(g_ascii_isalpha(*rest) ? "1" : "", rest, NULL) : NULL;
    if (!has_count || !quantity_time(period, &period_ms, NULL)) {
        return fail(error, ERROR_INVALID, "\"%.40s\" is not a rate such as 120/h or 3/10m", text);
    }
    double gap = (double)period_ms / count;
    if (gap < 1 || gap > (double)WORKLOAD_MAX_MS) {
        return fail(error, ERROR_LIMIT, "a rate must be from 1/3650d to 1000/s");
    }
    *gap_ms = llround(gap);
    return true;
}

bool quantity_range(const char *text, QuantityReader *read, Range *range, GError **error)
{
    const char *dots = strstr(text, "..");
    g_autofree char *low = dots != NULL ? g_strndup(text, (size_t)(dots - text)) : g_strdup(text);
    return read(low, &range->low, error) &&
           read(dots != NULL ? dots + 2 : text, &range->high, error);
}

/* `text` is "VCORES" or "TYPE=AMOUNT", and ours to change. `given` has a bit for each place. */
static bool read_amount(char *text, Workload *workload, Resource *size, unsigned *given,
                        GError **error)
{
    const char *name = strchr(text, '=') != NULL ? strsep(&text, "=") : "vcores";
    if (*name == '\0') {
        return fail(error, ERROR_INVALID, "a resource type has no name");
    }
    int place = workload_resource_type(workload, name, error);
    if (place < 0) {
        return false;
    }
    if (*given & 1U << place) {
        return fail(error, ERROR_INVALID, "%s is given twice", name);
    }
    *given |= 1U << place;
    return read_whole(text, 0, RESOURCE_MAX_AMOUNT, &size->amount[place], error);
}

bool quantity_size(const char *text, Workload *workload, Resource *size, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;
    if (!memory_parse(strsep(&rest, ","), &size->amount[RESOURCE_MEMORY])) {
        return fail(error, ERROR_INVALID,
                    "\"%.40s\" is not a size such as 512M, 4G,2 or 4G,2,yarn.io/gpu=1", text);
    }
    unsigned given = 1U << RESOURCE_MEMORY;
    while (rest != NULL) {
        if (!read_amount(strsep(&rest, ","), workload, size, &given, error)) {
            return false;
        }
    }
    return true;
}
