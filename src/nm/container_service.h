/* The protocol by which masters start, stop, signal and ask after containers. */
#pragma once

#include "nm/daemon.h"

/* Listens on `address`; port 0 is replaced. Only holders of a node token for this node log in. */
RpcServer *container_service_new(NodeManager *nm, HostPort *address, GError **error);
