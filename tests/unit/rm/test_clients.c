/* Submission, and what clients may see and change. */
#include "rm/apps.h"
#include "rm/bounds.h"
#include "rm/long_reply.h"
#include "site.h"
#include "test.h"

TEST(submit, a_repeat_changes_nothing)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    Pb__AppSpec *spec = site_new_spec(site);
    spec->name = "first";
    g_assert_true(site_submit(site, spec));
    spec->name = "second";
    g_assert_true(site_submit(site, spec));
    g_assert_cmpstr(site_report(site, spec->app)->name, ==, "first");
}

static void assert_refused(Site *site, Pb__AppSpec *spec, ErrorCode code, const char *part)
{
    g_assert_false(site_submit(site, spec));
    assert_failed(site, (int)code, part);
    g_assert_null(site_report(site, spec->app));
    assert_failed(site, ERROR_NO_SUCH_APP, "doesn't exist");
}

TEST(submit, a_bad_spec_is_refused_and_leaves_nothing)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    g_autofree char *long_name = g_strnfill(MAX_NAME_BYTES + 1, 'q');
    Pb__AppSpec *spec = site_new_spec(site);
    spec->queue = long_name;
    assert_refused(site, spec, ERROR_FAILED, "the queue's name is longer");

    spec = site_new_spec(site);
    proto_set(spec->master_launch, credentials, blob_of("junk", 4));
    assert_refused(site, spec, ERROR_FAILED, "credentials");

    spec = site_new_spec(site);
    proto_set(spec, log_context, blob_of("junk", 4));
    assert_refused(site, spec, ERROR_FAILED, "log aggregation context is malformed");

    spec = site_new_spec(site);
    proto_set(spec, reservation, blob_of("", 0));
    assert_refused(site, spec, ERROR_UNSUPPORTED, "reservation");

    spec = site_new_spec(site);
    proto_set(spec, unmanaged, false);
    spec->master_resource = NULL;
    assert_refused(site, spec, ERROR_BAD_ASK, "Invalid resource request");
}

TEST(submit, tags_are_few_short_and_printable)
{
    g_autoptr(Site) site = site_new();
    site_start(site, PAIRS("yarn.resourcemanager.application.max-tags", "2",
                           "yarn.resourcemanager.application.max-tag.length", "5"));
    Pb__AppSpec *spec = site_new_spec(site);
    spec->tags = (const char *[]){"one", "two", "three"};
    spec->n_tags = 3;
    assert_refused(site, spec, ERROR_FAILED, "at most 2 tags");
    spec->n_tags = 2;
    spec->tags[1] = "eleven";
    assert_refused(site, spec, ERROR_FAILED, "a tag is longer");
    spec->tags[1] = "a\tb";
    assert_refused(site, spec, ERROR_FAILED, "not printable ASCII");
    spec->tags[1] = "seven";
    g_assert_true(site_submit(site, spec));
    g_assert_cmpuint(site_report(site, spec->app)->n_tags, ==, 2);
}

TEST(reports, show_a_stranger_only_the_outline)
{
    g_autoptr(Site) site = site_new();
    site_configure(site, "capacity-scheduler.xml",
                   PAIRS("yarn.scheduler.capacity.root.queues", "default",
                         "yarn.scheduler.capacity.root.default.capacity", "100",
                         "yarn.scheduler.capacity.root.acl_administer_queue", " "));
    site_start(site, PAIRS("yarn.acl.enable", "true", "yarn.admin.acl", "olga"));
    Pb__AppSpec *spec = site_new_spec(site);
    Pb__AppAcl *viewers = proto_new(site->arena, app_acl);
    proto_set(viewers, access, PB__APP_ACL__ACCESS__VIEW);
    viewers->acl = "vera";
    proto_append(site->arena, spec->master_launch, acls, viewers);
    site_submit(site, spec);

    site->user = "mallory";
    g_assert_cmpint(site_report(site, spec->app)->usage->used_containers, ==, -1);
    site->user = "vera";
    g_assert_cmpint(site_report(site, spec->app)->usage->used_containers, ==, 0);
    g_assert_null(site_report(site, spec->app)->master_token);
    Pb__KillRequest *kill = proto_new(site->arena, kill_request);
    kill->app = spec->app;
    g_assert_null(site_call(site, PORT_CLIENT, "forceKillApplication", kill));
    assert_failed(site, ERROR_DENIED, "vera cannot perform operation MODIFY_APP");
}

static const char *set_expiry(Site *site, Pb__AppId *app, const char *time)
{
    Pb__TimeoutsRequest *request = proto_new(site->arena, timeouts_request);
    Pb__Expiry *expiry = proto_new(site->arena, expiry);
    proto_set(expiry, kind, PB__TIMEOUT_KIND__TIMEOUT_LIFETIME);
    expiry->time = time;
    request->app = app;
    proto_append(site->arena, request, expiries, expiry);
    const Pb__TimeoutsReply *reply =
        site_call(site, PORT_CLIENT, "updateApplicationTimeouts", request);
    return reply != NULL ? reply->expiries[0]->time : NULL;
}

