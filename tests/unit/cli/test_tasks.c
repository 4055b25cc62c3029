/* Replies that a scheduler seldom sends. The loop never runs, so no node has to answer. */
#include "cli/run/tasks.h"
#include "os/net.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "test.h"

#include <unistd.h>

typedef struct {
    Arena *arena;
    Plan plan;
    Remote *remote;
    Console *console;
    Tasks *tasks;
    HostPort node;
    int listener;
    Pb__AllocateReply *reply;
} Scene;

static void scene_start(Scene *scene, int count)
{
    scene->arena = arena_new();
    scene->plan = (Plan){.count = count, .launch = proto_new(scene->arena, launch_spec)};
    scene->remote = remote_open_directory(NULL, NULL);
    scene->console = console_new(scene->remote->loop);
    scene->tasks = tasks_new(scene->remote, scene->console, &scene->plan);
    scene->node = (HostPort){.host = "127.0.0.1"};
    scene->listener = net_listen(&scene->node, NULL);
    scene->reply = proto_new(scene->arena, allocate_reply);
}

static void scene_clear(Scene *scene)
{
    tasks_free(scene->tasks);
    console_free(scene->console);
    remote_free(scene->remote);
    close(scene->listener);
    arena_free(scene->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

static void add_login(Scene *scene)
{
    Pb__NodeLogin *login = proto_new(scene->arena, node_login);
    login->node = node_id_to_proto(scene->arena, scene->node.host, scene->node.port);
    login->token = proto_new(scene->arena, token);
    login->token->kind = login->token->service = "";
    proto_append(scene->arena, scene->reply, node_logins, login);
}

static void add_grant(Scene *scene, int number)
{
    Pb__Container *grant = proto_new(scene->arena, container);
    grant->id = container_id_to_proto(scene->arena, (ContainerId){{{1, 1}, 1}, number});
    grant->node = node_id_to_proto(scene->arena, scene->node.host, scene->node.port);
    grant->node_http_address = arena_strdup(scene->arena, host_port_text(&scene->node).text);
    proto_append(scene->arena, scene->reply, granted, grant);
}

TEST(tasks, a_surplus_grant_is_given_back_once_to_each_resourcemanager)
{
    g_auto(Scene) scene = {0};
    scene_start(&scene, 2);
    add_login(&scene);
    for (int number = 1; number <= 3; number++) {
        add_grant(&scene, number);
    }
    g_assert_true(tasks_update(scene.tasks, scene.reply, NULL));
    g_assert_cmpint(tasks_tally(scene.tasks).running, ==, 2);

    Pb__AllocateRequest *request = proto_new(scene.arena, allocate_request);
    tasks_add_news(scene.tasks, scene.arena, request);
    tasks_add_news(scene.tasks, scene.arena, request);
    g_assert_cmpuint(request->n_releases, ==, 1);
    g_assert_cmpint(request->releases[0]->number, ==, 3);
    g_assert_cmpuint(request->n_asks, ==, 1);

    tasks_restate(scene.tasks);
    tasks_add_news(scene.tasks, scene.arena, request);
    g_assert_cmpuint(request->n_releases, ==, 2);
    g_assert_cmpuint(request->n_asks, ==, 2);
    g_assert_cmpint(request->asks[1]->count, ==, 0);
}

TEST(tasks, one_whose_output_is_unread_has_exited_but_is_not_over)
{
    g_auto(Scene) scene = {0};
    scene_start(&scene, 1);
    add_login(&scene);
    add_grant(&scene, 1);
    Pb__ContainerStatus *end = proto_new(scene.arena, container_status);
    end->id = scene.reply->granted[0]->id;
    proto_append(scene.arena, scene.reply, completed, end);
    g_assert_true(tasks_update(scene.tasks, scene.reply, NULL));
    g_assert_cmpint(tasks_tally(scene.tasks).running, ==, 1);
    g_assert_cmpint(tasks_tally(scene.tasks).exited, ==, 1);
}

TEST(tasks, a_grant_with_no_way_to_its_node_is_an_error)
{
    g_auto(Scene) scene = {0};
    scene_start(&scene, 1);
    add_grant(&scene, 1);
    g_autoptr(GError) error = NULL;
    g_assert_false(tasks_update(scene.tasks, scene.reply, &error));
    assert_contains(error->message, "no token for its node");
}
