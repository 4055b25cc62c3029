#include "nm/aggregation/uploader/send.h"

#include "core/string_order.h"
#include "fs/tree.h"
#include "nm/aggregation/uploader/marks.h"
#include "nm/aggregation/uploader/receipt.h"
#include "nm/aggregation/uploader/remote.h"
#include "nm/layout.h"
#include "nm/log_files.h"
#include "proto/build.h"
#include "proto/launch.pb-c.h"

#include <fcntl.h>
#include <string.h>

enum {
    MAX_CONTAINERS = 1000 * 1000 /* of one application in one log directory */
};

/* Either is NULL where there is no pattern. */
typedef struct {
    GRegex *include;
    GRegex *exclude;
} Filter;

/* A log of which something has been sent, now or before. */
typedef struct {
    const char *root;
    ContainerId container;
    const char *name;
    const Pb__LogMark *mark;
    const Pb__LogMark *earlier; /* before this upload, or NULL */
    bool is_complete;           /* its container has ended */
    bool is_damaged;            /* not all of it could be read */
} SentLog;

typedef struct {
    const FsAccess *access;
    const char *root;
    const Pb__SendTask *task;
    Arena *arena;
    Filter regular;
    Filter rolled;
    const Pb__LogMarks *marks;

    RemoteFile *file; /* once there is something to send */
    GArray *sent;
    int64_t count;
    int64_t bytes;
    const char *omission; /* the cause of the first */
} Sending;

/* Which of the filters take a container's logs. */
typedef struct {
    bool regular;
    bool rolled;
} Reach;

static bool compile(const char *pattern, const char *unset, GRegex **regex, GError **error)
{
    /* Hadoop takes a pattern that is not set as none, whatever default its .proto file gives. */
    if (pattern == unset || pattern[0] == '\0') {
        return true;
    }
    g_autoptr(GError) cause = NULL;
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    *regex = g_regex_new(valid, 0, 0, &cause);
    return *regex != NULL ||
           fail(error, ERROR_INVALID, "a pattern in its log aggregation context is malformed: %s",
                cause->message);
}

static bool read_context(Sending *sending, GError **error)
{
    const Pb__LogContext unset = PB__LOG_CONTEXT__INIT;
    const Pb__LogContext *set =
        proto_decode(sending->arena, log_context, sending->task->context, error);
    if (set == NULL || !compile(set->include, unset.include, &sending->regular.include, error) ||
        !compile(set->exclude, unset.exclude, &sending->regular.exclude, error)) {
        return false;
    }
    return sending->task->is_last ||
           (compile(set->rolled_include, unset.rolled_include, &sending->rolled.include, error) &&
            compile(set->rolled_exclude, unset.rolled_exclude, &sending->rolled.exclude, error));
}

static void filter_clear(Filter *filter)
{
    g_clear_pointer(&filter->include, g_regex_unref);
    g_clear_pointer(&filter->exclude, g_regex_unref);
}

static bool passes(const Filter *filter, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return (filter->include == NULL || g_regex_match(filter->include, valid, 0, NULL)) &&
           (filter->exclude == NULL || !g_regex_match(filter->exclude, valid, 0, NULL));
}

/* What cannot be read must not keep back the rest. */
static void omit(Sending *sending, const char *cause)
{
    if (sending->omission == NULL) {
        sending->omission = arena_strdup(sending->arena, cause);
    }
}

static bool append(Sending *sending, SentLog *log, int fd, int64_t from, GError **error)
{
    if (sending->file == NULL) {
        sending->file = remote_file_new(sending->access, sending->root, sending->task, error);
    }
    sending->count++;
    sending->bytes += log->mark->size - from;
    if (sending->file == NULL) {
        return false;
    }
    LogWriter *writer = remote_file_writer(sending->file);
    bool added =
        log_writer_add(writer, log->container, log->name, fd, from, log->mark->size - from, error);
    if (log_writer_damage(writer) != NULL) {
        log->is_damaged = true;
        omit(sending, log_writer_damage(writer)->message);
    }
    return added;
}

