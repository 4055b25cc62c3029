/*
 * Serves a steady stream of small requests several at a time. Waking up, with cold caches, costs a
 * process more than a node's heartbeat does. So while requests come faster than 500 a second, its
 * descriptors are looked at only about once for every eight, and at least every 8 ms. A slower
 * stream, or a peer that waits for each answer before it sends more, is served at once.
 */
#pragma once

#include "os/loop.h"

typedef struct Batcher Batcher;
struct event;

Batcher *batcher_new(Loop *loop, GError **error);

/* Every event must have been removed. Allows NULL. */
void batcher_free(Batcher *batcher);

/* Activates `event` with EV_READ whenever its descriptor is found readable. False if the kernel
 * has no room to watch it. */
bool batcher_add(Batcher *batcher, struct event *event);
void batcher_remove(Batcher *batcher, struct event *event);
