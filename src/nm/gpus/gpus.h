/*
 * A node's GPUs. What keeps a container from those of others is in nm/cgroups/enclosure.c.
 *
 *     devices  which ones the node has
 *     pool     which container holds each
 */
#pragma once
