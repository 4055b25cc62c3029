#include "nm/rest/logs.h"

#include "nm/aggregation/log_server.h"
#include "nm/registry.h"
#include "nm/rest/access.h"
#include "nm/rest/errand.h"
#include "nm/rest/pages.h"

#include <string.h>

enum {
    SHOWN_BY_DEFAULT = 4096, /* bytes, at the end of the log */
    FOOTER_EXTRA_STARS = 50,
};

/* As Hadoop writes a time. The caller frees it. */
static char *time_text(int64_t time_ms)
{
    time_t seconds = time_ms / 1000;
    struct tm local;
    char text[64] = "";
    if (localtime_r(&seconds, &local) != NULL) {
        strftime(text, sizeof text, "%a %b %d %H:%M:%S %z %Y", &local);
    }
    return g_strdup(text);
}

static ContainerId container_of(const Errand *errand)
{
    return g_array_index(errand->containers, ContainerId, 0);
}

/* What is not on the node may have been uploaded. */
static void reply_missing(Errand *errand, const GError *error)
{
    const NodeManager *nm = errand->rest->nm;
    if (nm->aggregation != NULL) {
        log_server_refer(nm, errand->request, container_of(errand), errand->name);
    } else {
        http_reply_error(errand->request, error);
    }
}

/* Programs get data at the addresses of pages too. */
static bool wants_page(HttpRequest *request)
{
    return !g_str_has_prefix(http_target(request), "/ws/") && http_is_from_browser(request) &&
           http_query(request, "plain") == NULL;
}

static void reply_listing(Errand *errand)
{
    GArray *files = errand->listings->pdata[0];
    IdText id = container_id_text(container_of(errand));
    if (files == NULL) {
        g_autoptr(GError) error =
            g_error_new(WEFT_ERROR, ERROR_NOT_FOUND, "%s has no logs on this node", id.text);
        reply_missing(errand, error);
        return;
    }
    if (wants_page(errand->request)) {
        nm_page_logs(errand->request, container_of(errand), files);
        return;
    }
    Writer *writer = http_writer(errand->request);
    writer_bare_document(writer, "containerLogsInfoes");
    writer_object(writer, "containerLogsInfo");
    writer_list(writer, "containerLogInfo");
    for (guint i = 0; i < files->len; i++) {
        const LogFile *file = &g_array_index(files, LogFile, i);
        g_autofree char *time = time_text(file->modified_ms);
        writer_object(writer, NULL);
        writer_string(writer, "fileName", file->name);
        writer_printf(writer, "fileSize", "%" G_GINT64_FORMAT, file->size);
        writer_string(writer, "lastModifiedTime", time);
        writer_end(writer);
    }
    writer_end(writer);
    writer_string(writer, "logAggregationType", "LOCAL");
    writer_string(writer, "containerId", id.text);
    writer_string(writer, "nodeId", errand->rest->nm->id);
    http_reply(errand->request, STATUS_OK);
}

static char *header_text(const Errand *errand)
{
    g_autofree char *title = g_strdup_printf(
        "Container: %s on %s", container_id_text(container_of(errand)).text, errand->rest->nm->id);
    g_autofree char *rule = g_strnfill(strlen(title), '=');
    g_autofree char *time = time_text(errand->file.modified_ms);
    return g_strdup_printf("%s\nLogAggregationType: LOCAL\n%s\nLogType:%s\nLogLastModifiedTime:%s\n"
                           "LogLength:%" G_GINT64_FORMAT "\nLogContents:\n",
                           title, rule, errand->name, time, errand->file.size);
}

static char *footer_text(const Errand *errand)
{
    ContainerId id = container_of(errand);
    const NmContainer *container = registry_container(errand->rest->nm->registry, id);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "End of LogType:%s", errand->name);
    g_autofree char *stars = g_strnfill(text->len + FOOTER_EXTRA_STARS, '*');
    g_string_append_c(text, '.');
    if (container != NULL && container->stage == STAGE_RUNNING) {
        g_string_append_printf(
            text, "This log file belongs to a running container (%s) and so may not be complete.",
            container_id_text(id).text);
    }
    g_string_append_printf(text, "\n%s\n\n", stars);
    return g_string_free(text, FALSE);
}

/* A place in the file: counted from its start, or if negative from its end. */
static int64_t place(const Errand *errand, int64_t position)
{
    int64_t size = errand->file.size;
    return position < 0 ? MAX(size + position, 0) : MIN(position, size);
}

/* A parameter that has been checked by begin(). */
static int64_t parameter(const Errand *errand, const char *name, int64_t otherwise)
{
    http_query_int(errand->request, name, INT64_MIN, INT64_MAX, &otherwise, NULL);
    return otherwise;
}

static void send_range(Errand *errand, int64_t start, int64_t end, const char *before,
                       const char *after)
{
    HttpFileRange range = {errand->fd, start, MAX(end - start, 0), before, after};
    errand->fd = -1;
    http_reply_file(errand->request, &range);
}

