#include "nm/cgroups/enclosure.h"

#include "nm/cgroups/cgroup.h"
#include "nm/memory.h"
#include "os/clock.h"
#include "os/log.h"

enum {
    /* Between two looks, a container that takes 1 GB a second grows by a quarter of its limit. */
    BYTES_PER_PAUSE_MS = 4 << 20,
    MIN_PAUSE_MS = 25,
    MAX_PAUSE_MS = 1000,
    MOVE_FRACTION = 16, /* of the limit: so much more or less is a move */
    MAX_LIST_AGE_US = 3 * G_USEC_PER_SEC,
};

/* What a worker has while the enclosure is busy. */
typedef struct {
    Resource size;
    GError *error;
    int64_t charge; /* when the processes were last listed */
    int64_t listed_at;
    GArray *processes;
    MemoryCount memory;
} Desk;

struct Enclosure {
    const Hierarchy *hierarchy;
    Launcher *launcher;
    WorkerPool *workers;
    ContainerId id;
    IdText name;
    GpuSet denied;
    const EnclosureEvents *events;
    void *data;

    Resource size;
    Timer *timer;
    bool is_busy;
    bool needs_limits;
    bool was_refused;
    bool has_exceeded;
    bool is_closing;
    Desk desk;
};

static void go_on(Enclosure *enclosure);

static void run(Enclosure *enclosure, LoopFunc work, LoopFunc done)
{
    enclosure->is_busy = true;
    enclosure->desk.size = enclosure->size;
    g_clear_error(&enclosure->desk.error);
    worker_submit(enclosure->workers, &(JobSteps){.work = work, .done = done}, enclosure);
}

static bool is_enforced(const Enclosure *enclosure)
{
    return enclosure->hierarchy->of[CONTROLLER_MEMORY].directory != NULL &&
           conf_bool(enclosure->hierarchy->conf, SETTING_NM_CGROUP_MEMORY_ENFORCED);
}

static bool fence(const Enclosure *enclosure, GError **error)
{
    g_autofree char *directory =
        cgroup_directory(enclosure->hierarchy, CONTROLLER_DEVICES, enclosure->name.text);
    for (int minor = 0; directory != NULL && minor < MAX_GPUS; minor++) {
        if (enclosure->denied & gpu_bit(minor) &&
            !launcher_deny_device(enclosure->launcher, directory, GPU_MAJOR, (unsigned)minor,
                                  error)) {
            return false;
        }
    }
    return true;
}

static bool remove_cgroup(const Enclosure *enclosure, GError **error)
{
    return cgroup_remove(enclosure->hierarchy, enclosure->name.text, enclosure->launcher, error);
}

/* An earlier run may have built it and got no further, and a fence is never taken down. */
static bool construct(const Enclosure *enclosure, GError **error)
{
    const char *name = enclosure->name.text;
    return remove_cgroup(enclosure, error) && cgroup_create(enclosure->hierarchy, name, error) &&
           cgroup_limit(enclosure->hierarchy, name, &enclosure->desk.size, error) &&
           fence(enclosure, error);
}

static void build(void *data)
{
    Enclosure *enclosure = data;
    construct(enclosure, &enclosure->desk.error);
}

static void on_built(void *data)
{
    Enclosure *enclosure = data;
    if (!enclosure->is_closing) {
        enclosure->events->built(enclosure->desk.error, enclosure->data);
    }
    go_on(enclosure);
}

static void limit(void *data)
{
    Enclosure *enclosure = data;
    cgroup_limit(enclosure->hierarchy, enclosure->name.text, &enclosure->desk.size,
                 &enclosure->desk.error);
}

static void on_limited(void *data)
{
    Enclosure *enclosure = data;
    const GError *error = enclosure->desk.error;
    if (error != NULL && !enclosure->was_refused) {
        log_warn("Cannot resize %s yet: %s", enclosure->name.text, error->message);
    }
    enclosure->was_refused = error != NULL;
    go_on(enclosure);
}

static bool has_moved(Enclosure *enclosure)
{
    Desk *desk = &enclosure->desk;
    int64_t charge = cgroup_count_charge(enclosure->hierarchy, enclosure->name.text);
    int64_t step = memory_limit_bytes(desk->size.amount[RESOURCE_MEMORY]) / MOVE_FRACTION;
    int64_t now = clock_monotonic_us();
    if (ABS(charge - desk->charge) < step && now - desk->listed_at < MAX_LIST_AGE_US) {
        return false;
    }
    desk->charge = charge;
    desk->listed_at = now;
    return true;
}

