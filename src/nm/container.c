/* A container's life cycle, and the ways into it. */
#include "core/exit_status.h"
#include "model/life_cycle.h"
#include "nm/container_parts.h"
#include "nm/keep.h"
#include "os/clock.h"
#include "os/log.h"
#include "proto/build.h"
#include "proto/convert.h"

/* Every way ends in STAGE_CLEANING, the one teardown, if not in this run then in an earlier one. */
static const Transition transitions[] = {
    {STAGE_NEW, EVENT_READY, STAGE_RECORDING_START},
    {STAGE_NEW, EVENT_STOP, STAGE_CLEANING},
    {STAGE_NEW, EVENT_ADOPTED, STAGE_RUNNING},
    {STAGE_NEW, EVENT_EXITED, STAGE_CLEANING},
    {STAGE_NEW, EVENT_FOUND_ENDED, STAGE_DONE},

    {STAGE_RECORDING_START, EVENT_READY, STAGE_ANNOUNCING},
    {STAGE_RECORDING_START, EVENT_WORKER_FAILED, STAGE_CLEANING},
    {STAGE_RECORDING_START, EVENT_STOP, STAGE_ABORTING},

    {STAGE_ANNOUNCING, EVENT_READY, STAGE_PREPARING},
    {STAGE_ANNOUNCING, EVENT_STOP, STAGE_CLEANING},

    {STAGE_PREPARING, EVENT_READY, STAGE_LOCALISING},
    {STAGE_PREPARING, EVENT_WORKER_FAILED, STAGE_CLEANING},
    {STAGE_PREPARING, EVENT_STOP, STAGE_ABORTING},

    {STAGE_LOCALISING, EVENT_READY, STAGE_CLAIMING_GPUS},
    {STAGE_LOCALISING, EVENT_STOP, STAGE_CLEANING},

    {STAGE_CLAIMING_GPUS, EVENT_READY, STAGE_ENCLOSING},
    {STAGE_CLAIMING_GPUS, EVENT_STOP, STAGE_CLEANING},

    {STAGE_ENCLOSING, EVENT_READY, STAGE_FURNISHING},
    {STAGE_ENCLOSING, EVENT_STOP, STAGE_CLEANING},

    {STAGE_FURNISHING, EVENT_READY, STAGE_RUNNING},
    {STAGE_FURNISHING, EVENT_COPY_LOST, STAGE_PREPARING},
    {STAGE_FURNISHING, EVENT_WORKER_FAILED, STAGE_CLEANING},
    {STAGE_FURNISHING, EVENT_STOP, STAGE_ABORTING},

    {STAGE_ABORTING, EVENT_READY, STAGE_CLEANING},
    {STAGE_ABORTING, EVENT_COPY_LOST, STAGE_CLEANING},
    {STAGE_ABORTING, EVENT_WORKER_FAILED, STAGE_CLEANING},

    {STAGE_RUNNING, EVENT_EXITED, STAGE_CLEANING},
    {STAGE_RUNNING, EVENT_STOP, STAGE_KILLING},
    {STAGE_KILLING, EVENT_EXITED, STAGE_CLEANING},

    {STAGE_CLEANING, EVENT_READY, STAGE_RECORDING_END},
    {STAGE_CLEANING, EVENT_FOUND_UNRUN, STAGE_NEW},
    {STAGE_RECORDING_END, EVENT_READY, STAGE_DONE},
};

void container_add_diagnostics(NmContainer *container, const char *text)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T");
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *all = container->diagnostics;
    g_string_append_printf(all, "[%s.%03d]%s\n", time, g_date_time_get_microsecond(now) / 1000,
                           valid);
    int64_t excess =
        g_utf8_strlen(all->str, -1) - conf_int(container->nm->conf, SETTING_NM_DIAGNOSTICS_SIZE);
    if (excess > 0) {
        g_string_erase(all, 0, g_utf8_offset_to_pointer(all->str, excess) - all->str);
    }
}

void container_set_cause(NmContainer *container, int exit_status, const char *cause)
{
    if (!container->has_cause) {
        container->has_cause = true;
        container->exit_status = exit_status;
        container_add_diagnostics(container, cause);
        keep_container(container);
        log_info("Ending %s: %s", container_id_text(container->id).text, cause);
    }
}

static void set_up_workspace(NmContainer *container)
{
    const NodeManager *nm = container->nm;
    container->workspace = (Workspace){
        .conf = nm->conf,
        .launcher = nm->launcher,
        .site = nm->site,
        .user = container->app->user,
        .id = container->id,
        .address = &nm->address,
        .web_address = &nm->web_address,
        .log_mode = nm->log_mode,
        .local_roots = disks_usable(nm->disks, DISKS_LOCAL),
        .log_roots = disks_usable(nm->disks, DISKS_LOG),
    };
}

static void start_again(NmContainer *container)
{
    g_autoptr(Arena) scratch = arena_new();
    const Pb__LaunchSpec *spec =
        container->spec == NULL
            ? NULL
            : proto_decode(scratch, launch_spec, blob_of_bytes(container->spec), NULL);
    container_release_launch(container);
    set_up_workspace(container);
    container->may_have_run = false;

    g_autoptr(Arena) arena = arena_new();
    const LaunchPlan *plan = spec != NULL ? launch_plan_new(arena, spec, NULL) : NULL;
    if (plan == NULL || container->token_expiry_time < clock_wall_ms()) {
        nm_container_stop(container, EXIT_STATUS_ABORTED,
                          "The NodeManager stopped before it had launched the container, and can "
                          "no longer do so.");
    } else {
        nm_container_start(container, spec, g_steal_pointer(&arena), plan);
    }
}

