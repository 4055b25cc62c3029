/*
 * Plans preemption under either policy. A plan is an eviction (engine/eviction.h), which
 * cluster/preemption.c carries out when it is due.
 *
 *   planner      the rounds, in slices
 *   claimant     whose turn it is, with which ask and by which rule
 *   search       the node on which that costs least
 *   victims      the containers to take there
 *   precedence   which queues claim first, and yield last
 *   rules        what is asked of a policy
 */
#pragma once
