/* A place for a store, its holders one after another, and a short way to write and compare. */
#pragma once

#include "scratch.h"
#include "store/store.h"
#include "test.h"

#define CLUSTER_TIME INT64_C(1700000000000)

typedef struct {
    Arena *arena;
    Scratch *scratch;
    GHashTable *settings;
    const char *parent; /* the store's znode, if it is in ZooKeeper */
    Store *store;       /* the last holder */
    Inheritance *inheritance;
    GArray *changes; /* for the next commit */
} Rig;

Rig *rig_on_sqlite(void);
Rig *rig_on_zookeeper(void);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* For the holders to come. */
void rig_set(Rig *rig, const char *name, const char *value);
void rig_make_highly_available(Rig *rig);
Conf *rig_conf(const Rig *rig);
Store *rig_new_store(const Rig *rig);

/* Frees the last holder, and lets a new one claim the store. Gives its applications as text:
 * "1=record(1=attempt,2=attempt) 2=record". */
const char *rig_restart(Rig *rig);

/* As that, but the claim must fail with `code`. Gives the message. */
const char *rig_refusal(Rig *rig, ErrorCode code);

/* These add to `changes`. A NULL record is a removal. */
void put_app(Rig *rig, int number, const char *record);
void put_ended_app(Rig *rig, int number, const char *record);
void put_attempt(Rig *rig, int app, int number, const char *record);
void put_keys(Rig *rig, const char *record);
void put_note(Rig *rig, const char *name, const char *record);
void put_numbered(Rig *rig, ChangeKind kind, int number, const char *record);

void rig_commit(Rig *rig);

/* The commit must fail with `code`, and its changes stay. Gives the message. */
const char *rig_failed_commit(Rig *rig, ErrorCode code);

/* Lists and reads what the last claim left for later, as rig_restart() writes it. */
const char *rig_ended(Rig *rig);

const char *rig_apps_text(Rig *rig, const GPtrArray *apps);

/* The inherited notes, as "name=record name=record" in order, or NULL. */
const char *rig_notes(Rig *rig);

/* The inherited delegation tokens, as "keys 1=a tokens 1=b 2=c counter d". */
const char *rig_tokens(Rig *rig);

/* NULL for NULL. */
const char *rig_text(Rig *rig, GBytes *bytes);

/* A text of so many bytes. */
const char *rig_filler(Rig *rig, size_t size);

#define assert_text(actual, expected) g_assert_cmpstr((actual), ==, (expected))
