/* The cluster that a command works on, and blocking calls to its ResourceManager. */
#pragma once

#include "cli/arguments.h"
#include "client/client.h"
#include "core/ids.h"
#include "fs/filesystem.h"
#include "http/agent.h"
#include "proto/client.pb-c.h"

typedef struct {
    Conf *conf;
    Loop *loop;
    Resolver *resolver;
    RpcSecurity *security;
    HttpAgent *web;
    Client *client; /* of the client protocol */
} Remote;

/*
 * The cluster is the first there is of: --config, $HADOOP_CONF_DIR, this user's `weft local`, and
 * the default address on this machine.
 */
Remote *remote_open(const Arguments *arguments, GError **error);
Remote *remote_choose(const char *option, GError **error); /* with the value of --config, or NULL */
Remote *remote_open_directory(const char *directory, GError **error);
void remote_free(Remote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remote, remote_free)

/* How the command reaches file systems: under Kerberos, by the user's ticket. */
FsAccess remote_fs_access(const Remote *remote);

/* As client_call_and_wait(). The error says what to do next. */
void *remote_call(Remote *remote, Arena *arena, const char *method, const void *request,
                  GError **error);

/* The same on the administrators' port, for a method whose reply says nothing. */
bool remote_administer(Remote *remote, const char *method, const void *request, GError **error);

/* Sets ERROR_UNREACHABLE, with advice, for a call to the address in `setting` that was given up. */
void remote_explain_silence(const Remote *remote, Setting setting, const GError *cause,
                            GError **error);

/* Adds a line of advice to a refusal, and to the news that an application is not known. */
void remote_advise(GError *error);

/* Runs the loop for a while, or until *interrupted is not 0. */
void remote_pause(Remote *remote, int64_t milliseconds, const int *interrupted);

const Pb__AppReport *remote_app_report(Remote *remote, Arena *arena, AppId app, GError **error);

/* Those that wait or run, or all that are remembered, in the order of their ids. */
Pb__AppsReply *remote_list_apps(Remote *remote, Arena *arena, bool with_ended, GError **error);

/*
 * For short ids, which must not mean one that has ended as well: all that are remembered. If those
 * are more than a reply may hold, only those that wait or run, and *is_all becomes false.
 */
Pb__AppsReply *remote_list_most_apps(Remote *remote, Arena *arena, bool *is_all, GError **error);

/* Returns once the ResourceManager says that the application is over. */
bool remote_kill(Remote *remote, AppId app, const char *reason, GError **error);
