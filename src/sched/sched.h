/*
 * Every decision of a ResourceManager, with no I/O and no clock. Its callers use:
 *
 *   cluster.h, recovery.h           the events; those of a restart
 *   report.h                        reading the state, with the types of the next line
 *   queue.h, wait.h, logbook.h      the live queues; why something waits; the latest deeds
 *   queue_spec.h                    the configuration, with label_plan.h and preemption_plan.h
 *
 * Behind those, each with a map of its own:
 *
 *   cluster/state.h                 carries out the events
 *   engine/engine.h                 who gets which room
 *   capacity/, fair/                the two policies behind policy.h, with amounts.h and division.h
 *   preempt/preempt.h               who is to be killed for whom
 *   labels/labels.h                 label expressions, and what their names mean
 */
#pragma once
