/* A real MIT KDC on loopback, for a test program. Whatever fails here fails the test. */
#pragma once

#include "auth/kerberos.h"

#define KDC_REALM "WEFT.TEST"
#define KDC_FOREIGN_REALM "OTHER.TEST"

/* Starts it unless it runs, and sets the KRB5 variables. It ends with the program. */
void kdc_start(void);

/* Until the next kdc_start(), connections are refused. */
void kdc_stop(void);

/* With SIGSTOP, connections are taken and not answered, until SIGCONT. */
void kdc_signal(int number);

/* A keytab of rm/localhost, nm/localhost, nn/localhost, HTTP/localhost, alice and bob. */
const char *kdc_keytab(void);

/* A new login from that keytab. */
KerberosLogin *kdc_login(const char *principal);

/* Runs commands of kadmin, one a line. */
void kdc_admin(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Lends a login of `name` in a second realm, whose KDC runs meanwhile and is trusted. */
void kdc_with_foreigner(const char *name, void (*use)(KerberosLogin *login));
