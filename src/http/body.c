/* A request's body, parsed. */
#include "http/internal.h"

#include "core/bom.h"
#include "http/xml_body.h"

#include <string.h>

static json_t *parse_json(const char *text, size_t size, GError **error)
{
    json_error_t problem;
    json_auto_t *json = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
    if (json == NULL) {
        char *quote = strstr(problem.text, " near '"); /* which may be of a token */
        if (quote != NULL) {
            *quote = '\0';
        }
        g_set_error(error, WEFT_ERROR, ERROR_INVALID,
                    "the body is not valid JSON: line %d, column %d: %s", problem.line,
                    problem.column, problem.text);
    } else if (!json_is_object(json)) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID, "the body must be a JSON object");
    }
    return json_is_object(json) ? json_incref(json) : NULL;
}

/* As JSON, whichever of the two `content_type` says that it is. Any thread may call it. */
static json_t *body_parse(const char *content_type, GBytes *body, GError **error)
{
    /* A page can post a form to any site, but not under these types. */
    const char *type = content_type != NULL ? content_type : "";
    if (!media_type_is(type, "application/json") && !media_type_is_xml(type)) {
        g_set_error(error, WEFT_ERROR, ERROR_INVALID,
                    "the body must be JSON or XML, sent with Content-Type: application/json or "
                    "application/xml");
        return NULL;
    }
    size_t size = 0;
    const char *text = g_bytes_get_data(body, &size);
    size_t skip = bom_size(text, size);
    text = size > 0 ? text + skip : "";
    return media_type_is_xml(type) ? xml_body_parse(text, size - skip, error)
                                   : parse_json(text, size - skip, error);
}

json_t *http_json_body(HttpRequest *request, GError **error)
{
    if (request->json == NULL && request->body_error == NULL) {
        if (g_bytes_get_size(request->body) > HTTP_LARGE_BODY_BYTES) {
            g_set_error(error, WEFT_ERROR, ERROR_INVALID, "the body has not been read");
            return NULL;
        }
        request->json = body_parse(request->content_type, request->body, &request->body_error);
    }
    if (request->body_error != NULL) {
        g_propagate_error(error, g_error_copy(request->body_error));
    }
    return request->json;
}

/* The largest body takes a tenth of a second to parse, which the loop cannot spare. */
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
