/*
 * The outcomes as JSON, with every figure and series. docs/simulation-output.md names the members.
 */
#include "cli/print.h"
#include "cli/simulate/output.h"

#include <math.h>

static json_t *series_json(const Outcome *outcome, const double *series)
{
    json_t *list = json_array();
    for (size_t i = 0; i < outcome->point_count; i++) {
        json_array_append_new(list, json_real(series[i]));
    }
    return list;
}

static json_t *waits_json(const WaitSummary *waits)
{
    return json_pack("{sI sI sI sI sI sI}", "count", (json_int_t)waits->count, "meanMs",
                     llround(waits->mean_ms), "p50Ms", (json_int_t)waits->p50_ms, "p90Ms",
                     (json_int_t)waits->p90_ms, "p99Ms", (json_int_t)waits->p99_ms, "longestMs",
                     (json_int_t)waits->longest_ms);
}

static json_t *lost_json(const LostWork *lost)
{
    return json_pack("{sI sI sf sf}", "containers", (json_int_t)lost->containers, "masters",
                     (json_int_t)lost->masters, "memorySeconds", lost->memory_mb_seconds,
                     "vcoreSeconds", lost->vcore_seconds);
}

static json_t *figures_json(const Figures *figures)
{
    json_t *reasons = json_object();
    for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        if (figures->wait_seconds[kind] > 0) {
            json_object_set_new(reasons, wait_kind_name(kind),
                                json_real(figures->wait_seconds[kind]));
        }
    }
    return json_pack("{si si sI so so so so so}", "apps", figures->apps, "appsFinished",
                     figures->apps_finished, "meanAppMs", llround(figures->mean_app_ms), "waits",
                     waits_json(&figures->waits), "masterWaits", waits_json(&figures->master_waits),
                     "waitSeconds", reasons, "preempted", lost_json(&figures->preempted),
                     "lostWithNodes", lost_json(&figures->lost_with_nodes));
}

static json_t *queue_json(const Outcome *outcome, size_t index)
{
    const QueueOutcome *queue = &outcome->queues[index];
    json_t *shares = json_array();
    for (size_t i = 0; i < queue->share_count; i++) {
        const ShareOutcome *share = &queue->shares[i];
        json_array_append_new(shares, json_pack("{so sf so}", "partition",
                                                json_text(share->partition), "mean", share->mean,
                                                "series", series_json(outcome, share->series)));
    }
    json_t *json = json_pack("{so}", "path", json_text(queue->path));
    json_auto_t *figures = figures_json(&queue->figures);
    json_object_update(json, figures);
    json_object_set_new(json, "shares", shares);
    json_object_set_new(json, "waiting", series_json(outcome, queue->waiting));
    return json;
}

static json_t *partition_json(const Outcome *outcome, size_t index)
{
    const PartitionOutcome *partition = &outcome->partitions[index];
    json_t *types = json_array();
    for (int type = 0; type < outcome->types.count; type++) {
        json_array_append_new(
            types, json_pack("{so sI sf}", "name", json_text(outcome->types.type[type].name),
                             "capacity", (json_int_t)partition->capacity.amount[type],
                             "utilisation", partition->utilisation_by_type[type]));
    }
    return json_pack("{so si sf so so}", "name", json_text(partition->name), "nodes",
                     partition->node_count, "utilisation", partition->utilisation, "resources",
                     types, "series", series_json(outcome, partition->series));
}

static json_t *time_json(int64_t time)
{
    return time == NOT_REACHED ? json_null() : json_integer(time);
}

static json_t *app_json(const Outcome *outcome, size_t index)
{
    const AppOutcome *app = &outcome->apps[index];
    return json_pack(
        "{so so so ss so so so so so so sI sI}", "name", json_text(app->name), "user",
        json_text(app->user), "queue", json_text(app->queue), "fate", fate_name(app->fate), "cause",
        app->cause != NULL ? json_text(app->cause) : json_null(), "submittedMs",
        time_json(app->submitted_ms), "startedMs", time_json(app->started_ms), "firstTaskMs",
        time_json(app->first_task_ms), "endedMs", time_json(app->ended_ms), "startRank",
        app->start_rank > 0 ? json_integer(app->start_rank) : json_null(), "containers",
        (json_int_t)app->containers, "preempted", (json_int_t)app->preempted);
}

static json_t *list_json(const Outcome *outcome, size_t count,
                         json_t *(*item)(const Outcome *, size_t))
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, item(outcome, i));
    }
    return list;
}

static json_t *run_json(const Run *run)
{
    const Outcome *outcome = run->outcome;
    return json_pack("{so ss sI ss sI sI so so so so}", "name", json_text(run->name), "policy",
                     outcome->policy, "seed", (json_int_t)outcome->seed, "ending",
                     ending_name(outcome->ending), "durationMs", (json_int_t)outcome->duration_ms,
                     "stepMs", (json_int_t)outcome->step_ms, "total", figures_json(&outcome->total),
                     "queues", list_json(outcome, outcome->queue_count, queue_json), "partitions",
                     list_json(outcome, outcome->partition_count, partition_json), "apps",
                     list_json(outcome, outcome->app_count, app_json));
}

void output_json(const Run *runs, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, run_json(&runs[i]));
    }
    json_auto_t *document = json_pack("{so}", "runs", list);
    print_json(document);
}
