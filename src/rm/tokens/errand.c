#include "rm/tokens/errand.h"

#include "auth/delegation.h"
#include "core/turnstile.h"
#include "fs/delegation.h"
#include "os/worker.h"
#include "rm/tokens/dtutil.h"
#include "rm/tokens/trust.h"
#include "rpc/security.h"

/* Nothing waits in the pool, whose order is that of coming. */
typedef struct {
    Turnstile turnstile;
    WorkerPool *pool;
} Couriers;

struct TokenErrands {
    Couriers namenodes;
    Couriers children; /* each thread has at most one */
};

struct TokenErrand {
    ErrandOrder order;
    Arena *arena;
    Conf *conf;
    KerberosLogin *login;
    Couriers *couriers;
    TurnstileEntry turn;
    Job *job; /* NULL until its turn has come */
    int stop;
    ErrandResult result;
    GError *error;
};

static void couriers_init(Couriers *couriers, const RmDaemon *daemon, Setting count)
{
    int threads = (int)conf_int(daemon->conf, count);
    turnstile_init(&couriers->turnstile, threads);
    couriers->pool = worker_pool_new(daemon->loop, threads);
}

static void couriers_clear(Couriers *couriers)
{
    turnstile_close(&couriers->turnstile);
    worker_pool_free(couriers->pool);
}

TokenErrands *token_errands_new(RmDaemon *daemon)
{
    TokenErrands *errands = g_new(TokenErrands, 1);
    couriers_init(&errands->namenodes, daemon, SETTING_RENEWER_THREADS);
    couriers_init(&errands->children, daemon, SETTING_RENEWER_HADOOP_CHILDREN);
    return errands;
}

void token_errands_free(TokenErrands *errands)
{
    if (errands != NULL) {
        couriers_clear(&errands->namenodes);
        couriers_clear(&errands->children);
        g_free(errands);
    }
}

static bool is_for_namenode(const ErrandOrder *order)
{
    return order->kind == ERRAND_GET || g_str_equal(order->token->kind, HDFS_TOKEN_KIND);
}

static void get_token(TokenErrand *errand, FsAccess *access, int64_t timeout_ms)
{
    access->user = errand->order.user;
    access->is_proxy = true;
    g_autofree char *path = NULL;
    g_autoptr(FileSystem) fs = fs_open(access, "/", &path, &errand->error);
    Pb__Token *token = NULL;
    if (fs != NULL) {
        fs_limit_time(fs, timeout_ms);
        fs_token_get(fs, kerberos_login_principal(errand->login), errand->arena, &token,
                     &errand->error);
    }
    errand->result.token = token;
}

static void work(void *data)
{
    TokenErrand *errand = data;
    const ErrandOrder *order = &errand->order;
    FsAccess access = {.conf = errand->conf, .login = errand->login, .stop = &errand->stop};
    int64_t timeout_ms = conf_int(errand->conf, SETTING_RENEWER_TIMEOUT_MS);
    bool is_trusted = false;
    if (order->kind == ERRAND_GET) {
        get_token(errand, &access, timeout_ms);
    } else if (!token_check_service(errand->conf, order->token, &is_trusted, &errand->error) ||
               !is_trusted) {
        errand->result.is_untrusted = errand->error == NULL;
    } else if (order->kind == ERRAND_RENEW) {
        (is_for_namenode(order) ? fs_token_renew : dtutil_renew)(
            &access, order->token, timeout_ms, &errand->result.expiry_time, &errand->error);
    } else {
        (is_for_namenode(order) ? fs_token_cancel : dtutil_cancel)(&access, order->token,
                                                                   timeout_ms, &errand->error);
    }
}

static void conclude(void *data)
{
    TokenErrand *errand = data;
    errand->result.error = errand->error;
    errand->order.done(&errand->result, errand->order.data);
}

static void release(void *data)
{
    TokenErrand *errand = data;
    turnstile_leave(&errand->turn);
    g_clear_error(&errand->error);
    kerberos_login_unref(errand->login);
    conf_unref(errand->conf);
    arena_free(errand->arena);
    g_free(errand);
}

static void set_out(void *data)
{
    TokenErrand *errand = data;
    errand->job =
        worker_submit(errand->couriers->pool, &(JobSteps){work, conclude, release}, errand);
}

TokenErrand *token_errand_start(const ResourceManager *rm, const ErrandOrder *order)
{
    TokenErrands *errands = rm->daemon->errands;
    TokenErrand *errand = g_new(TokenErrand, 1);
    *errand = (TokenErrand){
        .order = *order,
        .arena = arena_new(),
        .conf = conf_ref(rm->conf),
        .login = kerberos_login_ref(rm->daemon->security->login),
        .couriers = is_for_namenode(order) ? &errands->namenodes : &errands->children,
    };
    errand->order.user = arena_strdup(errand->arena, order->user);
    errand->order.token =
        order->kind != ERRAND_GET ? token_copy(errand->arena, order->token) : NULL;
    turnstile_join(&errand->couriers->turnstile, &errand->turn,
                   order->user != NULL ? order->user : "", set_out, errand);
    return errand;
}

bool token_errand_has_begun(const TokenErrand *errand)
{
    return errand->job != NULL;
}

void token_errand_abandon(TokenErrand *errand)
{
    if (errand == NULL) {
        return;
    }
    if (errand->job == NULL) {
        release(errand);
    } else {
        g_atomic_int_set(&errand->stop, 1);
        job_abandon(errand->job);
    }
}
