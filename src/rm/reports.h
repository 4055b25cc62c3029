/* The reports of the RPC protocols. Each lies in `arena`, and holds until the next event. */
#pragma once

#include "proto/reports.pb-c.h"
#include "rm/access.h"

/* A caller who may not view the application learns only what identifies it, and its state. */
Pb__AppReport *report_app(ResourceManager *rm, const Caller *caller, const App *app, Arena *arena);

Pb__AttemptReport *report_attempt(const ResourceManager *rm, const Attempt *attempt, Arena *arena);
Pb__ContainerReport *report_container(const ResourceManager *rm, const Container *container,
                                      Arena *arena);

Pb__NodeState node_state_to_proto(NodeState state);
Pb__NodeReport *report_node(const ResourceManager *rm, const Node *node, Arena *arena);
Pb__NodeCounts *report_node_counts(const ResourceManager *rm, Arena *arena);

/* Without its children and applications. */
Pb__QueueReport *report_queue(const ResourceManager *rm, const Queue *queue, Arena *arena);
Pb__QueueRights *report_queue_rights(const ResourceManager *rm, const Caller *caller,
                                     const Queue *queue, Arena *arena);
