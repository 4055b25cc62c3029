/* A node under Kerberos, with a stand-in for `hadoop fs` that notes whose credentials it gets. */
#include "auth/credentials.h"
#include "kdc.h"
#include "nm/rig.h"
#include "port.h"

#include <string.h>

#define NM "yarn.nodemanager."

/* It keeps other://b/ in "store", and serves only a ticket and the token "good". */
static const char HADOOP[] =
    "#!/bin/bash\ncd \"${0%/*}\"\n"
    "who=$(grep -aho '@[a-z]*@' $HADOOP_TOKEN_FILE_LOCATION /dev/null | tr -d @ | xargs)\n"
    "[ -s ${KRB5CCNAME#FILE:} ] && who=\"ticket$who\"\n"
    "echo \"$who\" >>calls\n"
    "while [ -e hold ]; do sleep 0.01; done\n"
    "[[ $who = good || $who = ticket ]] || { echo \"stat: refused $who\" >&2; exit 1; }\n"
    "[ $2 = -stat ] || exec cp store/file ${4#file://}\n"
    "path=store/${4#other://b/}; format=${3/'%n'/${path##*/}}; format=${format/'%Y'/%Y000}\n"
    "stat -c \"${format/'%b'/%s}\" $path\n";

static Rig *start_with(Rig *rig, const char *authentication)
{
    kdc_start();
    const char *program = scratch_write(rig->scratch, "hadoop", HADOOP);
    scratch_run(rig->scratch,
                "chmod +x hadoop; umask 022; mkdir -p store/logs; echo hi >store/file");
    const char *const settings[][2] = {
        {"hadoop.security.authentication", authentication},
        {"ipc.client.fallback-to-simple-auth-allowed", "true"}, /* for the rig's own port */
        {"yarn.resourcemanager.principal", "rm/localhost@" KDC_REALM},
        {NM "principal", "nm/localhost@" KDC_REALM},
        {NM "keytab", kdc_keytab()},
        {"weft.fs.hadoop-command", program},
        {"yarn.log-aggregation-enable", "true"},
        {NM "remote-app-log-dir", "other://b/logs"},
        {"yarn.nm.liveness-monitor.expiry-interval-ms", "40"},
        {NM "env-whitelist", "PATH,HADOOP_CREDSTORE_PASSWORD"},
        {NM "admin-env", "COPY=$HADOOP_CREDSTORE_PASSWORD"},
        {NM "recovery.enabled", "true"},
        {NM "recovery.supervised", "true"},
        {NM "recovery.dir", scratch_path(rig->scratch, "state")},
        {NM "address", arena_strdup(rig->arena, host_port_text(held_address()).text)},
        {NULL},
    };
    return rig_start(rig, (const char *const *)settings);
}

static Rig *start_on(Rig *rig)
{
    return start_with(rig, "kerberos");
}

/* A token whose password is @name@. */
static Blob credentials_of(Rig *rig, const char *name)
{
    const char *password = arena_printf(rig->arena, "@%s@", name);
    Pb__Token *token = proto_new(rig->arena, token);
    token->kind = token->service = "other";
    token->password = blob_of(password, strlen(password));
    Pb__Credentials *credentials = proto_new(rig->arena, credentials);
    credentials_put_token(rig->arena, credentials, token);
    return credentials_encode(rig->arena, credentials);
}

static ContainerId launch(Rig *rig, const char *token, bool needs_file)
{
    Pb__LaunchSpec *spec = rig_spec(rig, "echo done");
    proto_set(spec, credentials, credentials_of(rig, token));
    if (needs_file) {
        Pb__LocalFile *file = rig_add_file(rig, spec, "input", "store/file");
        file->url->scheme = "other";
        file->url->host = "b";
        file->url->path = "/file";
        file->modified_time -= file->modified_time % 1000;
        proto_set(file, visibility, PB__LOCAL_FILE__VISIBILITY__PUBLIC);
    }
    return rig_launch(rig, spec);
}

static void grant_credentials(Rig *rig, Blob credentials)
{
    Pb__AppCredentials *granted = proto_new(rig->arena, app_credentials);
    granted->app = app_id_to_proto(rig->arena, rig->last_id.attempt.app);
    proto_set(granted, credentials, credentials);
    proto_append(rig->arena, rig->orders, app_credentials, granted);
    rig_send_orders(rig);
}

static void grant(Rig *rig, const char *token)
{
    grant_credentials(rig, credentials_of(rig, token));
}

static const char *callers(Rig *rig)
{
    return scratch_run(rig->scratch, "uniq calls | xargs echo -n");
}

