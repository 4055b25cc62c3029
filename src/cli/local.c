/* `weft local`: a cluster on this machine, for as long as the command runs. */
#include "cli/labels/admin.h"
#include "cli/local/daemons.h"
#include "cli/local/place.h"
#include "cli/local/site.h"
#include "cli/remote.h"
#include "cli/subcommand.h"
#include "cli/units.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum {
    MAX_NODES = 100,
    MAX_VCORES = 1024 * 1024,
    /* By default a node is never too small for Spark's default job: a master and two executors. */
    LEAST_DEFAULT_MB = 4096,
    LEAST_DEFAULT_VCORES = 8,
    LEAST_MB = 64,
    START_POLL_MS = 5,
    START_WAIT_MS = 60 * 1000,
};

static const char *const SCHEDULERS[] = {"capacity", "fair", NULL};

typedef struct {
    SiteShape shape;
    Site *site;
    Remote *remote;
    Daemons *daemons;
    int signal_number;
} Local;

/* By default one node is left with no label, for what asks for none. */
static bool read_nodes(const Arguments *arguments, Arena *arena, SiteShape *shape, GError **error)
{
    if (!local_labels_read(arguments, arena, &shape->labels, error)) {
        return false;
    }
    int labelled = (int)g_strv_length((char **)shape->labels.of_nodes);
    shape->nodes = MIN(labelled + 1, MAX_NODES);
    return arguments_number(arguments, "nodes", 1, MAX_NODES, &shape->nodes, error) &&
           (labelled <= shape->nodes ||
            fail_usage(error, "each --label is for one node, and there are only %d", shape->nodes));
}

static bool read_shape(const Arguments *arguments, Arena *arena, SiteShape *shape, GError **error)
{
    *shape = (SiteShape){.http_port = SITE_USUAL_PORT};
    if (!read_nodes(arguments, arena, shape, error)) {
        return false;
    }
    int scheduler = word_find("--scheduler", arguments_text(arguments, "scheduler", "capacity"),
                              SCHEDULERS, error);
    if (scheduler < 0) {
        return false;
    }
    shape->is_fair = g_str_equal(SCHEDULERS[scheduler], "fair");
    int64_t machine_gb = (get_phys_pages() * sysconf(_SC_PAGESIZE)) >> 30;
    shape->node_mb = MAX(machine_gb / shape->nodes * 1024, LEAST_DEFAULT_MB);
    shape->node_vcores = MAX((int)g_get_num_processors() / shape->nodes, LEAST_DEFAULT_VCORES);
    return arguments_number(arguments, "port", 0, UINT16_MAX, &shape->http_port, error) &&
           arguments_number(arguments, "vcores", 1, MAX_VCORES, &shape->node_vcores, error) &&
           arguments_memory(arguments, "memory", &shape->node_mb, error) &&
           (shape->node_mb >= LEAST_MB ||
            fail_usage(error, "a node needs a --memory of at least %dM", LEAST_MB));
}

static void on_signal(int signal_number, void *data)
{
    Local *local = data;
    local->signal_number = signal_number;
}

static bool goes_on(const Local *local)
{
    return local->signal_number == 0 && daemons_all_run(local->daemons);
}

static bool has_nodes(Remote *remote, int count)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__NodeCountsReply *reply = remote_call(remote, arena, "getClusterMetrics", NULL, NULL);
    return reply != NULL && reply->counts != NULL && reply->counts->total >= count;
}

/* It is false, with no error, if the cluster is not to go on. */
static bool await_nodes(Local *local, int count, GError **error)
{
    int64_t deadline = loop_now(local->remote->loop) + START_WAIT_MS;
    while (goes_on(local) && !has_nodes(local->remote, count)) {
        if (loop_now(local->remote->loop) > deadline) {
            return fail(error, ERROR_FAILED, "the cluster has not started in %s",
                        duration_text(START_WAIT_MS).text);
        }
        remote_pause(local->remote, START_POLL_MS, &local->signal_number);
    }
    return goes_on(local);
}

static bool label_nodes(const Local *local, GError **error)
{
    const LocalLabels *labels = &local->shape.labels;
    bool is_good =
        labels->all[0] == NULL || admin_add_labels(local->remote, labels->all, true, error);
    for (int node = 0; is_good && labels->of_nodes[node] != NULL; node++) {
        g_autoptr(Arena) arena = arena_new();
        is_good = admin_set_labels(
            local->remote, (const char *[]){site_node_id(local->site, node), NULL},
            label_words((const char *[]){labels->of_nodes[node], NULL}, arena), error);
    }
    return is_good;
}

