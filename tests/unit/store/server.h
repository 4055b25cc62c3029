/*
 * The one real ZooKeeper that this program's tests share, and a client that goes round the store.
 */
#pragma once

#include "rig.h"
#include "zk/session.h"

/* It is started when it is first needed, and again after a kill, with the same data and port. */
void server_start(void);
void server_kill(void);
void server_signal(int number);
uint16_t server_port(void);

/* A session with no credentials, which lasts until the server is killed. */
zhandle_t *outsider(void);

/* A path here is below the rig's ZKRMStateRoot, which is itself "". */
const char *full_path(Rig *rig, const char *path);

/* The names, sorted, with spaces between; or NULL if there is no such znode. */
const char *children_of(Rig *rig, const char *path);

/* NULL if it has no data. */
const char *data_of(Rig *rig, const char *path);

struct Stat stat_of(Rig *rig, const char *path);

/* Sets or creates it, and its parents. `data` may be NULL. */
void write_znode(Rig *rig, const char *path, const char *data);

/* What Hadoop does first when it takes the store without high availability. */
void open_root(Rig *rig);
