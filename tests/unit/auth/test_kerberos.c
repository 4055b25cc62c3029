/* Logins and contexts, against a real KDC. */
#include "auth/kerberos.h"
#include "kdc.h"
#include "scratch.h"
#include "test.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#define RM "rm/localhost@" KDC_REALM
#define NOTHING blob_of("", 0)

typedef struct {
    Arena *arena;
    Loop *loop;
    Scratch *scratch;
    KerberosLogin *alice;
    KerberosLogin *rm;
    KerberosContext *client;
    KerberosContext *server;
} Rig;

static Rig *rig_new(void)
{
    kdc_start();
    Rig *rig = g_new(Rig, 1);
    *rig = (Rig){.arena = arena_new(),
                 .loop = loop_new(),
                 .scratch = scratch_new(),
                 .alice = kdc_login("alice"),
                 .rm = kdc_login("rm/_HOST")};
    return rig;
}

static void rig_free(Rig *rig)
{
    kerberos_context_free(rig->client);
    kerberos_context_free(rig->server);
    kerberos_login_unref(rig->alice);
    kerberos_login_unref(rig->rm);
    scratch_free(rig->scratch);
    loop_free(rig->loop);
    arena_free(rig->arena);
    g_free(rig);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

typedef struct {
    Arena *arena;
    bool is_over;
    Blob token;
    ErrorCode code;
    const char *cause; /* NULL if it went well */
} Outcome;

static void keep_outcome(Blob token, const GError *error, void *data)
{
    Outcome *outcome = data;
    outcome->is_over = true;
    outcome->token = blob_copy(outcome->arena, token);
    if (error != NULL) {
        outcome->code = error_code(error);
        outcome->cause = arena_strdup(outcome->arena, error->message);
    }
}

static Outcome step(Rig *rig, KerberosContext *context, Blob token)
{
    Outcome outcome = {.arena = rig->arena};
    kerberos_context_step(context, rig->loop, token, keep_outcome, &outcome);
    g_assert_false(outcome.is_over);
    while (!outcome.is_over) {
        loop_step(rig->loop);
    }
    return outcome;
}

static Blob token_of(Outcome outcome)
{
    g_assert_cmpstr(outcome.cause, ==, NULL);
    return outcome.token;
}

static void assert_refused(Outcome outcome, ErrorCode code, const char *cause)
{
    assert_contains(outcome.cause, cause);
    g_assert_cmpint(outcome.code, ==, code);
}

static Outcome begin(Rig *rig, KerberosLogin *login, KerberosMechanism mechanism,
                     const char *server)
{
    kerberos_context_free(rig->client);
    rig->client = kerberos_context_initiator(login, mechanism, server);
    return step(rig, rig->client, NOTHING);
}

static Outcome offer(Rig *rig, KerberosLogin *login, KerberosMechanism mechanism, Blob token)
{
    kerberos_context_free(rig->server);
    rig->server = kerberos_context_acceptor(login, mechanism);
    return step(rig, rig->server, token);
}

static Blob ticket(Rig *rig, const char *server)
{
    return token_of(begin(rig, rig->alice, KERBEROS_PLAIN, server));
}

static void finish(Rig *rig, KerberosLogin *server, KerberosMechanism mechanism, Blob token)
{
    g_assert_false(kerberos_context_is_established(rig->client));
    token_of(step(rig, rig->client, token_of(offer(rig, server, mechanism, token))));
    g_assert_true(kerberos_context_is_established(rig->client));
    g_assert_true(kerberos_context_is_established(rig->server));
}

/* A principal of the test's own, with kadmin's `options`, and its keys in a file of that name. */
static KerberosLogin *new_principal(Rig *rig, const char *name, const char *options)
{
    const char *keytab = scratch_path(rig->scratch, name);
    kdc_admin("addprinc -randkey %s %s\nktadd -k %s %s", options, name, keytab, name);
    KerberosLogin *login = kerberos_login_from_keytab(name, NULL, keytab, NULL);
    g_assert_nonnull(login);
    return login;
}

TEST(kerberos, only_a_whole_second_component_is_replaced)
{
    const char *const cases[][2] = {
        {"rm/_HOST@R", "rm/node.example@R"}, {"rm/_HOST", "rm/node.example"},
        {"rm/_HOSTS@R", "rm/_HOSTS@R"},      {"_HOST@R", "_HOST@R"},
        {"rm/other@R", "rm/other@R"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *principal = kerberos_principal_at(cases[i][0], "Node.Example");
        g_assert_cmpstr(principal, ==, cases[i][1]);
    }
}

TEST(kerberos, each_side_learns_who_the_other_is)
{
    g_autoptr(Rig) rig = rig_new();
    g_assert_cmpstr(kerberos_login_principal(rig->rm), ==, RM);
    finish(rig, rig->rm, KERBEROS_PLAIN, ticket(rig, "rm/localhost"));
    g_assert_cmpstr(kerberos_context_peer(rig->client), ==, RM);
    g_assert_cmpstr(kerberos_context_peer(rig->server), ==, "alice@" KDC_REALM);
    assert_refused(step(rig, rig->server, blob_of("x", 1)), ERROR_DENIED, "a step too many");
}

TEST(kerberos, spnego_takes_both_kinds_of_token_for_http_principals_alone)
{
    g_autoptr(Rig) rig = rig_new();
    g_autoptr(KerberosLogin) web = kdc_login("*");
    Blob token = token_of(begin(rig, rig->alice, KERBEROS_SPNEGO, "HTTP/localhost"));
    finish(rig, web, KERBEROS_SPNEGO, token);
    g_assert_cmpstr(kerberos_context_peer(rig->server), ==, "alice@" KDC_REALM);
    assert_refused(offer(rig, web, KERBEROS_SPNEGO, token), ERROR_DENIED, "replay");
    finish(rig, web, KERBEROS_SPNEGO, ticket(rig, "HTTP/localhost"));
    assert_refused(offer(rig, web, KERBEROS_SPNEGO, ticket(rig, RM)), ERROR_DENIED, RM);
}

TEST(kerberos, bad_tokens_are_refused_with_the_cause)
{
    g_autoptr(Rig) rig = rig_new();
    Blob token = ticket(rig, RM);
    finish(rig, rig->rm, KERBEROS_PLAIN, token);
    g_setenv("KRB5RCACHETYPE", "none", TRUE);
    assert_refused(offer(rig, rig->rm, KERBEROS_PLAIN, token), ERROR_DENIED, "replay");
    g_unsetenv("KRB5RCACHETYPE");

    token = ticket(rig, RM);
    token.data[token.len - 1] ^= 1;
    assert_refused(offer(rig, rig->rm, KERBEROS_PLAIN, token), ERROR_DENIED, "integrity");
    token = ticket(rig, "nm/localhost"); /* whose keys are in the same file */
    assert_refused(offer(rig, rig->rm, KERBEROS_PLAIN, token), ERROR_DENIED, "nm/localhost");
    assert_refused(offer(rig, rig->rm, KERBEROS_PLAIN, blob_of("hello", 5)), ERROR_DENIED, "token");
    assert_refused(offer(rig, rig->rm, KERBEROS_SPNEGO, NOTHING), ERROR_DENIED, "empty");
    token.len = KERBEROS_MAX_TOKEN_BYTES + 1;
    token.data = arena_calloc(rig->arena, token.len, 1);
    assert_refused(offer(rig, rig->rm, KERBEROS_PLAIN, token), ERROR_LIMIT, "65537 bytes");
}

TEST(kerberos, a_server_must_prove_itself)
{
    g_autoptr(Rig) rig = rig_new();
    Blob old_proof = token_of(offer(rig, rig->rm, KERBEROS_PLAIN, ticket(rig, RM)));
    ticket(rig, RM);
    assert_refused(step(rig, rig->client, old_proof), ERROR_DENIED, "cannot log in to " RM);
    assert_refused(begin(rig, rig->alice, KERBEROS_PLAIN, "rm/nowhere"), ERROR_DENIED,
                   "not found in Kerberos database");
}

static Blob wrap(Rig *rig, const char *text, bool encrypt)
{
    Blob wrapped;
    g_assert_true(kerberos_context_wrap(rig->client, blob_of(text, strlen(text)), encrypt,
                                        rig->arena, &wrapped, NULL));
    return wrapped;
}

/* The message, or the cause. */
static const char *unwrap(Rig *rig, Blob wrapped, bool encrypted)
{
    g_autoptr(GError) error = NULL;
    Blob message;
    return kerberos_context_unwrap(rig->server, wrapped, encrypted, rig->arena, &message, &error)
               ? arena_strndup(rig->arena, message.data, message.len)
               : arena_strdup(rig->arena, error->message);
}

TEST(kerberos, messages_come_once_in_order_and_unaltered)
{
    g_autoptr(Rig) rig = rig_new();
    finish(rig, rig->rm, KERBEROS_PLAIN, ticket(rig, RM));
    Blob hidden = wrap(rig, "a secret", true);
    g_assert_null(memmem(hidden.data, hidden.len, "secret", 6));
    g_assert_cmpuint(kerberos_context_wrap_limit(rig->client, true, hidden.len), ==, 8);
    g_assert_cmpstr(unwrap(rig, hidden, true), ==, "a secret");
    g_assert_cmpstr(unwrap(rig, wrap(rig, "signed", false), false), ==, "signed");
    assert_contains(unwrap(rig, wrap(rig, "signed", false), true), "it is not encrypted");
    assert_contains(unwrap(rig, hidden, true), "duplicate");
    Blob altered = wrap(rig, "altered", true);
    altered.data[altered.len - 1] ^= 1;
    assert_contains(unwrap(rig, altered, true), "refused");
    assert_contains(unwrap(rig, wrap(rig, "after a gap", true), true), "refused");
}

static void assert_no_login(const char *principal, const char *keytab, const char *cause)
{
    const char *pairs[] = {"yarn.resourcemanager.principal", principal,
                           "yarn.resourcemanager.keytab", keytab, NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_RESOURCEMANAGER, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(
        kerberos_login_from_settings(conf, SETTING_RM_PRINCIPAL, SETTING_RM_KEYTAB, "h", &error));
    g_assert_error(error, WEFT_ERROR, ERROR_CONFIG);
    assert_contains(error->message, "yarn.resourcemanager.principal");
    assert_contains(error->message, cause);
}

TEST(kerberos, a_keytab_that_cannot_be_used_is_named)
{
    g_autoptr(Rig) rig = rig_new();
    assert_no_login("", kdc_keytab(), "is empty");
    assert_no_login("a@b@c", kdc_keytab(), "cannot use the principal \"a@b@c\"");
    assert_no_login("rm/_HOST", kdc_keytab(), "has no key of rm/h@" KDC_REALM);
    assert_no_login(RM, scratch_path(rig->scratch, "missing"), "not found");
    assert_no_login(RM, scratch_write(rig->scratch, "text", "no keytab"), "cannot read the keytab");
}

TEST(kerberos, new_keys_are_taken_up_and_a_lost_file_is_not_missed)
{
    g_autoptr(Rig) rig = rig_new();
    g_autoptr(KerberosLogin) service = new_principal(rig, "rotated", "");
    kdc_admin("ktadd -k %s rotated", scratch_path(rig->scratch, "new"));
    assert_refused(offer(rig, service, KERBEROS_PLAIN, ticket(rig, "rotated")), ERROR_DENIED,
                   "out of date");
    assert_refused(begin(rig, service, KERBEROS_PLAIN, RM), ERROR_DENIED, "keytab is out of date");
    scratch_run(rig->scratch, "mv new rotated");
    finish(rig, service, KERBEROS_PLAIN, ticket(rig, "rotated"));
    scratch_run(rig->scratch, "echo >rotated");
    finish(rig, service, KERBEROS_PLAIN, ticket(rig, "rotated"));
    scratch_run(rig->scratch, "rm rotated");
    finish(rig, service, KERBEROS_PLAIN, ticket(rig, "rotated"));
}

static KerberosLogin *login_from(const char *cache, GError **error)
{
    g_autofree char *before = g_strdup(g_getenv("KRB5CCNAME"));
    g_setenv("KRB5CCNAME", cache, TRUE);
    KerberosLogin *login = kerberos_login_from_cache(error);
    g_setenv("KRB5CCNAME", before, TRUE);
    return login;
}

TEST(kerberos, a_user_logs_in_from_the_ticket_cache)
{
    g_autoptr(Rig) rig = rig_new();
    const char *path = scratch_path(rig->scratch, "cache");
    g_autoptr(GError) error = NULL;
    g_assert_null(login_from(path, &error));
    assert_contains(error->message, "kinit");

    g_assert_true(kerberos_login_export(rig->alice, path, NULL));
    struct stat status;
    g_assert_no_errno(stat(path, &status));
    g_assert_cmpint(status.st_mode & 0777, ==, 0600);
    g_autoptr(KerberosLogin) user = login_from(path, NULL);
    g_assert_cmpstr(kerberos_login_principal(user), ==, "alice@" KDC_REALM);
    finish(rig, rig->rm, KERBEROS_PLAIN, token_of(begin(rig, user, KERBEROS_PLAIN, RM)));
    assert_refused(offer(rig, user, KERBEROS_PLAIN, ticket(rig, RM)), ERROR_CONFIG, "keytab");
}

static int count_logins(const char *name)
{
    g_autofree char *directory = g_path_get_dirname(g_getenv("KRB5_CONFIG"));
    g_autofree char *path = g_build_filename(directory, "log", NULL);
    g_autofree char *log = NULL;
    g_assert_true(g_file_get_contents(path, &log, NULL, NULL));
    g_autofree char *line = g_strdup_printf(" %s@" KDC_REALM " for krbtgt/", name);
    g_auto(GStrv) pieces = g_strsplit(log, line, -1);
    return (int)g_strv_length(pieces) - 1;
}

TEST(kerberos, a_login_renews_itself_across_an_outage_and_an_old_ticket_is_refused)
{
    g_autoptr(Rig) rig = rig_new();
    g_autoptr(KerberosLogin) brief = new_principal(rig, "brief", "-maxlife 2s");
    Blob early = token_of(begin(rig, brief, KERBEROS_PLAIN, RM));
    const char *cache = scratch_path(rig->scratch, "cache");
    g_assert_true(kerberos_login_export(brief, cache, NULL));

    kdc_stop();
    Outcome outcome;
    while ((outcome = begin(rig, brief, KERBEROS_PLAIN, RM)).cause == NULL) {
        g_usleep(50000);
    }
    assert_refused(outcome, ERROR_UNREACHABLE, "cannot log in as brief@");
    int logins = count_logins("brief");
    kdc_start();
    while (count_logins("brief") == logins) { /* with nobody asking for a ticket */
        g_usleep(20000);
    }
    finish(rig, rig->rm, KERBEROS_PLAIN, token_of(begin(rig, brief, KERBEROS_PLAIN, RM)));

    /* With no allowance for clocks, so that the test need not wait five minutes. */
    g_autofree char *usual = g_strdup(g_getenv("KRB5_CONFIG"));
    const char *strict = scratch_write(rig->scratch, "strict", "[libdefaults]\nclockskew = 0\n");
    g_setenv("KRB5_CONFIG", arena_printf(rig->arena, "%s:%s", strict, usual), TRUE);
    g_autoptr(KerberosLogin) user = login_from(cache, NULL);
    while ((outcome = begin(rig, user, KERBEROS_PLAIN, RM)).cause == NULL) {
        g_usleep(50000);
    }
    assert_refused(outcome, ERROR_DENIED, "expired");
    assert_refused(offer(rig, rig->rm, KERBEROS_PLAIN, early), ERROR_DENIED, "Ticket expired");
    g_setenv("KRB5_CONFIG", usual, TRUE);
}

TEST(kerberos, a_silent_kdc_holds_up_neither_the_loop_nor_accepting)
{
    enum {
        CROWD = KERBEROS_MAX_WAITING_STEPS + 20
    };
    g_autoptr(Rig) rig = rig_new();
    Blob token = ticket(rig, RM);
    g_autoptr(KerberosLogin) bob = kdc_login("bob");
    kdc_signal(SIGSTOP);
    KerberosContext *contexts[CROWD];
    Outcome *outcomes = arena_array(rig->arena, Outcome, CROWD);
    for (int i = 0; i < CROWD; i++) {
        outcomes[i].arena = rig->arena;
        contexts[i] = kerberos_context_initiator(bob, KERBEROS_PLAIN, RM);
        kerberos_context_step(contexts[i], rig->loop, NOTHING, keep_outcome, &outcomes[i]);
    }
    token_of(offer(rig, rig->rm, KERBEROS_PLAIN, token));
    while (!outcomes[CROWD - 1].is_over) {
        loop_step(rig->loop);
    }
    assert_refused(outcomes[CROWD - 1], ERROR_LIMIT, "waiting for the KDC");
    for (int i = 0; i < CROWD; i++) {
        if (i != KERBEROS_MAX_WAITING_STEPS - 1) {
            kerberos_context_free(contexts[i]);
        }
    }
    kdc_signal(SIGCONT);
    while (!outcomes[KERBEROS_MAX_WAITING_STEPS - 1].is_over) {
        loop_step(rig->loop);
    }
    g_assert_cmpuint(token_of(outcomes[KERBEROS_MAX_WAITING_STEPS - 1]).len, >, 0);
    g_assert_false(outcomes[0].is_over);
    kerberos_context_free(contexts[KERBEROS_MAX_WAITING_STEPS - 1]);
}
