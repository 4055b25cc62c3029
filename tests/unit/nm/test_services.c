/* Auxiliary services in a NodeManager. A script stands in for the JVM, and speaks its lines. */
#include "nm/daemon.h"
#include "nm/rig.h"
#include "nm/services/catalog.h"
#include "nm/services/services.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define SERVICES "yarn.nodemanager.aux-services"
#define HOSTED(rig) \
    SERVICES, "java", SERVICES ".java.class", "Some", "weft.nodemanager.program-dir", programs(rig)

/* It fails while there is a file `broken`, and answers only while there is none named `slow`. */
static const char HOST[] = "#!/bin/bash\n"
                           "cd \"${0%/*}/..\"\n"
                           "[ -e broken ] && echo \"failed $1 is broken\" >&0 && exit 1\n"
                           "echo $$ >pid\n"
                           "printf 'metadata %s aGk=\\nready\\n' $1 >&0\n"
                           "while read -r line; do\n"
                           "    echo \"$line\" >>heard\n"
                           "    while [ -e slow ]; do sleep 0.01; done\n"
                           "    echo done >&0\n"
                           "done 2>/dev/null\n";

static const char *programs(Rig *rig)
{
    scratch_write(rig->scratch, "bin/weft-services", HOST);
    scratch_run(rig->scratch, arena_printf(rig->arena,
                                           "chmod +x bin/weft-services; for p in '%s'/weft-*; do "
                                           "[ -e bin/${p##*/} ] || ln -s \"$p\" bin; done",
                                           scratch_built(rig->scratch, ".")));
    return scratch_path(rig->scratch, "bin");
}

static Pb__LaunchSpec *with_data(Rig *rig, const char *script, const char *service, Blob data)
{
    Pb__LaunchSpec *spec = rig_spec(rig, script);
    Pb__BytesEntry *entry = proto_new(rig->arena, bytes_entry);
    entry->key = service;
    proto_set(entry, value, data);
    proto_append(rig->arena, spec, service_data, entry);
    return spec;
}

static bool has_heard(Rig *rig, const char *words)
{
    return strstr(proto_text(scratch_read(rig->scratch, "heard")), words) != NULL;
}

static pid_t host_pid(Rig *rig)
{
    return (pid_t)strtol(scratch_read(rig->scratch, "pid"), NULL, 10);
}

static void finish_app(Rig *rig)
{
    proto_append(rig->arena, rig->orders, finished_apps,
                 app_id_to_proto(rig->arena, rig->last_id.attempt.app));
    rig_send_orders(rig);
}

static void assert_catalog(const char *const *settings, const char *wanted)
{
    g_autoptr(Conf) conf = conf_from_pairs(settings, ROLE_NODEMANAGER, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Catalog) catalog = catalog_read(conf, &error);
    if (catalog == NULL) {
        assert_contains(error->message, wanted);
        return;
    }
    g_autofree char *native = g_strjoinv(",", catalog->native);
    g_autofree char *hosted = g_strjoinv(",", catalog->hosted);
    g_autofree char *skipped = g_strjoinv(",", catalog->skipped);
    g_autofree char *all = g_strjoin("|", native, hosted, skipped, NULL);
    g_assert_cmpstr(all, ==, wanted);
}

TEST(services, the_class_decides_who_runs_each)
{
    assert_catalog(SETTINGS(SERVICES, " mapreduce_shuffle,\r\n spark ,,timeline_collector,spark",
                            SERVICES ".spark.class", "Spark"),
                   "mapreduce_shuffle|spark|timeline_collector");
    assert_catalog(SETTINGS(SERVICES, "mr", SERVICES ".mr.class",
                            " org.apache.hadoop.mapred.ShuffleHandler\n"),
                   "mr||");
    assert_catalog(SETTINGS(SERVICES, "mapreduce_shuffle", SERVICES ".mapreduce_shuffle.classpath",
                            "/jars/*", "mapreduce.shuffle.ssl.enabled", "true"),
                   "|mapreduce_shuffle|");
    assert_catalog(SETTINGS(SERVICES, "mapreduce_shuffle", "mapreduce.shuffle.ssl.enabled", "TRUE"),
                   "mapreduce_shuffle||");
    assert_catalog(SETTINGS(SERVICES, "mapreduce.shuffle"), "is not a service's name");
    assert_catalog(SETTINGS(SERVICES, "spark"), "needs its class in " SERVICES ".spark.class");
    assert_catalog(SETTINGS(SERVICES, "a", SERVICES ".a.remote-classpath", "/a.jar"), "download");
}

