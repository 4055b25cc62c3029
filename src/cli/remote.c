#include "cli/remote.h"

#include "cli/local/place.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <errno.h>
#include <string.h>

enum {
    KILL_POLL_MS = 20,
    KILL_WAIT_MS = 60 * 1000,
};

Remote *remote_open(const Arguments *arguments, GError **error)
{
    const char *directory = conf_choose_directory(arguments_text(arguments, "config", NULL));
    g_autofree char *local = NULL;
    if (directory == NULL && !place_find_conf(&local, error)) {
        return NULL;
    }
    return remote_open_directory(directory != NULL ? directory : local, error);
}

Remote *remote_open_directory(const char *directory, GError **error)
{
    Conf *conf = conf_load(directory, ROLE_COMMAND, error);
    if (conf == NULL) {
        return NULL;
    }
    Remote *remote = g_new0(Remote, 1);
    remote->conf = conf;
    remote->loop = loop_new();
    remote->resolver = resolver_new(remote->loop);
    remote->client = client_for_command(remote->loop, remote->resolver, conf);
    return remote;
}

void remote_free(Remote *remote)
{
    client_free(remote->client);
    resolver_free(remote->resolver);
    loop_free(remote->loop);
    conf_unref(remote->conf);
    g_free(remote);
}

void remote_explain_silence(const Remote *remote, Setting setting, const GError *cause,
                            GError **error)
{
    g_autoptr(GArray) addresses = retry_addresses(remote->conf, setting);
    g_autofree char *where = retry_addresses_text(addresses);
    if (addresses->len > 1) {
        g_set_error(error, WEFT_ERROR, ERROR_UNREACHABLE,
                    "no ResourceManager is active at %s\nThe last try: %s", where, cause->message);
        return;
    }
    g_autofree char *what =
        strstr(cause->message, g_strerror(ECONNREFUSED)) != NULL
            ? g_strdup_printf("nothing listens at %s", where)
            : g_strdup_printf("no ResourceManager answers at %s: %s", where, cause->message);
    const char *directory = conf_directory(remote->conf);
    if (directory == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_UNREACHABLE,
                    "%s\nStart a cluster with `weft local`, or name one with HADOOP_CONF_DIR.",
                    what);
    } else {
        g_set_error(error, WEFT_ERROR, ERROR_UNREACHABLE,
                    "%s\nThat is %s in %s.\nStart it with `weft resourcemanager`; or use `weft "
                    "local`, with no --config or HADOOP_CONF_DIR.",
                    what, setting_name(setting), directory);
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
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return reply;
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

static bool find_by_number(Remote *remote, int64_t number, AppId *app, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__AppsReply *reply =
        remote_call(remote, arena, "getApplications", proto_new(arena, apps_request), error);
    if (reply == NULL) {
        return false;
    }
    bool found = false;
    for (size_t i = 0; i < reply->n_apps; i++) {
        AppId id;
        if (!app_id_from_proto(reply->apps[i]->id, &id, NULL) || id.number != number) {
            continue;
        }
        if (found) {
            return fail(error, ERROR_INVALID, "%d could be %s or %s; give the whole id", id.number,
                        app_id_text(*app).text, app_id_text(id).text);
        }
        *app = id;
        found = true;
    }
    return found || fail(error, ERROR_NO_SUCH_APP,
                         "there is no application %d; `weft apps --all` lists them", (int)number);
}

bool remote_find_app(Remote *remote, const char *text, AppId *app, GError **error)
{
    gint64 number = 0;
    if (g_ascii_string_to_signed(text, 10, 0, INT32_MAX, &number, NULL)) {
        return find_by_number(remote, number, app, error);
    }
    g_autofree char *prefixed = g_strconcat("application_", text, NULL);
    return app_id_parse(text, app, NULL) || app_id_parse(prefixed, app, NULL) ||
           fail_usage(error, "\"%s\" is neither an application's id nor its last number", text);
}