static void fail_to_upload(Rig *rig)
{
    proto_append(rig->arena, rig->orders, finished_apps,
                 app_id_to_proto(rig->arena, rig->last_id.attempt.app));
    RIG_AWAIT(rig,
              rig->heartbeat->n_log_reports > 0 &&
                  rig->heartbeat->log_reports[0]->state == PB__LOG_STATE__LOG_RUNNING_WITH_FAILURE);
}

TEST(app_tokens, a_public_file_is_fetched_with_the_tokens_of_each_who_waits)
{
    g_autoptr(Rig) rig = start_on(rig_new());
    scratch_write(rig->scratch, "hold", "");
    ContainerId first = launch(rig, "bad", true);
    RIG_AWAIT(rig, scratch_has(rig->scratch, "calls"));
    rig->last_id.attempt.app.number++;
    ContainerId second = launch(rig, "good", true);
    RIG_AWAIT(rig,
              strchr(scratch_list(rig->scratch, "local/usercache/alice/appcache"), ' ') != NULL);
    rig_send_orders(rig);
    scratch_run(rig->scratch, "rm hold");
    rig_assert_end(rig, first, EXIT_STATUS_UNKNOWN, "refused bad");
    rig_assert_end(rig, second, 0, "");
    g_assert_cmpstr(callers(rig), ==, "bad good");
}

TEST(app_tokens, those_of_the_resourcemanager_may_come_first_and_win)
{
    g_autoptr(Rig) rig = start_on(rig_new());
    grant(rig, "good");
    rig_assert_end(rig, launch(rig, "bad", true), 0, "");
    g_assert_cmpstr(callers(rig), ==, "good");
}

TEST(app_tokens, one_of_the_resourcemanager_for_another_service_replaces_none)
{
    g_autoptr(Rig) rig = start_on(rig_new());
    Pb__Credentials *others = credentials_decode(rig->arena, credentials_of(rig, "more"), NULL);
    others->tokens[0]->alias = others->tokens[0]->token->service = "elsewhere";
    grant_credentials(rig, credentials_encode(rig->arena, others));
    rig_assert_end(rig, launch(rig, "own", true), EXIT_STATUS_UNKNOWN, "refused more own");
}

TEST(app_tokens, logs_go_up_with_the_first_containers_after_a_restart_too)
{
    g_autoptr(Rig) rig = start_on(rig_new());
    rig_assert_end(rig, launch(rig, "first", false), 0, "");
    rig_assert_end(rig, launch(rig, "second", false), 0, "");
    g_assert_cmpint(rig->heartbeat->status->n_keep_alive_apps, ==, 0);
    start_on(rig);
    fail_to_upload(rig);
    g_assert_cmpstr(callers(rig), ==, "ticket first"); /* the daemon only sees to the root */
    RIG_AWAIT(rig, rig->heartbeat->status->n_keep_alive_apps == 1);
}

TEST(app_tokens, those_of_the_resourcemanager_survive_a_restart)
{
    g_autoptr(Rig) rig = start_on(rig_new());
    rig_assert_end(rig, launch(rig, "first", false), 0, "");
    grant(rig, "newer");
    start_on(rig);
    fail_to_upload(rig);
    g_assert_cmpstr(callers(rig), ==, "ticket newer");
}

TEST(app_tokens, in_an_open_cluster_logs_go_up_without_them)
{
    g_autoptr(Rig) rig = rig_new();
    start_with(rig, "simple");
    scratch_write(
        rig->scratch, "hadoop",
        "#!/bin/bash\necho \"$HADOOP_USER_NAME:$HADOOP_TOKEN_FILE_LOCATION\" >>${0%/*}/calls\n"
        "[ $HADOOP_USER_NAME != alice ] && cd ${0%/*}/store && f=${3/'%n'/logs} &&\n"
        "f=${f/'%Y'/%Y000} && stat -c \"${f/'%b'/%s}\" logs\n");
    scratch_run(rig->scratch, "chmod +x hadoop");
    rig_assert_end(rig, launch(rig, "stale", false), 0, "");
    fail_to_upload(rig);
    g_assert_true(g_str_has_suffix(callers(rig), "alice:"));
}

TEST(app_tokens, only_in_an_open_cluster_may_the_operator_share_the_daemons_secrets)
{
    g_setenv("HADOOP_CREDSTORE_PASSWORD", "sesame", true);
    const char *script = "echo \"$HADOOP_CREDSTORE_PASSWORD,$COPY\"";
    g_autoptr(Rig) rig = start_with(rig_new(), "simple");
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, script)), ==, "sesame,sesame\n");
    start_on(rig);
    g_assert_cmpstr(rig_output(rig, rig_spec(rig, script)), ==, ",\n");
    g_unsetenv("HADOOP_CREDSTORE_PASSWORD");
}
