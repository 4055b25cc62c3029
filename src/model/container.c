#include "model/container.h"

#include "core/exit_status.h"
#include "model/life_cycle.h"

static const Transition TRANSITIONS[] = {
    {CONTAINER_GRANTED, CONTAINER_ON_DELIVER, CONTAINER_DELIVERED},
    {CONTAINER_GRANTED, CONTAINER_ON_END, CONTAINER_ENDED},
    {CONTAINER_DELIVERED, CONTAINER_ON_SEEN, CONTAINER_RUNNING},
    {CONTAINER_DELIVERED, CONTAINER_ON_END, CONTAINER_ENDED},
    {CONTAINER_RUNNING, CONTAINER_ON_END, CONTAINER_ENDED},
};

Container *container_new(ContainerId id, struct App *app, Node *node, const Resource *size)
{
    /* They come and go by the thousand, which is too many at once for malloc's own cache. */
    Container *container = g_slice_new(Container);
    *container = (Container){
        .id = id,
        .app = app,
        .node = node_ref(node),
        .size = g_rc_box_acquire((Resource *)size),
        .state = CONTAINER_GRANTED,
        .exit_status = EXIT_STATUS_UNKNOWN,
    };
    return container;
}

void container_free(Container *container)
{
    link_remove(&container->on_node);
    link_remove(&container->in_ask);
    link_remove(&container->in_app);
    link_remove(&container->in_wait);
    node_unref(container->node);
    g_rc_box_release((Resource *)container->size);
    g_free(container->diagnostics);
    g_slice_free(Container, container);
}

bool container_step(Container *container, ContainerEvent event)
{
    int state = container->state;
    bool moved = life_cycle_step(TRANSITIONS, G_N_ELEMENTS(TRANSITIONS), &state, event);
    container->state = state;
    return moved;
}
