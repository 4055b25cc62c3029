/*
 * The language of labels. Which nodes an expression reaches is worked out in engine/route.h.
 *
 *   expression   the syntax, and whether a node's labels satisfy it
 *   catalogue    the labels that exist, and the partitions that merges and tags make of them
 */
#pragma once
