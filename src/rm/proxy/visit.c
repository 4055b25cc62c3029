#include "rm/proxy/visit.h"

#include "http/server.h"

#include <string.h>

/* Only these pass, so no credential does, whatever its name. */
static const char *const REQUEST_HEADERS[] = {
    "Accept",       "Accept-Charset",    "Accept-Encoding", "Accept-Language",
    "Content-Type", "If-Modified-Since", "If-None-Match",   "User-Agent",
};

/* Nothing that speaks for the whole origin, or makes a browser send requests of its own. */
static const char *const REPLY_HEADERS[] = {
    "Allow",
    "Cache-Control",
    "Content-Disposition",
    "Content-Encoding",
    "Content-Language",
    "Content-Type",
    "ETag",
    "Expires",
    "Last-Modified",
    "Retry-After",
    "Vary",
    "X-Content-Type-Options",
};

static const char *const *headers_for_master(HttpRequest *request)
{
    Arena *arena = http_arena(request);
    g_autofree char *user = g_uri_escape_string(http_user(request), NULL, FALSE);
    /* The cookie is how Hadoop's AmIpFilter learns who is looking. */
    const char *own[] = {"Via", HTTP_VIA_PROXY, "Cookie",
                         arena_printf(arena, "proxy-user=%s", user)};
    size_t count = G_N_ELEMENTS(own);
    const char **pairs =
        arena_array(arena, const char *, count + 2 * G_N_ELEMENTS(REQUEST_HEADERS) + 1);
    memcpy(pairs, own, sizeof own);
    for (size_t i = 0; i < G_N_ELEMENTS(REQUEST_HEADERS); i++) {
        pairs[count++] = REQUEST_HEADERS[i];
        pairs[count++] = arena_strdup(arena, http_header(request, REQUEST_HEADERS[i]));
    }
    return pairs;
}

static bool on_address(const SocketAddress *address, const char **source, void *data,
                       GError **error)
{
    const Doorway *doorway = ((const Visit *)data)->doorway;
    if (doorway->has_source && page_can_call_from(&doorway->own, address)) {
        *source = doorway->source.host;
    }
    return page_check_reach(&doorway->own, address, error);
}

/*
 * The page may load, fetch and post only below its own base. It gets no frame, pop-up or service
 * worker, since each would be of this origin without being under this policy. Spark's pages need
 * the origin itself, for their storage and their requests. The host is a wildcard because a policy
 * cannot spell every one; what comes back here by way of another host names no origin.
 */
static void confine(HttpRequest *request, const char *base)
{
    http_set_header(
        request, "Content-Security-Policy",
        arena_printf(http_arena(request),
                     "default-src *:*%s/ 'unsafe-inline' 'unsafe-eval' data: blob:; "
                     "form-action *:*%s/; frame-src 'none'; object-src 'none'; worker-src blob:; "
                     "frame-ancestors 'none'; "
                     "sandbox allow-same-origin allow-scripts allow-forms allow-modals "
                     "allow-downloads",
                     base, base));
}

static bool pass_location(HttpRequest *request, const Visit *visit, const char *location,
                          GError **error)
{
    const char *mapped =
        page_map_location(&visit->home, &visit->asked, location, visit->base, http_arena(request));
    if (mapped != NULL) {
        http_set_header(request, "Location", mapped);
        return true;
    }
    if (strstr(location, "/proxy/redirect/") != NULL) {
        return fail(error, ERROR_UNREACHABLE,
                    "the master does not take this machine for the web proxy, and sends it to "
                    "%.300s: see yarn.web-proxy.address and yarn.resourcemanager.webapp.address in "
                    "the application's configuration",
                    location);
    }
    return fail(error, ERROR_UNREACHABLE,
                "the master redirects to %.300s, which is not below the address that it registered",
                location);
}

static bool on_head(HttpRequest *request, const HttpHead *head, void *data, GError **error)
{
    const Visit *visit = data;
    const char *location = g_hash_table_lookup(head->headers, "location");
    if (location != NULL && !pass_location(request, visit, location, error)) {
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(REPLY_HEADERS); i++) {
        g_autofree char *key = g_ascii_strdown(REPLY_HEADERS[i], -1);
        const char *value = g_hash_table_lookup(head->headers, key);
        if (value != NULL) {
            http_set_header(request, REPLY_HEADERS[i], value);
        }
    }
    if (visit->is_inert) {
        http_set_header(request, "Content-Security-Policy", "default-src 'none'; sandbox");
    } else if (visit->doorway->confines) {
        confine(request, visit->base);
    }
    return true;
}

bool visit_start(const Doorway *doorway, HttpRequest *request, const Visit *visit, GError **error)
{
    Arena *arena = http_arena(request);
    if (visit->home.is_https && doorway->agent == NULL) {
        return fail(error, ERROR_UNSUPPORTED,
                    "the master's page is at %s, and is not passed on without TLS: see %s",
                    page_url(&visit->home, arena), setting_name(SETTING_HTTP_POLICY));
    }
    Visit *kept = arena_memdup(arena, visit, sizeof *visit);
    kept->doorway = doorway;
    http_relay(doorway->relay, request,
               &(HttpDetour){
                   .get = {.server = visit->home.server,
                           .target = page_target(&visit->asked, arena),
                           .idle_ms = doorway->patience_ms,
                           .agent = visit->home.is_https ? doorway->agent : NULL,
                           .is_anonymous = true /* a master may name any server */},
                   .headers = headers_for_master(request),
                   .on_address = on_address,
                   .on_head = on_head,
                   .data = kept,
               });
    return true;
}
