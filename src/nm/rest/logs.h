/* The routes for a container's logs. Their context is the NmRest. */
#pragma once

#include "http/request.h"

/*
 * Under yarn.acl.enable: administrators, the application's owner, and those whom it lets view it.
 * Of an application that only an earlier run knew, administrators alone.
 */
bool nm_rest_may_view_logs(HttpRequest *request, void *rest, GError **error);

/* The names, sizes and times of {container}'s logs. */
bool nm_rest_list_logs(HttpRequest *request, void *rest, GError **error);

/* {file}, between Hadoop's header and footer: its first `size` bytes, or if negative its last. */
bool nm_rest_get_log(HttpRequest *request, void *rest, GError **error);

/* What links to a log lead to: the bytes of {file} from `start` to `end`, as plain text. */
bool nm_rest_show_log(HttpRequest *request, void *rest, GError **error);

/*
 * Weft's own: every log of {app} that is here, and whether a container of it may write yet. It
 * checks the caller's right itself, since a node that never had the application refuses no one.
 */
bool nm_rest_list_app_logs(HttpRequest *request, void *rest, GError **error);
