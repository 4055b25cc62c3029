/*
 * Starts an attempt's master on its node, and tells the cluster how that went. It keeps trying, as
 * yarn.client.nodemanager-connect.* allow, while the node cannot be reached or is not ready.
 * Stopping a master needs no call: that is among its node's orders.
 */
#pragma once

#include "rm/context.h"

/* Sends no event before it returns, so the cluster's listener may call it. */
void launch_start(ResourceManager *rm, Attempt *attempt, const Container *container);

/* Does nothing if the attempt's master is not being started. */
void launch_cancel(Attempt *attempt);
