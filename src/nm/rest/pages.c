#include "nm/rest/pages.h"

#include "nm/registry.h"
#include "nm/rest/access.h"

#define STYLE                                                                                   \
    ":root{color-scheme:light dark;font:15px/1.5 system-ui,sans-serif}body{margin:1.5rem 2rem}" \
    "h1{font-size:1.3rem}h2{font-size:1.1rem}td{padding-right:2rem;vertical-align:top;"         \
    "white-space:pre-wrap}iframe{width:100%;height:75vh;border:1px solid gray}"

typedef struct {
    HttpRequest *request;
    GString *html;
    char *caller; /* the query that keeps user.name on a link; it may be empty, and has no "?" */
} Sheet;

/* Every argument is escaped, so whatever it holds stays text. */
G_GNUC_PRINTF(2, 3) static void add(Sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *html = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(sheet->html, html);
}

/* GLib's escaping needs UTF-8. */
static const char *as_text(Sheet *sheet, const char *bytes)
{
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    return arena_strdup(http_arena(sheet->request), text);
}

static const char *as_segment(Sheet *sheet, const char *bytes)
{
    g_autofree char *segment = g_uri_escape_string(bytes, NULL, FALSE);
    return arena_strdup(http_arena(sheet->request), segment);
}

static Sheet begin(HttpRequest *request, const char *title)
{
    Sheet sheet = {.request = request, .html = g_string_new("<!doctype html><style>" STYLE)};
    const char *user = http_query(request, "user.name");
    sheet.caller =
        user != NULL ? g_strconcat("user.name=", as_segment(&sheet, user), NULL) : g_strdup("");
    title = as_text(&sheet, title);
    add(&sheet, "</style><title>%s</title><a href='/node?%s'>Node</a><h1>%s</h1>", title,
        sheet.caller, title);
    return sheet;
}

static bool send_sheet(Sheet *sheet)
{
    http_reply_html(sheet->request, sheet->html->str);
    g_string_free(sheet->html, TRUE);
    g_free(sheet->caller);
    return true;
}

/* Counts a row of a list. False, after a note, for the one that is too many. */
static bool has_room(Sheet *sheet, int *rows)
{
    if (++*rows > PAGE_MAX_ROWS) {
        add(sheet, "<tr><td>Only the first %d are listed.", PAGE_MAX_ROWS);
    }
    return *rows <= PAGE_MAX_ROWS;
}

static void add_fact(Sheet *sheet, const char *name, const char *value)
{
    add(sheet, "<tr><td>%s<td>%s", name, as_text(sheet, value));
}

static void add_app_link(Sheet *sheet, AppId id)
{
    IdText text = app_id_text(id);
    add(sheet, "<a href='/node/application/%s?%s'>%s</a>", text.text, sheet->caller, text.text);
}

static void add_logs_link(Sheet *sheet, ContainerId id, const char *owner)
{
    add(sheet, "<a href='/node/containerlogs/%s/%s?%s'>Logs</a>", container_id_text(id).text,
        as_segment(sheet, owner), sheet->caller);
}

static void add_container_row(Sheet *sheet, const NmContainer *container)
{
    IdText id = container_id_text(container->id);
    add(sheet, "<tr><td><a href='/node/container/%s?%s'>%s</a><td>%s<td>", id.text, sheet->caller,
        id.text, nm_rest_container_state(container));
    add_logs_link(sheet, container->id, container->app->user);
}

/* Those that still run come first, and then the newest. */
static gint compare_apps(gconstpointer a, gconstpointer b)
{
    const NmApp *first = a;
    const NmApp *second = b;
    if (first->state != second->state) {
        return (int)first->state - (int)second->state;
    }
    return (second->id.number > first->id.number) - (second->id.number < first->id.number);
}

bool nm_page_node(HttpRequest *request, void *rest, G_GNUC_UNUSED GError **error)
{
    const NodeManager *nm = ((NmRest *)rest)->nm;
    Health health = nm_health(nm);
    Sheet sheet = begin(request, nm->id);
    add(&sheet, "<table>");
    add_fact(&sheet, "Health", health.healthy ? "healthy" : health.report);
    add(&sheet, "<tr><td>Offers<td>%" G_GINT64_FORMAT " MB, %" G_GINT64_FORMAT " vcores",
        nm->capacity.amount[RESOURCE_MEMORY], nm->capacity.amount[RESOURCE_VCORES]);
    add(&sheet, "</table><h2>Applications</h2><table>");
    g_autoptr(GList) apps = g_list_sort(g_hash_table_get_values(nm->registry->apps), compare_apps);
    int rows = 0;
    for (GList *each = apps; each != NULL; each = each->next) {
        const NmApp *app = each->data;
        if (!nm_rest_may_list(nm, request, app->id)) {
            continue;
        }
        if (!has_room(&sheet, &rows)) {
            break;
        }
        add(&sheet, "<tr><td>");
        add_app_link(&sheet, app->id);
        add(&sheet, "<td>%s<td>%zu running", as_text(&sheet, app->user), app->live);
    }
    add(&sheet, "</table>");
    return send_sheet(&sheet);
}

