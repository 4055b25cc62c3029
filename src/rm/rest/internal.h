/* The handlers of the routes, each an HttpStep whose context is the ResourceManager. */
#pragma once

#include "http/server.h"
#include "rm/apps.h"
#include "rm/rest/rest.h"

/* subjects.c */

/* The application that {app} names. Once the route's access rule has passed, it exists. */
App *rest_app(const HttpRequest *request, ResourceManager *rm, GError **error);

/* The live container that {container} names. */
const Container *rest_container(const HttpRequest *request, const ResourceManager *rm,
                                GError **error);

/* The queue that {queue} names. */
const Queue *rest_queue(const HttpRequest *request, ResourceManager *rm, GError **error);

/* The node that {node} names, in any state. */
const Node *rest_node(const HttpRequest *request, const ResourceManager *rm, GError **error);

/* held_reply.c */

/* The end of a handler that has succeeded: the reply waits for the application's last change. */
bool rest_reply_once_stored(HttpRequest *request, const ResourceManager *rm, const App *app,
                            HttpStatus status);

/* The same for one of the journal's batches. */
bool rest_reply_after_batch(HttpRequest *request, const ResourceManager *rm, uint64_t batch,
                            HttpStatus status);

/* overview.c; the context of the first two is the RmDaemon */
bool rest_get_info(HttpRequest *request, void *context, GError **error);
bool rest_get_is_active(HttpRequest *request, void *context, GError **error);
bool rest_get_metrics(HttpRequest *request, void *context, GError **error);
bool rest_get_user_info(HttpRequest *request, void *context, GError **error);
bool rest_get_scheduler_overview(HttpRequest *request, void *context, GError **error);

/* scheduler.c */
bool rest_get_scheduler(HttpRequest *request, void *context, GError **error);

/* activities.c */
bool rest_get_activities(HttpRequest *request, void *context, GError **error);
bool rest_get_bulk_activities(HttpRequest *request, void *context, GError **error);
bool rest_get_app_activities(HttpRequest *request, void *context, GError **error);

/* queue_access.c */
bool rest_get_queue_access(HttpRequest *request, void *context, GError **error);

/* nodes.c */
bool rest_get_nodes(HttpRequest *request, void *context, GError **error);
bool rest_get_node(HttpRequest *request, void *context, GError **error);
bool rest_post_node_resource(HttpRequest *request, void *context, GError **error);

/* draining.c */
bool rest_get_draining(HttpRequest *request, void *context, GError **error);

/* apps.c */
bool rest_get_apps(HttpRequest *request, void *context, GError **error);
bool rest_get_app(HttpRequest *request, void *context, GError **error);
bool rest_get_app_statistics(HttpRequest *request, void *context, GError **error);

/* attempts.c */
bool rest_get_attempts(HttpRequest *request, void *context, GError **error);
bool rest_get_attempt(HttpRequest *request, void *context, GError **error);
bool rest_get_containers(HttpRequest *request, void *context, GError **error);
bool rest_get_container(HttpRequest *request, void *context, GError **error);

/* timeline.c */
bool rest_get_timeline(HttpRequest *request, void *context, GError **error);

/* actions.c */
bool rest_post_new_app(HttpRequest *request, void *context, GError **error);
bool rest_post_app(HttpRequest *request, void *context, GError **error);
bool rest_get_state(HttpRequest *request, void *context, GError **error);
bool rest_put_state(HttpRequest *request, void *context, GError **error);
bool rest_get_queue(HttpRequest *request, void *context, GError **error);
bool rest_put_queue(HttpRequest *request, void *context, GError **error);
bool rest_get_priority(HttpRequest *request, void *context, GError **error);
bool rest_put_priority(HttpRequest *request, void *context, GError **error);
bool rest_get_timeouts(HttpRequest *request, void *context, GError **error);
bool rest_get_timeout(HttpRequest *request, void *context, GError **error);
bool rest_put_timeout(HttpRequest *request, void *context, GError **error);
bool rest_post_signal(HttpRequest *request, void *context, GError **error);

/* labels.c */
bool rest_get_labels(HttpRequest *request, void *context, GError **error);
bool rest_get_labels_and_default(HttpRequest *request, void *context, GError **error);
bool rest_get_node_labels(HttpRequest *request, void *context, GError **error);
bool rest_get_nodes_labels(HttpRequest *request, void *context, GError **error);
bool rest_get_label_mappings(HttpRequest *request, void *context, GError **error);

/* label_changes.c */
bool rest_post_add_labels(HttpRequest *request, void *context, GError **error);
bool rest_post_remove_labels(HttpRequest *request, void *context, GError **error);
bool rest_post_node_labels(HttpRequest *request, void *context, GError **error);
bool rest_post_nodes_labels(HttpRequest *request, void *context, GError **error);

/* partitions.c */
bool rest_get_label_overview(HttpRequest *request, void *context, GError **error);
bool rest_get_labelled_nodes(HttpRequest *request, void *context, GError **error);
bool rest_get_selection(HttpRequest *request, void *context, GError **error);
bool rest_get_partitions(HttpRequest *request, void *context, GError **error);

/* preemption.c */
bool rest_get_preemption(HttpRequest *request, void *context, GError **error);
bool rest_get_protections(HttpRequest *request, void *context, GError **error);

/* tokens.c; the first is their access rule */
bool rest_may_handle_tokens(HttpRequest *request, void *context, GError **error);
bool rest_post_token(HttpRequest *request, void *context, GError **error);
bool rest_post_token_expiration(HttpRequest *request, void *context, GError **error);
bool rest_delete_token(HttpRequest *request, void *context, GError **error);

/* why.c */
bool rest_get_why(HttpRequest *request, void *context, GError **error);
