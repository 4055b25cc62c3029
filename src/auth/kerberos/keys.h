/* A principal's keys, copied from a keytab into memory. Any thread may use them. */
#pragma once

#include "auth/kerberos/library.h"

#define EVERY_HTTP_PRINCIPAL "*"

typedef struct Keytab Keytab;

/* `principal` is in full, or EVERY_HTTP_PRINCIPAL. It BLOCKS. Fails with ERROR_CONFIG. */
Keytab *keytab_read(const char *path, const char *principal, GError **error);
Keytab *keytab_ref(Keytab *keytab);
void keytab_unref(Keytab *keytab); /* NULL is allowed */

/*
 * A handle on the present copy, which has no other principal's keys, for krb5_kt_close(). It BLOCKS
 * to see whether the file has changed.
 */
krb5_keytab keytab_open(Keytab *keytab, krb5_context library);
