/*
 * What the parts of the cluster share. They carry out the events of sched/cluster.h on the model's
 * life cycles, and tell the engine what has changed:
 *
 *   nodes, node_report   registration, health, liveness and draining; what a node says that it runs
 *   labels, routing      which labels exist, and on which nodes; which expression counts for an ask
 *   submit, apps         an application's way in; its end, and what a client may change
 *   attempts, masters    starting and closing an attempt; a master's calls
 *   asks, allocate       a master's demand, and its news
 *   containers           from the grant until nobody has to hear of it any more
 *   resizing             changes of a container's size
 *   preemption           warnings and kills
 *   recovery, adoption   the applications and containers of an earlier ResourceManager
 *   explain              why something waits
 *   wording, prospects   that refusal in words; what preemption will do about it
 *   report, wants        look-ups and totals; an application's asks, read back
 *   directory            containers by id
 *   cluster              the whole: its making, the frame of an event, and time
 *   audit                every total, worked out anew
 */
#pragma once

#include "sched/cluster/directory.h"
#include "sched/preempt/planner.h"

struct Cluster {
    Engine engine;
    Planner planner;
    ClusterListener listener;
    bool has_backlog; /* the last event stopped granting before it was done */

    GHashTable *apps_by_id;
    List apps;    /* of App.in_cluster */
    List history; /* of App.in_history, in the order in which they ended */
    int history_count;
    int64_t apps_in_state[APP_STATE_COUNT];
    int64_t apps_submitted;
    int64_t apps_remembered[APP_STATE_COUNT];

    Directory containers; /* ended ones stay until they are acknowledged */
    char *last_words;     /* the diagnostics of the last container to end, in a counted box */
    List unseen;          /* of Container.in_wait: DELIVERED, oldest first */
    int64_t containers_granted;
    int64_t containers_preempted;
    int64_t preempted_by_rule[RULE_COUNT];

    GHashTable *nodes;    /* a set, by host and port */
    GTree *nodes_by_name; /* the same, in the order in which they are listed */
    /* These three have the node that was heard longest ago first. */
    List awake_nodes;    /* of Node.by_silence */
    List active_nodes;   /* of Node.by_expiry */
    List inactive_nodes; /* of Node.by_expiry */
    List changed_nodes;  /* of Node.by_change, the latest last */
    uint64_t change_serial;
    int nodes_in_state[NODE_STATE_COUNT];

    bool keeps_work;              /* of an earlier ResourceManager */
    GHashTable *expected_masters; /* from a node's name to a GPtrArray of Attempt */
    Alarm pause;                  /* ends the wait for nodes */
};

/* Every event begins with the first of these, and ends with the second unless it fails. */
void event_begin(Cluster *cluster, int64_t now);
void event_end(Cluster *cluster);

/* Takes over a container that the engine has granted, and launches it if it is a master's. One
 * that has only grown needs nothing. */
void event_take_grant(Cluster *cluster, Container *container);

/* Calls one of the listener's functions, if it is there. */
#define notify(cluster, function, ...)                                              \
    do {                                                                            \
        if ((cluster)->listener.function != NULL) {                                 \
            (cluster)->listener.function((cluster)->listener.context, __VA_ARGS__); \
        }                                                                           \
    } while (0)

/* Replaces an owned string with a copy of `text`. NULL leaves it as it is. */
static inline void text_update(char **field, const char *text)
{
    if (text != NULL && g_strcmp0(*field, text) != 0) {
        g_free(*field);
        *field = g_strdup(text);
    }
}
