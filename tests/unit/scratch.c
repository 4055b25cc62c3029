#include "scratch.h"

#include "fs/tree.h"

#include <sys/stat.h>

struct Scratch {
    char *directory;
    GPtrArray *results;
};

static const char *keep(Scratch *scratch, char *text)
{
    g_ptr_array_add(scratch->results, text);
    return text;
}

Scratch *scratch_new(void)
{
    umask(022); /* tests compare modes */
    Scratch *scratch = g_new(Scratch, 1);
    scratch->directory = g_dir_make_tmp("weft-test-XXXXXX", NULL);
    scratch->results = g_ptr_array_new_with_free_func(g_free);
    g_assert_no_errno(chmod(scratch->directory, 0755));
    return scratch;
}

void scratch_free(Scratch *scratch)
{
    g_autofree char *parent = g_path_get_dirname(scratch->directory);
    g_autofree char *name = g_path_get_basename(scratch->directory);
    g_assert_true(tree_remove(parent, name, NULL));
    g_ptr_array_unref(scratch->results);
    g_free(scratch->directory);
    g_free(scratch);
}

const char *scratch_path(Scratch *scratch, const char *name)
{
    return keep(scratch, g_canonicalize_filename(name, scratch->directory));
}

const char *scratch_write(Scratch *scratch, const char *name, const char *text)
{
    const char *path = scratch_path(scratch, name);
    g_assert_no_errno(g_mkdir_with_parents(keep(scratch, g_path_get_dirname(path)), 0755));
    g_assert_true(g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0644,
        NULL));
    return path;
}

const char *scratch_read(Scratch *scratch, const char *name)
{
    char *text = NULL;
    g_file_get_contents(scratch_path(scratch, name), &text, NULL, NULL);
    return keep(scratch, text);
}

bool scratch_has(Scratch *scratch, const char *name)
{
    return lstat(scratch_path(scratch, name), &(struct stat){0}) == 0;
}

const char *scratch_list(Scratch *scratch, const char *name)
{
    g_auto(GStrv) names = tree_list(scratch_path(scratch, name), ".", SIZE_MAX, NULL);
    return names != NULL ? keep(scratch, g_strjoinv(" ", names)) : "";
}

int64_t scratch_modified_ms(Scratch *scratch, const char *name)
{
    struct stat status;
    g_assert_no_errno(stat(scratch_path(scratch, name), &status));
    return status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
}

const char *scratch_run(Scratch *scratch, const char *script)
{
    const char *argv[] = {"/bin/bash", "-ec", script, NULL};
    char *output;
    int status;
    g_assert_true(g_spawn_sync(scratch->directory, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL, NULL,
                               &output, NULL, &status, NULL));
    g_assert_cmpint(status, ==, 0);
    return keep(scratch, output);
}

const char *scratch_built(Scratch *scratch, const char *name)
{
    g_autofree char *path = g_test_build_filename(G_TEST_BUILT, "..", "..", name, NULL);
    return keep(scratch, g_canonicalize_filename(path, NULL));
}
