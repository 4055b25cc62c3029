#include "cli/remote.h"

#include "cli/local/place.h"
#include "cli/report.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    KILL_POLL_MS = 20,
    KILL_WAIT_MS = 60 * 1000,
};

static void add_advice(GError *error, const char *advice)
{
    g_autofree char *message = error->message;
    error->message = g_strjoin("\n", message, advice, NULL);
}

Remote *remote_open(const Arguments *arguments, GError **error)
{
    return remote_choose(arguments_text(arguments, "config", NULL), error);
}

Remote *remote_choose(const char *option, GError **error)
{
    const char *directory = conf_choose_directory(option);
    g_autofree char *local = NULL;
    if (directory == NULL && !place_find_conf(&local, error)) {
        return NULL;
    }
    return remote_open_directory(directory != NULL ? directory : local, error);
}

Remote *remote_open_directory(const char *directory, GError **error)
{
    g_autoptr(Conf) conf = conf_load(directory, ROLE_COMMAND, error);
    RpcSecurity *security =
        conf != NULL ? rpc_security_log_in(conf, ROLE_COMMAND, NULL, error) : NULL;
    if (security == NULL) {
        return NULL;
    }
    client_note_login(security);
    Remote *remote = g_new0(Remote, 1);
    remote->conf = conf_ref(conf);
    remote->security = security;
    remote->loop = loop_new();
    remote->resolver = resolver_new(remote->loop);
    remote->client = client_for_command(remote->loop, remote->resolver, conf, security);
    remote->web = http_agent_for_command(conf);
    return remote;
}

void remote_free(Remote *remote)
{
    client_free(remote->client);
    http_agent_free(remote->web);
    resolver_free(remote->resolver);
    loop_free(remote->loop);
    rpc_security_free(remote->security);
    conf_unref(remote->conf);
    g_free(remote);
}

