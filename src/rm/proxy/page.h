/*
 * The address that a master gives for its page, and its counterpart below /proxy/APP/. No I/O.
 * Every text is in the escaped form of a URL, and every result lies in the arena.
 */
#pragma once

#include "core/arena.h"
#include "os/net.h"

typedef struct {
    bool is_https;
    HostPort server;
    const char *path;     /* "" or from "/" on */
    const char *query;    /* or NULL */
    const char *fragment; /* or NULL */
} Page;

/*
 * Reads a tracking URL, which may be NULL, and has `scheme` if it names none. False if it names no
 * page: it is empty, "N/A" or malformed, or has a password or another scheme than http and https.
 */
bool page_parse(const char *url, const char *scheme, Arena *arena, Page *page);

/*
 * The page that `rest` names below `home`. `rest` is what follows /proxy/APP in a request's target.
 * "/" is `home` as it is, and "//" is `home` with a last slash.
 * Parameters that name the caller are dropped. Fails with ERROR_INVALID if a segment is "..".
 */
bool page_below(const Page *home, const char *rest, Arena *arena, Page *page, GError **error);

/* `own`, which may be NULL, and `asked` without what names the caller. NULL if that is empty. */
const char *page_join_queries(const char *own, const char *asked, Arena *arena);

/* The path and the query, for a request. */
const char *page_target(const Page *page, Arena *arena);

const char *page_url(const Page *page, Arena *arena);

/*
 * Where a browser is to go when the master answers a request for `asked` with this Location: a
 * target below `base`, which is "/proxy/APP". NULL if that would lead out of `home`.
 */
const char *page_map_location(const Page *home, const Page *asked, const char *location,
                              const char *base, Arena *arena);

/*
 * Whether a proxy that is known by the address `own` may connect to `address`. It never does to a
 * link-local one, and to loopback only if it is on loopback itself. Fails with ERROR_DENIED.
 */
bool page_check_reach(const SocketAddress *own, const SocketAddress *address, GError **error);

/* Whether a connection to `address` can come from `own`, if this machine has that. */
bool page_can_call_from(const SocketAddress *own, const SocketAddress *address);
