/* `weft run`: submits an application with an unmanaged master, and is that master. */
#include "cli/report.h"
#include "cli/run/master.h"
#include "cli/run/outcome.h"
#include "cli/run/progress.h"
#include "cli/run/tokens.h"
#include "cli/subcommand.h"
#include "cli/units.h"
#include "proto/build.h"
#include "proto/convert.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

enum {
    MAX_SUBMISSIONS = 5,
    /*
     * The pause between two polls is an eighth of the time since anything happened, within these.
     */
    LEAST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 500,
};

typedef struct {
    const Plan *plan;
    Remote *remote;
    Console *console;
    Progress progress;
    Master *master;
    AppId app;
    bool submitted;
    int64_t event_time;
    int signal_number; /* the last one caught */
} Run;

static void on_signal(int signal_number, void *data)
{
    Run *run = data;
    run->signal_number = signal_number;
    client_abort(run->remote->client);
    if (run->master != NULL) {
        master_abort(run->master);
    }
}

static bool check_goes_on(const Run *run, GError **error)
{
    int failure = console_failure(run->console);
    if (failure != 0) {
        return fail(error, ERROR_SYSTEM, "cannot write the output: %s", g_strerror(failure));
    }
    return run->signal_number == 0 || fail(error, ERROR_FAILED, "interrupted");
}

static bool pause_before_poll(Run *run, Tally tally, GError **error)
{
    int64_t quiet_ms = loop_now(run->remote->loop) - run->event_time;
    progress_update(&run->progress, tally, quiet_ms);
    remote_pause(run->remote, CLAMP(quiet_ms / 8, LEAST_PAUSE_MS, LONGEST_PAUSE_MS),
                 &run->signal_number);
    return check_goes_on(run, error);
}

static bool check_size(const Plan *plan, const Pb__Resource *largest, GError **error)
{
    if (largest != NULL && plan->memory_mb > largest->memory_mb) {
        return fail(error, ERROR_BAD_ASK,
                    "a container here may have at most %s; ask for less with --memory",
                    memory_text(largest->memory_mb).text);
    }
    if (largest != NULL && plan->vcores > largest->vcores) {
        return fail(error, ERROR_BAD_ASK,
                    "a container here may have at most %d vcore%s; ask for fewer with --vcores",
                    largest->vcores, plural(largest->vcores));
    }
    /* A ResourceManager that does not know the type would grant a container without any. */
    if (largest != NULL && plan->gpus > gpus_in(largest)) {
        int most = (int)gpus_in(largest);
        return fail(error, ERROR_BAD_ASK,
                    "a container here may have at most %d GPU%s; ask for fewer with --gpus", most,
                    plural(most));
    }
    return true;
}

/* Once a ResourceManager has answered, it is worth waiting for through a restart. */
static bool choose_id(Run *run, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__NewAppReply *fresh =
        remote_call(run->remote, arena, "getNewApplication", NULL, error);
    client_set_patience(run->remote->client, patience_of_master(run->remote->conf));
    return fresh != NULL && app_id_from_proto(fresh->app, &run->app, error) &&
           check_size(run->plan, fresh->max_container, error);
}

static bool submit(Run *run, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Pb__AppSpec *spec = proto_new(arena, app_spec);
    spec->app = app_id_to_proto(arena, run->app);
    spec->name = run->plan->name;
    spec->queue = run->plan->queue;
    spec->label_expression = run->plan->label;
    spec->type = "WEFT";
    spec->master_launch = proto_new(arena, launch_spec); /* Hadoop needs one, even empty */
    if (run->plan->launch->has_credentials) { /* for the ResourceManager to renew and cancel */
        proto_set(spec->master_launch, credentials, run->plan->launch->credentials);
    }
    proto_set(spec, unmanaged, true);
    proto_set(spec, max_attempts, 1);
    Pb__SubmitRequest *request = proto_new(arena, submit_request);
    proto_set(request, spec, proto_encode(arena, spec));
    bool accepted = remote_call(run->remote, arena, "submitApplication", request, error) != NULL;
    run->submitted = accepted || run->signal_number != 0; /* an abandoned call may yet arrive */
    run->progress.app = run->app;
    return accepted;
}

/* Hadoop's ResourceManager accepts a submission before it has stored it, and so can forget one. */
static const Pb__AppReport *report_of_submission(Run *run, Arena *arena, GError **error)
{
    for (int submissions = 1;; submissions++) {
        g_autoptr(GError) failure = NULL;
        const Pb__AppReport *report = remote_app_report(run->remote, arena, run->app, &failure);
        if (report != NULL) {
            return report;
        }
        if (error_code(failure) != ERROR_NO_SUCH_APP || submissions == MAX_SUBMISSIONS) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        if (!submit(run, error)) {
            return NULL;
        }
    }
}

