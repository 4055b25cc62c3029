/* What the queues' access lists allow. With yarn.acl.enable off, they allow everyone everything. */
#pragma once

#include "auth/acl.h"
#include "conf/conf.h"
#include "sched/cluster.h"

/* Someone who wants something of a queue. */
typedef struct {
    const Conf *conf;
    AclSubject subject;
} Entrant;

/* A right on any ancestor is enough. */
bool rights_may_submit(Entrant who, const Queue *queue);
bool rights_may_administer(Entrant who, const Queue *queue);

/* Either of those rights lets one put an application in a queue. Fails with ERROR_DENIED. */
bool rights_check_submit(Entrant who, const Queue *queue, GError **error);

/* Fails with ERROR_DENIED if the queue's priority ACLs do not let one go that high. */
bool rights_check_priority(Entrant who, const Queue *queue, int32_t priority, GError **error);

typedef struct {
    Entrant who;
    const Cluster *cluster;
    bool has_priority;
    const char *const *tags; /* of the application; ends with NULL */
} Submitter;

/* The QueueGate of a new application, whose context is a Submitter. It gives the priority that the
 * priority ACLs or the workflow mappings have for it, and then makes both checks. */
bool rights_admit(void *context, const Queue *queue, int32_t *priority, GError **error);