static int open_log(const SentLog *log, struct stat *status)
{
    int fd = log_files_open((const char *[]){log->root, NULL}, log->container, log->name,
                            &(LogFile){0}, NULL);
    if (fd >= 0 && fstat(fd, status) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool send_log(Sending *sending, SentLog log, Reach reach, GError **error)
{
    bool is_due = (reach.regular && passes(&sending->regular, log.name)) ||
                  (reach.rolled && passes(&sending->rolled, log.name));
    struct stat status;
    g_auto(Fd) fd = open_log(&log, &status);
    if (fd < 0) {
        if (is_due) {
            omit(sending, arena_printf(sending->arena, "cannot open %s of %s", log.name,
                                       container_id_text(log.container).text));
        }
        return true;
    }
    log.mark = log.earlier = marks_find(sending->marks, log.name, fd, &status);
    if (is_due && (log.earlier == NULL || log.earlier->size < status.st_size)) {
        log.mark = mark_new(sending->arena, log.name, fd, &status);
        if (!append(sending, &log, fd, log.earlier != NULL ? log.earlier->size : 0, error)) {
            return false;
        }
    }
    if (log.mark != NULL) {
        log.name = arena_strdup(sending->arena, log.name);
        g_array_append_val(sending->sent, log);
    }
    return true;
}

/* log_files_list() passes over both of these in silence. */
static void check_directory(Sending *sending, const char *root, ContainerId id)
{
    g_autofree char *path = layout_logs(id);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) names = tree_list(root, path, LOG_FILES_MAX_LISTED + 1, &error);
    if (names == NULL && error_code(error) != ERROR_NOT_FOUND) {
        omit(sending, error->message);
    } else if (names != NULL && g_strv_length(names) > LOG_FILES_MAX_LISTED) {
        omit(sending, arena_printf(sending->arena, "%s/%s has more than %d files", root, path,
                                   LOG_FILES_MAX_LISTED));
    }
}

static bool send_container(Sending *sending, ContainerId id, Reach reach, GError **error)
{
    for (size_t i = 0; i < sending->task->n_log_roots; i++) {
        const char *root = sending->task->log_roots[i];
        if (reach.regular) {
            check_directory(sending, root, id);
        }
        g_autoptr(GArray) files = log_files_list((const char *[]){root, NULL}, id);
        for (guint j = 0; files != NULL && j < files->len; j++) {
            SentLog log = {root, id, g_array_index(files, LogFile, j).name,
                           .is_complete = reach.regular};
            if (!send_log(sending, log, reach, error)) {
                return false;
            }
        }
    }
    return true;
}

static void set_reach(GTree *containers, const char *const *names, size_t count, Reach reach)
{
    for (size_t i = 0; i < count; i++) {
        Reach *found = g_tree_lookup(containers, names[i]);
        if (found != NULL) {
            *found = reach;
        }
    }
}

/* The Reach of each container that has a directory, by its name. */
static GTree *find_containers(Sending *sending, GError **error)
{
    const Pb__SendTask *task = sending->task;
    g_autoptr(GTree) containers = string_tree_new(NULL, NULL);
    g_autoptr(GError) failure = NULL;
    for (size_t i = 0; i < task->n_log_roots; i++) {
        g_autoptr(GError) cause = NULL;
        g_auto(GStrv) names = tree_list(task->log_roots[i], task->app, MAX_CONTAINERS, &cause);
        if (names == NULL && error_code(cause) != ERROR_NOT_FOUND && failure == NULL) {
            failure = g_steal_pointer(&cause);
        }
        for (char **name = names; name != NULL && *name != NULL; name++) {
            g_tree_insert(
                containers, arena_strdup(sending->arena, *name),
                arena_memdup(sending->arena, &(Reach){.regular = task->is_last}, sizeof(Reach)));
        }
    }
    /* One broken disk must not keep back what the others have. */
    if (failure != NULL && g_tree_nnodes(containers) == 0) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    if (failure != NULL) {
        omit(sending, failure->message);
    }
    if (task->is_last) {
        set_reach(containers, task->unwanted, task->n_unwanted, (Reach){0});
    } else {
        set_reach(containers, task->running, task->n_running, (Reach){.rolled = true});
        set_reach(containers, task->ended, task->n_ended, (Reach){.regular = true, .rolled = true});
    }
    return g_steal_pointer(&containers);
}

static bool send_all(Sending *sending, GError **error)
{
    g_autoptr(GTree) containers = find_containers(sending, error);
    if (containers == NULL) {
        return false;
    }
    for (GTreeNode *node = g_tree_node_first(containers); node; node = g_tree_node_next(node)) {
        ContainerId id;
        if (container_id_parse(g_tree_node_key(node), &id, NULL) &&
            g_str_equal(app_id_text(id.attempt.app).text, sending->task->app) &&
            !send_container(sending, id, *(Reach *)g_tree_node_value(node), error)) {
            return false;
        }
    }
    return true;
}

/* A file that is open for writing would fill up unseen. For such a one a read lease is refused. */
static bool remove_if_spent(const SentLog *log)
{
    struct stat status;
    g_auto(Fd) fd = open_log(log, &status);
    if (fd < 0 || (!log->is_complete && fcntl(fd, F_SETLEASE, F_RDLCK) != 0) ||
        fstat(fd, &status) != 0 || status.st_ino != log->mark->inode ||
        status.st_size != log->mark->size) {
        return false;
    }
    g_autofree char *directory = layout_logs(log->container);
    g_autofree char *path = g_build_filename(directory, log->name, NULL);
    return tree_remove(log->root, path, NULL);
}

/* Of the logs that have been sent. With `removes`, those that are spent go, and need none. */
static Pb__LogMarks *collect_marks(const Sending *sending, bool removes)
{
    Pb__LogMarks *marks = proto_new(sending->arena, log_marks);
    for (guint i = 0; i < sending->sent->len; i++) {
        const SentLog *log = &g_array_index(sending->sent, SentLog, i);
        bool is_gone = removes && !log->is_damaged && remove_if_spent(log);
        if (!is_gone && marks->n_marks < MARKS_MAX) {
            proto_append(sending->arena, marks, marks, (Pb__LogMark *)log->mark);
        }
    }
    return marks;
}

static void write_receipt(const Sending *sending, Pb__LogMarks *marks, const char *file)
{
    Pb__LogReceipt *receipt = proto_new(sending->arena, log_receipt);
    receipt->marks = marks;
    receipt->file = file;
    receipt->earlier = proto_new(sending->arena, log_marks);
    for (guint i = 0; i < sending->sent->len && receipt->earlier->n_marks < MARKS_MAX; i++) {
        const SentLog *log = &g_array_index(sending->sent, SentLog, i);
        if (log->earlier != NULL) {
            proto_append(sending->arena, receipt->earlier, marks, (Pb__LogMark *)log->earlier);
        }
    }
    receipt_write(sending->task, receipt);
}

static char *publish_file(const Sending *sending, GError **error)
{
    const char *name = remote_file_finish(sending->file, error);
    if (name == NULL) {
        return NULL;
    }
    write_receipt(sending, collect_marks(sending, false), name);
    return remote_file_publish(sending->file, error);
}

static bool publish(const Sending *sending, Pb__UploadResult *result, GError **error)
{
    g_autoptr(GString) report = g_string_new(NULL);
    if (sending->file != NULL) {
        g_autofree char *url = publish_file(sending, error);
        if (url == NULL) {
            return false;
        }
        g_string_printf(
            report, "Uploaded %" G_GINT64_FORMAT " logs, of %" G_GINT64_FORMAT " bytes, to %s. ",
            sending->count, sending->bytes, url);
    }
    if (sending->omission != NULL) {
        g_string_append_printf(report, "Left out some logs of %s: %s", sending->task->app,
                               sending->omission);
        proto_set(result, is_partial, true);
    }
    result->report = report->len > 0 ? arena_strdup(sending->arena, g_strchomp(report->str)) : NULL;
    Pb__LogMarks *marks = collect_marks(sending, sending->task->remove);
    write_receipt(sending, marks, NULL);
    proto_set(result, marks, proto_encode(sending->arena, marks));
    return true;
}

bool send_logs(const FsAccess *access, const char *root, const Pb__SendTask *task, Arena *arena,
               Pb__UploadResult *result, GError **error)
{
    g_autoptr(GArray) sent = g_array_new(FALSE, FALSE, sizeof(SentLog));
    Sending sending = {
        .access = access,
        .root = root,
        .task = task,
        .arena = arena,
        .marks = receipt_gather_marks(access, task, arena, error),
        .sent = sent,
    };
    bool succeeded = sending.marks != NULL && read_context(&sending, error) &&
                     send_all(&sending, error) && publish(&sending, result, error);
    g_clear_pointer(&sending.file, remote_file_free);
    filter_clear(&sending.regular);
    filter_clear(&sending.rolled);
    return succeeded;
}
