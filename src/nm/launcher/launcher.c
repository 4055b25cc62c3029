#include "auth/kerberos.h"
#include "conf/programs.h"
#include "nm/launcher/private.h"
#include "nm/launcher/root.h"
#include "os/fd.h"
#include "os/log.h"

#include <event2/event.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    SEND_PATIENCE_S = 10 /* the launcher only forks, so this is for one that has been stopped */
};

#define SHARED_USER_WARNING                                                                        \
    "containers run as the NodeManager's own user, so each can read its keytab and every other's " \
    "tokens; under Kerberos use LinuxContainerExecutor"

void launcher_check(const Conf *conf, Findings *findings)
{
    if (policy_is_wanted(conf)) {
        policy_free(policy_load(conf, FINDING_WARNING, findings));
    } else if (kerberos_is_enabled(conf)) {
        conf_report(conf, SETTING_NM_EXECUTOR, findings, FINDING_WARNING, SHARED_USER_WARNING);
    }
}

static bool read_policy(Launcher *launcher, const Conf *conf, GError **error)
{
    if (geteuid() != 0) {
        return fail(error, ERROR_CONFIG,
                    "%s: to run containers as their users the NodeManager must be started as "
                    "root; it then becomes %s (%s)",
                    setting_name(SETTING_NM_EXECUTOR), conf_text(conf, SETTING_NM_USER),
                    setting_name(SETTING_NM_USER));
    }
    g_autoptr(Findings) findings = findings_new();
    launcher->policy = policy_load(conf, FINDING_ERROR, findings);
    if (!findings_check(findings, error)) {
        return false;
    }
    for (size_t i = 0; i < findings_count(findings); i++) {
        log_warn("%s", findings_at(findings, i)->text);
    }
    launcher->programs = conf_program_directory(conf, error);
    return launcher->programs != NULL;
}

Launcher *launcher_new(Loop *loop, const Conf *conf, GError **error)
{
    Launcher *launcher = g_new(Launcher, 1);
    *launcher = (Launcher){.loop = loop};
    if (policy_is_wanted(conf) && !read_policy(launcher, conf, error)) {
        g_clear_pointer(&launcher, launcher_free);
    }
    if (!policy_is_wanted(conf) && kerberos_is_enabled(conf)) {
        log_warn("%s: " SHARED_USER_WARNING, setting_name(SETTING_NM_EXECUTOR));
    }
    return launcher;
}

/* The launcher is not waited for: it ends at once, unless someone has stopped it. */
void launcher_free(Launcher *launcher)
{
    g_clear_pointer(&launcher->watch, event_free);
    if (launcher->pid > 0) {
        close(launcher->socket);
    }
    g_clear_pointer(&launcher->policy, policy_free);
    g_free(launcher->programs);
    g_free(launcher);
}

bool launcher_is_separate(const Launcher *launcher)
{
    return launcher->policy != NULL;
}

uid_t launcher_daemon_uid(const Launcher *launcher)
{
    return launcher_is_separate(launcher) ? launcher->policy->daemon.uid : geteuid();
}

gid_t launcher_daemon_gid(const Launcher *launcher)
{
    return launcher_is_separate(launcher) ? launcher->policy->daemon.gid : getegid();
}