static bool start(Local *local, GError **error)
{
    if (!daemons_start(local->daemons, "resourcemanager", site_conf(local->site), error) ||
        !await_nodes(local, 0, error) || !label_nodes(local, error)) {
        return false;
    }
    for (int node = 0; node < local->shape.nodes; node++) {
        const char *conf = site_node_conf(local->site, node);
        if (!daemons_start(local->daemons, "nodemanager", conf, error)) {
            return false;
        }
    }
    return await_nodes(local, local->shape.nodes, error);
}

static char *shell_word(const char *text)
{
    return strpbrk(text, " \t\n&|;<>()*?[{#~!$`'\"\\") ? g_shell_quote(text) : g_strdup(text);
}

static void print_welcome(const Local *local)
{
    const SiteShape *shape = &local->shape;
    const char *conf = site_conf(local->site);
    g_autofree char *conf_word = shell_word(conf);
    g_autofree char *program = shell_word(program_invocation_name); /* it may not be on the PATH */
    HostPort http = conf_address(local->remote->conf, SETTING_RM_WEBAPP_ADDRESS);
    printf("A cluster is ready, with %d node%s of %s and %d vcore%s. Ctrl-C stops it.\n\n",
           shape->nodes, plural(shape->nodes), memory_text(shape->node_mb).text, shape->node_vcores,
           plural(shape->node_vcores));
    printf("  Run a command     %s run -n 2 -- echo hello\n"
           "  Spark and Hadoop  export HADOOP_CONF_DIR=%s\n"
           "  Web UI            http://%s/ui/\n"
           "  REST API          http://%s/ws/v1/cluster\n",
           program, conf_word, host_port_text(&http).text, host_port_text(&http).text);
    if (shape->labels.all[0] != NULL) {
        printf("  Its labels        %s labels\n", program);
    }
    const char *other = conf_choose_directory(NULL);
    if (other != NULL && !g_str_equal(other, conf)) {
        puts("\nHADOOP_CONF_DIR is set here. Unset it for Weft's commands to use this cluster.");
    }
    fflush(stdout);
}

static bool serve(Local *local, const Place *place, GError **error)
{
    Loop *loop = local->remote->loop;
    loop_on_termination(loop, on_signal, local);
    g_autoptr(Daemons) daemons = local->daemons = daemons_new(loop);
    bool started = start(local, error);
    if (started) {
        place_announce(place);
        print_welcome(local);
        while (goes_on(local)) {
            loop_step(loop);
        }
    }
    return daemons_stop(daemons) && local->signal_number != 0;
}

static int run(const Arguments *arguments, GError **error)
{
    Local local = {0};
    g_autoptr(Arena) arena = arena_new();
    if (!read_shape(arguments, arena, &local.shape, error)) {
        return EXIT_USAGE;
    }
    /* Freed last, so that its loop keeps a second Ctrl-C from cutting the clean-up short. */
    g_autoptr(Remote) remote = NULL;
    g_autoptr(Place) place = place_claim(error);
    if (place == NULL) {
        return EXIT_FAILED;
    }
    g_autoptr(Site) site = local.site = site_write(place_directory(place), &local.shape, error);
    if (site == NULL) {
        return EXIT_FAILED;
    }
    remote = local.remote = remote_open_directory(site_conf(site), error);
    return remote != NULL && serve(&local, place, error) ? EXIT_OK : EXIT_FAILED;
}

const Subcommand SUBCOMMAND_LOCAL = {
    .name = "local",
    .summary = "run a cluster on this machine, with no configuration",
    .details = "Runs a ResourceManager and NodeManagers on loopback until Ctrl-C, and then\n"
               "removes all that they made. Weft's other commands find this cluster by\n"
               "themselves; Spark and Hadoop need the HADOOP_CONF_DIR that it prints.\n"
               "Anyone who is logged in to this machine can run commands in it, as you.",
    .options =
        (const Option[]){
            {"nodes", 'n', "COUNT", "how many nodes (1, beside those with a --label)"},
            {"memory", 0, "SIZE", "of each node (its share of the machine's, at least 4G)"},
            {"vcores", 0, "COUNT", "of each node (its share of the machine's, at least 8)"},
            {"scheduler", 0, "NAME", "capacity or fair (capacity)"},
            {"label", 0, "LABELS", "of the next node, such as gpu,ssd; may be repeated"},
            {"merge", 0, "NAME=LABELS", "make one partition, as in accel=gpu,fpga"},
            {"tag", 0, "LABELS", "let labels select nodes, and make no partition"},
            {"port", 0, "PORT", "for HTTP; 0 for any (8088 if it is free)"},
            {0},
        },
    .choices = (const Choices[]){{"NAME", SCHEDULERS}, {0}},
    .run = run,
};
