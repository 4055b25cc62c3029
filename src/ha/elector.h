/*
 * One ResourceManager's part in the election of the active one, which Hadoop's may take part in
 * too.
 *
 * A process cannot be told in time that its session has ended: it may be cut off, or paused. So the
 * winner holds a lease, which ends well before ZooKeeper can let another win, and which only an
 * answer from ZooKeeper renews. It asks elector_holds() before it does anything.
 */
#pragma once

#include "conf/conf.h"
#include "os/loop.h"

typedef struct Elector Elector;

/* These are called from the loop, by turns. They may resign, but not free the elector. */
typedef struct {
    void (*elected)(void *data);
    void (*deposed)(const char *cause, void *data);
    void *data;
} ElectorListener;

/* Whether `conf` has ResourceManagers hold an election. */
bool elector_is_wanted(const Conf *conf);

/* Adds an error for each setting that would make elector_new() fail. It blocks. */
void elector_check(const Conf *conf, Findings *findings);

/* Joins the election, whether ZooKeeper is there yet or not. `self` is from identity_find(). */
Elector *elector_new(Loop *loop, const Conf *conf, size_t self, const ElectorListener *listener,
                     GError **error);

/* Hands the lock on, so the caller has stopped acting. If ZooKeeper is silent, this blocks for up
 * to a session's timeout. NULL is allowed. */
void elector_free(Elector *elector);

/* Whether it has been elected, is connected, and its lease runs at this moment. */
bool elector_holds(Elector *elector);

/* Hands the lock on, with no call of `deposed`, and stays out of the election for `pause_ms`. */
void elector_resign(Elector *elector, int64_t pause_ms);

/* Ends any pause, and takes the lock from its holder if that can be done `within_ms`. */
void elector_seize(Elector *elector, int64_t within_ms);

bool elector_is_connected(Elector *elector);

/* Fails with the cause while it cannot take part in the election. */
bool elector_check_health(Elector *elector, GError **error);
