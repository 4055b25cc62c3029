#include "conf/spelling.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SLIPS = 2,
    LETTERS_PER_SLIP = 4, /* two slips can turn a short word into any other */
};

/* Whether at most `slips` added, dropped, changed or swapped letters turn `a` into `b`. */
static gboolean is_within(const char *a, const char *b, int slips)
{
    while (*a != '\0' && (*a == *b || g_ascii_tolower(*a) == g_ascii_tolower(*b))) {
        a++;
        b++;
    }
    if (*a == '\0' || *b == '\0') {
        return strnlen(a, MAX_SLIPS + 1) + strnlen(b, MAX_SLIPS + 1) <= (size_t)slips;
    }
    if (slips == 0) {
        return FALSE;
    }
    return is_within(a + 1, b, slips - 1) || is_within(a, b + 1, slips - 1) ||
           is_within(a + 1, b + 1, slips - 1) ||
           (a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, slips - 1));
}

void spelling_offer(Spelling *spelling, const char *known)
{
    int most = spelling->nearest != NULL ? spelling->distance - 1 : MAX_SLIPS;
    size_t length = strlen(known);
    most = MIN(most, (int)(length / LETTERS_PER_SLIP));
    /* A slip changes the length by one at most. */
    int fewest = abs((int)strnlen(spelling->typed, length + MAX_SLIPS + 1) - (int)length);
    for (int slips = fewest; slips <= most; slips++) {
        if (is_within(spelling->typed, known, slips)) {
            spelling->nearest = known;
            spelling->distance = slips;
            return;
        }
    }
}