bool nm_page_app(HttpRequest *request, void *rest, GError **error)
{
    AppId id;
    if (!app_id_parse(http_segment(request, "app"), &id, error)) {
        return false;
    }
    NmApp *app = registry_app(((NmRest *)rest)->nm->registry, id);
    if (app == NULL) {
        return fail(error, ERROR_NOT_FOUND, "%s is not on this node", app_id_text(id).text);
    }
    Sheet sheet = begin(request, app_id_text(id).text);
    add(&sheet, "<p>Of %s.<h2>Containers</h2><table>", as_text(&sheet, app->user));
    int rows = 0;
    list_for_each (&app->containers, NmContainer, in_app, container) {
        if (!has_room(&sheet, &rows)) {
            break;
        }
        add_container_row(&sheet, container);
    }
    add(&sheet, "</table>");
    return send_sheet(&sheet);
}

/* A container's logs outlast the node's memory of it. */
bool nm_page_container(HttpRequest *request, void *rest, GError **error)
{
    const Registry *registry = ((NmRest *)rest)->nm->registry;
    ContainerId id;
    if (!errand_read_container(request, &id, error)) {
        return false;
    }
    const NmApp *app = registry_app(registry, id.attempt.app);
    if (app == NULL) {
        return fail(error, ERROR_NOT_FOUND, "%s is not on this node", container_id_text(id).text);
    }
    Sheet sheet = begin(request, container_id_text(id).text);
    add(&sheet, "<table><tr><td>Application<td>");
    add_app_link(&sheet, app->id);
    add_fact(&sheet, "User", app->user);
    const NmContainer *container = registry_container(registry, id);
    add_fact(&sheet, "State", container != NULL ? nm_rest_container_state(container) : "not here");
    if (container != NULL) {
        add(&sheet, "<tr><td>Size<td>%" G_GINT64_FORMAT " MB, %" G_GINT64_FORMAT " vcores",
            container->resource.amount[RESOURCE_MEMORY],
            container->resource.amount[RESOURCE_VCORES]);
        add_fact(&sheet, "Diagnostics", container->diagnostics->str);
    }
    add(&sheet, "</table><p>");
    add_logs_link(&sheet, id, app->user);
    return send_sheet(&sheet);
}

static const char *log_path(Sheet *sheet, ContainerId container, const char *name)
{
    return arena_printf(http_arena(sheet->request), "/node/containerlogs/%s/%s/%s",
                        container_id_text(container).text,
                        as_segment(sheet, http_segment(sheet->request, "user")),
                        as_segment(sheet, name));
}

void nm_page_logs(HttpRequest *request, ContainerId container, const GArray *files)
{
    g_autofree char *title = g_strconcat("Logs of ", container_id_text(container).text, NULL);
    Sheet sheet = begin(request, title);
    add(&sheet, "<table>");
    int rows = 0;
    for (guint i = 0; i < files->len && has_room(&sheet, &rows); i++) {
        const LogFile *file = &g_array_index(files, LogFile, i);
        add(&sheet, "<tr><td><a href='%s?%s'>%s</a><td>%" G_GINT64_FORMAT " bytes",
            log_path(&sheet, container, file->name), sheet.caller, as_text(&sheet, file->name),
            file->size);
    }
    add(&sheet, "</table>");
    send_sheet(&sheet);
}

/* The log is in a frame, so that it is sent as a file is, and stays plain text. */
void nm_page_log(HttpRequest *request, ContainerId container, const LogFile *file, int64_t start,
                 int64_t end)
{
    const char *name = http_segment(request, "file");
    g_autofree char *title = g_strconcat(name, " of ", container_id_text(container).text, NULL);
    Sheet sheet = begin(request, title);
    const char *path = log_path(&sheet, container, name);
    add(&sheet, "<p>Bytes %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT ". ",
        start, end, file->size);
    add(&sheet, "<a href='%s?plain=true&amp;start=0&amp;%s'>The whole file</a> | ", path,
        sheet.caller);
    add_logs_link(&sheet, container, http_segment(request, "user"));
    add(&sheet,
        "</p><iframe title='The log' src='%s?plain=true&amp;start=%" G_GINT64_FORMAT
        "&amp;end=%" G_GINT64_FORMAT "&amp;%s'></iframe>",
        path, start, end, sheet.caller);
    send_sheet(&sheet);
}