TEST(services, the_shuffles_settings_come_from_mapred_site_too)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *form = "<configuration><property><name>%s</name><value>%s</value></property>"
                       "</configuration>";
    const char *const files[][3] = {
        {"core-site.xml", "mapreduce.shuffle.port", "1"},
        {"mapred-site.xml", "mapreduce.shuffle.port", "2"},
        {"yarn-site.xml", SERVICES, "mapreduce_shuffle"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GString) text = g_string_new(form);
        g_string_replace(text, "%s", files[i][1], 1);
        g_string_replace(text, "%s", files[i][2], 1);
        scratch_write(scratch, files[i][0], text->str);
    }
    g_autoptr(Conf) conf = conf_load(scratch_path(scratch, "."), ROLE_NODEMANAGER, NULL);
    g_assert_cmpint(conf_int(conf, SETTING_SHUFFLE_PORT), ==, 2);
}

TEST(services, metadata_reaches_masters_and_containers)
{
    g_autoptr(Rig) rig = rig_new();
    rig_start(rig, SETTINGS(HOSTED(rig)));
    ContainerClaims claims = rig_claims(rig);
    Pb__ContainerStart *start = proto_new(rig->arena, container_start);
    start->token = rig_sign(rig, &claims);
    start->launch = rig_spec(rig, "true");
    Pb__StartRequest *request = proto_new(rig->arena, start_request);
    proto_append(rig->arena, request, starts, start);
    const Pb__StartReply *reply =
        rig_call(rig, rig_node_token(rig), "startContainers", request, NULL);
    g_assert_cmpuint(reply->n_service_data, ==, 1);
    g_assert_cmpstr(reply->service_data[0]->key, ==, "java");
    g_assert_cmpmem(reply->service_data[0]->value.data, reply->service_data[0]->value.len, "hi", 2);

    Pb__LaunchSpec *spec = rig_spec(rig, "echo -n $NM_AUX_SERVICE_java");
    rig_add_variable(rig, spec, "NM_AUX_SERVICE_java", "forged");
    g_assert_cmpstr(rig_output(rig, spec), ==, "aGk=");
}

