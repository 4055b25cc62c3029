/* The work of each stage of a container. It begins on entry, and ends in an event. */
#include "core/exit_status.h"
#include "nm/audit.h"
#include "nm/cgroups/cgroup.h"
#include "nm/container_parts.h"
#include "nm/keep.h"
#include "nm/layout.h"
#include "nm/services/services.h"
#include "os/clock.h"
#include "os/log.h"

static void on_recorded(const GError *error, void *data)
{
    if (error != NULL) {
        container_set_cause(data, EXIT_STATUS_DISKS_FAILED, error->message);
    }
    container_handle(data, error != NULL ? EVENT_WORKER_FAILED : EVENT_READY);
}

static void await_record(NmContainer *container)
{
    state_sync(container->nm->state, on_recorded, container);
}

static void on_announced(const char *failure, void *data)
{
    NmContainer *container = data;
    if (container->stage != STAGE_ANNOUNCING) { /* it was adopted, and runs in any case */
        return;
    }
    if (failure != NULL) {
        nm_container_stop(container, EXIT_STATUS_ABORTED, failure);
    } else {
        container->workspace.service_variables =
            services_variables(container->nm->services, container->arena);
        container_handle(container, EVENT_READY);
    }
}

static void announce(NmContainer *container)
{
    ServedContainer served = {container->id, container->app->user, container->resource,
                              container->is_master};
    services_start_container(container->nm->services, &served, on_announced, container);
}

/* A worker gets the Workspace, so the way back to the container is by its place in that. */
static NmContainer *owner_of(void *workspace)
{
    return (NmContainer *)((char *)workspace - offsetof(NmContainer, workspace));
}

static void run_step(NmContainer *container, LoopFunc step, LoopFunc done)
{
    worker_submit(container->nm->launch_workers, &(JobSteps){.work = step, .done = done},
                  &container->workspace);
}

static ContainerEvent discard_lost_copies(NmContainer *container)
{
    g_autoptr(GArray) lost = g_steal_pointer(&container->workspace.lost);
    for (guint i = 0; i < lost->len; i++) {
        lease_discard(container->lease, g_array_index(lost, size_t, i));
    }
    if (container->localised_twice) {
        container_set_cause(
            container, EXIT_STATUS_DISKS_FAILED,
            "Something keeps deleting this node's copies of the container's files.");
        return EVENT_WORKER_FAILED;
    }
    container->localised_twice = true;
    return EVENT_COPY_LOST;
}

static void on_step_done(void *data)
{
    NmContainer *container = owner_of(data);
    if (container->workspace.error != NULL) {
        /* A failed disk costs an application no attempt, so a refused user would try for ever. */
        bool refused = error_code(container->workspace.error) == ERROR_DENIED;
        if (!refused) {
            disks_suspect(container->nm->disks);
        }
        container_set_cause(container, refused ? EXIT_STATUS_UNKNOWN : EXIT_STATUS_DISKS_FAILED,
                            container->workspace.error->message);
        container_handle(container, EVENT_WORKER_FAILED);
    } else {
        container_handle(container,
                         container->workspace.lost ? discard_lost_copies(container) : EVENT_READY);
    }
}

static void prepare(NmContainer *container)
{
    run_step(container, workspace_prepare, on_step_done);
}

static void on_localised(const char *failure, void *data)
{
    if (failure != NULL) {
        nm_container_stop(data, EXIT_STATUS_UNKNOWN, failure);
    } else {
        container_handle(data, EVENT_READY);
    }
}

static void localise(NmContainer *container)
{
    LeaseRequest request = {
        .plan = container->workspace.plan,
        .user = container->app->user,
        .app = container->app->id,
        .app_copies = &container->app->copies,
        .roots = (const char *const *)container->workspace.local_roots,
    };
    Lease *earlier = container->lease;
    container->lease = cache_lease(container->nm->cache, &request, on_localised, container);
    g_clear_pointer(&earlier, lease_free);
}

static void on_gpus(const GError *error, void *data)
{
    NmContainer *container = data;
    if (container->stage != STAGE_CLAIMING_GPUS) {
        return;
    }
    if (error == NULL) {
        container_handle(container, EVENT_READY);
    } else {
        bool is_nodes_fault = error_code(error) == ERROR_LIMIT;
        nm_container_stop(container, is_nodes_fault ? EXIT_STATUS_ABORTED : EXIT_STATUS_UNKNOWN,
                          error->message);
    }
}

