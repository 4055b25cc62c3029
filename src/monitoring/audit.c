#include "monitoring/audit.h"

#include "os/log.h"
#include "os/refusals.h"
#include "os/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct AuditLog {
    const char *logger;
    char *path;         /* NULL for the daemon's log */
    WorkerPool *worker; /* likewise */
    GString *backlog;
    bool is_writing;
};

typedef struct {
    AuditLog *log; /* which outlives its worker */
    GString *lines;
    bool was_tried;
    GError *error;
} Batch;

/* ---- The file ---- */

/* One write() takes all, unless the disk is full; so two daemons may share a file. */
static bool append_to_file(const char *path, const GString *lines, GError **error)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0640);
    if (fd < 0) {
        return fail_errno(error, "cannot open the audit log %s", path);
    }
    errno = ENOSPC; /* for a write that is cut short, which sets none */
    bool is_written = write(fd, lines->str, lines->len) == (ssize_t)lines->len ||
                      fail_errno(error, "cannot write the audit log %s", path);
    close(fd);
    return is_written;
}

static void write_batch(void *data)
{
    Batch *batch = data;
    batch->was_tried = true;
    append_to_file(batch->log->path, batch->lines, &batch->error);
}

static void release_batch(void *data)
{
    g_autofree Batch *batch = data;
    if (!batch->was_tried) {
        write_batch(batch);
    }
    if (batch->error != NULL) {
        log_warn("%s; its lines follow here", batch->error->message);
        log_put_lines(batch->lines);
        g_error_free(batch->error);
    }
    g_string_free(batch->lines, true);
}

static Batch *take_backlog(AuditLog *log)
{
    Batch batch = {.log = log, .lines = log->backlog};
    log->backlog = g_string_new(NULL);
    return g_memdup2(&batch, sizeof batch);
}

static void on_written(void *data);

static void write_backlog(AuditLog *log)
{
    if (!log->is_writing && log->backlog->len > 0) {
        log->is_writing = true;
        worker_submit(log->worker, &(JobSteps){write_batch, on_written, release_batch},
                      take_backlog(log));
    }
}

static void on_written(void *data)
{
    AuditLog *log = ((Batch *)data)->log;
    log->is_writing = false;
    write_backlog(log);
}

AuditLog *audit_log_new(Loop *loop, const Conf *conf, const char *logger, GError **error)
{
    g_autoptr(AuditLog) log = g_new(AuditLog, 1);
    *log = (AuditLog){.logger = logger, .backlog = g_string_new(NULL)};
    const char *path = conf_text(conf, SETTING_AUDIT_FILE);
    if (*path != '\0') {
        if (!append_to_file(path, log->backlog, error)) {
            g_prefix_error(error, "%s: ", setting_name(SETTING_AUDIT_FILE));
            return NULL;
        }
        log->path = g_strdup(path);
        log->worker = worker_pool_new(loop, 1);
    }
    return g_steal_pointer(&log);
}

void audit_log_free(AuditLog *log)
{
    if (log == NULL) {
        return;
    }
    g_clear_pointer(&log->worker, worker_pool_free);
    if (log->backlog->len > 0) {
        release_batch(take_backlog(log));
    }
    g_string_free(log->backlog, true);
    g_free(log->path);
    g_free(log);
}

/* ---- A line ---- */

static void add_field(GString *line, const char *key, const char *value)
{
    if (value == NULL || *value == '\0') {
        return;
    }
    g_autofree char *start = g_strndup(value, strnlen(value, AUDIT_MAX_VALUE_BYTES));
    g_autoptr(GString) text = g_string_new(start);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "=", "\\x3d", 0);
    g_string_append_printf(line, "%s=", key);
    log_append_escaped(line, text->str);
    g_string_append(line, value[strlen(start)] != '\0' ? "...\t" : "\t");
}

static void add_fields(GString *line, const AuditEvent *event)
{
    add_field(line, "USER", event->user != NULL && *event->user != '\0' ? event->user : "UNKNOWN");
    add_field(line, "IP", event->address);
    add_field(line, "OPERATION", event->operation);
    add_field(line, "TARGET", event->target);
    add_field(line, "RESULT", event->failure == NULL ? "SUCCESS" : "FAILURE");
    add_field(line, "DESCRIPTION", event->failure);
    add_field(line, "APPID", event->app.text);
    add_field(line, "APPATTEMPTID", event->attempt.text);
    add_field(line, "CONTAINERID", event->container.text);
    add_field(line, "QUEUENAME", event->queue);
    add_field(line, "REALUSER", event->real_user);
    add_field(line, "DETAILS", event->details);
    line->str[line->len - 1] = '\n';
}

void audit_record(AuditLog *log, const AuditEvent *event)
{
    LogLevel level = event->failure == NULL ? LOG_LEVEL_INFO : LOG_LEVEL_WARN;
    if (log->path == NULL && !log_is_enabled(level)) {
        return;
    }
    /* A failed login is all that a stranger can put here. */
    if (event->failure != NULL && event->user == NULL && event->address != NULL &&
        !refusals_admit(event->address)) {
        return;
    }
    g_autoptr(GString) line = log_begin_line(level);
    g_string_append_printf(line, "%s: ", log->logger);
    add_fields(line, event);
    if (log->path == NULL || log->backlog->len > AUDIT_MAX_BACKLOG_BYTES) {
        log_put_lines(line);
        return;
    }
    g_string_append_len(log->backlog, line->str, (gssize)line->len);
    write_backlog(log);
}

/* ---- Callers ---- */

bool audit_is_refusal(const GError *error)
{
    return error != NULL &&
           (error_code(error) == ERROR_DENIED || error_code(error) == ERROR_BAD_TOKEN);
}

AuditEvent audit_event_of_call(const RpcCall *call, const GError *error)
{
    return (AuditEvent){
        .user = call->caller.user,
        .real_user = call->caller.real_user,
        .address = arena_strdup(call->arena, socket_address_numeric(&call->caller.address).host),
        .failure = error != NULL ? error->message : NULL,
    };
}

/* The query is left out: what is passed on to a master may hold its secrets. */
AuditEvent audit_event_of_request(const HttpRequest *request, const GError *error, Arena *arena)
{
    const HttpRoute *route = http_matched_route(request);
    const char *target = http_target(request);
    return (AuditEvent){
        .user = http_user(request),
        .real_user = http_real_user(request),
        .address = http_peer(request),
        .operation = route != NULL && route->method != METHOD_GET ? "HTTP Change" : "HTTP Request",
        .failure = error != NULL ? error->message : NULL,
        .details = arena_printf(arena, "%.*s", (int)strcspn(target, "?"), target),
    };
}

bool audit_wants_request(const HttpRequest *request, const GError *error)
{
    const HttpRoute *route = http_matched_route(request);
    return audit_is_refusal(error) || (route != NULL && route->method != METHOD_GET);
}
