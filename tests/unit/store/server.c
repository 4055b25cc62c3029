#include "server.h"

#include "port.h"

#include <arpa/inet.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 60000,
};

static struct {
    Scratch *scratch;
    uint16_t port;
    GPid pid;
    zhandle_t *outsider;
    int rigs;
} server;

void server_signal(int number)
{
    g_assert_cmpint(server.pid, >, 0);
    g_assert_cmpint(kill(server.pid, number), ==, 0);
    if (number == SIGSTOP) { /* its threads run on until each has taken the signal */
        siginfo_t info;
        g_assert_cmpint(waitid(P_PID, (id_t)server.pid, &info, WSTOPPED | WNOWAIT), ==, 0);
    }
}

void server_kill(void)
{
    g_clear_pointer(&server.outsider, zookeeper_close);
    if (server.pid > 0) {
        server_signal(SIGKILL);
        waitpid(server.pid, NULL, 0);
        server.pid = 0;
    }
}

static void clean_up(void)
{
    server_kill();
    scratch_free(server.scratch);
}

/* A server that is starting may take a connection and never answer, so each try has a new one. */
static void connect_outsider(void)
{
    g_autofree char *address = g_strdup_printf("127.0.0.1:%u", server.port);
    g_autoptr(Conf) conf = conf_from_pairs(
        (const char *[]){"hadoop.zk.address", address, "hadoop.zk.timeout-ms", "30000", NULL},
        ROLE_RESOURCEMANAGER, NULL);
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(ZkSettings) settings = zk_settings_read(conf, findings);
    for (int waited_ms = 0;
         server.outsider == NULL || zoo_state(server.outsider) != ZOO_CONNECTED_STATE;
         waited_ms += 10) {
        if (waited_ms > PATIENCE_MS || waitpid(server.pid, NULL, WNOHANG) != 0) {
            g_error("ZooKeeper does not start: %s", scratch_read(server.scratch, "log"));
        }
        if (waited_ms % 1000 == 0) {
            g_clear_pointer(&server.outsider, zookeeper_close);
            server.outsider = zk_session_open(settings, NULL, NULL, NULL);
        }
        g_usleep(10000);
    }
}

void server_start(void)
{
    if (server.scratch == NULL) {
        server.scratch = scratch_new();
        server.port = held_address()->port;
        atexit(clean_up);
    }
    if (server.pid > 0) {
        return;
    }
    g_autofree char *port = g_strdup_printf("%u", server.port);
    const char *command[] = {DOCS_DIRECTORY "/../tests/zookeeper/serve",
                             scratch_path(server.scratch, "."), port, NULL};
    g_autoptr(GError) error = NULL;
    g_spawn_async(NULL, (char **)command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &server.pid,
                  &error);
    g_assert_no_error(error);
    connect_outsider();
}

uint16_t server_port(void)
{
    return server.port;
}

Rig *rig_on_zookeeper(void)
{
    server_start();
    Rig *rig = rig_on_sqlite();
    rig->parent = arena_printf(rig->arena, "/test%d/rmstore", ++server.rigs);
    rig_set(rig, "yarn.resourcemanager.store.class", STORE_PACKAGE "ZKRMStateStore");
    rig_set(rig, "yarn.resourcemanager.zk-state-store.parent-path", rig->parent);
    rig_set(rig, "hadoop.zk.address", arena_printf(rig->arena, "127.0.0.1:%u", server.port));
    rig_set(rig, "hadoop.zk.retry-interval-ms", "10");
    return rig;
}

/* ---- From outside ---- */

zhandle_t *outsider(void)
{
    return server.outsider;
}

const char *full_path(Rig *rig, const char *path)
{
    return arena_printf(rig->arena, "%s/ZKRMStateRoot%s%s", rig->parent, *path != '\0' ? "/" : "",
                        path);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *children_of(Rig *rig, const char *path)
{
    struct String_vector names = {0};
    int result = zoo_get_children(outsider(), full_path(rig, path), 0, &names);
    if (result == ZNONODE) {
        return NULL;
    }
    g_assert_cmpint(result, ==, ZOK);
    if (names.count > 0) {
        qsort(names.data, (size_t)names.count, sizeof *names.data, by_name);
    }
    const char *text = "";
    for (int i = 0; i < names.count; i++) {
        text = arena_printf(rig->arena, "%s%s%s", text, i > 0 ? " " : "", names.data[i]);
    }
    deallocate_String_vector(&names);
    return text;
}

const char *data_of(Rig *rig, const char *path)
{
    char data[256];
    int size = sizeof data;
    g_assert_cmpint(zoo_get(outsider(), full_path(rig, path), 0, data, &size, NULL), ==, ZOK);
    return size < 0 ? NULL : arena_printf(rig->arena, "%.*s", size, data);
}

struct Stat stat_of(Rig *rig, const char *path)
{
    struct Stat stat;
    g_assert_cmpint(zoo_exists(outsider(), full_path(rig, path), 0, &stat), ==, ZOK);
    return stat;
}

void write_znode(Rig *rig, const char *path, const char *data)
{
    const char *full = full_path(rig, path);
    for (const char *end = full; *end != '\0';) {
        end = strchrnul(end + 1, '/');
        g_autofree char *start = g_strndup(full, (size_t)(end - full));
        if (zoo_exists(outsider(), start, 0, NULL) == ZNONODE) {
            g_assert_cmpint(
                zoo_create(outsider(), start, NULL, -1, &ZOO_OPEN_ACL_UNSAFE, 0, NULL, 0), ==, ZOK);
        }
    }
    int size = data != NULL ? (int)strlen(data) : -1;
    g_assert_cmpint(zoo_set(outsider(), full, data, size, -1), ==, ZOK);
}

void open_root(Rig *rig)
{
    g_assert_cmpint(zoo_set_acl(outsider(), full_path(rig, ""), -1, &ZOO_OPEN_ACL_UNSAFE), ==, ZOK);
}