/* Hadoop's compares the caller's whole principal with the owner's short name. */
static bool withholds_token(const Run *run, const Pb__AppReport *report)
{
    return run->remote->security->is_secure &&
           g_str_has_prefix(proto_text(report->diagnostics), "AM container is launched");
}

static bool become_master(Run *run, GError **error)
{
    do {
        g_autoptr(Arena) arena = arena_new();
        const Pb__AppReport *report = report_of_submission(run, arena, error);
        if (report == NULL) {
            return false;
        }
        if (report_app_is_over(report)) {
            return fail(error, ERROR_FAILED, "the application has ended");
        }
        if (report->master_token != NULL) {
            run->master = master_new(run->remote, run->plan, report->master_token);
            console_say(run->console, "running as %s in queue %s", app_id_text(run->app).text,
                        proto_text(report->queue));
            return true;
        }
        if (withholds_token(run, report)) {
            return fail(
                error, ERROR_UNSUPPORTED,
                "with Kerberos, Hadoop's ResourceManager gives an unmanaged master no token");
        }
    } while (pause_before_poll(run, (Tally){.waiting = run->plan->count}, error));
    return false;
}

static bool see_tasks_through(Run *run, Tasks *tasks, GError **error)
{
    for (Tally tally = tasks_tally(tasks); tally.waiting + tally.running > 0;
         tally = tasks_tally(tasks)) {
        bool eventful = false;
        if (!master_allocate(run->master, tasks, &eventful, error)) {
            return false;
        }
        if (eventful) {
            run->event_time = loop_now(run->remote->loop);
        }
        if (!pause_before_poll(run, tasks_tally(tasks), error)) {
            return false;
        }
    }
    return true;
}

/*
 * A ResourceManager that restarted after it had stored the end no longer takes the master's token.
 */
static bool has_finished(Run *run)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__AppReport *report = remote_app_report(run->remote, arena, run->app, NULL);
    return report != NULL && report->state == PB__APP_STATE__APP_FINISHED;
}

