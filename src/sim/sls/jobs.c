/* A job of an SLS trace, which asks for its tasks as the simulated master of its type would. */
#include "sim/sls/internal.h"

#include <string.h>

/* Hadoop's simulated masters use these, whatever container.priority says. */
enum {
    USUAL_PRIORITY = 20,
    REDUCE_PRIORITY = 10,
};

typedef enum {
    JOB_MAPREDUCE, /* all maps, and then all reduces */
    JOB_DAG,       /* each task after its own delay */
    JOB_STREAM,    /* each task is kept running for as long as the job lasts */
} JobType;

typedef struct {
    SlsReader *reader;
    Arena *arena;
    JobType type;
    int64_t length_ms;
} Job;

static const char *const JOB_KEYS[] = {
    "am.type",   "yarn.sls.am.type", "job.id",     "job.user",  "job.queue.name",
    "job.count", "job.start.ms",     "job.end.ms", "job.tasks", "job.label.expression",
    "num.nodes", "num.racks",        NULL,
};

static const char *const TASK_KEYS[] = {
    "count",
    "duration.ms",
    "container.duration.ms",
    "container.start.ms",
    "container.end.ms",
    "container.host",
    "container.type",
    "container.priority",
    "container.allocation.id",
    "container.execution.type",
    "container.request.delay",
    NULL,
};

static bool read_duration(const json_t *task, int64_t *duration, GError **error)
{
    int64_t start = -1;
    int64_t end = -1;
    if (!sls_number(task, "container.start.ms", -1, INT64_MAX, &start, error) ||
        !sls_number(task, "container.end.ms", -1, INT64_MAX, &end, error)) {
        return false;
    }
    *duration = start >= 0 && end >= 0 ? end - start : 0;
    return sls_number(task, "duration.ms", 1, WORKLOAD_MAX_MS, duration, error) &&
           sls_number(task, "container.duration.ms", 1, WORKLOAD_MAX_MS, duration, error) &&
           (*duration > 0 ||
            fail(error, ERROR_INVALID,
                 "it needs a \"container.duration.ms\", or a \"container.end.ms\" that is after "
                 "its \"container.start.ms\""));
}

/* "/RACK/HOST", where the rack may have several levels. */
static bool read_host(const Job *job, const json_t *task, TaskGroup *group, GError **error)
{
    const char *path = NULL;
    if (!sls_text(task, "container.host", job->arena, &path, error)) {
        return false;
    }
    if (path == NULL) {
        return true;
    }
    const char *slash = strrchr(path, '/');
    if (path[0] != '/' || slash == path || slash[1] == '\0') {
        return fail(error, ERROR_INVALID,
                    "\"container.host\" must be /RACK/HOST, and not \"%.100s\"", path);
    }
    const char **places = arena_array(job->arena, const char *, 3);
    places[0] = slash + 1;
    places[1] = arena_strndup(job->arena, path, (size_t)(slash - path));
    group->places = places;
    return sls_imply_node(job->reader, places[0], places[1], error);
}

static bool check_guaranteed(const Job *job, const json_t *task, GError **error)
{
    const char *type = "GUARANTEED";
    return sls_text(task, "container.execution.type", job->arena, &type, error) &&
           (g_str_equal(type, "GUARANTEED") ||
            fail(error, ERROR_UNSUPPORTED,
                 "\"container.execution.type\" is \"%.100s\", but Weft has only GUARANTEED "
                 "containers",
                 type));
}

static bool read_turn(const Job *job, const json_t *task, TaskGroup *group, GError **error)
{
    const char *type = "map";
    int64_t delay = 0;
    if (!sls_text(task, "container.type", job->arena, &type, error) ||
        !sls_number(task, "container.request.delay", INT64_MIN, WORKLOAD_MAX_MS, &delay, error)) {
        return false;
    }
    group->priority = USUAL_PRIORITY;
    if (job->type == JOB_DAG) {
        group->delay_ms = MAX(delay, 0);
    } else if (job->type == JOB_STREAM) {
        group->duration_ms = range_of(job->length_ms);
    } else if (g_str_equal(type, "reduce")) {
        group->stage = 1;
        group->priority = REDUCE_PRIORITY;
    } else if (!g_str_equal(type, "map")) {
        return fail(error, ERROR_INVALID,
                    "\"container.type\" must be \"map\" or \"reduce\", and not \"%.100s\"", type);
    }
    return true;
}

