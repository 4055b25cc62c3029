#include "nm/isolation.h"

#include "nm/cgroups/cgroup.h"
#include "nm/cgroups/control.h"
#include "nm/gpus/pool.h"
#include "nm/machine.h"
#include "nm/registry.h"
#include "os/log.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

static bool offer_gpus(NodeManager *nm, GError **error)
{
    GpuList gpus = {0};
    if (!gpus_are_wanted(nm->conf)) {
        return true;
    }
    if (!gpus_find(nm->conf, &gpus, error)) {
        return false;
    }
    nm->capacity.amount[resource_types_find(conf_resource_types(nm->conf), GPU_RESOURCE)] =
        gpus.count;
    nm->gpus = gpu_pool_new(nm->loop, &gpus, conf_int(nm->conf, SETTING_NM_GPU_WAIT_MS));
    return true;
}

static Hierarchy *open_hierarchy(const NodeManager *nm, GError **error)
{
    g_autofree char *mountinfo = control_read("/proc/self", "mountinfo");
    g_autofree char *membership = control_read("/proc/self", "cgroup");
    Hardware hardware = machine_hardware();
    bool by_thread = conf_bool(nm->conf, SETTING_NM_COUNT_LOGICAL_PROCESSORS);
    Host host = {
        .mountinfo = mountinfo,
        .membership = membership,
        .processors = by_thread || hardware.cores == 0 ? hardware.threads : hardware.cores,
        .vcores = nm->capacity.amount[RESOURCE_VCORES],
    };
    return hierarchy_open(nm->conf, &host, error);
}

/* So that it is the start that fails, and not every container. */
static bool try_cgroup(const NodeManager *nm, GError **error)
{
    g_autofree char *name = g_strdup_printf("weft-trial-%d", getpid());
    Resource size = resource_of(0, 0);
    bool works = cgroup_create(nm->hierarchy, name, error) &&
                 cgroup_limit(nm->hierarchy, name, &size, error);
    if (!cgroup_remove(nm->hierarchy, name, nm->launcher, works ? error : NULL) || !works) {
        g_prefix_error(error, "%s: ", setting_name(SETTING_NM_CGROUP_HIERARCHY));
        return false;
    }
    return true;
}

bool isolation_set_up(NodeManager *nm, GError **error)
{
    return offer_gpus(nm, error) && (nm->hierarchy = open_hierarchy(nm, error)) != NULL &&
           try_cgroup(nm, error) &&
           hierarchy_delegate(nm->hierarchy, launcher_daemon_uid(nm->launcher),
                              launcher_daemon_gid(nm->launcher), error);
}

static void sweep(const NodeManager *nm, const char *directory)
{
    g_auto(GStrv) children = control_children(directory);
    for (char **child = children; *child != NULL; child++) {
        const char *name = strrchr(*child, '/') + 1;
        ContainerId id;
        if (!container_id_parse(name, &id, NULL)) {
            continue;
        }
        const NmContainer *container = registry_container(nm->registry, id);
        g_autoptr(GError) error = NULL;
        if ((container == NULL || container->enclosure == NULL) &&
            !cgroup_remove(nm->hierarchy, name, nm->launcher, &error)) {
            log_warn("%s", error->message);
        }
    }
}

/* Each NodeManager holds a shared lock on the hierarchy, so one that gets it all is alone. */
void isolation_sweep(NodeManager *nm)
{
    const GPtrArray *directories = nm->hierarchy->directories;
    nm->hierarchy_locks = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < directories->len; i++) {
        const char *directory = directories->pdata[i];
        int lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
            sweep(nm, directory);
        } else {
            log_warn("Another NodeManager uses %s, so no leftovers are removed there", directory);
        }
        flock(lock, LOCK_SH | LOCK_NB);
        g_array_append_val(nm->hierarchy_locks, lock);
    }
}

void isolation_release(NodeManager *nm)
{
    for (guint i = 0; nm->hierarchy_locks != NULL && i < nm->hierarchy_locks->len; i++) {
        close(g_array_index(nm->hierarchy_locks, int, i));
    }
    g_clear_pointer(&nm->hierarchy_locks, g_array_unref);
    g_clear_pointer(&nm->hierarchy, hierarchy_free);
    g_clear_pointer(&nm->gpus, gpu_pool_free);
}
