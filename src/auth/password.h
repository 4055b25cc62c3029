/* Passwords, found as by Hadoop's Configuration.getPassword(). */
#pragma once

#include "conf/conf.h"

/*
 * The password called `name`: from the first of hadoop.security.credential.provider.path that has
 * it, or else `clear_text`, which is what the files say and may be NULL. With no such password,
 * `*password` is NULL and there is no error.
 *
 * Where there are providers it BLOCKS for seconds, since it asks the operator's Hadoop. Fails with
 * ERROR_CONFIG if that cannot be done.
 */
bool password_find(const Conf *conf, const char *name, const char *clear_text, char **password,
                   GError **error);

/* The same for a file such as ssl-server.xml, which names `providers` of its own. */
bool password_find_in(const Conf *conf, const char *providers, const char *name,
                      const char *clear_text, char **password, GError **error);

/* Wipes it first. NULL is allowed. */
void password_free(char *password);