static bool read_task(const Job *job, json_t *task, TaskGroup *group, GError **error)
{
    SlsReader *reader = job->reader;
    int64_t count = 1;
    int64_t duration = 0;
    if (!sls_check_keys(reader, task, TASK_KEYS, "container.", error) ||
        !sls_number(task, "count", 0, WORKLOAD_MAX_GROUP_TASKS, &count, error) ||
        !read_duration(task, &duration, error)) {
        return false;
    }
    group->count = range_of(MAX(count, 1));
    group->duration_ms = range_of(duration);
    group->size = sls_size(reader, task, "container.", &reader->task_size, job->arena, error);
    return group->size != NULL && check_guaranteed(job, task, error) &&
           read_turn(job, task, group, error) && read_host(job, task, group, error) &&
           workload_check_tasks(reader->workload, group, error);
}

static bool read_tasks(const Job *job, const json_t *tasks, AppGroup *app, GError **error)
{
    app->group_count = json_array_size(tasks);
    if (app->group_count == 0) {
        return fail(error, ERROR_INVALID, "\"job.tasks\" must be a list of at least one task");
    }
    TaskGroup *groups = arena_array(job->arena, TaskGroup, app->group_count);
    app->groups = groups;
    for (size_t i = 0; i < app->group_count; i++) {
        if (!read_task(job, json_array_get(tasks, i), &groups[i], error)) {
            g_prefix_error(error, "task %zu: ", i + 1);
            return false;
        }
    }
    return true;
}

/* Hadoop documents the first key, and reads the second. */
static bool read_type(Job *job, const json_t *object, GError **error)
{
    static const char *const NAMES[] = {
        [JOB_MAPREDUCE] = "mapreduce", [JOB_DAG] = "dag", [JOB_STREAM] = "stream"};
    const char *name = NAMES[JOB_MAPREDUCE];
    if (!sls_text(object, "am.type", job->arena, &name, error) ||
        !sls_text(object, "yarn.sls.am.type", job->arena, &name, error)) {
        return false;
    }
    for (size_t type = 0; type < G_N_ELEMENTS(NAMES); type++) {
        if (g_str_equal(name, NAMES[type])) {
            job->type = (JobType)type;
            return true;
        }
    }
    return fail(error, ERROR_UNSUPPORTED,
                "Weft simulates masters of the types mapreduce, dag and stream, and not \"%.100s\"",
                name);
}

static bool read_times(Job *job, const json_t *object, AppGroup *app, GError **error)
{
    int64_t end = 0;
    int64_t copies = 1;
    if (!sls_number(object, "job.start.ms", 0, WORKLOAD_MAX_MS, &app->arrives_ms, error) ||
        !sls_number(object, "job.end.ms", -1, WORKLOAD_MAX_MS, &end, error) ||
        !sls_number(object, "job.count", 0, WORKLOAD_MAX_APPS, &copies, error)) {
        return false;
    }
    app->copies = (int)copies;
    job->length_ms = end - app->arrives_ms;
    return job->type != JOB_STREAM || job->length_ms > 0 ||
           fail(error, ERROR_INVALID, "a stream needs a \"job.end.ms\" that is after its start");
}

static bool read_app(Job *job, json_t *object, AppGroup *app, GError **error)
{
    SlsReader *reader = job->reader;
    if (!sls_check_keys(reader, object, JOB_KEYS, "am.", error)) {
        return false;
    }
    app->master_size = sls_size(reader, object, "am.", &reader->master_size, job->arena, error);
    return app->master_size != NULL &&
           sls_text(object, "job.user", job->arena, &app->user, error) &&
           sls_text(object, "job.queue.name", job->arena, &app->queue, error) &&
           sls_text(object, "job.label.expression", job->arena, &app->label, error) &&
           read_type(job, object, error) && read_times(job, object, app, error) &&
           read_tasks(job, json_object_get(object, "job.tasks"), app, error);
}

bool sls_read_job(SlsReader *reader, json_t *job, Arena *arena, GError **error)
{
    AppGroup app = {.name = "job", .user = "default"};
    if (!sls_text(job, "job.id", arena, &app.name, error)) {
        return false;
    }
    if (!read_app(&(Job){.reader = reader, .arena = arena}, job, &app, error) ||
        !workload_add_apps(reader->workload, &app, error)) {
        g_prefix_error(error, "%.100s: ", app.name);
        return false;
    }
    return true;
}