static bool has_site_file(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, "yarn-site.xml", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void remote_advise(GError *error)
{
    if (error_code(error) == ERROR_DENIED) {
        g_autofree char *advice = g_strdup_printf(
            "You called as %s. Ask the owner, or an administrator of the queue or of\n"
            "the cluster (%s), to do it or to give you the right.",
            client_user(), setting_name(SETTING_ADMIN_ACL));
        add_advice(error, advice);
    } else if (error_code(error) == ERROR_NO_SUCH_APP) {
        add_advice(error, "`weft apps --all` lists those that it remembers.");
    }
}

/* The end of a message that begins with the address, perhaps as a URL. */
static const char *after_address(const char *message, const char *address)
{
    g_autofree char *head = g_strconcat(address, ": ", NULL);
    const char *found = strstr(message, head);
    return found != NULL ? found + strlen(head) : message;
}

static char *describe_silence(const GArray *addresses, const GError *cause)
{
    g_autofree char *where = retry_addresses_text(addresses);
    if (addresses->len > 1) {
        return g_strdup_printf("no ResourceManager is active at %s (the last try: %s)", where,
                               cause->message);
    }
    if (strstr(cause->message, g_strerror(ECONNREFUSED)) != NULL) {
        return g_strdup_printf("nothing listens at %s", where);
    }
    return g_strdup_printf("no ResourceManager answers at %s: %s", where,
                           after_address(cause->message, where));
}

void remote_explain_silence(const Remote *remote, Setting setting, const GError *cause,
                            GError **error)
{
    g_autoptr(GArray) addresses = retry_addresses(remote->conf, setting);
    g_autofree char *silence = describe_silence(addresses, cause);
    g_set_error_literal(error, WEFT_ERROR, ERROR_UNREACHABLE, silence);
    const char *directory = conf_directory(remote->conf);
    if (directory == NULL) {
        error_advise(error, "start the service weft-resourcemanager or `weft local`, or name a "
                            "cluster with HADOOP_CONF_DIR");
    } else if (!has_site_file(directory)) {
        error_advise(error,
                     "%s has no yarn-site.xml, so name another directory with --config or "
                     "HADOOP_CONF_DIR, or none to use `weft local`",
                     directory);
    } else if (addresses->len > 1) {
        error_advise(
            error,
            "start the service weft-resourcemanager, see in its log why it stands by, or correct "
            "the addresses in %s",
            directory);
    } else {
        error_advise(error, "start it (the service weft-resourcemanager), or correct %s in %s",
                     setting_name(setting), directory);
    }
}

void *remote_call(Remote *remote, Arena *arena, const char *method, const void *request,
                  GError **error)
{
    g_autoptr(GError) cause = NULL;
    void *reply = client_call_and_wait(remote->client, arena, method, request, &cause);
    if (reply == NULL && error_code(cause) == ERROR_UNREACHABLE) {
        remote_explain_silence(remote, SETTING_RM_ADDRESS, cause, error);
    } else if (reply == NULL) {
        /* What fails the whole connection, as a refused login does, begins with the address. */
        if (!g_str_has_prefix(cause->message,
                              host_port_text(client_address(remote->client)).text)) {
            remote_advise(cause);
        }
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return reply;
}

bool remote_administer(Remote *remote, const char *method, const void *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Client) client =
        client_for_admin(remote->loop, remote->resolver, remote->conf, remote->security);
    g_autoptr(GError) cause = NULL;
    if (client_call_and_wait(client, arena, method, request, &cause) != NULL) {
        return true;
    }
    if (error_code(cause) == ERROR_UNREACHABLE) {
        remote_explain_silence(remote, SETTING_RM_ADMIN_ADDRESS, cause, error);
    } else {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return false;
}

static void set_true(void *flag)
{
    *(bool *)flag = true;
}

void remote_pause(Remote *remote, int64_t milliseconds, const int *interrupted)
{
    bool over = false;
    g_autoptr(Timer) timer = timer_new(remote->loop, set_true, &over);
    timer_start(timer, milliseconds);
    while (!over && *interrupted == 0) {
        loop_step(remote->loop);
    }
}

const Pb__AppReport *remote_app_report(Remote *remote, Arena *arena, AppId app, GError **error)
{
    Pb__AppRequest *request = proto_new(arena, app_request);
    request->app = app_id_to_proto(arena, app);
    const Pb__AppReply *reply = remote_call(remote, arena, "getApplicationReport", request, error);
    if (reply != NULL && reply->app == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "the ResourceManager sent no report");
    }
    return reply != NULL ? reply->app : NULL;
}

bool remote_kill(Remote *remote, AppId app, const char *reason, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__KillRequest *request = proto_new(arena, kill_request);
    request->app = app_id_to_proto(arena, app);
    request->diagnostics = reason;
    int64_t deadline = loop_now(remote->loop) + KILL_WAIT_MS;
    for (int round = 0; loop_now(remote->loop) < deadline; round++) {
        /* Even Hadoop's, which always says "not yet" at first, is mostly done by the next call. */
        remote_pause(remote, (int64_t)round * KILL_POLL_MS, &(int){0});
        const Pb__KillReply *reply =
            remote_call(remote, arena, "forceKillApplication", request, error);
        if (reply == NULL || reply->done) {
            return reply != NULL;
        }
    }
    return fail(error, ERROR_FAILED, "the ResourceManager is still killing %s",
                app_id_text(app).text);
}

static int compare_apps(const void *a, const void *b)
{
    return app_id_compare(report_app_id(*(Pb__AppReport *const *)a),
                          report_app_id(*(Pb__AppReport *const *)b));
}

Pb__AppsReply *remote_list_apps(Remote *remote, Arena *arena, bool with_ended, GError **error)
{
    Pb__AppsRequest *request = proto_new(arena, apps_request);
    for (int state = PB__APP_STATE__APP_NEW; !with_ended && state <= PB__APP_STATE__APP_RUNNING;
         state++) {
        proto_append(arena, request, states, state);
    }
    Pb__AppsReply *reply = remote_call(remote, arena, "getApplications", request, error);
    if (reply != NULL && reply->n_apps > 0) {
        qsort(reply->apps, reply->n_apps, sizeof *reply->apps, compare_apps);
    }
    return reply;
}

Pb__AppsReply *remote_list_most_apps(Remote *remote, Arena *arena, bool *is_all, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Pb__AppsReply *reply = remote_list_apps(remote, arena, true, &cause);
    *is_all = reply != NULL;
    if (reply == NULL && error_code(cause) == ERROR_LIMIT) {
        return remote_list_apps(remote, arena, false, error);
    }
    if (reply == NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return reply;
}

FsAccess remote_fs_access(const Remote *remote)
{
    const RpcSecurity *security = rpc_security_or_open(remote->security);
    return (FsAccess){.conf = remote->conf, .user = security->user, .login = security->login};
}
