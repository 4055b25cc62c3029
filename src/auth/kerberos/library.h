/*
 * What every use of MIT's libraries needs: contexts, errors, and threads that may outlive main().
 */
#pragma once

#include "core/error.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <krb5.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(krb5_context, krb5_free_context, NULL)

/* One thread uses a context at a time. It BLOCKS on krb5.conf. */
krb5_context library_open(GError **error);

/*
 * Fails with the message, and the library's cause after it. The code is ERROR_UNREACHABLE if no KDC
 * has answered, and otherwise `code`.
 */
bool library_fail(GError **error, ErrorCode code, krb5_context library, krb5_error_code cause,
                  const char *format, ...) G_GNUC_PRINTF(5, 6);
bool library_fail_gss(GError **error, ErrorCode code, OM_uint32 major, OM_uint32 minor,
                      const char *what);

/* For g_free(). */
char *library_principal_text(krb5_context library, krb5_const_principal principal);

/*
 * A thread that nobody waits for does all its work between these two. Should the process exit
 * meanwhile, the libraries' destructors, which would pull their locks from under it, are skipped.
 */
void library_enter(void);
void library_leave(void);
