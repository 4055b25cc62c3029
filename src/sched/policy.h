/*
 * What the engine asks of a scheduling policy: orders, limits and entitlements. The Capacity
 * Scheduler's answers are in capacity/. Each is a pure function of the configuration, the nodes,
 * usage and demand.
 */
#pragma once

#include "sched/engine/admission.h"

/* The names, for reasons, of the limits that the engine applies itself. */
#define POLICY_MAXIMUM_SETTING "maximum-capacity"
#define POLICY_PARALLEL_SETTING "max-parallel-apps"
#define POLICY_MAX_APPS_SETTING "yarn.scheduler.capacity.maximum-applications"
#define POLICY_USER_PREFIX "yarn.scheduler.capacity.user."
#define POLICY_LOCALITY_SETTING "yarn.scheduler.capacity.node-locality-delay"

/* How many resource types, from the first, decide whether something fits. */
int policy_counted_types(const QueuePlan *plan, const ResourceTypes *types);

/* The size of the container that meets an ask for `size`, which fits in `largest`. */
Resource policy_round_size(const Engine *engine, const Resource *size, const Resource *largest);

/* Sets every queue's guarantee and maximum in the partition, and their fractions. */
void policy_divide(Partition *partition);

/* The queue whose setting makes the share's maximum less than its parent's. */
const Queue *policy_maximum_setter(const Share *share);

/* Whether a queue with this spec may be made on demand beneath `parent`. */
bool policy_admit_queue(const Queue *parent, const QueueSpec *spec, GError **error);

/* Keys for the order: the least is served first. */
HeapKey policy_rank_queue(const Share *share);
HeapKey policy_rank_app(const SchedApp *member);

/* How long an ask waits for the places that it names, before it takes their racks, or any node. */
int64_t policy_locality_delay(const Ask *ask, bool off_switch);

/* Whether the user may have one more container, leaving `charged` out of what they hold. */
bool policy_admit_user(const UserShare *user, const Resource *charged, Refusal *refusal);

/* A user whose height is above the leaf's bar is certain to be refused. */
double policy_user_height(const UserShare *user);
double policy_user_bar(const Share *leaf);

/* How much more the user could get. */
Resource policy_headroom(const UserShare *user);

bool policy_admit_master(const UserShare *user, const Resource *size, Refusal *refusal);

/* The limits on the number of applications in a leaf. */
bool policy_admit_application(const Engine *engine, const Queue *leaf, const char *user,
                              GError **error);
