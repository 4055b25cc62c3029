/* The real weft-shim, with this test in the NodeManager's place. */
#include "os/child.h"
#include "scratch.h"
#include "shim/protocol.h"
#include "test.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define NO_GRACE "0"
#define AMPLE_GRACE "600000"

/* A process in a session of its own, whose parent has gone, and which ignores SIGTERM. */
#define STRAY                                                                        \
    "(setsid sh -c 'trap \"\" TERM; echo $$ >new; mv new stray; exec sleep 120' &);" \
    "until [ -e stray ]; do sleep 0.01; done;"
#define READY ": >ready; while ((SECONDS < 120)); do sleep 0.02; done"

typedef struct {
    Scratch *scratch;
    Loop *loop;
    Child *child;
    int channel;
    bool ended;
} Run;

static void on_end(int status, void *run)
{
    g_assert_cmpint(status, ==, 0);
    ((Run *)run)->ended = true;
}

/* Returns when the shim has said that it is ready. */
static Run *run_new(const char *grace_ms, const char *program, const char *script)
{
    Run *run = g_new0(Run, 1);
    run->scratch = scratch_new();
    run->loop = loop_new();
    int ends[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
    ChildSpec spec = {
        .argv = (const char *[]){scratch_built(run->scratch, "weft-shim"), "record", grace_ms,
                                 program, "-c", script, NULL},
        .directory = scratch_path(run->scratch, "."),
        .fds = {ends[1]},
    };
    run->child = child_spawn(run->loop, &spec, on_end, run, NULL);
    run->channel = ends[0];
    close(ends[1]);
    g_assert_cmpint(read(run->channel, &(char){0}, 1), ==, 1);
    return run;
}

static void run_free(Run *run)
{
    close(run->channel);
    child_free(run->child);
    loop_free(run->loop);
    scratch_free(run->scratch);
    g_free(run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

static Run *release(Run *run)
{
    g_assert_cmpint(write(run->channel, "", 1), ==, 1);
    return run;
}

static Run *start(const char *grace_ms, const char *script)
{
    return release(run_new(grace_ms, "/bin/bash", script));
}

static void await_file(Run *run, const char *name)
{
    for (int tries = 0; !scratch_has(run->scratch, name); tries++) {
        g_assert_cmpint(tries, <, 12000);
        g_usleep(5000);
    }
}

static void assert_record(Run *run, ShimOutcome outcome, int value)
{
    while (outcome != SHIM_RUNNING && !run->ended) {
        loop_step(run->loop);
    }
    const char *text = scratch_read(run->scratch, "record");
    ShimRecord record;
    g_assert_true(shim_record_parse(text, strlen(text), &record));
    g_assert_cmpint(record.outcome, ==, outcome);
    g_assert_cmpint(record.value, ==, value);
}

static void assert_stray_is_gone(Run *run)
{
    pid_t stray = (pid_t)g_ascii_strtoll(scratch_read(run->scratch, "stray"), NULL, 10);
    g_assert_cmpint(stray, >, 1);
    g_assert_true(kill(stray, 0) != 0 && errno == ESRCH);
}

TEST(shim, records_the_exit_code_without_waiting_out_the_grace)
{
    g_autoptr(Run) run = start(AMPLE_GRACE, "read -r line || exit 42");
    assert_record(run, SHIM_EXITED, 42);
}

TEST(shim, records_why_the_program_did_not_start)
{
    g_autoptr(Run) run = release(run_new(NO_GRACE, "./absent", ""));
    assert_record(run, SHIM_FAILED, ENOENT);
}

TEST(shim, runs_nothing_that_was_not_released)
{
    g_autoptr(Run) run = run_new(NO_GRACE, "/bin/bash", "touch ran");
    assert_record(run, SHIM_RUNNING, 0);
    shutdown(run->channel, SHUT_WR);
    assert_record(run, SHIM_UNRELEASED, 0);
    g_assert_false(scratch_has(run->scratch, "ran"));
}

TEST(shim, a_stop_that_comes_before_the_program_is_not_lost)
{
    g_autoptr(Run) run = run_new(AMPLE_GRACE, "/bin/bash", "exec sleep 120");
    child_signal(run->child, SHIM_ORDER_STOP);
    assert_record(release(run), SHIM_EXITED, 128 + SIGTERM);
}

TEST(shim, nothing_outlives_a_program_that_is_killed)
{
    g_autoptr(Run) run = start(NO_GRACE, STRAY "kill -KILL $$");
    assert_record(run, SHIM_EXITED, 128 + SIGKILL);
    assert_stray_is_gone(run);
}

TEST(shim, a_stop_gives_time_to_clean_up)
{
    g_autoptr(Run) run = start(AMPLE_GRACE, "trap 'sleep 0.05; exit 7' TERM;" READY);
    await_file(run, "ready");
    child_signal(run->child, SHIM_ORDER_STOP);
    assert_record(run, SHIM_EXITED, 7);
}

TEST(shim, a_stop_kills_what_ignores_it_and_goes_on_forking)
{
    g_autoptr(Run) run =
        start("20", "trap '' TERM;" STRAY
                    "touch ready; for i in $(seq 200); do setsid sleep 120 & done; wait");
    await_file(run, "ready");
    child_signal(run->child, SHIM_ORDER_STOP);
    assert_record(run, SHIM_EXITED, 128 + SIGKILL);
    assert_stray_is_gone(run);
}

TEST(shim, passes_signals_on_and_kills_with_no_grace)
{
    g_autoptr(Run) run =
        start(AMPLE_GRACE, STRAY "ulimit -c 0; trap ': >quit' QUIT; trap ': >term' TERM;" READY);
    await_file(run, "ready");
    child_signal(run->child, SHIM_ORDER_QUIT);
    await_file(run, "quit");
    child_signal(run->child, SHIM_ORDER_TERM);
    await_file(run, "term");
    assert_record(run, SHIM_RUNNING, 0);
    child_signal(run->child, SHIM_ORDER_KILL);
    assert_record(run, SHIM_EXITED, 128 + SIGKILL);
    assert_stray_is_gone(run);
}
