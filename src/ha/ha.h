/*
 * Which ResourceManager is active. rm/role.c acts on the answer, and store/ fences the loser.
 *
 *   identity  which of those configured runs on this machine
 *   elector   its part in the election, and its lease
 *   lock      the election's znodes; no_lock.c stands in where there is no ZooKeeper client
 */
#pragma once
