/* The history of use, and what the audit log takes from calls. */
#include "http/download.h"
#include "proto/admin.pb-c.h"
#include "rm/metrics/history.h"
#include "site.h"
#include "test.h"

#include <string.h>

TEST(audit, has_the_arguments_of_a_call_and_who_made_it)
{
    g_autoptr(Site) site = site_new();
    const char *path = site_write(site, "audit.log", "");
    site_start(site, PAIRS("weft.audit.file", path));
    site_add_node(site, 1);
    Pb__Token *token = site_start_master(site);
    Pb__AllocateReply *reply = site_allocate(site, token, 0, 1);
    Pb__SignalRequest signal = PB__SIGNAL_REQUEST__INIT;
    signal.container = reply->granted[0]->id;
    signal.command = PB__SIGNAL_REQUEST__COMMAND__THREAD_DUMP;
    g_assert_nonnull(site_call(site, PORT_CLIENT, "signalToContainer", &signal));
    Pb__AddLabelsRequest labels = PB__ADD_LABELS_REQUEST__INIT;
    proto_append(site->arena, &labels, labels, label_to_proto(site->arena, "gpu", false));
    site_call(site, PORT_ADMIN, "addToClusterNodeLabels", &labels);
    token->password.len--;
    g_assert_null(site_allocate(site, token, 1, 1));
    site_stop(site);

    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_contains(text, "USER=alice\tIP=127.0.0.1\tOPERATION=Register App Master\t");
    assert_contains(text,
                    "Signal Container Request\tTARGET=ClientRMService\tRESULT=SUCCESS\tAPPID=");
    assert_contains(text, "_01_000001\tQUEUENAME=root.default\tDETAILS=command:THREAD_DUMP\n");
    assert_contains(text, "DETAILS=labels:{name:\"gpu\" exclusive:false}\n");
    assert_contains(text, "USER=UNKNOWN\tIP=127.0.0.1\tOPERATION=login\t");
    g_assert_null(strstr(text, "allocate"));
}

static void keep_reply(size_t index G_GNUC_UNUSED, json_t *json, const GError *error, void *data)
{
    g_assert_no_error((GError *)error);
    *(json_t **)data = json_incref(json);
}

/* The times of the samples, but for the last, which is the present. */
static const char *sample_times(Site *site, const char *query)
{
    HttpGet get = {.server = site->daemon->addresses[PORT_WEB],
                   .target = arena_printf(site->arena, "/ws/v1/weft/history?%s", query),
                   .idle_ms = 60000};
    json_t *reply = NULL;
    http_get_each_json(site->loop, site->resolver, &get, 1, keep_reply, &reply);
    const json_t *samples = json_object_get(reply, "samples");
    const char *times = "";
    for (size_t i = 0; i + 1 < json_array_size(samples); i++) {
        json_int_t time = json_integer_value(json_object_get(json_array_get(samples, i), "time"));
        times = arena_printf(site->arena, "%s%lld ", times, time);
    }
    json_decref(reply);
    return times;
}

TEST(history, keeps_a_day_and_thins_it_evenly)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    g_assert_cmpstr(sample_times(site, ""), ==, "");
    for (int64_t time = 0; time < 20000; time++) {
        use_history_sample(site->rm->use_history, time);
    }
    g_assert_cmpstr(sample_times(site, "since=19997"), ==, "19997 19998 19999 ");
    g_assert_cmpstr(sample_times(site, "since=19991&points=4"), ==, "19992 19995 19998 ");
    g_assert_cmpstr(sample_times(site, "points=5"), ==, "4320 8640 12960 17280 ");
}
