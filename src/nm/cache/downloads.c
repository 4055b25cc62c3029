#include "auth/kerberos.h"
#include "core/redact.h"
#include "nm/app_tokens.h"
#include "nm/cache/parts.h"
#include "os/fd.h"
#include "os/log.h"

enum {
    MAX_MESSAGE_BYTES = 8192
};

void download_await(Hold *hold)
{
    Cache *cache = hold->copy->cache;
    if (hold->copy->download == NULL) {
        turns_wait(cache->turns, hold->lease->request.app, &hold->ticket);
        timer_soon(cache->dispatcher);
    }
}

static void end_turn(Copy *copy)
{
    copy->download = NULL;
    g_clear_pointer(&copy->turn, turn_end);
    timer_soon(copy->cache->dispatcher);
}

void download_undo(Copy *copy)
{
    command_cancel(copy->download);
    end_turn(copy);
    if (copy->root != NULL) {
        const char *const roots[] = {copy->root, NULL};
        g_autofree char *partial = g_strconcat(copy->directory, FETCH_PARTIAL_SUFFIX, NULL);
        janitor_remove(copy->cache->nm->janitor, roots, partial, 0);
        janitor_remove(copy->cache->nm->janitor, roots, copy->directory, 0);
    }
    g_clear_pointer(&copy->root, g_free);
    g_clear_pointer(&copy->path, g_free);
}

/* Under Kerberos, no application's URL may get the daemon to use its own ticket. */
static bool needs_tokens(const Copy *copy)
{
    return kerberos_is_enabled(copy->cache->nm->conf) && !fetch_is_local(copy->source);
}

/* One application's tokens must not fail another, which gets a try with its own. */
static void fail_download(Copy *copy, const char *cause)
{
    disks_suspect(copy->cache->nm->disks);
    g_autofree char *whole = g_strdup_printf("Failed to download %s%s%s%s: %s",
                                             fetch_is_local(copy->source) ? "file:" : "",
                                             copy->source, copy->root != NULL ? " to " : "",
                                             copy->root != NULL ? copy->root : "", cause);
    g_autofree char *failure = redact(whole, copy->source);
    download_undo(copy);
    bool is_awaited = false;
    list_for_each (&copy->holds, Hold, link, hold) {
        Lease *lease = hold->lease;
        if (lease->failure != NULL) {
            continue;
        }
        if (needs_tokens(copy) && !app_id_equal(&lease->request.app, &copy->fetcher)) {
            download_await(hold);
            is_awaited = true;
        } else {
            lease->failure = g_strdup(failure);
            timer_soon(lease->answer);
        }
    }
    if (is_awaited) {
        copy_renumber(copy);
    } else {
        copy_withdraw(copy);
    }
}

static void finish_download(Copy *copy, int64_t bytes)
{
    copy_complete(copy, bytes);
    list_for_each (&copy->holds, Hold, link, hold) {
        if (--hold->lease->missing == 0 && hold->lease->failure == NULL) {
            timer_soon(hold->lease->answer);
        }
    }
    cache_evict(copy->cache);
}

static void on_download_end(const CommandResult *result, void *data)
{
    Copy *copy = data;
    end_turn(copy);
    if (result->status == 0) {
        finish_download(copy, g_ascii_strtoll(result->out, NULL, 10));
    } else if (result->timed_out) {
        fail_download(copy, "it took too long");
    } else {
        g_autofree char *silence =
            g_strdup_printf("weft-fetch ended with status %d", result->status);
        fail_download(copy, result->err[0] != '\0' ? result->err : silence);
    }
}

/* The next usable one that has room for `bytes`; or else the one with the most, or NULL. */
static const char *choose_root(Cache *cache, const char *const *roots, int64_t bytes)
{
    const char *roomiest = NULL;
    int64_t most = DISK_NOT_USABLE;
    size_t count = g_strv_length((char **)roots);
    for (size_t tried = 0; tried < count; tried++) {
        const char *root = roots[cache->placements++ % count];
        int64_t room = disks_room(cache->nm->disks, root);
        if (room >= bytes) {
            return root;
        }
        if (room > most) {
            most = room;
            roomiest = root;
        }
    }
    /* The size is the application's word, and must not empty the cache to no purpose. */
    if (roomiest != NULL && cache_idle_bytes(cache, roomiest) >= bytes - most) {
        cache_make_room(cache, roomiest, bytes - most);
    }
    return roomiest;
}

static bool pass_credentials(const Lease *lease, Fd *fd, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Blob credentials = app_tokens_for_download(lease->cache->nm->app_tokens, lease->request.app,
                                               lease->request.plan->credentials, arena);
    *fd = fd_of_bytes("tokens", credentials.data, credentials.len);
    return *fd >= 0 || fail_errno(error, "cannot pass on the application's tokens");
}

/* As in Hadoop, what is PUBLIC is fetched by the daemon's own user, since others will use it. */
static bool start_download(const Hold *hold, GError **error)
{
    Copy *copy = hold->copy;
    const NodeManager *nm = copy->cache->nm;
    const LeaseRequest *request = &hold->lease->request;
    copy->root = g_strdup(choose_root(copy->cache, request->roots, hold->file->bytes));
    if (copy->root == NULL) {
        return fail(error, ERROR_LIMIT, "no local directory is usable: %s",
                    disks_health(nm->disks).report);
    }
    const FetchRequest *wanted = &hold->file->request;
    const char *user = wanted->is_public ? NULL : request->user;
    g_autofree char *target = g_build_filename(copy->root, copy->directory, NULL);
    g_autofree char *name = fetch_copy_name(wanted);
    copy->path = g_build_filename(target, name, NULL);
    g_autofree char *shown = redact(copy->source, copy->source);
    log_debug("Downloading %s to %s", shown, copy->path);

    g_auto(Fd) tokens = -1;
    if (((user != NULL && !fetch_is_local(wanted->source)) || needs_tokens(copy)) &&
        !pass_credentials(hold->lease, &tokens, error)) {
        return false;
    }
    FetchOrder order = {*wanted, target, user != NULL ? user : "", copy->cache->settings};
    g_auto(GStrv) argv = fetch_command(nm->fetch_program, &order);
    bool is_users = user != NULL && launcher_is_separate(nm->launcher);
    ChildSpec spec = {
        .argv = (const char *const *)argv,
        .envp = (const char *const *)(is_users ? nm->site->helpers : nm->site->daemon),
        .fds[STDIN_FILENO] = MAX(tokens, 0),
    };
    launcher_assign(nm->launcher, user, &spec);
    copy->download = command_run(nm->loop, &spec, CACHE_DOWNLOAD_TIMEOUT_MS, MAX_MESSAGE_BYTES,
                                 on_download_end, copy, error);
    return copy->download != NULL;
}

void downloads_dispatch(void *data)
{
    Cache *cache = data;
    Line *turn;
    for (const Hold *hold; (hold = (Hold *)turns_next(cache->turns, &turn)) != NULL;) {
        Copy *copy = hold->copy;
        copy->turn = turn;
        copy->fetcher = hold->lease->request.app;
        list_for_each (&copy->holds, Hold, link, other) {
            ticket_withdraw(&other->ticket);
        }
        g_autoptr(GError) error = NULL;
        if (!start_download(hold, &error)) {
            fail_download(copy, error->message);
        }
    }
}
