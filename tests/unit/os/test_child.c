/* Children, and commands that are run for their output. */
#include "os/command.h"
#include "test.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#define SHELL(script) ((const char *const[]){"sh", "-c", (script), NULL})

enum {
    AMPLE_MS = 600 * 1000
};

typedef struct {
    bool done;
    CommandResult result;
    char out[256];
    char err[256];
} Outcome;

static void keep_outcome(const CommandResult *result, void *data)
{
    Outcome *outcome = data;
    outcome->done = true;
    outcome->result = *result;
    g_strlcpy(outcome->out, result->out, sizeof outcome->out);
    g_strlcpy(outcome->err, result->err, sizeof outcome->err);
}

static Outcome run(const ChildSpec *spec, int64_t timeout_ms)
{
    g_autoptr(Loop) loop = loop_new();
    Outcome outcome = {0};
    g_assert_nonnull(command_run(loop, spec, timeout_ms, 100, keep_outcome, &outcome, NULL));
    while (!outcome.done) {
        loop_step(loop);
    }
    return outcome;
}

static void keep_status(int status, void *data)
{
    *(int *)data = status;
}

TEST(command, reports_output_and_status)
{
    ChildSpec spec = {
        .argv = SHELL("echo $WORD $PWD; echo oops >&2; read line || exit 3"),
        .envp = (const char *const[]){"WORD=hello", NULL},
        .directory = "/",
    };
    Outcome outcome = run(&spec, AMPLE_MS);
    g_assert_cmpint(outcome.result.status, ==, 3);
    g_assert_cmpstr(outcome.out, ==, "hello /\n");
    g_assert_cmpstr(outcome.err, ==, "oops\n");
    g_assert_false(outcome.result.truncated || outcome.result.timed_out);
}

TEST(command, keeps_only_the_start_of_long_output)
{
    Outcome outcome = run(&(ChildSpec){.argv = SHELL("yes | head -c 1000000")}, AMPLE_MS);
    g_assert_cmpint(outcome.result.status, ==, 0);
    g_assert_true(outcome.result.truncated);
    g_assert_cmpuint(strlen(outcome.out), ==, 100);
    /* `yes` would complain here had it inherited our ignoring of SIGPIPE. */
    g_assert_cmpstr(outcome.err, ==, "");
}

TEST(command, is_killed_at_its_deadline)
{
    Outcome outcome = run(&(ChildSpec){.argv = SHELL("sleep 600")}, 1);
    g_assert_true(outcome.result.timed_out);
    g_assert_cmpint(outcome.result.status, ==, 128 + SIGKILL);
}

TEST(command, a_missing_program_fails_with_its_name)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(GError) error = NULL;
    ChildSpec spec = {.argv = (const char *const[]){"/no/such/program", NULL}};
    g_assert_null(command_run(loop, &spec, AMPLE_MS, 1, keep_outcome, NULL, &error));
    assert_contains(error->message, "/no/such/program: No such file");
}

TEST(child, gets_the_given_descriptors_and_no_others)
{
    int ends[2];
    g_assert_no_errno(pipe(ends));
    int stray = dup2(ends[1], 77);
    g_assert_cmpint(write(ends[1], "word\n", 5), ==, 5);
    ChildSpec spec = {
        .argv = SHELL("read word <&4; echo $word; cd /proc/$$/fd; test -e 3 || test -e 77"),
        .fds[4] = ends[0],
    };
    Outcome outcome = run(&spec, AMPLE_MS);
    g_assert_cmpstr(outcome.out, ==, "word\n");
    g_assert_cmpint(outcome.result.status, ==, 1);
    close(stray);
    close(ends[0]);
    close(ends[1]);
}

TEST(child, reports_the_signal_that_ended_it)
{
    g_autoptr(Loop) loop = loop_new();
    int status = -1;
    ChildSpec spec = {.argv = SHELL("exec sleep 600")};
    g_autoptr(Child) child = child_spawn(loop, &spec, keep_status, &status, NULL);
    child_signal(child, SIGTERM);
    loop_step(loop);
    g_assert_cmpint(status, ==, 128 + SIGTERM);
}

TEST(child, leaves_no_zombie_when_it_is_freed_early)
{
    g_autoptr(Loop) loop = loop_new();
    int status = -1;
    Child *child = child_spawn(loop, &(ChildSpec){.argv = SHELL(":")}, keep_status, &status, NULL);
    pid_t pid = child_pid(child);
    child_free(child);
    loop_step(loop);
    g_assert_true(kill(pid, 0) == -1 && errno == ESRCH);
    g_assert_cmpint(status, ==, -1);
}
