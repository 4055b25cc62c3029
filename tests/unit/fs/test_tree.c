/* Files beneath a directory, among links and modes that are not ours. */
#include "fs/tree.h"
#include "scratch.h"
#include "test.h"

#include <fcntl.h>

TEST(tree, makes_writes_and_lists)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *root = scratch_path(scratch, ".");
    g_assert_true(tree_make_directory(root, "a/b", 0710, NULL));
    g_assert_true(tree_make_directory(root, "a/b", 0700, NULL));
    g_assert_true(tree_write_file(root, "a/file", 0600, "text", 4, NULL));
    g_assert_false(tree_write_file(root, "a/file", 0600, "more", 4, NULL));
    g_assert_cmpstr(scratch_run(scratch, "stat -c %a a/b a/file; cat a/file"), ==,
                    "710\n600\ntext");
    g_assert_cmpstr(scratch_list(scratch, "a"), ==, "b file");

    g_auto(GStrv) first = tree_list(root, "a", 1, NULL);
    g_assert_cmpuint(g_strv_length(first), ==, 1);
    g_autoptr(GError) error = NULL;
    g_assert_null(tree_list(root, "absent", 1, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_NOT_FOUND);
}

TEST(tree, follows_no_link_and_never_climbs)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "outside/kept", "kept");
    scratch_run(scratch, "mkdir root; ln -s ../outside root/door; ln -s ../outside/new root/new");
    const char *root = scratch_path(scratch, "root");

    g_autoptr(GError) error = NULL;
    g_assert_cmpint(tree_open(root, "door/kept", O_RDONLY, &error), ==, -1);
    assert_contains(error->message, "symbolic link");
    g_assert_cmpint(tree_open(root, "../outside/kept", O_RDONLY, NULL), ==, -1);
    g_assert_false(tree_make_directory(root, "door/made", 0700, NULL));
    g_assert_false(tree_make_directory(root, "../outside/made", 0700, NULL));
    g_assert_false(tree_write_file(root, "new", 0600, "", 0, NULL));
    g_assert_false(tree_remove(root, "door/kept", NULL));
    g_assert_false(tree_remove(root, "..", NULL));
    g_assert_false(tree_remove(root, ".", NULL));
    g_assert_cmpstr(scratch_list(scratch, "root"), ==, "door new");

    g_assert_true(tree_remove(scratch_path(scratch, "."), "root", NULL));
    g_assert_cmpstr(scratch_list(scratch, "."), ==, "outside");
    g_assert_cmpstr(scratch_list(scratch, "outside"), ==, "kept");
}

TEST(tree, removes_what_is_deep_locked_or_missing)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *root = scratch_path(scratch, ".");
    g_autoptr(GString) deep = g_string_new("top");
    while (deep->len < 3 * PATH_MAX) {
        g_string_append(deep, "/deeper");
    }
    g_assert_true(tree_make_directory(root, deep->str, 0700, NULL));
    scratch_run(scratch, "mkdir -p top/a/b; mkfifo top/a/b/pipe; chmod 0 top/a/b top/a top");
    g_assert_true(tree_remove(root, "top", NULL));
    g_assert_cmpstr(scratch_list(scratch, "."), ==, "");
    g_assert_true(tree_remove(root, "top", NULL));
    g_assert_true(tree_remove(root, "top/a/b", NULL));
}