TEST(lifetime, is_given_in_any_zone_and_reported_in_utc)
{
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    const Pb__AppSpec *spec = site_new_spec(site);
    site_submit(site, spec);
    const char *time = "2999-01-02T03:04:05.678+0200";
    g_assert_cmpstr(set_expiry(site, spec->app, time), ==, time);
    g_assert_null(set_expiry(site, spec->app, "tomorrow"));
    g_assert_null(set_expiry(site, spec->app, "2001-01-02T03:04:05.678+0200"));
    g_assert_cmpstr(site_report(site, spec->app)->timeouts[0]->timeout->expiry, ==,
                    "2999-01-02T01:04:05.678+0000");
}

TEST(reports, a_list_of_several_slices_arrives_whole_and_in_order)
{
    enum {
        COUNT = 2 * LONG_REPLY_SLICE_ITEMS + 1
    };
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    for (int number = 1; number <= COUNT; number++) {
        Pb__AppSpec *spec = site_new_spec(site);
        g_assert_nonnull(rm_submit(site->rm, &(Caller){.user = "alice", .groups = PAIRS("staff")},
                                   proto_encode(site->arena, spec), NULL));
    }
    const Pb__AppsReply *all =
        site_call(site, PORT_CLIENT, "getApplications", proto_new(site->arena, apps_request));
    Pb__QueueRequest *request = proto_new(site->arena, queue_request);
    request->name = "root";
    proto_set(request, with_apps, true);
    proto_set(request, with_children, true);
    const Pb__QueueReply *root = site_call(site, PORT_CLIENT, "getQueueInfo", request);
    g_assert_cmpstr(root->queue->path, ==, "root");
    g_assert_cmpuint(root->queue->n_children, ==, 1);
    g_assert_cmpuint(root->queue->n_apps, ==, COUNT);
    g_assert_cmpuint(all->n_apps, ==, COUNT);
    for (int i = 0; i < COUNT; i++) {
        g_assert_cmpint(all->apps[i]->id->number, ==, i + 1);
        g_assert_cmpint(root->queue->apps[i]->id->number, ==, i + 1);
    }
}

TEST(reports, the_containers_of_several_slices_arrive_whole_and_in_order)
{
    enum {
        COUNT = 2 * LONG_REPLY_SLICE_ITEMS + 1
    };
    g_autoptr(Site) site = site_new();
    site_start(site, NULL);
    site_add_node(site, 1);
    const Resource large = resource_of((int64_t)COUNT * 1024, COUNT);
    cluster_resize_node(site->rm->cluster, cluster_find_node(site->rm->cluster, "127.0.0.1", 1),
                        &large, rm_event_time(site->rm));
    const Pb__AllocateReply *news = site_allocate(site, site_start_master(site), 0, COUNT);
    g_assert_nonnull(news);
    const App *app = list_first(cluster_apps(site->rm->cluster), App, in_cluster);
    Pb__AttemptRequest *request = proto_new(site->arena, attempt_request);
    request->attempt = attempt_id_to_proto(site->arena, app_attempt(app)->id);
    const Pb__ContainersReply *all = site_call(site, PORT_CLIENT, "getContainers", request);
    g_assert_cmpuint(all->n_containers, ==, COUNT);
    for (int i = 0; i < COUNT; i++) {
        g_assert_cmpint(all->containers[i]->id->number, ==, i + 1);
    }
}

TEST(reports, a_tree_of_queues_of_several_slices_arrives_whole)
{
    g_autoptr(Site) site = site_new();
    g_autoptr(GString) file = g_string_new("<allocations><queue name='a'><queue name='wide'>");
    for (int i = 0; i < LONG_REPLY_SLICE_ITEMS; i++) {
        g_string_append_printf(file, "<queue name='q%d'/>", i);
    }
    g_string_append(file,
                    "</queue><queue name='last'/></queue><queue name='default'/></allocations>");
    site_start(site,
               PAIRS("yarn.resourcemanager.scheduler.class",
                     "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
                     "yarn.scheduler.fair.allocation.file",
                     site_write(site, "fair-scheduler.xml", file->str)));
    Pb__QueueRequest *request = proto_new(site->arena, queue_request);
    request->name = "root";
    proto_set(request, with_children, true);
    const Pb__QueueReply *reply = site_call(site, PORT_CLIENT, "getQueueInfo", request);
    g_assert_cmpuint(reply->queue->n_children, ==, 2);
    g_assert_cmpuint(reply->queue->children[0]->n_children, ==, 0);

    proto_set(request, recursive, true);
    reply = site_call(site, PORT_CLIENT, "getQueueInfo", request);
    g_assert_cmpuint(reply->queue->n_children, ==, 2);
    const Pb__QueueReport *a = reply->queue->children[0];
    g_assert_cmpuint(a->n_children, ==, 2);
    g_assert_cmpstr(a->children[1]->path, ==, "root.a.last");
    g_assert_cmpuint(a->children[0]->n_children, ==, LONG_REPLY_SLICE_ITEMS);
    for (int i = 0; i < LONG_REPLY_SLICE_ITEMS; i++) {
        g_assert_cmpstr(a->children[0]->children[i]->path, ==,
                        arena_printf(site->arena, "root.a.wide.q%d", i));
    }
    const Pb__QueueRightsReply *rights =
        site_call(site, PORT_CLIENT, "getQueueUserAcls", proto_new(site->arena, empty));
    g_assert_cmpuint(rights->n_queues, ==, LONG_REPLY_SLICE_ITEMS + 5);
}
