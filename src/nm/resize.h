/*
 * Gives a container another size, by a new token that its master brings or the ResourceManager
 * sends. An increase is reported until a reply shows that it arrived; otherwise the ResourceManager
 * would take it back.
 */
#pragma once

#include "nm/container.h"
#include "proto/tracker.pb-c.h"

/* For a master's token that has been checked. Fails if the container has a later version, or has
 * this one already: but a master is not blamed for a token that an order brought first. */
bool resize_apply(NmContainer *container, const ContainerClaims *claims, GError **error);

/* Applies those of a heartbeat's reply, and logs what it cannot. */
void resize_follow_orders(NodeManager *nm, const Pb__HeartbeatReply *reply);

/* Adds the container to a heartbeat, if it has an increase to report. */
void resize_report(NmContainer *container, Pb__NodeStatus *status, Arena *arena);

/* The last heartbeat has arrived. */
void resize_acknowledge(NodeManager *nm);
