/*
 * A container from its grant until nobody has to hear of it any more.
 *
 * Its node is told nothing when it ends here: see node_report.h.
 */
#pragma once

#include "core/exit_status.h"
#include "sched/cluster/state.h"

void containers_init(Cluster *cluster);

/* Every application must have been forgotten. */
void containers_clear(Cluster *cluster);

/* Takes over what the engine has just granted. */
void containers_add(Cluster *cluster, Container *container);

/* Takes over what the engine has just adopted, as running. */
void containers_adopt(Cluster *cluster, Container *container);

/* Ended ones are found too, until they are forgotten. */
Container *containers_find(const Cluster *cluster, const ContainerId *id);

/* Hands a GRANTED container to its master, or a master's own to the launcher. */
void containers_deliver(Cluster *cluster, Container *container);

/* Its node has listed it as running. */
void containers_see(Container *container);

/* When the first of Cluster.unseen is overdue, or TIME_NEVER. */
int64_t containers_next_expiry(const Cluster *cluster);

/*
 * Refunds the container, and keeps it for its master to be told. It is freed at once if it is the
 * master's own, or was never delivered. The attempt goes on: see apps_lose_container().
 */
void containers_end(Cluster *cluster, Container *container, int32_t exit_status,
                    const char *diagnostics);

/* Ends one that its master has given back. */
void containers_release(Cluster *cluster, Container *container);

/* Takes back a GRANTED container, and puts it back among what its ask wants. */
void containers_revoke(Cluster *cluster, Container *container);

/* Frees those of App.ended that its master has been told of. */
void containers_forget_told(Cluster *cluster, App *app);

/* Notes that the node keeps something of a live application, and must be told when that ends. */
void containers_note_node(App *app, Node *node);

void containers_log(Cluster *cluster, DeedKind kind, const Container *container);
