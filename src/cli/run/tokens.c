#include "cli/run/tokens.h"

#include "auth/credentials.h"
#include "cli/message.h"
#include "core/hash.h"
#include "fs/delegation.h"
#include "logs/layout.h"
#include "proto/build.h"

enum {
    OPTIONAL_TOKEN_MS = 20 * 1000,
};

typedef struct {
    FsAccess access;
    const char *renewer;
    Arena *arena;
    GHashTable *asked; /* the roots of file systems */
    Pb__Credentials *credentials;
} Collection;

static bool collect(const Collection *collection, const char *url, bool is_needed, GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(FileSystem) fs = fs_open(&collection->access, url, &path, error);
    if (fs == NULL || !g_hash_table_add(collection->asked, g_strdup(fs_root(fs)))) {
        return fs != NULL;
    }
    if (!is_needed) {
        fs_limit_time(fs, OPTIONAL_TOKEN_MS);
    }
    Pb__Token *token;
    if (!fs_token_get(fs, collection->renewer, collection->arena, &token, error)) {
        return false;
    }
    if (token != NULL) {
        credentials_put_token(collection->arena, collection->credentials, token);
    }
    return true;
}

static void collect_if_possible(const Collection *collection, const char *url,
                                const char *consequence)
{
    g_autoptr(GError) error = NULL;
    if (!collect(collection, url, false, &error)) {
        message_print("%s: %s", consequence, error->message);
    }
}

bool plan_get_tokens(Plan *plan, const Arguments *arguments, const Remote *remote, Arena *arena,
                     GError **error)
{
    const Conf *conf = remote->conf;
    if (!kerberos_is_enabled(conf)) {
        return true;
    }
    HostPort manager = conf_rm_address(conf, 0, SETTING_RM_ADDRESS);
    g_autofree char *renewer =
        kerberos_principal_at(conf_text(conf, SETTING_RM_PRINCIPAL), manager.host);
    g_autoptr(GHashTable) asked = string_table_new(g_free, NULL);
    Collection collection = {remote_fs_access(remote), renewer, arena, asked,
                             proto_new(arena, credentials)};
    g_autoptr(GPtrArray) files = arguments_all(arguments, "file");
    for (guint i = 0; i < files->len; i++) {
        if (plan_is_url(files->pdata[i]) && !collect(&collection, files->pdata[i], true, error)) {
            return false;
        }
    }
    if (conf_bool(conf, SETTING_LOG_AGGREGATION)) {
        g_autofree char *warning = NULL;
        g_autoptr(LogLayout) layout = log_layout_for_writing(conf, &warning);
        collect_if_possible(&collection, layout->root, "the logs will not be uploaded");
    }
    collect_if_possible(&collection, "/", "the command will have no token for HDFS");
    proto_set(plan->launch, credentials, credentials_encode(arena, collection.credentials));
    return true;
}
