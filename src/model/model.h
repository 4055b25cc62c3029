/*
 * What a ResourceManager keeps track of, and the states that each goes through. Nothing here
 * decides or does I/O: `sched` changes these, and the daemon reads them.
 *
 *   app, attempt   an application, and one run of its master
 *   container      room on one node, granted to one application
 *   node           a NodeManager, and the orders that wait for its next heartbeat
 *   life_cycle     the transition table that each of those four has
 *   exchange       the numbering of a node's or a master's calls
 */
#pragma once
