#include "model/container.h"

#include "core/exit_status.h"
#include "core/prefetch.h"
#include "model/life_cycle.h"

static const Transition TRANSITIONS[] = {
    {CONTAINER_GRANTED, CONTAINER_ON_DELIVER, CONTAINER_DELIVERED},
    {CONTAINER_GRANTED, CONTAINER_ON_END, CONTAINER_ENDED},
    {CONTAINER_DELIVERED, CONTAINER_ON_SEEN, CONTAINER_RUNNING},
    {CONTAINER_DELIVERED, CONTAINER_ON_END, CONTAINER_ENDED},
    {CONTAINER_RUNNING, CONTAINER_ON_END, CONTAINER_ENDED},
};

Container *container_new(Slab *slab, ContainerId id, struct App *app, Node *node,
                         const Resource *size)
{
    Container *container = slab_take(slab);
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

void container_free(Slab *slab, Container *container)
{
    g_assert(!link_is_listed(&container->on_node) && !link_is_listed(&container->in_app) &&
             !link_is_listed(&container->in_wait));
    node_unref(container->node);
    g_rc_box_release((Resource *)container->size);
    g_clear_pointer(&container->diagnostics, g_rc_box_release);
    slab_give_back(slab, container);
}

void containers_fetch(const Container *const *containers, size_t count)
{
    for (size_t i = 0; i < MIN(count, FETCHED_TOGETHER); i++) {
        if (containers[i] != NULL) {
            fetch_ahead(containers[i], sizeof(Container));
        }
    }
}

bool container_step(Container *container, ContainerEvent event)
{
    int state = container->state;
    bool moved = life_cycle_step(TRANSITIONS, G_N_ELEMENTS(TRANSITIONS), &state, event);
    container->state = state;
    return moved;
}
