#include "nm/rest/errand.h"

#include <unistd.h>

static void free_listing(gpointer listing)
{
    if (listing != NULL) {
        g_array_unref(listing);
    }
}

Errand *errand_new(NmRest *rest, HttpRequest *request, ErrandReply reply, GError **error)
{
    if (worker_pool_backlog(rest->readers) >= ERRANDS_MAX) {
        g_set_error(error, WEFT_ERROR, ERROR_LIMIT, "%d requests are waiting for the log disks",
                    ERRANDS_MAX);
        return NULL;
    }
    Errand *errand = g_new(Errand, 1);
    *errand = (Errand){
        .rest = rest,
        .request = request,
        .reply = reply,
        .containers = g_array_new(FALSE, FALSE, sizeof(ContainerId)),
        .listings = g_ptr_array_new_with_free_func(free_listing),
        .fd = -1,
        .roots = disks_all(rest->nm->disks, DISKS_LOG),
    };
    list_append(&rest->errands, &errand->link);
    return errand;
}

bool errand_read_container(const HttpRequest *request, ContainerId *id, GError **error)
{
    const char *text = http_segment(request, "container");
    return container_id_parse(text, id, NULL) ||
           fail(error, ERROR_INVALID, "invalid container id, %.200s", text);
}

Errand *errand_for_container(NmRest *rest, HttpRequest *request, ErrandReply reply, GError **error)
{
    ContainerId id;
    if (!errand_read_container(request, &id, error)) {
        return NULL;
    }
    Errand *errand = errand_new(rest, request, reply, error);
    if (errand != NULL) {
        g_array_append_val(errand->containers, id);
    }
    return errand;
}

static void finish(void *data)
{
    Errand *errand = data;
    if (errand->error != NULL) {
        http_reply_error(errand->request, errand->error);
    } else {
        errand->reply(errand);
    }
    if (errand->fd >= 0) {
        close(errand->fd);
    }
    link_remove(&errand->link);
    g_clear_error(&errand->absence);
    g_clear_error(&errand->error);
    g_ptr_array_unref(errand->listings);
    g_array_unref(errand->containers);
    g_free(errand);
}

static void work(void *data)
{
    Errand *errand = data;
    if (errand->lists_app) {
        log_files_find_containers(errand->roots, errand->app, errand->from, errand->containers);
    }
    guint listed = 0;
    for (guint i = 0; i < errand->containers->len && listed < ERRAND_PAGE_SIZE; i++) {
        ContainerId id = g_array_index(errand->containers, ContainerId, i);
        if (errand->name != NULL) {
            errand->fd =
                log_files_open(errand->roots, id, errand->name, &errand->file, &errand->absence);
        } else {
            GArray *files = log_files_list(errand->roots, id);
            g_ptr_array_add(errand->listings, files);
            listed += errand->lists_app && files != NULL ? files->len : 0;
        }
    }
}

void errand_start(Errand *errand)
{
    worker_submit(errand->rest->readers, &(JobSteps){.work = work, .done = finish}, errand);
}

void errands_cancel(NmRest *rest)
{
    list_for_each (&rest->errands, Errand, link, errand) {
        g_clear_error(&errand->error);
        g_set_error(&errand->error, WEFT_ERROR, ERROR_FAILED, "The NodeManager has stopped");
        finish(errand);
    }
}
