/* The largest body takes a tenth of a second to parse, which the loop cannot spare. */
#include "http/internal.h"

typedef struct {
    HttpRequest *request; /* not for the worker: it may be gone */
    LoopFunc again;
    char *content_type;
    GBytes *body;
    json_t *json;
    GError *error;
} Parsing;

static void parse(void *data)
{
    Parsing *parsing = data;
    parsing->json = body_parse(parsing->content_type, parsing->body, &parsing->error);
}

static void on_parsed(void *data)
{
    Parsing *parsing = data;
    HttpRequest *request = parsing->request;
    request->parsing = NULL;
    request->json = g_steal_pointer(&parsing->json);
    request->body_error = g_steal_pointer(&parsing->error);
    parsing->again(request);
}

static void parsing_free(void *data)
{
    Parsing *parsing = data;
    g_clear_error(&parsing->error);
    json_decref(parsing->json);
    g_bytes_unref(parsing->body);
    g_free(parsing->content_type);
    g_free(parsing);
}

bool body_prepare(HttpRequest *request, LoopFunc again)
{
    if (g_bytes_get_size(request->body) <= HTTP_LARGE_BODY_BYTES || request->json != NULL ||
        request->body_error != NULL) {
        return false;
    }
    Parsing parsing = {
        .request = request,
        .again = again,
        .content_type = g_strdup(request->content_type),
        .body = g_bytes_ref(request->body),
    };
    request->parsing =
        worker_submit(server_parser(request), &(JobSteps){parse, on_parsed, parsing_free},
                      g_memdup2(&parsing, sizeof parsing));
    return true;
}