static void claim_gpus(NmContainer *container)
{
    const NodeManager *nm = container->nm;
    if (nm->gpus == NULL || container->gpus != NULL) {
        container_handle(container, EVENT_READY);
        return;
    }
    int place = resource_types_find(conf_resource_types(nm->conf), GPU_RESOURCE);
    container->gpus = gpu_claim_new(nm->gpus, container->id, container->resource.amount[place],
                                    on_gpus, container);
}

static void on_enclosed(const GError *error, void *data)
{
    if (error != NULL) {
        nm_container_stop(data, EXIT_STATUS_NOT_LAUNCHED, error->message);
    } else {
        container_handle(data, EVENT_READY);
    }
}

/* The kernel may have ended it already, and then only the cause is missing. */
static void on_exceeded(const char *cause, void *data)
{
    container_set_cause(data, EXIT_STATUS_EXCEEDED_PMEM, cause);
    nm_container_stop(data, EXIT_STATUS_EXCEEDED_PMEM, cause);
}

static void conclude(const char *remark, void *data);

static const EnclosureEvents ENCLOSURE_EVENTS = {on_enclosed, on_exceeded, conclude};

static void enclose(NmContainer *container)
{
    if (container->enclosure == NULL) {
        container->enclosure =
            enclosure_new(container->nm, container->id, &ENCLOSURE_EVENTS, container);
        if (container->enclosure != NULL) {
            enclosure_build(container->enclosure, &container->resource,
                            gpu_claim_denied(container->gpus));
            return;
        }
    }
    container_handle(container, EVENT_READY);
}

static void furnish(NmContainer *container)
{
    Workspace *workspace = &container->workspace;
    g_strfreev(workspace->copies);
    g_free(workspace->counters);
    workspace->copies = lease_paths(container->lease);
    workspace->counters = lease_counters(container->lease);
    if (container->gpus != NULL) {
        bool is_fenced = container->nm->hierarchy->of[CONTROLLER_DEVICES].directory != NULL;
        workspace->gpu_variables =
            gpu_claim_variables(container->gpus, is_fenced, container->arena);
    }
    run_step(container, workspace_furnish, on_step_done);
}

static void on_shim_exit(const char *complaint, void *data)
{
    NmContainer *container = data;
    if (complaint[0] != '\0') {
        container_add_diagnostics(container, complaint);
    }
    g_clear_pointer(&container->shim, shim_free);
    container_handle(container, EVENT_EXITED);
}

static void on_launch_recorded(const GError *error, void *data)
{
    NmContainer *container = data;
    if (error != NULL) {
        nm_container_stop(container, EXIT_STATUS_DISKS_FAILED, error->message);
    } else if (container->shim != NULL) {
        shim_release(container->shim);
    }
}

/* From here on the shim's own record can tell a later run whether the program ever ran. */
static void on_shim_ready(void *data)
{
    NmContainer *container = data;
    container->may_have_run = true;
    keep_container(container);
    g_clear_pointer(&container->spec, g_bytes_unref);
    state_sync(container->nm->state, on_launch_recorded, container);
}

static void launch(NmContainer *container)
{
    if (container->accepted_us != 0) {
        histogram_add(&container->nm->counts.launches,
                      (double)(clock_monotonic_us() - container->accepted_us));
    }
    if (container->workspace.adopted) {
        return;
    }
    const NodeManager *nm = container->nm;
    g_autofree char *record = layout_record(container->id);
    g_autofree char *path = g_build_filename(workspace_root(&container->workspace), record, NULL);
    g_autofree char *directory = workspace_directory(&container->workspace);
    g_auto(GStrv) cgroups = cgroup_doors(nm->hierarchy, container_id_text(container->id).text);
    ShimSpec spec = {
        .launcher = nm->launcher,
        .user = container->app->user,
        .program = nm->shim_program,
        .record = path,
        .grace_ms = conf_int(nm->conf, SETTING_NM_SIGKILL_DELAY_MS),
        .niceness = (int)conf_int(nm->conf, SETTING_NM_PRIORITY_ADJUSTMENT),
        .container = container->id,
        .directory = directory,
        .environment = nm->site->inherited,
        .cgroups = cgroups,
        .on_ready = on_shim_ready,
    };
    g_autoptr(GError) error = NULL;
    container->shim = shim_start(nm->loop, &spec, on_shim_exit, container, &error);
    container->workspace.launched = container->shim != NULL;
    if (container->shim == NULL) {
        container_set_cause(container, EXIT_STATUS_NOT_LAUNCHED, error->message);
        container_handle(container, EVENT_EXITED);
    }
}

static void kill_processes(NmContainer *container)
{
    shim_order(container->shim, SHIM_ORDER_STOP);
}

