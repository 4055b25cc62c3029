/* weft-upload: does one task of upload.proto. It ends with the daemon. */
#include "auth/credentials.h"
#include "nm/aggregation/uploader/remote.h"
#include "nm/aggregation/uploader/send.h"
#include "nm/aggregation/uploader/sweep.h"
#include "proto/build.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static const Pb__UploadTask *read_task(Arena *arena)
{
    g_autoptr(GMappedFile) input = g_mapped_file_new_from_fd(STDIN_FILENO, FALSE, NULL);
    if (input == NULL) {
        return NULL;
    }
    Blob bytes = blob_of(g_mapped_file_get_contents(input), g_mapped_file_get_length(input));
    return proto_decode(arena, upload_task, bytes, NULL);
}

static bool send_as_user(const Pb__UploadTask *task, const Conf *conf, Arena *arena,
                         Pb__UploadResult *result, GError **error)
{
    FsAccess access = {.conf = conf, .user = task->send->user};
    return (task->credentials.len == 0 ||
            (access.credentials = credentials_decode(arena, task->credentials, error)) != NULL) &&
           send_logs(&access, task->root, task->send, arena, result, error);
}

static bool run(const Pb__UploadTask *task, Arena *arena, Pb__UploadResult *result, GError **error)
{
    g_autoptr(KerberosLogin) login = NULL;
    if (task->principal != NULL &&
        (login = kerberos_login_from_keytab(task->principal, NULL, proto_text(task->keytab),
                                            error)) == NULL) {
        return false;
    }
    if (task->sweep != NULL) {
        return sweep_logs(task->sweep, login, arena, result, error);
    }
    g_autoptr(Conf) conf = fs_import_settings(task->settings, error);
    if (conf == NULL) {
        return false;
    }
    return task->send != NULL ? send_as_user(task, conf, arena, result, error)
                              : remote_make_root(&(FsAccess){.conf = conf, .login = login},
                                                 task->root, task->group, error);
}

int main(void)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__UploadTask *task = read_task(arena);
    if (task == NULL) {
        fputs("The NodeManager runs weft-upload; it is not for use by hand.\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0); /* it may hold an application's tokens */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGIO, SIG_IGN); /* the breaking of a lease */

    g_autoptr(GError) error = NULL;
    Pb__UploadResult *result = proto_new(arena, upload_result);
    if (!run(task, arena, result, &error)) {
        fputs(error->message, stderr);
        return EXIT_FAILURE;
    }
    Blob bytes = proto_encode(arena, result);
    g_autofree char *text = g_base64_encode(bytes.data, bytes.len);
    fputs(text, stdout);
    return EXIT_SUCCESS;
}