void container_handle(NmContainer *container, ContainerEvent event)
{
    if (!life_cycle_step(transitions, G_N_ELEMENTS(transitions), &container->stage, event)) {
        return;
    }
    if (container->stage == STAGE_NEW) {
        start_again(container);
    } else {
        container_enter_stage(container);
    }
}

NmContainer *nm_container_new(NmApp *app, const ContainerClaims *claims)
{
    NodeManager *nm = app->nm;
    NmContainer *container = g_new(NmContainer, 1);
    *container = (NmContainer){
        .nm = nm,
        .app = app,
        .id = claims->id,
        .resource = claims->resource,
        .priority = claims->priority,
        .is_master = claims->is_master,
        .request_id = claims->request_id,
        .version = claims->version,
        /* An earlier run may have stopped before it could report it. */
        .increase = claims->version > 0 ? INCREASE_TO_SEND : INCREASE_NONE,
        .creation_time = claims->creation_time,
        .token_expiry_time = claims->expiry_time,
        .partition = g_strdup(claims->partition),
        .exit_status = EXIT_STATUS_UNKNOWN,
        .diagnostics = g_string_new(NULL),
    };
    set_up_workspace(container);
    return container;
}

void nm_container_start(NmContainer *container, const Pb__LaunchSpec *spec, Arena *arena,
                        const LaunchPlan *plan)
{
    log_info("Starting %s for %s", container_id_text(container->id).text, container->app->user);
    container->arena = arena;
    container->accepted_us = clock_monotonic_us();
    container->nm->counts.started++;
    container->workspace.plan = plan;
    container->spec = container->nm->state != NULL ? proto_encode_bytes(spec) : NULL;
    keep_container(container);
    Health health = disks_health(container->nm->disks);
    if (plan->obstacle != NULL) {
        nm_container_stop(container, EXIT_STATUS_UNKNOWN, plan->obstacle);
    } else if (!health.healthy) {
        nm_container_stop(container, EXIT_STATUS_DISKS_FAILED, health.report);
    } else {
        container_handle(container, EVENT_READY);
    }
}

void nm_container_restore(NmContainer *container, const Pb__KeptContainer *kept, bool rebooted)
{
    g_string_assign(container->diagnostics, kept->diagnostics);
    if (kept->has_exit_status) {
        container->has_cause = true;
        container->exit_status = kept->exit_status;
    } else if (kept->has_launch) {
        container->spec = g_bytes_new(kept->launch.data, kept->launch.len);
    }
    if (kept->phase == PB__KEPT_CONTAINER__PHASE__ENDED) {
        container->had_ended = true;
        container_handle(container, EVENT_FOUND_ENDED);
    } else if (kept->phase == PB__KEPT_CONTAINER__PHASE__LAUNCHED) {
        container_adopt(container, kept, rebooted);
    } else if (container->has_cause) {
        container_handle(container, EVENT_STOP);
    } else {
        start_again(container);
    }
}

bool nm_container_is_launching(const NmContainer *container)
{
    return container->stage == STAGE_RECORDING_START ||
           (container->stage == STAGE_RUNNING && !shim_is_released(container->shim));
}

void nm_container_free(NmContainer *container)
{
    container_release_launch(container);
    link_remove(&container->in_app);
    g_string_free(container->diagnostics, TRUE);
    g_free(container->partition);
    g_free(container);
}

void nm_container_stop(NmContainer *container, int exit_status, const char *cause)
{
    g_clear_pointer(&container->spec, g_bytes_unref);
    if (container->stage < STAGE_CLEANING) {
        container_set_cause(container, exit_status, cause);
        container_handle(container, EVENT_STOP);
    }
}

void nm_container_signal(NmContainer *container, Pb__SignalRequest__Command command)
{
    static const int orders[] = {
        [PB__SIGNAL_REQUEST__COMMAND__THREAD_DUMP] = SHIM_ORDER_QUIT,
        [PB__SIGNAL_REQUEST__COMMAND__GRACEFUL_SHUTDOWN] = SHIM_ORDER_TERM,
        [PB__SIGNAL_REQUEST__COMMAND__FORCEFUL_SHUTDOWN] = SHIM_ORDER_KILL,
    };
    if (container->shim != NULL) {
        shim_order(container->shim, orders[command]);
    }
}

static Pb__ContainerStatus__Stage stage_to_proto(Stage stage)
{
    if (stage < STAGE_RUNNING) {
        return PB__CONTAINER_STATUS__STAGE__SCHEDULED;
    }
    if (stage < STAGE_CLEANING) {
        return PB__CONTAINER_STATUS__STAGE__RUNNING;
    }
    return stage < STAGE_DONE ? PB__CONTAINER_STATUS__STAGE__COMPLETING
                              : PB__CONTAINER_STATUS__STAGE__DONE;
}

Pb__ContainerStatus *nm_container_status(const NmContainer *container, Arena *arena)
{
    Pb__ContainerStatus *status = proto_new(arena, container_status);
    status->id = container_id_to_proto(arena, container->id);
    status->diagnostics = container->diagnostics->str;
    status->resource =
        resource_to_proto(arena, conf_resource_types(container->nm->conf), &container->resource);
    proto_set(status, state,
              container->stage == STAGE_DONE ? PB__CONTAINER_STATE__CONTAINER_COMPLETE
                                             : PB__CONTAINER_STATE__CONTAINER_RUNNING);
    proto_set(status, exit_status, container->exit_status);
    proto_set(status, execution, PB__EXECUTION__EXECUTION_GUARANTEED);
    proto_set(status, stage, stage_to_proto(container->stage));
    return status;
}
