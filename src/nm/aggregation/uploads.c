#include "nm/aggregation/uploads.h"

#include "fs/filesystem.h"
#include "nm/launcher/launcher.h"
#include "os/command.h"
#include "os/fd.h"
#include "proto/build.h"
#include "rpc/security.h"

#include <string.h>

enum {
    MAX_OUTPUT_BYTES = 1024 * 1024,
    MAX_CAUSE_BYTES = 2000,
};

struct Uploads {
    NodeManager *nm;
    const LogLayout *layout;
    char *settings;
    int slots;
    int running;
    List waiting;
    Timer *dispatch;
    bool has_root; /* as far as is known; any failure casts doubt on it */
};

struct Upload {
    Uploads *uploads;
    const char *user;
    const UploadSteps *steps;
    void *data;
    Link link; /* while it waits; otherwise it has a slot */
    Command *command;
    bool makes_root;
};

static void run(Upload *upload);

void upload_cancel(Upload *upload)
{
    if (upload == NULL) {
        return;
    }
    upload->uploads->running -= !link_is_listed(&upload->link);
    timer_soon(upload->uploads->dispatch);
    link_remove(&upload->link);
    command_cancel(upload->command);
    g_free(upload);
}

static void finish(Upload *upload, const Pb__UploadResult *result, const char *failure)
{
    Upload finished = *upload;
    upload->uploads->has_root &= failure == NULL;
    upload_cancel(upload);
    finished.steps->done(result, failure, finished.data);
}

static char *describe_failure(const Conf *conf, const CommandResult *outcome)
{
    if (outcome->timed_out) {
        return g_strdup_printf("it took longer than %s, %" G_GINT64_FORMAT " ms",
                               setting_name(SETTING_NM_LOG_UPLOAD_TIMEOUT_MS),
                               conf_int(conf, SETTING_NM_LOG_UPLOAD_TIMEOUT_MS));
    }
    if (outcome->err[0] == '\0') {
        return g_strdup_printf("weft-upload ended with status %d and no result", outcome->status);
    }
    return g_strchomp(
        g_utf8_make_valid(outcome->err, (gssize)strnlen(outcome->err, MAX_CAUSE_BYTES)));
}

static void on_program_end(const CommandResult *outcome, void *data)
{
    Upload *upload = data;
    upload->command = NULL;
    g_autoptr(Arena) arena = arena_new();
    size_t size;
    g_autofree guchar *bytes = g_base64_decode(outcome->out, &size);
    const Pb__UploadResult *result =
        outcome->status == 0 ? proto_decode(arena, upload_result, blob_of(bytes, size), NULL)
                             : NULL;
    if (result == NULL) {
        g_autofree char *failure = describe_failure(upload->uploads->nm->conf, outcome);
        finish(upload, NULL, failure);
    } else if (upload->makes_root) {
        upload->uploads->has_root = true;
        run(upload);
    } else {
        finish(upload, result, NULL);
    }
}

static Blob write_task(const Upload *upload, Arena *arena)
{
    const Uploads *uploads = upload->uploads;
    const char *group = conf_text(uploads->nm->conf, SETTING_NM_LOG_REMOTE_GROUP);
    Pb__UploadTask *task = proto_new(arena, upload_task);
    task->settings = uploads->settings;
    task->root = uploads->layout->root;
    task->group = group[0] != '\0' ? group : NULL;
    const KerberosLogin *login = rpc_security_or_open(uploads->nm->security)->login;
    if (login != NULL && (upload->makes_root || upload->user == NULL)) {
        task->principal = kerberos_login_principal(login);
        task->keytab = kerberos_login_keytab(login);
    }
    if (!upload->makes_root) {
        upload->steps->describe(task, arena, upload->data);
    }
    return proto_encode(arena, task);
}

static bool spawn(Upload *upload, GError **error)
{
    NodeManager *nm = upload->uploads->nm;
    g_autoptr(Arena) arena = arena_new();
    Blob task = write_task(upload, arena);
    g_auto(Fd) input = fd_of_bytes("task", task.data, task.len);
    if (input < 0) {
        return fail_errno(error, "cannot hand weft-upload its task");
    }
    const char *user = upload->makes_root ? NULL : upload->user;
    ChildSpec spec = {
        .argv = (const char *[]){nm->upload_program, NULL},
        .envp = (const char *const *)(user != NULL ? nm->site->helpers : nm->site->daemon),
        .fds = {input},
    };
    launcher_assign(nm->launcher, user, &spec);
    upload->command =
        command_run(nm->loop, &spec, conf_int(nm->conf, SETTING_NM_LOG_UPLOAD_TIMEOUT_MS),
                    MAX_OUTPUT_BYTES, on_program_end, upload, error);
    return upload->command != NULL;
}

static void run(Upload *upload)
{
    g_autoptr(GError) error = NULL;
    upload->makes_root = !upload->uploads->has_root;
    if (!spawn(upload, &error)) {
        finish(upload, NULL, error->message);
    }
}

static void dispatch(void *data)
{
    Uploads *uploads = data;
    while (uploads->running < uploads->slots && !list_is_empty(&uploads->waiting)) {
        Upload *upload = list_first(&uploads->waiting, Upload, link);
        link_remove(&upload->link);
        uploads->running++;
        run(upload);
    }
}

Upload *uploads_add(Uploads *uploads, const char *user, const UploadSteps *steps, void *data)
{
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){.uploads = uploads, .user = user, .steps = steps, .data = data};
    list_append(&uploads->waiting, &upload->link);
    timer_soon(uploads->dispatch);
    return upload;
}

Uploads *uploads_new(NodeManager *nm, const LogLayout *layout, int slots)
{
    Uploads *uploads = g_new(Uploads, 1);
    *uploads = (Uploads){
        .nm = nm,
        .layout = layout,
        .settings = fs_export_settings(nm->conf),
        .slots = slots,
        .dispatch = timer_new(nm->loop, dispatch, uploads),
    };
    list_init(&uploads->waiting);
    return uploads;
}

void uploads_free(Uploads *uploads)
{
    g_assert(uploads_are_idle(uploads));
    timer_free(uploads->dispatch);
    g_free(uploads->settings);
    g_free(uploads);
}

bool uploads_are_idle(const Uploads *uploads)
{
    return uploads->running == 0 && list_is_empty(&uploads->waiting);
}
