/* What the operator puts in every container's environment. It is read once, and never changes. */
#pragma once

#include "conf/conf.h"

/* Each is a vector of NAME=VALUE, for g_environ_getenv(). */
typedef struct {
    /*
     * What Hadoop's start script would have given the daemon: this process's variables, those of
     * hadoop-env.sh and yarn-env.sh in the configuration directory, and that script's defaults.
     */
    GStrv daemon;
    GStrv inherited; /* those of them that are on the whitelist */
    GStrv imposed;   /* yarn.nodemanager.admin-env, with its $NAMEs not yet replaced */
    GStrv helpers;   /* for a program that runs as a user: `inherited`, and the way to hadoop */
    bool is_secure;
} SiteEnvironment;

/* It blocks while bash reads those two files, if there are any. */
SiteEnvironment *site_environment_new(const Conf *conf, GError **error);
void site_environment_free(SiteEnvironment *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteEnvironment, site_environment_free)

/* Under Kerberos, no setting gives a container the variables that lead to the daemon's secrets. */
bool site_environment_withholds(const SiteEnvironment *site, const char *name);

/* The length of the variable's name that `text` begins with, or 0. */
size_t variable_name_length(const char *text);
