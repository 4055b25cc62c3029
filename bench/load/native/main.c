/*
 * The native load generator: the twin of the Java one in ../src, at a small part of its cost.
 * bench/load/run starts it, and gives it the commands that generator.py describes.
 */
#include "answer.h"
#include "commands.h"

#include <event2/event.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_LINE = 1024,
    MAX_VALUE = 1000 * 1000,
};

static void read_options(Setup *setup, int argc, char **argv)
{
    const GOptionEntry entries[] = {
        {"client", 0, 0, G_OPTION_ARG_INT, &setup->client_port, "The clients' port", "PORT"},
        {"scheduler", 0, 0, G_OPTION_ARG_INT, &setup->scheduler_port, "The masters' port", "PORT"},
        {"tracker", 0, 0, G_OPTION_ARG_INT, &setup->tracker_port, "The nodes' port", "PORT"},
        {"nodes", 0, 0, G_OPTION_ARG_INT, &setup->nodes, "How many nodes", "N"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &setup->slots, "The containers that each holds", "N"},
        {"connections", 0, 0, G_OPTION_ARG_INT, &setup->connections, "Of all nodes", "N"},
        {"node-ms", 0, 0, G_OPTION_ARG_INT, &setup->node_ms, "Between a node's calls", "MS"},
        {"master-ms", 0, 0, G_OPTION_ARG_INT, &setup->master_ms, "Between a master's", "MS"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- run by bench/load/run --native");
    g_option_context_add_main_entries(context, entries, NULL);
    GError *error = NULL;
    g_option_context_parse(context, &argc, &argv, &error);
    give_up_on(error, "the options");
    for (const GOptionEntry *entry = entries; entry->long_name != NULL; entry++) {
        int value = *(const int *)entry->arg_data;
        if (value < 1 || value > MAX_VALUE) {
            give_up("--%s takes a number from 1 to %d", entry->long_name, MAX_VALUE);
        }
    }
}

static void note_input(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short events, void *has_input)
{
    *(bool *)has_input = true;
}

/* Runs the loop until a command comes. One is sent only when the one before has been answered. */
static bool await_command(Loop *loop, char line[MAX_LINE])
{
    bool has_input = false;
    if (event_base_once(loop_base(loop), STDIN_FILENO, EV_READ, note_input, &has_input, NULL) !=
        0) {
        give_up("commands must come through a pipe");
    }
    while (!has_input) {
        loop_step(loop);
    }
    return fgets(line, MAX_LINE, stdin) != NULL;
}

int main(int argc, char **argv)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Resolver) resolver = resolver_new(loop);
    g_autoptr(Arena) scratch = arena_new();
    Setup setup = {.loop = loop, .resolver = resolver, .scratch = scratch};
    read_options(&setup, argc, argv);
    net_raise_descriptor_limit();

    Crowd *crowd = crowd_new(&setup);
    for (char line[MAX_LINE]; await_command(loop, line);) {
        crowd_obey(crowd, g_strchomp(line));
    }
    crowd_free(crowd);
    return 0;
}
