/*
 * Plain pages at Hadoop's addresses below /node, which lead from the node to each log. They need no
 * script, and nothing of the ResourceManager, which may be Hadoop's.
 */
#pragma once

#include "nm/rest/errand.h"

enum {
    PAGE_MAX_ROWS = 2000, /* of one list */
};

/* Handlers, whose context is the NmRest. They show what the REST API shows to anyone. */
bool nm_page_node(HttpRequest *request, void *rest, GError **error);
bool nm_page_app(HttpRequest *request, void *rest, GError **error);
bool nm_page_container(HttpRequest *request, void *rest, GError **error);

/* Replies with links to `files`, which are the LogFiles of the container. */
void nm_page_logs(HttpRequest *request, ContainerId container, const GArray *files);

/* Replies with the part from `start` to `end` of a log, and links to the rest. */
void nm_page_log(HttpRequest *request, ContainerId container, const LogFile *file, int64_t start,
                 int64_t end);