TEST(services, a_start_with_data_that_no_service_takes_is_refused)
{
    g_autoptr(Rig) rig = rig_start(
        rig_new(), SETTINGS(SERVICES, "mapreduce_shuffle", "mapreduce.shuffle.port", "0"));
    g_autoptr(GError) error = NULL;
    ContainerClaims claims = rig_claims(rig);
    Pb__LaunchSpec *spec = with_data(rig, "true", "spark_shuffle", blob_of("", 0));
    g_assert_false(rig_try_start(rig, rig_sign(rig, &claims), spec, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_BAD_AUX_SERVICE);
    assert_contains(error->message, "The auxService:spark_shuffle does not exist");

    g_clear_error(&error);
    size_t size = SERVICES_MAX_DATA_BYTES + 1;
    spec = with_data(rig, "true", "mapreduce_shuffle",
                     blob_of(arena_calloc(rig->arena, size, 1), size));
    g_assert_false(rig_try_start(rig, rig_sign(rig, &claims), spec, &error));
    assert_contains(error->message, "at most 65536 bytes");

    g_clear_error(&error);
    spec = with_data(rig, "true", "mapreduce_shuffle", blob_of("", 0));
    Pb__BytesEntry *again = spec->service_data[0];
    proto_append(rig->arena, spec, service_data, again);
    g_assert_false(rig_try_start(rig, rig_sign(rig, &claims), spec, &error));
    assert_contains(error->message, "data for mapreduce_shuffle only once");

    spec = with_data(rig, "echo -n ran", "mapreduce_shuffle", blob_of("no token", 8));
    g_assert_cmpstr(rig_output(rig, spec), ==, "ran");
}

TEST(services, a_container_waits_until_its_service_knows_its_application)
{
    g_autoptr(Rig) rig = rig_new();
    rig_start(rig, SETTINGS(HOSTED(rig)));
    scratch_write(rig->scratch, "slow", "");
    ContainerId waiter =
        rig_launch(rig, with_data(rig, "test ! -e $OUT/slow", "java", blob_of("a", 1)));
    ContainerId stopped = rig_launch(rig, rig_spec(rig, "touch $OUT/ran"));
    RIG_AWAIT(rig, has_heard(rig, " java YWxpY2U= YQ==\n"));
    rig_stop(rig, stopped);
    rig_assert_end(rig, stopped, EXIT_STATUS_KILLED_BY_MASTER, "");
    g_assert_false(scratch_has(rig->scratch, "local/usercache/alice/appcache"));

    scratch_run(rig->scratch, "rm slow");
    rig_assert_end(rig, waiter, 0, "");
    g_assert_false(scratch_has(rig->scratch, "ran"));
    finish_app(rig);
    RIG_AWAIT(rig, has_heard(rig, " YWxpY2U= 128 1 TASK\nstop-app application_"));
}

TEST(services, a_host_that_ends_is_started_again_and_told_what_it_missed)
{
    g_autoptr(Rig) rig = rig_new();
    rig_start(rig, SETTINGS(HOSTED(rig), "weft.nodemanager.services.grace-ms", "0"));
    rig_output(rig, with_data(rig, "true", "java", blob_of("a", 1)));
    AppId lasting = rig->last_id.attempt.app;
    ContainerId sleeper = rig_launch_sleeper(rig, &(pid_t){0});
    rig->last_id.attempt.app.number++;
    rig_output(rig, with_data(rig, "true", "java", blob_of("b", 1)));

    scratch_write(rig->scratch, "broken", "");
    kill(host_pid(rig), SIGKILL);
    RIG_AWAIT(rig, strstr(nm_health(rig->nm).report, "is down: java is broken") != NULL);
    g_assert_false(nm_health(rig->nm).healthy);
    rig_assert_end(rig, rig_launch(rig, rig_spec(rig, "true")), EXIT_STATUS_ABORTED, "is down");
    finish_app(rig);

    scratch_run(rig->scratch, "rm heard broken");
    RIG_AWAIT(rig, nm_health(rig->nm).healthy);
    g_assert_cmpstr(
        scratch_run(rig->scratch, "sort heard"), ==,
        arena_printf(rig->arena,
                     "start-app %s java YWxpY2U= YQ==\nstart-container %s YWxpY2U= 128 1 TASK\n"
                     "stop-app %s\n",
                     app_id_text(lasting).text, container_id_text(sleeper).text,
                     app_id_text(rig->last_id.attempt.app).text));
}

TEST(services, a_short_outage_only_delays_containers)
{
    g_autoptr(Rig) rig = rig_new();
    rig_start(rig, SETTINGS(HOSTED(rig)));
    kill(host_pid(rig), SIGKILL);
    g_assert_cmpstr(rig_output(rig, with_data(rig, "echo -n ran", "java", blob_of("a", 1))), ==,
                    "ran");
    g_assert_true(has_heard(rig, "YQ=="));

    pid_t host = host_pid(rig);
    g_clear_pointer(&rig->nm, nm_free);
    RIG_AWAIT(rig, !process_is_alive(host));
}

TEST(services, a_host_that_never_starts_stops_the_node_before_it_registers)
{
    g_autoptr(Rig) rig = rig_new();
    scratch_write(rig->scratch, "broken", "");
    g_assert_true(rig_try_node(rig, SETTINGS(HOSTED(rig)), NULL));
    RIG_AWAIT(rig, rig->stopped);
    g_assert_cmpstr(rig->failure, ==, "the auxiliary services did not start: java is broken");
    g_assert_cmpint(rig->registrations, ==, 0);
}
