/*
 * The parts of `weft trace`, in the order in which it uses them. None does I/O.
 *
 *   recording   what the REST API has told
 *   demand      what each application must have asked for
 *   save        that as a workload
 */
#pragma once
