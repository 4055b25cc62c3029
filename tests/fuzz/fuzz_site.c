/* Any bytes in yarn-site.xml give a configuration, or findings that each stay on one line. */
#include "conf/conf.h"
#include "fuzz.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

static char *directory;
static char *path;

static void remove_directory(void)
{
    g_remove(path);
    g_remove(directory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (directory == NULL) {
        directory = g_dir_make_tmp("weft-fuzz-XXXXXX", NULL);
        path = g_build_filename(directory, "yarn-site.xml", NULL);
        g_assert_true(atexit(remove_directory) == 0);
    }
    g_assert_true(g_file_set_contents_full(path, (const char *)data, (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(Conf) conf = conf_examine(directory, ROLE_ALL);
    for (size_t i = 0; i < findings_count(conf_findings(conf)); i++) {
        const char *text = findings_at(conf_findings(conf), i)->text;
        g_assert_true(g_utf8_validate(text, -1, NULL) && strpbrk(text, "\r\n\033") == NULL);
    }
    return 0;
}
