/*
 * Whatever records a store holds, the ResourceManager starts or says why not, and then keeps the
 * audit true. SQLite and ZooKeeper hand over the same bytes.
 */
#include "draw.h"
#include "fuzz.h"
#include "os/clock.h"
#include "proto/recovery.pb-c.h"
#include "rm/site.h"
#include "store/store.h"

enum {
    NODE_PORT = 1,
    CLUSTER_TIME = 1000,
    APPS = 3,
};

static void add_change(GArray *changes, Change change, Blob record)
{
    change.record = g_bytes_new(record.data, record.len);
    g_array_append_val(changes, change);
}

static Blob draw_app(Draw *draw, AppId id)
{
    Pb__AppSpec *spec = proto_new(draw->arena, app_spec);
    spec->app = app_id_to_proto(draw->arena, id);
    spec->master_launch = proto_new(draw->arena, launch_spec);
    spec->master_resource = draw_message(draw, &pb__resource__descriptor);
    Pb__SavedApp *saved = proto_new(draw->arena, saved_app);
    saved->user = "alice";
    proto_set(saved, spec, draw_record(draw, spec));
    proto_set(saved, submit_time, clock_wall_ms());
    return draw_record(draw, saved);
}

static Blob draw_attempt(Draw *draw, AttemptId id)
{
    Pb__SavedAttempt *saved = proto_new(draw->arena, saved_attempt);
    saved->id = attempt_id_to_proto(draw->arena, id);
    saved->master = proto_new(draw->arena, container);
    saved->master->id = container_id_to_proto(draw->arena, (ContainerId){id, 1});
    saved->master->node = node_id_to_proto(draw->arena, "127.0.0.1", NODE_PORT);
    return draw_record(draw, saved);
}

static void draw_notes(Draw *draw, GArray *changes)
{
    static const char *const STATES[] = {"up", "draining", "gone", ""};
    const char *state = draw_one_of(draw, STATES);
    int64_t since = draw_number(draw);
    const char *note = arena_printf(
        draw->arena, "{\"state\":\"%s\",\"since\":%" G_GINT64_FORMAT ",\"seconds\":%d}", state,
        since, (int)draw_number(draw));
    add_change(changes, (Change){CHANGE_NOTE, .name = g_strdup("node 127.0.0.1:1")},
               draw_below(draw, 4) == 3 ? draw_bytes(draw) : blob_of(note, strlen(note)));
    if (draw_below(draw, 4) == 3) {
        add_change(changes, (Change){.kind = CHANGE_MASTER_KEYS},
                   draw_record(draw, draw_message(draw, &pb__saved_keys__descriptor)));
    }
}

static void fill_store(Draw *draw, const Conf *conf)
{
    g_autoptr(GArray) changes = changes_new();
    draw_notes(draw, changes);
    for (AttemptId id = {{CLUSTER_TIME, 1}, 0}; id.app.number <= APPS; id.app.number++) {
        id.number = 0;
        bool has_ended = draw_below(draw, 4) == 3;
        add_change(changes, (Change){.kind = CHANGE_APP, .id = id, .has_ended = has_ended},
                   draw_app(draw, id.app));
        for (id.number = 1; id.number <= 3; id.number++) {
            if (draw_below(draw, 2) == 1) {
                add_change(changes, (Change){.kind = CHANGE_ATTEMPT, .id = id},
                           draw_attempt(draw, id));
            }
        }
    }
    g_autoptr(Store) store = store_new(conf, NULL);
    g_autoptr(Inheritance) inheritance = store_claim(store, NULL);
    g_assert_true(inheritance != NULL && store_commit(store, changes, NULL));
}

static bool start(Site *site, Conf *conf)
{
    site->daemon = rm_daemon_new(site->loop, conf, &site->error);
    while (site->daemon != NULL && !site->daemon->is_serving && site->daemon->failure == NULL) {
        loop_step(site->loop);
    }
    site->rm = site->daemon != NULL && site->daemon->is_serving ? site->daemon->rm : NULL;
    return site->rm != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Site) site = site_new();
    site_configure(site, "yarn-site.xml",
                   PAIRS(setting_name(SETTING_RM_RECOVERY), "true", "hadoop.tmp.dir",
                         site->directory, setting_name(SETTING_SETTLE_MS), "0"));
    g_autoptr(Conf) conf = conf_load(site->directory, ROLE_RESOURCEMANAGER, NULL);
    Draw draw = {
        .input = blob_of(data, size),
        .arena = site->arena,
        .types = conf_resource_types(conf),
        .cluster_time = CLUSTER_TIME,
        .node_port = NODE_PORT,
    };
    fill_store(&draw, conf);
    if (start(site, conf)) {
        site_call(site, PORT_TRACKER, "registerNodeManager",
                  draw_message(&draw, &pb__register_node_request__descriptor));
        site_heartbeat(site, NODE_PORT, 0);
        /* The answer waits until all are loaded. */
        g_assert_null(site_report(site, app_id_to_proto(site->arena, (AppId){1, 1})));
        const Pb__AppsReply *reply = site_call(site, PORT_CLIENT, "getApplications", NULL);
        g_assert_true(reply != NULL && reply->n_apps == APPS);
    }
    return 0;
}
