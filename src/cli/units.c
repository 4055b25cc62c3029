#include "cli/units.h"

#include "os/clock.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const int64_t LAST_TIME = INT64_C(250000000000000); /* before the year 10,000 */

/* `amount` is in the unit of the first of the prefixes. */
static UnitText size_text(double amount, const char *prefix)
{
    for (; amount >= 1024 && prefix[1] != '\0'; prefix++) {
        amount /= 1024;
    }
    amount = round(amount * 10) / 10;
    UnitText out;
    g_snprintf(out.text, sizeof out.text, "%.*f %.*sB", amount != floor(amount), amount,
               *prefix != ' ', prefix);
    return out;
}

UnitText memory_text(int64_t megabytes)
{
    return size_text((double)megabytes, "MGTP");
}

UnitText bytes_text(int64_t bytes)
{
    return size_text((double)bytes, " KMGTP");
}

static UnitText two_units(int64_t amount, int per_large, char large, char small)
{
    UnitText out;
    g_snprintf(out.text, sizeof out.text, "%" PRId64 "%c%02d%c", amount / per_large, large,
               (int)(amount % per_large), small);
    return out;
}

UnitText duration_text(int64_t milliseconds)
{
    milliseconds = MAX(milliseconds, 0); /* two machines' clocks may disagree */
    int64_t seconds = milliseconds / 1000;
    if (seconds >= 24 * 3600) {
        return two_units(seconds / 3600, 24, 'd', 'h');
    }
    if (seconds >= 3600) {
        return two_units(seconds / 60, 60, 'h', 'm');
    }
    if (seconds >= 60) {
        return two_units(seconds, 60, 'm', 's');
    }
    UnitText out;
    if (seconds >= 10) {
        g_snprintf(out.text, sizeof out.text, "%ds", (int)seconds);
    } else {
        g_snprintf(out.text, sizeof out.text, "%.1fs", (double)milliseconds / 1000);
    }
    return out;
}

UnitText time_text(int64_t time)
{
    g_autoptr(GDateTime) local =
        time > 0 && time < LAST_TIME ? g_date_time_new_from_unix_local(time / 1000) : NULL;
    g_autofree char *text = local != NULL ? g_date_time_format(local, "%F %T") : NULL;
    UnitText out;
    g_strlcpy(out.text, text != NULL ? text : "-", sizeof out.text);
    return out;
}

UnitText hours_text(double seconds)
{
    double hours = seconds / 3600;
    int decimals = hours >= 100 || hours <= 0 ? 0 : hours >= 1 ? 1 : hours >= 0.01 ? 2 : 4;
    UnitText out;
    g_snprintf(out.text, sizeof out.text, "%.*f", decimals, hours);
    if (hours > 0 && hours < 0.0001) {
        g_strlcpy(out.text, "<0.0001", sizeof out.text);
    }
    return out;
}

int64_t span_ms(int64_t start, int64_t end)
{
    return start > 0 ? (end > 0 ? end : clock_wall_ms()) - start : 0;
}

static bool parse_time_ago(const char *text, int64_t now, int64_t *time)
{
    static const char UNITS[] = "smhdw";
    static const double SECONDS[] = {1, 60, 3600, 24 * 3600, 7 * 24 * 3600};
    char *end = NULL;
    double amount = g_ascii_strtod(text, &end);
    const char *unit = *end != '\0' && end[1] == '\0' ? strchr(UNITS, *end) : NULL;
    if (end == text || end != text + strspn(text, "0123456789.") || unit == NULL) {
        return false;
    }
    *time = now - (int64_t)MIN(amount * SECONDS[unit - UNITS] * 1000, (double)now);
    return true;
}

static bool parse_date(const char *text, int64_t *time)
{
    static const char *const ENDINGS[] = {"", ":00", "T00:00:00"}; /* which GLib insists on */
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        g_autofree char *whole = g_strconcat(text, ENDINGS[i], NULL);
        g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(whole, zone);
        if (date != NULL) {
            *time = MAX(g_date_time_to_unix(date), 0) * 1000;
            return true;
        }
    }
    return false;
}

bool time_parse(const char *text, int64_t now, int64_t *time)
{
    return parse_time_ago(text, now, time) || parse_date(text, time);
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
