/*
 * Lines of NAME=VALUE go through all that reads settings by their names' patterns, and /conf shows
 * no key store's password. They are the nodes' sizes too.
 */
#include "conf/disclosure.h"
#include "conf/exposure.h"
#include "conf/writer.h"
#include "fuzz.h"
#include "nm/services/catalog.h"
#include "os/log.h"
#include "rm/node_sizes.h"
#include "rpc/proxy_users.h"
#include "scratch.h"

#include <string.h>

static char *as_xml(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    for (char **line = lines; *line != NULL; line++) {
        char *sign = strchr(*line, '=');
        if (sign != NULL) {
            *sign = '\0';
            g_ptr_array_add(pairs, *line);
            g_ptr_array_add(pairs, sign + 1);
        }
    }
    g_ptr_array_add(pairs, NULL);
    return conf_file_text((const char *const *)pairs->pdata);
}

static void disclose(Conf *conf)
{
    g_autoptr(Disclosure) disclosure = disclosure_new(conf, ROLE_DAEMONS, NULL);
    for (size_t i = 0; disclosure != NULL && i < disclosure_count(disclosure); i++) {
        Disclosed property = disclosure_at(disclosure, i);
        g_assert_true(property.text == NULL ||
                      !g_str_equal(property.name, "ssl.server.keystore.password"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    log_set_level(LOG_LEVEL_ERROR);
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *xml = as_xml(data, size);
    scratch_write(scratch, "yarn-site.xml", xml);
    scratch_write(scratch, "dynamic-resources.xml", xml);
    g_autoptr(Conf) conf = conf_examine(scratch_path(scratch, "."), ROLE_DAEMONS);
    g_autoptr(Findings) findings = findings_new();
    exposure_check(conf, ROLE_DAEMONS, findings);
    catalog_check(conf, findings);
    node_sizes_free(node_sizes_examine(conf, findings));
    proxy_users_free(proxy_users_load(conf, ROLE_RESOURCEMANAGER));
    disclose(conf);
    return 0;
}
