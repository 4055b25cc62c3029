/*
 * `weft completion`: `candidates` works out what may come next on a command line. The scripts, and
 * the calls to the cluster, are in cli/completion.c.
 */
#pragma once
