/*
 * Which labels exist and which nodes have them. What they mean for scheduling is in sched/.
 *
 *   keeper     the way in: checks a change, stores it, makes it, and answers
 *   change     one change, as the cluster judges and takes it
 *   table      labels and assignments, in memory
 *   store      the same in Hadoop's files; `format` has their bytes, `directory` their I/O
 *   listing    nodes by label, for reports
 *   service    the RPC methods; the routes are in rm/rest/
 */
#pragma once
