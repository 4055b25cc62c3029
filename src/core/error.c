#include "core/error.h"

#include <errno.h>

GQuark error_quark(void)
{
    return g_quark_from_static_string("weft-error");
}

void error_set_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    g_autofree char *operation = g_strdup_vprintf(format, args);
    va_end(args);
    g_set_error(error, WEFT_ERROR, ERROR_SYSTEM, "%s: %s", operation, g_strerror(cause));
    errno = cause;
}

void error_advise(GError **error, const char *format, ...)
{
    if (error == NULL || *error == NULL) {
        return;
    }
    va_list args;
    va_start(args, format);
    g_autofree char *advice = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *message = (*error)->message;
    (*error)->message = g_strconcat(message, "; ", advice, NULL);
}

ErrorCode error_code(const GError *error)
{
    return error->domain == WEFT_ERROR ? (ErrorCode)error->code : ERROR_FAILED;
}
