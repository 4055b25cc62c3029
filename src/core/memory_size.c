#include "core/memory_size.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static const char MEMORY_PREFIXES[] = "MGTP";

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
