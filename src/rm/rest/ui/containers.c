/* One page of the live containers of an application, or of a node. */
#include "rm/records.h"
#include "rm/rest/ui/ui.h"
#include "sched/report.h"

static void write_container(Writer *writer, const ResourceManager *rm, const Container *container)
{
    writer_object(writer, NULL);
    writer_string(writer, "id", container_id_text(container->id).text);
    writer_string(writer, "app", app_id_text(container->app->id).text);
    writer_printf(writer, "appName", "%.*s", UI_MAX_TEXT_BYTES, app_record(container->app)->name);
    writer_string(writer, "node", container->node->name);
    writer_bool(writer, "master", container->is_master);
    writer_bool(writer, "running", container->state == CONTAINER_RUNNING);
    writer_bool(writer, "preempted", container->eviction != NULL);
    writer_int(writer, "created", container->created);
    ui_write_amounts(writer, rm->types, "size", container->size);
    writer_end(writer);
}

static Writer *open_page(HttpRequest *request, int total)
{
    Writer *writer = http_writer(request);
    writer_bare_document(writer, "containers");
    writer_int(writer, "total", total);
    writer_array(writer, "containers");
    return writer;
}

bool ui_get_app_containers(HttpRequest *request, void *context, GError **error)
{
    UiPage page;
    if (!ui_read_page(request, &page, error)) {
        return false;
    }
    const App *app = rest_app(request, context, NULL);
    Writer *writer = open_page(request, app->container_count);
    int64_t row = 0;
    list_for_each (&app->containers, Container, in_app, container) {
        if (row == page.end) {
            break;
        }
        if (row++ >= page.first) {
            write_container(writer, context, container);
        }
    }
    http_reply(request, STATUS_OK);
    return true;
}

/* A container that the caller may not view keeps its place in the count, and is left out. */
bool ui_get_node_containers(HttpRequest *request, void *context, GError **error)
{
    UiPage page;
    const Node *node = rest_node(request, context, error);
    if (node == NULL || !ui_read_page(request, &page, error)) {
        return false;
    }
    Caller caller = rest_caller(request);
    Writer *writer = open_page(request, node->container_count);
    int64_t row = 0;
    list_for_each (&node->containers, Container, on_node, container) {
        if (row == page.end) {
            break;
        }
        if (row++ >= page.first && access_may_view(context, &caller, container->app)) {
            write_container(writer, context, container);
        }
    }
    http_reply(request, STATUS_OK);
    return true;
}