/* A kill is counted before it happens, so a list that is older than a count of none is whole. */
static void look(void *data)
{
    Enclosure *enclosure = data;
    Desk *desk = &enclosure->desk;
    if (has_moved(enclosure)) {
        g_autoptr(GArray) processes = cgroup_processes(enclosure->hierarchy, enclosure->name.text);
        int64_t kills = desk->memory.kills;
        cgroup_count_memory(enclosure->hierarchy, enclosure->name.text, &desk->memory);
        if (processes != NULL && processes->len > 0 && desk->memory.kills == kills) {
            g_array_unref(desk->processes);
            desk->processes = g_steal_pointer(&processes);
        }
    }
}

static void judge(Enclosure *enclosure)
{
    const Desk *desk = &enclosure->desk;
    if (!enclosure->has_exceeded && is_enforced(enclosure) && desk->memory.kills > 0 &&
        desk->memory.reached_limit) {
        enclosure->has_exceeded = true;
        g_autofree char *cause =
            memory_explain_kill(enclosure->id, desk->memory.limit, desk->memory.peak,
                                (Process *)(void *)desk->processes->data, desk->processes->len);
        enclosure->events->exceeded(cause, enclosure->data);
    }
}

static void on_looked(void *data)
{
    judge(data);
    go_on(data);
}

static void tear_down(void *data)
{
    Enclosure *enclosure = data;
    cgroup_count_memory(enclosure->hierarchy, enclosure->name.text, &enclosure->desk.memory);
    remove_cgroup(enclosure, &enclosure->desk.error);
}

static void on_torn_down(void *data)
{
    Enclosure *enclosure = data;
    if (enclosure->desk.error != NULL) {
        log_warn("%s; the next start tries again", enclosure->desk.error->message);
    }
    judge(enclosure);
    bool is_innocent = enclosure->desk.memory.kills > 0 && !enclosure->has_exceeded;
    enclosure->events->closed(is_innocent ? "The kernel killed a process of the container because "
                                            "the node was out of memory."
                                          : NULL,
                              enclosure->data);
}

/* Starts the step that is due, once the last is over. */
static void go_on(Enclosure *enclosure)
{
    enclosure->is_busy = false;
    timer_stop(enclosure->timer);
    if (enclosure->is_closing) {
        run(enclosure, tear_down, on_torn_down);
    } else if (enclosure->needs_limits) {
        enclosure->needs_limits = false;
        run(enclosure, limit, on_limited);
    } else if (enclosure->was_refused) {
        timer_start(enclosure->timer, MAX_PAUSE_MS);
    } else if (is_enforced(enclosure) && !enclosure->has_exceeded) {
        int64_t bytes = memory_limit_bytes(enclosure->size.amount[RESOURCE_MEMORY]);
        timer_start(enclosure->timer,
                    CLAMP(bytes / BYTES_PER_PAUSE_MS, MIN_PAUSE_MS, MAX_PAUSE_MS));
    }
}

static void on_pause_over(void *data)
{
    Enclosure *enclosure = data;
    enclosure->needs_limits = enclosure->was_refused;
    run(enclosure, look, on_looked);
}

Enclosure *enclosure_new(NodeManager *nm, ContainerId id, const EnclosureEvents *events, void *data)
{
    if (nm->hierarchy->directories->len == 0) {
        return NULL;
    }
    Enclosure *enclosure = g_new(Enclosure, 1);
    *enclosure = (Enclosure){
        .hierarchy = nm->hierarchy,
        .launcher = nm->launcher,
        .workers = nm->launch_workers,
        .id = id,
        .name = container_id_text(id),
        .events = events,
        .data = data,
        .timer = timer_new(nm->loop, on_pause_over, enclosure),
        .desk.processes = g_array_new(FALSE, FALSE, sizeof(Process)),
    };
    return enclosure;
}

void enclosure_free(Enclosure *enclosure)
{
    timer_free(enclosure->timer);
    g_clear_error(&enclosure->desk.error);
    g_array_unref(enclosure->desk.processes);
    g_free(enclosure);
}

void enclosure_build(Enclosure *enclosure, const Resource *size, GpuSet denied)
{
    enclosure->size = *size;
    enclosure->denied = denied;
    run(enclosure, build, on_built);
}

void enclosure_resize(Enclosure *enclosure, const Resource *size)
{
    if (enclosure != NULL) {
        enclosure->size = *size;
        enclosure->needs_limits = true;
        if (!enclosure->is_busy) {
            go_on(enclosure);
        }
    }
}

void enclosure_close(Enclosure *enclosure)
{
    enclosure->is_closing = true;
    if (!enclosure->is_busy) {
        go_on(enclosure);
    }
}