static bool fork_launcher(Launcher *launcher, GError **error)
{
    g_auto(Fd) programs = open(launcher->programs, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int ends[2];
    if (programs < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return fail_errno(error, "cannot prepare the launcher");
    }
    g_auto(Fd) theirs = ends[1];
    launcher->socket = ends[0];
    launcher->pid = fork();
    if (launcher->pid == 0) {
        root_serve(launcher->policy, theirs, programs);
    } else if (launcher->pid < 0) {
        error_set_errno(error, "cannot start the launcher");
        close(launcher->socket);
        return false;
    }
    struct timeval patience = {.tv_sec = SEND_PATIENCE_S};
    setsockopt(launcher->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return true;
}

/* For the daemon's own children, such as a health script. Users must be able to pass its
 * directories. */
static void take_habits(const Account *daemon)
{
    const struct passwd *entry = getpwuid(daemon->uid);
    g_setenv("HOME", entry != NULL ? entry->pw_dir : "/", TRUE);
    g_setenv("USER", daemon->name, TRUE);
    g_setenv("LOGNAME", daemon->name, TRUE);
    umask(022);
}

static bool become_daemon(const Policy *policy, GError **error)
{
    const Account *daemon = &policy->daemon;
    int parent_signal = 0;
    prctl(PR_GET_PDEATHSIG, &parent_signal); /* which a change of user clears */
    if (initgroups(daemon->name, policy->group) != 0 ||
        setresgid(daemon->gid, daemon->gid, daemon->gid) != 0 ||
        setresuid(daemon->uid, daemon->uid, daemon->uid) != 0 || setuid(0) == 0) {
        return fail_errno(error, "cannot become the user %s", daemon->name);
    }
    prctl(PR_SET_PDEATHSIG, parent_signal);
    prctl(PR_SET_DUMPABLE, 0); /* which it has set to fs.suid_dumpable */
    take_habits(daemon);
    return true;
}

bool launcher_start(Launcher *launcher, GError **error)
{
    const Policy *policy = launcher->policy;
    if (policy == NULL) {
        return true;
    }
    if (!fork_launcher(launcher, error) || !become_daemon(policy, error)) {
        return false;
    }
    log_info("Running as %s; the launcher, process %d, runs containers as %s", policy->daemon.name,
             launcher->pid, policy->local_user != NULL ? policy->local_user : "their users");
    return launcher_check_directories(launcher, error);
}

/* It never writes, so its socket becomes readable only by its end. */
static void on_launcher_end(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short events,
                            void *data)
{
    Launcher *launcher = data;
    g_autoptr(GError) error = g_error_new(
        WEFT_ERROR, ERROR_SYSTEM,
        "The launcher ended with status %d, and only root can start another: restart the "
        "NodeManager",
        child_reap(launcher->pid));
    launcher->on_lost(error, launcher->on_lost_data);
}

void launcher_watch(Launcher *launcher, LauncherLostFunc on_lost, void *data)
{
    if (launcher_is_separate(launcher)) {
        launcher->on_lost = on_lost;
        launcher->on_lost_data = data;
        launcher->watch = event_new(loop_base(launcher->loop), launcher->socket, EV_READ,
                                    on_launcher_end, launcher);
        event_add(launcher->watch, NULL);
    }
}

int launcher_send(const Launcher *launcher, Request *request, GVariant *details, GError **error)
{
    g_auto(Fd) file = details != NULL ? request_pack(details, error) : -1;
    if (details != NULL) {
        if (file < 0) {
            return -1;
        }
        request->details = file;
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set_errno(error, "cannot make a socket for the launcher");
        return -1;
    }
    g_auto(Fd) theirs = ends[1];
    request->reply = theirs;
    if (!request_send(launcher->socket, request, error)) {
        close(ends[0]);
        return -1;
    }
    return ends[0];
}

static int send_command(const Launcher *launcher, RequestKind kind, const char *user,
                        const ChildSpec *spec, GError **error)
{
    Request request = {.kind = kind};
    g_strlcpy(request.user, user, sizeof request.user);
    memcpy(request.fds, spec->fds, sizeof request.fds);
    const char *const *environment = spec->envp != NULL ? spec->envp : (const char *const *)environ;
    return launcher_send(launcher, &request,
                         g_variant_new(COMMAND_TYPE, spec->argv, environment,
                                       spec->directory != NULL ? spec->directory : "/"),
                         error);
}

static int start_helper(const ChildSpec *spec, GError **error)
{
    return send_command(spec->proxy.data, REQUEST_RUN, spec->proxy.user, spec, error);
}

void launcher_assign(Launcher *launcher, const char *user, ChildSpec *spec)
{
    if (launcher_is_separate(launcher) && user != NULL) {
        spec->proxy = (ChildProxy){.start = start_helper, .data = launcher, .user = user};
    }
}

bool launcher_start_shim(Launcher *launcher, const char *user, const ChildSpec *spec,
                         GError **error)
{
    g_auto(Fd) reply = send_command(launcher, REQUEST_SHIM, user, spec, error);
    return reply >= 0;
}
