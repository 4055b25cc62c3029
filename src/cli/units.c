#include "cli/units.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char MEMORY_PREFIXES[] = "MGTP";

UnitText memory_text(int64_t megabytes)
{
    double amount = (double)megabytes;
    const char *prefix = MEMORY_PREFIXES;
    for (; amount >= 1024 && prefix[1] != '\0'; prefix++) {
        amount /= 1024;
    }
    amount = round(amount * 10) / 10;
    UnitText out;
    g_snprintf(out.text, sizeof out.text, "%.*f %cB", amount != floor(amount), amount, *prefix);
    return out;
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

/* The megabytes in one `unit`; 0 if there is no such unit. */
static double megabytes_in(const char *unit)
{
    if (*unit == '\0') {
        return 1;
    }
    const char *prefix = strchr(MEMORY_PREFIXES, g_ascii_toupper(*unit));
    const char *rest = unit + 1;
    rest += g_ascii_tolower(*rest) == 'i';
    rest += g_ascii_tolower(*rest) == 'b';
    return prefix != NULL && *rest == '\0' ? pow(1024, (double)(prefix - MEMORY_PREFIXES)) : 0;
}

bool memory_parse(const char *text, int64_t *megabytes)
{
    char *end = NULL;
    double amount = g_ascii_strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.")) {
        return false;
    }
    double unit = megabytes_in(end + strspn(end, " "));
    amount = ceil(amount * unit);
    if (unit == 0 || !(amount <= INT32_MAX)) {
        return false;
    }
    *megabytes = (int64_t)amount;
    return true;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