static void reply_framed(Errand *errand)
{
    if (errand->absence != NULL) {
        reply_missing(errand, errand->absence);
        return;
    }
    int64_t size = parameter(errand, "size", INT64_MAX);
    g_autofree char *header = header_text(errand);
    g_autofree char *footer = footer_text(errand);
    send_range(errand, place(errand, MIN(size, 0)), place(errand, size < 0 ? INT64_MAX : size),
               header, footer);
}

static void reply_bare(Errand *errand)
{
    if (errand->absence != NULL) {
        reply_missing(errand, errand->absence);
        return;
    }
    int64_t start = place(errand, parameter(errand, "start", -SHOWN_BY_DEFAULT));
    int64_t end = place(errand, parameter(errand, "end", INT64_MAX));
    if (wants_page(errand->request)) {
        nm_page_log(errand->request, container_of(errand), &errand->file, start, MAX(start, end));
    } else {
        send_range(errand, start, end, NULL, NULL);
    }
}

static bool begin(HttpRequest *request, NmRest *rest, const char *name, ErrandReply reply,
                  GError **error)
{
    static const char *const numbers[] = {"size", "start", "end"};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (!http_query_int(request, numbers[i], INT64_MIN, INT64_MAX, &(int64_t){0}, error)) {
            return false;
        }
    }
    ContainerId id;
    if (errand_read_container(request, &id, NULL) && log_server_is_meant(rest->nm, request, id)) {
        log_server_refer(rest->nm, request, id, name);
        return true;
    }
    Errand *errand = errand_for_container(rest, request, reply, error);
    if (errand != NULL) {
        errand->name = name;
        errand_start(errand);
    }
    return errand != NULL;
}

static bool may_view_app(const NodeManager *nm, HttpRequest *request, AppId id, GError **error)
{
    return nm_rest_may_view(nm, request, id) ||
           fail(error, ERROR_DENIED, "User [%s] is not authorized to view the logs for %s",
                http_user(request), app_id_text(id).text);
}

bool nm_rest_may_view_logs(HttpRequest *request, void *rest, GError **error)
{
    const NodeManager *nm = ((NmRest *)rest)->nm;
    if (nm_rest_may_view_all(nm, request)) {
        return true;
    }
    ContainerId id;
    if (!errand_read_container(request, &id, error)) {
        return false;
    }
    if (log_server_is_meant(nm, request, id)) {
        return true; /* it is for that server to judge */
    }
    return may_view_app(nm, request, id.attempt.app, error);
}

static void reply_app_listing(Errand *errand)
{
    Writer *writer = http_writer(errand->request);
    writer_document(writer, "logs");
    writer_bool(writer, "running", errand->app_was_running);
    if (errand->listings->len < errand->containers->len) {
        ContainerId next = g_array_index(errand->containers, ContainerId, errand->listings->len);
        writer_string(writer, "next", container_id_text(next).text);
    }
    writer_list(writer, "files");
    for (guint i = 0; i < errand->listings->len; i++) {
        IdText id = container_id_text(g_array_index(errand->containers, ContainerId, i));
        const GArray *files = errand->listings->pdata[i];
        for (guint k = 0; files != NULL && k < files->len; k++) {
            writer_object(writer, NULL);
            writer_string(writer, "container", id.text);
            writer_string(writer, "name", g_array_index(files, LogFile, k).name);
            writer_int(writer, "size", g_array_index(files, LogFile, k).size);
            writer_end(writer);
        }
    }
    writer_end(writer);
    http_reply(errand->request, STATUS_OK);
}

bool nm_rest_list_app_logs(HttpRequest *request, void *rest, GError **error)
{
    const NodeManager *nm = ((NmRest *)rest)->nm;
    AppId id;
    if (!app_id_parse(http_segment(request, "app"), &id, error)) {
        return false;
    }
    const NmApp *app = registry_app(nm->registry, id);
    bool may_view = may_view_app(nm, request, id, app != NULL ? error : NULL);
    Errand *errand =
        may_view || app == NULL ? errand_new(rest, request, reply_app_listing, error) : NULL;
    if (errand != NULL) {
        errand->lists_app = may_view;
        errand->app = id;
        errand->from = http_query(request, "from");
        errand->app_was_running = app != NULL && app->live > 0;
        errand_start(errand);
    }
    return errand != NULL;
}

bool nm_rest_list_logs(HttpRequest *request, void *rest, GError **error)
{
    return begin(request, rest, NULL, reply_listing, error);
}

bool nm_rest_get_log(HttpRequest *request, void *rest, GError **error)
{
    const char *format = http_query(request, "format");
    if (format != NULL && g_ascii_strcasecmp(format, "octet-stream") == 0) {
        http_set_file_type(request, "application/octet-stream");
    } else if (format != NULL && g_ascii_strcasecmp(format, "text") != 0) {
        return fail(error, ERROR_INVALID, "format: '%s' is not one of text, octet-stream", format);
    }
    return begin(request, rest, http_segment(request, "file"), reply_framed, error);
}

bool nm_rest_show_log(HttpRequest *request, void *rest, GError **error)
{
    return begin(request, rest, http_segment(request, "file"), reply_bare, error);
}
