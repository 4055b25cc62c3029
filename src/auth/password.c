#include "auth/password.h"

#include "auth/hadoop_lookup.h"
#include "core/hash.h"
#include "os/mutex.h"

#include <string.h>

/* A JVM takes seconds, so the providers' answers, "none" too, last as long as the process. */
static bool ask_providers(const Conf *conf, const char *providers, const char *name,
                          char **password, GError **error)
{
    static GMutex mutex;
    static GHashTable *answers;
    LOCK_UNTIL_RETURN(&mutex);
    answers = answers != NULL ? answers : string_table_new(g_free, (GDestroyNotify)g_strfreev);
    g_autofree char *question = g_strconcat(name, "\n", providers, NULL);
    char **words = g_hash_table_lookup(answers, question);
    if (words == NULL) {
        g_autoptr(HadoopLookup) lookup = hadoop_lookup_new(conf);
        words = hadoop_lookup_ask(lookup, "password", providers, name, error);
        if (words == NULL) {
            g_prefix_error(error, "%s: Hadoop cannot look for %s there: ",
                           setting_name(SETTING_CREDENTIAL_PROVIDERS), name);
            return false;
        }
        g_hash_table_insert(answers, g_steal_pointer(&question), words);
    }
    *password = g_strdup(words[0]);
    return true;
}

bool password_find_in(const Conf *conf, const char *providers, const char *name,
                      const char *clear_text, char **password, GError **error)
{
    *password = NULL;
    if (providers != NULL && *providers != '\0' &&
        !ask_providers(conf, providers, name, password, error)) {
        return false;
    }
    if (*password == NULL && conf_bool(conf, SETTING_CREDENTIAL_FALLBACK)) {
        *password = g_strdup(clear_text);
    }
    return true;
}

bool password_find(const Conf *conf, const char *name, const char *clear_text, char **password,
                   GError **error)
{
    return password_find_in(conf, conf_text(conf, SETTING_CREDENTIAL_PROVIDERS), name, clear_text,
                            password, error);
}

void password_free(char *password)
{
    if (password != NULL) {
        explicit_bzero(password, strlen(password));
        g_free(password);
    }
}
