#include "nm/resize.h"

#include "nm/keep.h"
#include "nm/reporter.h"
#include "os/clock.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"

static bool check_change(const NmContainer *container, const ContainerClaims *claims,
                         GError **error)
{
    IdText id = container_id_text(container->id);
    if (claims->version <= container->version) {
        return fail(error, ERROR_FAILED,
                    "The token for %s is out of date: it has version %d, and the container %d",
                    id.text, claims->version, container->version);
    }
    const ResourceTypes *types = conf_resource_types(container->nm->conf);
    return !resource_types_devices_differ(types, &container->resource, &claims->resource) ||
           fail(error, ERROR_UNSUPPORTED,
                "The devices of %s cannot change: they are assigned as it starts", id.text);
}

static bool change(NmContainer *container, const ContainerClaims *claims, bool is_order,
                   GError **error)
{
    if (!check_change(container, claims, error)) {
        return false;
    }
    NodeManager *nm = container->nm;
    container->is_ahead_of_master = is_order;
    if (!resource_fits_in(&claims->resource, &container->resource)) {
        container->increase = INCREASE_TO_SEND;
        reporter_hurry(nm->reporter);
    }
    container->resource = claims->resource;
    container->version = claims->version;
    enclosure_resize(container->enclosure, &container->resource);
    /* The new token could start the container again, once that had been forgotten. */
    container->token_expiry_time = MAX(container->token_expiry_time, claims->expiry_time);
    registry_remember_start(nm->registry, container->id, container->token_expiry_time);
    keep_container(container);
    g_autofree char *size = resource_text(conf_resource_types(nm->conf), &container->resource);
    log_info("Resized %s to %s", container_id_text(container->id).text, size);
    return true;
}

bool resize_apply(NmContainer *container, const ContainerClaims *claims, GError **error)
{
    if (container->is_ahead_of_master && claims->version == container->version &&
        resource_equal(&claims->resource, &container->resource)) {
        container->is_ahead_of_master = false;
        return true;
    }
    return change(container, claims, false, error);
}

static bool follow_order(NodeManager *nm, const Pb__Container *order, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    ContainerClaims claims;
    if (!container_token_verify(arena, nm->container_keys, conf_resource_types(nm->conf),
                                order->token, clock_wall_ms(), &claims, error)) {
        return false;
    }
    /* It may have gone meanwhile, or its master may have brought the same token. */
    NmContainer *container = registry_container(nm->registry, claims.id);
    return container == NULL || claims.version <= container->version ||
           change(container, &claims, true, error);
}

void resize_follow_orders(NodeManager *nm, const Pb__HeartbeatReply *reply)
{
    for (size_t i = 0; i < reply->n_containers_to_update; i++) {
        g_autoptr(GError) error = NULL;
        if (!follow_order(nm, reply->containers_to_update[i], &error)) {
            log_warn("An order to change a container is ignored: %s", error->message);
        }
    }
}

void resize_report(NmContainer *container, Pb__NodeStatus *status, Arena *arena)
{
    if (container->increase == INCREASE_NONE) {
        return;
    }
    container->increase = INCREASE_SENT;
    Pb__Container *increased = proto_new(arena, container);
    increased->id = container_id_to_proto(arena, container->id);
    increased->resource =
        resource_to_proto(arena, conf_resource_types(container->nm->conf), &container->resource);
    proto_append(arena, status, increased, increased);
}

void resize_acknowledge(NodeManager *nm)
{
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, nm->registry->containers);
    for (void *value; g_hash_table_iter_next(&walk, NULL, &value);) {
        NmContainer *container = value;
        if (container->increase == INCREASE_SENT) {
            container->increase = INCREASE_NONE;
        }
    }
}
