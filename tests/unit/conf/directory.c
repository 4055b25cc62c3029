#include "conf/directory.h"

#include "fs/tree.h"
#include "test.h"

Directory *directory_new(void)
{
    Directory *directory = g_dir_make_tmp("weft-conf-XXXXXX", NULL);
    g_assert_nonnull(directory);
    return directory;
}

void directory_free(Directory *directory)
{
    g_autofree char *name = g_path_get_basename(directory);
    g_assert_true(tree_remove(g_get_tmp_dir(), name, NULL));
    g_free(directory);
}

void directory_write(const Directory *directory, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_assert_true(g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600,
        NULL));
}

Conf *examine_site(const char *text)
{
    g_autoptr(Directory) directory = directory_new();
    directory_write(directory, "yarn-site.xml", text);
    return conf_examine(directory, ROLE_DAEMONS);
}

void assert_finding(const Conf *conf, Severity severity, const char *part)
{
    g_autoptr(GString) texts = g_string_new(NULL);
    for (size_t i = 0; i < findings_count(conf_findings(conf)); i++) {
        const Finding *finding = findings_at(conf_findings(conf), i);
        if (finding->severity == severity) {
            g_string_append_printf(texts, "%s\n", finding->text);
        }
    }
    assert_contains(texts->str, part);
}

void assert_no_findings(const Conf *conf)
{
    if (findings_count(conf_findings(conf)) > 0) {
        g_error("unexpected: %s", findings_at(conf_findings(conf), 0)->text);
    }
}
