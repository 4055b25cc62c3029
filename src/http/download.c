#include "http/download.h"

enum {
    MAX_DOWNLOADS = 32, /* at a time, of one batch */
};

typedef struct {
    const HttpGet *gets;
    HttpJsonFunc on_json;
    void *data;
    int under_way;
} Batch;

typedef struct {
    Batch *batch;
    size_t index;
    HttpCall *call;
    GString *text;
} Download;

static json_t *parse_reply(const HttpGet *get, const GString *text, GError **error)
{
    json_error_t problem;
    json_t *json = json_loadb(text->str, text->len, 0, &problem);
    if (json == NULL) {
        g_set_error(error, WEFT_ERROR, ERROR_FAILED, "%s://%s%s: the reply is not JSON: %s",
                    http_agent_scheme(get->agent), host_port_text(&get->server).text, get->target,
                    problem.text);
    }
    return json;
}

static void end_download(const GError *error, void *data)
{
    Download *download = data;
    Batch *batch = download->batch;
    g_autoptr(GError) malformed = NULL;
    json_auto_t *json = error == NULL
                            ? parse_reply(&batch->gets[download->index], download->text, &malformed)
                            : NULL;
    batch->on_json(download->index, json, error != NULL ? error : malformed, batch->data);
    batch->under_way--;
    g_string_free(download->text, true);
    g_free(download);
}

static void collect_piece(const char *bytes, size_t size, void *data)
{
    Download *download = data;
    g_string_append_len(download->text, bytes, (gssize)size);
    if (download->text->len > HTTP_MAX_JSON_REPLY_BYTES) {
        g_autoptr(GError) error =
            g_error_new(WEFT_ERROR, ERROR_LIMIT, "the reply is longer than %d bytes",
                        HTTP_MAX_JSON_REPLY_BYTES);
        http_call_cancel(download->call);
        end_download(error, download);
    }
}

void http_get_each_json(Loop *loop, Resolver *resolver, const HttpGet *gets, size_t count,
                        HttpJsonFunc on_json, void *data)
{
    Batch batch = {gets, on_json, data, 0};
    for (size_t next = 0; next < count || batch.under_way > 0;) {
        if (next == count || batch.under_way == MAX_DOWNLOADS) {
            loop_step(loop);
            continue;
        }
        Download *download = g_new(Download, 1);
        *download = (Download){.batch = &batch, .index = next, .text = g_string_new(NULL)};
        download->call =
            http_get(loop, resolver, &gets[next++], collect_piece, end_download, download);
        batch.under_way++;
    }
}

typedef struct {
    json_t *json;
    GError **error;
} Outcome;

static void keep_outcome(size_t index G_GNUC_UNUSED, json_t *json, const GError *error, void *data)
{
    Outcome *outcome = data;
    outcome->json = json_incref(json);
    if (error != NULL) {
        g_propagate_error(outcome->error, g_error_copy(error));
    }
}

json_t *http_get_json(const HttpGet *get, GError **error)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Resolver) resolver = resolver_new(loop);
    Outcome outcome = {.error = error};
    http_get_each_json(loop, resolver, get, 1, keep_outcome, &outcome);
    return outcome.json;
}
