#include "auth/user_name.h"

#include <string.h>

bool user_name_is_plain(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (g_ascii_iscntrl(*at)) {
            return false;
        }
    }
    return g_utf8_validate(text, -1, NULL);
}

char *user_name_shorten(const char *name, const char *what, ErrorCode code, GError **error)
{
    size_t length = strcspn(name, "/@");
    if (length == 0 || length > USER_NAME_MAX_BYTES || !user_name_is_plain(name)) {
        g_set_error(error, WEFT_ERROR, (int)code,
                    "%s must be 1 to %d bytes of UTF-8, without control characters", what,
                    USER_NAME_MAX_BYTES);
        return NULL;
    }
    return g_strndup(name, length);
}
