/*
 * The Capacity Scheduler. The functions that fill in its Policy are described in sched/policy.h.
 *
 *   capacity     the Policy, with orders, sizes, locality delays and the names of settings
 *   shares       guarantees and maxima
 *   user_limit   what one user may hold in a leaf, and headroom
 *   app_limits   limits on masters, and on the number of applications
 *   preemption   who may take room from whom
 *   balance      the room beyond guarantees, divided for that
 */
#pragma once

#include "sched/policy.h"

/* The name of a setting that a queue has once for each partition. */
SettingName capacity_setting(const Share *share, const char *name);

/* ---- shares.c ---- */

void capacity_divide(Partition *partition);
bool capacity_admit_queue(const Queue *parent, const QueueSpec *spec, GError **error);

/* The share whose setting makes this one's maximum less than its parent's. */
const Share *capacity_maximum_setter(const Share *share);

/* ---- balance.c ---- */

/* Sets Share.demand and Share.balance, for every queue that has applications. */
void capacity_balance(Partition *partition);

/* ---- user_limit.c ---- */

bool capacity_admit_user(const UserShare *user, const Resource *charged, Refusal *refusal);
double capacity_user_height(const UserShare *user);
double capacity_user_bar(const Share *leaf);
Resource capacity_headroom(const Claim *claim);

/* The limit of a user of this weight. */
Resource capacity_user_limit(const Share *leaf, double weight);

/* What the limit of a user of weight 1 comes to when nobody else asks. */
Resource capacity_user_ceiling(const Share *leaf);

/* ---- app_limits.c ---- */

bool capacity_admit_master(const Claim *claim, Refusal *refusal);
bool capacity_admit_application(const Engine *engine, const Queue *leaf, const char *user,
                                GError **error);
bool capacity_admit_move(const SchedApp *member, const Queue *leaf, GError **error);
LeafLimits capacity_leaf_limits(const Share *leaf, const User *user);

/* The most that the leaf could hold, given its maximum, its ancestors', and what others hold. */
Resource capacity_reach(const Share *leaf);
