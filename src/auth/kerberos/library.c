#include "auth/kerberos/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static GRWLock in_use;

krb5_context library_open(GError **error)
{
    krb5_context library = NULL;
    krb5_error_code cause = krb5_init_context(&library);
    if (cause != 0) {
        library_fail(error, ERROR_CONFIG, NULL, cause, "cannot read krb5.conf");
        return NULL;
    }
    return library;
}

bool library_fail(GError **error, ErrorCode code, krb5_context library, krb5_error_code cause,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool is_silent = cause == KRB5_KDC_UNREACH || cause == KRB5_REALM_CANT_RESOLVE ||
                     cause == KRB5KDC_ERR_SVC_UNAVAILABLE;
    const char *text = krb5_get_error_message(library, cause);
    g_set_error(error, WEFT_ERROR, (int)(is_silent ? ERROR_UNREACHABLE : code), "%s: %s", what,
                text);
    krb5_free_error_message(library, text);
    return false;
}

static char *describe_status(OM_uint32 status, int kind)
{
    OM_uint32 ignored;
    OM_uint32 more = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    gss_display_status(&ignored, status, kind, GSS_C_NO_OID, &more, &text);
    char *copy = g_utf8_make_valid(text.length > 0 ? text.value : "", (gssize)text.length);
    gss_release_buffer(&ignored, &text);
    return copy;
}

bool library_fail_gss(GError **error, ErrorCode code, OM_uint32 major, OM_uint32 minor,
                      const char *what)
{
    /* GSS_S_FAILURE says only that the mechanism's status has the cause. */
    g_autofree char *cause = GSS_ROUTINE_ERROR(major) == GSS_S_FAILURE && minor != 0
                                 ? describe_status(minor, GSS_C_MECH_CODE)
                                 : describe_status(major, GSS_C_GSS_CODE);
    return fail(error, code, "%s: %.500s", what, cause);
}

char *library_principal_text(krb5_context library, krb5_const_principal principal)
{
    char *text = NULL;
    if (krb5_unparse_name(library, principal, &text) != 0) {
        g_error("out of memory for a principal's name");
    }
    char *copy = g_strdup(text);
    krb5_free_unparsed_name(library, text);
    return copy;
}

static void close_library(int status, G_GNUC_UNUSED void *data)
{
    if (!g_rw_lock_writer_trylock(&in_use)) {
        (void)fflush(NULL);
        _exit(status);
    }
}

static void *watch_exit(void *unused)
{
    on_exit(close_library, NULL);
    return unused;
}

void library_enter(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, watch_exit, NULL);
    g_rw_lock_reader_lock(&in_use);
}

void library_leave(void)
{
    g_rw_lock_reader_unlock(&in_use);
}