static bool finish(Run *run, bool succeeded, const char *diagnostics, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (master_finish(run->master, succeeded, diagnostics, &failure) ||
        (run->signal_number == 0 && !retry_applies(failure) && has_finished(run))) {
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool run_tasks(Run *run, int *status, GError **error)
{
    g_autoptr(Tasks) tasks = tasks_new(run->remote, run->console, run->plan);
    if (!see_tasks_through(run, tasks, error)) {
        return false;
    }
    *status = tasks_status(tasks);
    g_autofree char *summary = progress_summary(tasks_tally(tasks));
    g_autofree char *diagnostics = g_strjoin("\n", summary, tasks_failure(tasks), NULL);
    if (!finish(run, *status == 0, *status == 0 ? "" : diagnostics, error)) {
        return false;
    }
    if (*status == 0 || run->plan->count > 1) { /* one failure has been told already */
        console_say(run->console, "%s after %s", summary,
                    duration_text(loop_now(run->remote->loop) - run->progress.start_time).text);
    }
    return true;
}

static void kill_application(Run *run, const char *cause)
{
    g_autofree char *reason = g_strdup_printf("weft run: %s", cause);
    g_autoptr(GError) error = NULL;
    IdText app = app_id_text(run->app);
    if (!remote_kill(run->remote, run->app, reason, &error)) {
        console_say(run->console, "%s may still run; end it with `weft kill`", app.text);
    } else if (console_failure(run->console) != EPIPE) {
        console_say(run->console, "killed %s", app.text);
    }
}

/* If the application is over, says why and is the exit status; otherwise it is EXIT_OK. */
static int explain_end(Run *run)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    IdText app = app_id_text(run->app);
    const Pb__AppReport *report = remote_app_report(run->remote, arena, run->app, &error);
    if (report == NULL && error_code(error) == ERROR_NO_SUCH_APP) {
        console_say(
            run->console,
            "the ResourceManager has forgotten %s, as it does when it restarts without recovery",
            app.text);
        return EXIT_RUN_FAILED;
    }
    if (report == NULL || !report_app_is_over(report)) {
        return EXIT_OK;
    }
    bool killed = report->state == PB__APP_STATE__APP_KILLED;
    console_say(run->console, "%s %s\n%s", app.text, killed ? "was killed" : "failed",
                report_diagnostics(report));
    if (!killed && run->master == NULL) {
        console_say(run->console, "`weft queues` shows the queues, and --queue chooses one");
    }
    return killed ? EXIT_KILLED : EXIT_RUN_FAILED;
}

/* Explains why the run cannot go on, sees that the application ends, and is the exit status. */
static int give_up(Run *run, const GError *cause)
{
    client_set_patience(run->remote->client, patience_of_command(run->remote->conf));
    int status = run->submitted && check_goes_on(run, NULL) ? explain_end(run) : EXIT_OK;
    if (status != EXIT_OK) {
        return status;
    }
    if (run->signal_number == 0 && console_failure(run->console) != EPIPE) {
        bool is_lost = run->master != NULL && error_code(cause) == ERROR_UNREACHABLE;
        console_say(run->console, "%s%s", is_lost ? "the ResourceManager is gone: " : "",
                    cause->message);
    }
    if (run->submitted) {
        kill_application(run, run->signal_number != 0 ? "interrupted" : cause->message);
    }
    return EXIT_RUN_FAILED;
}

static int run_to_end(Run *run)
{
    g_autoptr(GError) error = NULL;
    int status = EXIT_OK;
    if (!choose_id(run, &error) || !submit(run, &error) || !become_master(run, &error) ||
        !run_tasks(run, &status, &error)) {
        status = give_up(run, error);
    }
    while (console_backlog(run->console) > 0 && run->signal_number == 0) {
        loop_step(run->remote->loop);
    }
    return status == EXIT_OK && console_failure(run->console) != 0 ? EXIT_RUN_FAILED : status;
}

/* *signal_number becomes the signal that cut the run short, or 0. */
static int run_plan(const Arguments *arguments, Plan *plan, Arena *arena, int *signal_number,
                    GError **error)
{
    g_autoptr(Remote) remote = remote_open(arguments, error);
    if (remote == NULL) {
        return EXIT_RUN_FAILED;
    }
    FsAccess access = remote_fs_access(remote);
    if (!plan_find_urls(plan, arguments, &access, arena, error) ||
        !plan_get_tokens(plan, arguments, remote, arena, error)) {
        return EXIT_RUN_FAILED;
    }
    g_autoptr(Console) console = console_new(remote->loop);
    int64_t now = loop_now(remote->loop);
    Run run = {
        .plan = plan,
        .remote = remote,
        .console = console,
        .progress = {.remote = remote, .console = console, .start_time = now},
        .event_time = now,
    };
    loop_on_termination(remote->loop, on_signal, &run);
    int status = run_to_end(&run);
    bool reader_left = run.signal_number == 0 && console_failure(console) == EPIPE;
    *signal_number = reader_left ? SIGPIPE : run.signal_number;
    master_free(run.master);
    progress_clear(&run.progress);
    return status;
}

static int run(const Arguments *arguments, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Plan plan;
    if (!plan_read(arguments, arena, &plan, error)) {
        return EXIT_RUN_FAILED;
    }
    int signal_number = 0;
    int status = run_plan(arguments, &plan, arena, &signal_number, error);
    if (signal_number != 0) {
        /* A shell stops its script only if the command died of the signal. */
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
    return status;
}

const Subcommand SUBCOMMAND_RUN = {
    .name = "run",
    .summary = "run a command in containers, and show its output",
    .operands = "[--] COMMAND [ARGUMENT]...",
    .operands_are_command = true,
    .details = "Runs COMMAND in containers, with its arguments exactly as given, and shows their\n"
               "output as it comes. Each finds its number, from 0, in $WEFT_INDEX, and COUNT in\n"
               "$WEFT_COUNT. Those that do not fit at once wait their turn. Ctrl-C kills them.\n"
               "\n"
               "The exit status is that of the lowest-numbered container that failed: 137 if the\n"
               "cluster killed it, and 125 if it could not be run.\n"
               "\n"
               "  weft run -n 4 -- sh -c 'echo part $WEFT_INDEX of $WEFT_COUNT'\n"
               "  weft run --memory 2G --file train.py -- python3 train.py",
    .options =
        (const Option[]){
            {"count", 'n', "COUNT", "how many containers (1)"},
            {"memory", 0, "SIZE", "of each container, such as 512M or 2G (1G)"},
            {"vcores", 0, "COUNT", "of each container (1)"},
            {"gpus", 0, "COUNT", "of each container (0)"},
            {"queue", 0, "QUEUE", "where to run (default)"},
            {"label", 0, "EXPRESSION", "on which nodes, such as gpu or 'gpu & !spot'"},
            {"file", 0, "PATH", "a path or URL for each container; may be repeated"},
            {"name", 0, "NAME", "of the application (the command's)"},
            OPTION_CONFIG,
            {0},
        },
    .run = run,
};
