#include "rm/rest/redirect.h"

#include "conf/managers.h"
#include "conf/web.h"
#include "http/client.h"

enum {
    SEARCH_MS = 2000,
};

typedef struct {
    Redirector *redirector;
    HostPort address;
    HttpCall *call; /* NULL unless it is being asked */
} Peer;

/* One search at a time serves all the requests that arrive while it lasts. */
struct Redirector {
    RmDaemon *daemon;
    GPtrArray *waiting;
    Timer *deadline;
    Peer peers[MANAGERS_MAX];
    size_t peer_count;
    size_t unanswered;
};

static void redirect(HttpRequest *request, const HostPort *active)
{
    g_autofree char *url = g_strconcat(http_scheme(request), "://", host_port_text(active).text,
                                       http_target(request), NULL);
    g_autofree char *text = g_strdup_printf("This is a standby. The active one has %s\n", url);
    http_set_header(request, "Location", url);
    http_reply_text(request, STATUS_TEMPORARY_REDIRECT, text);
}

static void refuse(HttpRequest *request)
{
    g_autoptr(GError) error =
        g_error_new(WEFT_ERROR, ERROR_STANDBY,
                    "this ResourceManager is a standby, and has found none that is active");
    http_set_header(request, "Retry-After", "1");
    http_reply_error(request, error);
}

/* `active` is NULL if none was found. */
static void end_search(Redirector *redirector, const HostPort *active)
{
    timer_stop(redirector->deadline);
    for (size_t i = 0; i < redirector->peer_count; i++) {
        g_clear_pointer(&redirector->peers[i].call, http_call_cancel);
    }
    g_autoptr(GPtrArray) requests = redirector->waiting;
    redirector->waiting = g_ptr_array_new();
    for (guint i = 0; i < requests->len; i++) {
        if (active != NULL) {
            redirect(requests->pdata[i], active);
        } else {
            refuse(requests->pdata[i]);
        }
    }
}

static void on_deadline(void *redirector)
{
    end_search(redirector, NULL);
}

static void ignore_piece(const char *bytes G_GNUC_UNUSED, size_t size G_GNUC_UNUSED,
                         void *data G_GNUC_UNUSED)
{
}

static void on_answer(const GError *error, void *data)
{
    Peer *peer = data;
    peer->call = NULL;
    if (error == NULL || --peer->redirector->unanswered == 0) {
        end_search(peer->redirector, error == NULL ? &peer->address : NULL);
    }
}

void redirector_serve(Redirector *redirector, HttpRequest *request)
{
    g_ptr_array_add(redirector->waiting, request);
    if (redirector->waiting->len > 1) {
        return;
    }
    const RmDaemon *daemon = redirector->daemon;
    const char *target = conf_bool(daemon->conf, SETTING_HTTP_ANONYMOUS)
                             ? "/isActive"
                             : "/isActive?user.name=standby";
    redirector->unanswered = redirector->peer_count;
    timer_start(redirector->deadline, redirector->peer_count > 0 ? SEARCH_MS : 0);
    for (size_t i = 0; i < redirector->peer_count; i++) {
        Peer *peer = &redirector->peers[i];
        const HttpGet get = {.server = peer->address,
                             .target = target,
                             .idle_ms = SEARCH_MS,
                             .agent = daemon->web_agent};
        peer->call = http_get(daemon->loop, daemon->resolver, &get, ignore_piece, on_answer, peer);
    }
}

Redirector *redirector_new(RmDaemon *daemon)
{
    Redirector *redirector = g_new0(Redirector, 1);
    redirector->daemon = daemon;
    redirector->waiting = g_ptr_array_new();
    redirector->deadline = timer_new(daemon->loop, on_deadline, redirector);
    for (size_t i = 0; i < conf_rm_count(daemon->conf); i++) {
        if (i != daemon->self) {
            redirector->peers[redirector->peer_count++] = (Peer){
                .redirector = redirector,
                .address = conf_rm_address(daemon->conf, i, conf_rm_web(daemon->conf)),
            };
        }
    }
    return redirector;
}

void redirector_free(Redirector *redirector)
{
    if (redirector != NULL) {
        end_search(redirector, NULL);
        g_ptr_array_unref(redirector->waiting);
        timer_free(redirector->deadline);
        g_free(redirector);
    }
}
