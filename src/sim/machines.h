/*
 * The nodes. They never fall silent, and of their heartbeats only those are played that can decide
 * something: one that refills a budget, or has a reservation reviewed.
 */
#pragma once

#include "sim/player.h"

typedef struct Machines Machines;

/* Adds the labels, and sets the alarms at which nodes come and go. Fails for labels that the
 * configuration refuses. */
Machines *machines_new(Player *player, GError **error);
void machines_free(Machines *machines);

PartitionBook *machines_partition(const Node *node);

/* The rack of a host that has registered, or NULL. */
const char *machines_rack_of(const Player *player, const char *host);

/* A container has started or ended on the node. */
void machines_note_use(Player *player, Node *node);

/* Something has changed that a reservation may depend on. */
void machines_note_change(Player *player);

/* The node says that a master has exited. */
void machines_report_exit(Player *player, Node *node, ContainerId id);
