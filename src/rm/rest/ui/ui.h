/*
 * The web UI: its files, and the compact replies that its pages poll. Those are for the pages of
 * the same build alone, and may change with them. Each handler is an HttpStep.
 *
 *   summary, apps, containers, nodes, queues   one reply each; `rows` is what they share
 *   files                                      serves the pages, which are in web/
 */
#pragma once

#include "rm/rest/internal.h"

enum {
    UI_MAX_PAGE_ROWS = 200,
    UI_MAX_TEXT_BYTES = 300, /* of a user's text in a row: so much is shown, and searched */
};

/* files.c; they need no context */
bool ui_get_index(HttpRequest *request, void *context, GError **error);
bool ui_get_file(HttpRequest *request, void *context, GError **error);
bool ui_get_file_in_folder(HttpRequest *request, void *context, GError **error);
bool ui_go_to_index(HttpRequest *request, void *context, GError **error);

/* The context of the rest is the ResourceManager. */
bool ui_get_summary(HttpRequest *request, void *context, GError **error);
bool ui_get_queues(HttpRequest *request, void *context, GError **error);
bool ui_get_apps(HttpRequest *request, void *context, GError **error);
bool ui_get_nodes(HttpRequest *request, void *context, GError **error);
bool ui_get_app_containers(HttpRequest *request, void *context, GError **error);
bool ui_get_node_containers(HttpRequest *request, void *context, GError **error);

/* A resource as a list of numbers, in the order of the summary's `types`. */
void ui_write_amounts(Writer *writer, const ResourceTypes *types, const char *name,
                      const Resource *resource);

/* The rows that the parameters `offset` and `limit` ask for. */
typedef struct {
    int64_t first;
    int64_t end; /* past the last */
} UiPage;

bool ui_read_page(const HttpRequest *request, UiPage *page, GError **error);
