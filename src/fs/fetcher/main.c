/* weft-fetch: does one download, as fs/fetch.h describes. It ends with the daemon. */
#include "fs/fetcher/download.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The daemon's group may see that a private copy is there, but not into it. */
static bool enter_partial(const char *partial, bool is_public, GError **error)
{
    g_autofree char *cache = g_path_get_dirname(partial);
    umask(is_public ? 022 : 027);
    bool entered = (mkdir(cache, LOCAL_DIRECTORY_MODE) == 0 || errno == EEXIST) &&
                   mkdir(partial, LOCAL_DIRECTORY_MODE) == 0 && chdir(partial) == 0;
    umask(is_public ? 022 : 077);
    return entered || fail_errno(error, "cannot create %s", partial);
}

static bool run(const FetchOrder *order, int64_t *bytes, GError **error)
{
    const FetchRequest *request = &order->request;
    g_autofree char *partial = g_strconcat(order->target, FETCH_PARTIAL_SUFFIX, NULL);
    g_autofree char *name = fetch_copy_name(request);
    Download download = {.request = request, .name = name};
    bool ok =
        enter_partial(partial, request->is_public, error) &&
        (fetch_is_local(request->source) ? download_local(&download, request->source, error)
                                         : download_remote(&download, order, error)) &&
        (rename(partial, order->target) == 0 || fail_errno(error, "cannot rename %s", partial));
    *bytes = download.quota.bytes;
    return ok;
}

int main(int argc, char **argv)
{
    FetchOrder order;
    if (!fetch_parse_command(argc, argv, &order)) {
        fputs("The NodeManager runs weft-fetch; it is not for use by hand.\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0); /* it may hold an application's tokens */
    signal(SIGXFSZ, SIG_IGN);  /* so that a write fails, with its cause */
    signal(SIGPIPE, SIG_IGN);
    setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive gives names in the locale's encoding */

    g_autoptr(GError) error = NULL;
    int64_t bytes;
    if (!run(&order, &bytes, &error)) {
        fputs(error->message, stderr);
        return EXIT_FAILURE;
    }
    printf("%" G_GINT64_FORMAT "\n", bytes);
    return EXIT_SUCCESS;
}
