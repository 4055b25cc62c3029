/* The daemon's five listening sockets, and what each serves. */
#pragma once

#include "rm/context.h"

/* Fills in the daemon's servers and addresses. Even after a failure, ports_close() is due. */
bool ports_open(ResourceManager *rm, GError **error);
void ports_close(ResourceManager *rm);