static void on_concluded(void *data)
{
    NmContainer *container = owner_of(data);
    if (container->workspace.never_ran && container->spec != NULL) {
        container_handle(container, EVENT_FOUND_UNRUN);
        return;
    }
    if (!container->has_cause) {
        container->exit_status = container->workspace.exit_status;
    }
    if (container->workspace.report != NULL) {
        container_add_diagnostics(container, container->workspace.report);
    }
    container_handle(container, EVENT_READY);
}

static void conclude(const char *remark, void *data)
{
    if (remark != NULL) {
        container_add_diagnostics(data, remark);
    }
    run_step(data, workspace_conclude, on_concluded);
}

static void clean(NmContainer *container)
{
    services_end_container(container->nm->services, container->id);
    g_clear_pointer(&container->lease, lease_free);
    if (container->enclosure != NULL) {
        enclosure_close(container->enclosure);
    } else {
        conclude(NULL, container);
    }
}

/* An end that cannot be stored is reported all the same, and the shim's record stays to tell it. */
static void on_end_recorded(const GError *error, void *data)
{
    NmContainer *container = data;
    if (error == NULL && container->workspace.launched) {
        g_autofree char *record = layout_record(container->id);
        janitor_remove(container->nm->janitor,
                       (const char *[]){workspace_root(&container->workspace), NULL}, record, 0);
    }
    container_handle(container, EVENT_READY);
}

static void record_end(NmContainer *container)
{
    keep_container(container);
    state_sync(container->nm->state, on_end_recorded, container);
}

void container_release_launch(NmContainer *container)
{
    g_clear_pointer(&container->shim, shim_free);
    g_clear_pointer(&container->lease, lease_free);
    g_clear_pointer(&container->enclosure, enclosure_free);
    g_clear_pointer(&container->gpus, gpu_claim_free);
    workspace_clear(&container->workspace);
    g_clear_pointer(&container->arena, arena_free);
    g_clear_pointer(&container->spec, g_bytes_unref);
}

static void finish(NmContainer *container)
{
    log_info("%s ended with status %d", container_id_text(container->id).text,
             container->exit_status);
    if (!container->had_ended) {
        container->nm->counts.ended[container_outcome(container->exit_status)]++;
        nm_audit_container_end(container);
    }
    container_release_launch(container);
    g_autofree char *directory = layout_container(container->app->user, container->id);
    nm_discard(container->nm, directory);
    registry_container_done(container->nm->registry, container);
}

void container_enter_stage(NmContainer *container)
{
    static void (*const on_entry[])(NmContainer *) = {
        [STAGE_RECORDING_START] = await_record,
        [STAGE_ANNOUNCING] = announce,
        [STAGE_PREPARING] = prepare,
        [STAGE_LOCALISING] = localise,
        [STAGE_CLAIMING_GPUS] = claim_gpus,
        [STAGE_ENCLOSING] = enclose,
        [STAGE_FURNISHING] = furnish,
        [STAGE_RUNNING] = launch,
        [STAGE_KILLING] = kill_processes,
        [STAGE_CLEANING] = clean,
        [STAGE_RECORDING_END] = record_end,
        [STAGE_DONE] = finish,
    };
    if (on_entry[container->stage] != NULL) {
        on_entry[container->stage](container);
    }
}

void container_adopt(NmContainer *container, const Pb__KeptContainer *kept, bool rebooted)
{
    NodeManager *nm = container->nm;
    Workspace *workspace = &container->workspace;
    g_strfreev(workspace->local_roots);
    g_strfreev(workspace->log_roots);
    workspace->local_roots = g_strdupv((char *[]){(char *)kept->root, NULL});
    workspace->log_roots = g_strdupv((char **)disks_all(nm->disks, DISKS_LOG));
    workspace->launched = workspace->adopted = container->may_have_run = true;
    workspace->rebooted = rebooted;
    container->gpus =
        nm->gpus != NULL ? gpu_claim_restore(nm->gpus, container->id, kept->gpus) : NULL;
    container->enclosure = enclosure_new(nm, container->id, &ENCLOSURE_EVENTS, container);
    container->shim = shim_adopt(nm->loop, kept->root, container->id, on_shim_exit, container);
    if (container->shim == NULL) {
        container_handle(container, EVENT_EXITED);
        return;
    }
    log_info("Adopted %s", container_id_text(container->id).text);
    container->lease = cache_lease_again(nm->cache, kept->copies, kept->n_copies);
    enclosure_resize(container->enclosure, &container->resource);
    container_handle(container, EVENT_ADOPTED);
    announce(container);
    if (container->has_cause) {
        container_handle(container, EVENT_STOP);
    }
}
