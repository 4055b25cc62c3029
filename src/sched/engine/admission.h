/*
 * Whether the limits allow something. Granting, reserving, meeting a reservation and explaining a
 * wait all ask here, so a reason is never a guess. The engine must be settled.
 */
#pragma once

#include "sched/engine/demand.h"
#include "sched/wait.h"

/* The name of a setting, in parts that are joined only if somebody reads it. */
typedef struct {
    const char *part[5];
} SettingName;

#define setting_name_of(...) ((SettingName){{__VA_ARGS__}})

/* Which limit says no. Only the members that its kind needs are set. */
typedef struct {
    WaitKind kind;
    Share *share;        /* whose limit it is */
    SettingName setting; /* that would lift it; see also Policy.name_setting */
    bool has_amounts;
    Resource used;
    Resource limit;
    int64_t count; /* for a limit on a number, or the number of nodes that the reason is about */
    const App *other;
    const Node *node;
    const Route *route; /* set where it is this, and not the partition, that leaves no node */
} Refusal;

/* Each of these fills in *refusal when it returns false, unless that is NULL. */

/* For those that say no: copies `why` to *refusal, and is false. */
bool admission_refuse(Refusal *refusal, const Refusal *why);

/* What is asked of one more container. An eviction is judged as things will stand without its
 * victims, and it does not give way to plain reservations. */
typedef enum {
    ADMIT_NEW,
    ADMIT_RESERVED, /* it is charged already */
    ADMIT_NEW_EVICTION,
    ADMIT_EVICTION,     /* it is charged already */
    ADMIT_EVICTION_NOW, /* and is to be met while the victims still run */
} Admission;

bool admit_container(const Bid *bid, Admission admission, Refusal *refusal);

/* An application that is STAGE_HELD, and one that is STAGE_WAITING. */
bool admit_parallel(const SchedApp *member, Refusal *refusal);
bool admit_master(const SchedApp *member, Refusal *refusal);

/* One more application of `user` in `queue`. */
bool admit_application(const Engine *engine, const Queue *queue, const char *user, GError **error);
bool admit_move(const SchedApp *member, const Queue *queue, GError **error);

/*
 * Whether its maximum is below its parent's, or the root's below the partition's size, in any type.
 */
bool admission_has_own_maximum(const Share *share);

/* Names the maximum of `share`, whose headroom is too small or is held. */
Refusal admission_maximum_refusal(Share *share, WaitKind kind);

/* Whether it is a queue's maximum that refuses, and would not if the queue had nothing else. */
bool admission_may_pass_later(const Ask *ask, const Refusal *refusal);

/* What the application could still be granted, as far as the limits and the partition go. */
Resource admission_headroom(const SchedApp *member);
