#include "kdc.h"

#include "os/child.h"
#include "port.h"
#include "scratch.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCRIPTS DOCS_DIRECTORY "/../tests/kdc/"

typedef struct {
    const char *realm;
    Scratch *scratch;
    uint16_t port;
    GPid pid; /* 0 while it is stopped */
    const char *keytab;
} Kdc;

static Kdc kdc = {.realm = KDC_REALM};

static void stop(Kdc *self)
{
    if (self->pid != 0) {
        kill(self->pid, SIGKILL);
        child_reap(self->pid);
        self->pid = 0;
    }
}

static void clean_up(void)
{
    kdc_stop();
    scratch_free(kdc.scratch);
}

static bool is_listening(const Kdc *self)
{
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_port = htons(self->port)};
    bool is_taken = connect(probe, (struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return is_taken;
}

static void serve(Kdc *self)
{
    g_autofree char *port = g_strdup_printf("%u", self->port);
    const char *script = SCRIPTS "serve";
    const char *argv[] = {script, scratch_path(self->scratch, "kdc"), port, self->realm, NULL};
    g_assert_true(g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                &self->pid, NULL));
    while (!is_listening(self)) {
        if (waitpid(self->pid, NULL, WNOHANG) != 0) {
            g_error("the KDC has ended: %s", scratch_read(self->scratch, "kdc/log"));
        }
        g_usleep(5000);
    }
}

static void administer(const Kdc *self, const char *commands)
{
    const char *argv[] = {SCRIPTS "admin", scratch_path(self->scratch, "kdc"), commands, NULL};
    int status = -1;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL,
                 &status, NULL);
    g_assert_cmpint(status, ==, 0);
}

static void set_up(void)
{
    kdc.scratch = scratch_new();
    g_assert_cmpint(atexit(clean_up), ==, 0);
    g_setenv("KRB5_CONFIG", scratch_path(kdc.scratch, "kdc/krb5.conf"), TRUE);
    g_setenv("KRB5CCNAME", scratch_path(kdc.scratch, "no-ticket"), TRUE);
    g_setenv("KRB5RCACHEDIR", scratch_path(kdc.scratch, "kdc/replay"), TRUE);
    hold_free_port(&kdc.port);
    serve(&kdc);
    kdc.keytab = scratch_path(kdc.scratch, "all.keytab");
    const char *const names[] = {"rm/localhost",   "nm/localhost", "nn/localhost",
                                 "HTTP/localhost", "alice",        "bob"};
    g_autoptr(GString) commands = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_string_append_printf(commands, "addprinc -randkey %s\nktadd -k %s %s\n", names[i],
                               kdc.keytab, names[i]);
    }
    kdc_admin("%s", commands->str);
}

void kdc_start(void)
{
    if (kdc.scratch == NULL) {
        set_up();
    } else if (kdc.pid == 0) {
        serve(&kdc);
    }
}

void kdc_stop(void)
{
    stop(&kdc);
}

void kdc_signal(int number)
{
    g_assert_cmpint(kdc.pid, !=, 0);
    kill(kdc.pid, number);
    if (number == SIGSTOP) {
        waitpid(kdc.pid, NULL, WUNTRACED);
    }
}

const char *kdc_keytab(void)
{
    if (kdc.scratch == NULL) {
        set_up();
    }
    return kdc.keytab;
}

KerberosLogin *kdc_login(const char *principal)
{
    g_autoptr(GError) error = NULL;
    KerberosLogin *login = kerberos_login_from_keytab(principal, "localhost", kdc_keytab(), &error);
    g_assert_no_error(error);
    return login;
}

void kdc_admin(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *commands = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    administer(&kdc, commands);
}

void kdc_with_foreigner(const char *name, void (*use)(KerberosLogin *login))
{
    static const char TRUST[] = "addprinc -pw shared krbtgt/" KDC_REALM "@" KDC_FOREIGN_REALM;
    kdc_start();
    g_autoptr(Scratch) scratch = scratch_new();
    Kdc other = {KDC_FOREIGN_REALM, scratch, .keytab = scratch_path(scratch, "keytab")};
    hold_free_port(&other.port);
    serve(&other);
    g_autofree char *commands = g_strdup_printf("%s\naddprinc -randkey %s\nktadd -k %s %s", TRUST,
                                                name, other.keytab, name);
    administer(&other, commands);
    administer(&kdc, TRUST);

    g_autofree char *usual = g_strdup(g_getenv("KRB5_CONFIG"));
    g_autofree char *both = g_strconcat(usual, ":", scratch_path(scratch, "kdc/krb5.conf"), NULL);
    g_setenv("KRB5_CONFIG", both, TRUE);
    g_autofree char *principal = g_strconcat(name, "@" KDC_FOREIGN_REALM, NULL);
    g_autoptr(KerberosLogin) login =
        kerberos_login_from_keytab(principal, NULL, other.keytab, NULL);
    g_assert_nonnull(login);
    use(login);
    g_setenv("KRB5_CONFIG", usual, TRUE);
    stop(&other);
}
