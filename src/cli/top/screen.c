#include "cli/top/screen.h"

#include "cli/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

/* The other screen, with no cursor and no wrapping; and the reverse. */
static const char ENTER[] = "\033[?1049h\033[?25l\033[?7l";
static const char LEAVE[] = "\033[0m\033[?7h\033[?25h\033[?1049l";

static const int SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                              SIGALRM, SIGXCPU, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,
                              SIGILL,  SIGTRAP, SIGTSTP, SIGCONT, SIGWINCH};

/* Signal handlers need it, and so it is the process's. */
static struct {
    struct termios modes; /* as they were found */
    struct sigaction actions[NSIG];
    int wakeup; /* an eventfd */
    volatile sig_atomic_t is_wanted;
} screen;

static void send_text(const char *text)
{
    while (write(STDOUT_FILENO, text, strlen(text)) < 0 && errno == EINTR) {
    }
}

/* Ctrl-C and Ctrl-Z stay signals. */
static void take_over(void)
{
    struct termios modes = screen.modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    send_text(ENTER);
}

static void give_back(void)
{
    send_text(LEAVE);
    tcsetattr(STDIN_FILENO, TCSANOW, &screen.modes);
}

/* Lets the signal do what it would have done. That returns only after a suspension. */
static void pass_on(int number)
{
    struct sigaction ours;
    sigaction(number, &screen.actions[number], &ours);
    raise(number);
    sigaction(number, &ours, NULL);
}

static void on_signal(int number)
{
    int saved = errno;
    if (number != SIGWINCH && number != SIGCONT) {
        give_back();
        pass_on(number);
    }
    if (number != SIGWINCH && screen.is_wanted) {
        take_over();
    }
    screen_wake();
    errno = saved;
}

void screen_wake(void)
{
    eventfd_write(screen.wakeup, 1);
}

bool screen_is_possible(void)
{
    return terminal_is_capable() && isatty(STDIN_FILENO);
}

bool screen_enter(GError **error)
{
    if (tcgetattr(STDIN_FILENO, &screen.modes) != 0) {
        return fail_errno(error, "cannot read the terminal's modes");
    }
    screen.wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (screen.wakeup < 0) {
        return fail_errno(error, "cannot make an eventfd");
    }
    screen.is_wanted = true;
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NODEFER};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        sigaction(SIGNALS[i], NULL, &screen.actions[SIGNALS[i]]);
        if (screen.actions[SIGNALS[i]].sa_handler != SIG_IGN) {
            sigaction(SIGNALS[i], &action, NULL);
        }
    }
    take_over();
    return true;
}

void screen_leave(void)
{
    screen.is_wanted = false;
    give_back();
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        sigaction(SIGNALS[i], &screen.actions[SIGNALS[i]], NULL);
    }
    close(screen.wakeup);
}

/*
 * Each line is cleared before it is written: afterwards, that would take a full line's last cell.
 */
void screen_draw(const GPtrArray *lines)
{
    g_autoptr(GString) frame = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        g_string_append_printf(frame, "\033[%u;1H\033[K%s", i + 1, (const char *)lines->pdata[i]);
    }
    fputs(frame->str, stdout);
    fflush(stdout);
}

static Key key_of(const char *typed)
{
    static const struct {
        const char *bytes;
        Key key;
    } KEYS[] = {
        {"s", KEY_SORT},      {"k", KEY_UP},
        {"\033[A", KEY_UP},   {"\033OA", KEY_UP},
        {"j", KEY_DOWN},      {"\033[B", KEY_DOWN},
        {"\033OB", KEY_DOWN}, {"\033[5~", KEY_PAGE_UP},
        {" ", KEY_PAGE_DOWN}, {"\033[6~", KEY_PAGE_DOWN},
        {"\f", KEY_REDRAW},
    };
    if (strchr(typed, 'q') != NULL) {
        return KEY_QUIT;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        if (g_str_has_prefix(typed, KEYS[i].bytes)) {
            return KEYS[i].key;
        }
    }
    return KEY_NONE;
}

Key screen_wait(int timeout_ms)
{
    struct pollfd sources[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                               {.fd = screen.wakeup, .events = POLLIN}};
    if (poll(sources, G_N_ELEMENTS(sources), timeout_ms) <= 0) {
        return KEY_NONE;
    }
    if (eventfd_read(screen.wakeup, &(eventfd_t){0}) == 0) {
        return KEY_REDRAW;
    }
    char typed[64] = {0};
    return read(STDIN_FILENO, typed, sizeof typed - 1) > 0 ? key_of(typed) : KEY_QUIT;
}
