/*
 * What clients do to applications, over RPC and HTTP alike. Each change checks its caller's right.
 */
#pragma once

#include "proto/codec.h"
#include "rm/access.h"
#include "rm/records.h"

AppId rm_new_app_id(ResourceManager *rm);

/* These fail with ERROR_NO_SUCH_APP, ERROR_NO_SUCH_ATTEMPT and ERROR_NO_SUCH_CONTAINER; or as
 * journal_check_absent() does. */
App *rm_find_app(const ResourceManager *rm, AppId id, GError **error);
Attempt *rm_find_attempt(const ResourceManager *rm, AttemptId id, GError **error);
const Container *rm_find_container(const ResourceManager *rm, ContainerId id, GError **error);

/* The journal's batch that a reply about the application, or with its master's token, waits for. */
uint64_t rm_batch_of(const ResourceManager *rm, const App *app);

/*
 * Submits an encoded Pb__AppSpec, which is copied. An id that is in use gives the application that
 * has it, since clients repeat a call whose answer they lost. One that its queue turns down is
 * returned FAILED, as cluster_submit() explains.
 */
App *rm_submit(ResourceManager *rm, const Caller *caller, Blob spec, GError **error);

/* `reason` may be NULL. An application that has ended stays as it is, and that is no error. */
bool rm_kill_app(ResourceManager *rm, const Caller *caller, App *app, const char *reason,
                 GError **error);
bool rm_fail_attempt(ResourceManager *rm, const Caller *caller, Attempt *attempt, GError **error);
bool rm_set_priority(ResourceManager *rm, const Caller *caller, App *app, int32_t priority,
                     GError **error);

/* `time` is in ISO 8601, with a zone. */
bool rm_set_expiry(ResourceManager *rm, const Caller *caller, App *app, const char *time,
                   GError **error);

/* Whether the application expires at `time`, however that is spelt. */
bool rm_expiry_is(const App *app, const char *time);

bool rm_move_app(ResourceManager *rm, const Caller *caller, App *app, const char *queue,
                 GError **error);

/* `command` is a Pb__SignalRequest__Command. The node gets it with its next heartbeat. */
bool rm_signal_container(ResourceManager *rm, const Caller *caller, const Container *container,
                         int command, GError **error);
