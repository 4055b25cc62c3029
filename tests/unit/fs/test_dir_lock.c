#include "fs/dir_lock.h"
#include "fs/tree.h"
#include "scratch.h"
#include "test.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

static bool is_free(Scratch *scratch)
{
    DirLock lock = DIR_LOCK_NONE;
    bool is_taken = dir_lock_take(&lock, scratch_path(scratch, "."));
    g_assert_true(is_taken || errno == EWOULDBLOCK);
    dir_lock_release(&lock);
    return is_taken;
}

static bool lock_as_earlier_releases_do(Scratch *scratch, Fd *fd)
{
    *fd = open(scratch_path(scratch, "."), O_RDONLY);
    return flock(*fd, LOCK_EX | LOCK_NB) == 0;
}

TEST(dir_lock, keeps_out_this_release_and_earlier_ones)
{
    g_autoptr(Scratch) scratch = scratch_new();
    DirLock lock = DIR_LOCK_NONE;
    g_assert_true(dir_lock_take(&lock, scratch_path(scratch, ".")));
    g_assert_true(dir_lock_take(&lock, scratch_path(scratch, ".")));
    g_assert_cmpstr(scratch_run(scratch, "stat -c %a .weft-lock"), ==, "600\n");
    g_assert_false(is_free(scratch));
    g_auto(Fd) earlier = -1;
    g_assert_false(lock_as_earlier_releases_do(scratch, &earlier));
    dir_lock_release(&lock);
    g_assert_true(is_free(scratch));
}

TEST(dir_lock, yields_to_an_earlier_release_also_after_going_back_to_it)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_auto(Fd) earlier = -1;
    g_assert_true(lock_as_earlier_releases_do(scratch, &earlier));
    g_assert_false(is_free(scratch));
    g_assert_false(scratch_has(scratch, ".weft-lock"));
    scratch_write(scratch, ".weft-lock", "");
    g_assert_false(is_free(scratch));
}

/* To us a holder that has gone is like another user's: it takes no signal. */
TEST(dir_lock, the_lock_that_any_user_can_take_keeps_nobody_out)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_assert_true(is_free(scratch));
    g_auto(Fd) fd = open(scratch_path(scratch, "."), O_RDONLY);
    g_autofree char *number = g_strdup_printf("%d", fd);
    const char *argv[] = {"flock", "-n", number, NULL};
    g_assert_true(g_spawn_sync(NULL, (char **)argv, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                               NULL, NULL, NULL, NULL));
    g_auto(Fd) earlier = -1;
    g_assert_false(lock_as_earlier_releases_do(scratch, &earlier));
    DirLock lock = DIR_LOCK_NONE;
    g_assert_true(dir_lock_take(&lock, scratch_path(scratch, ".")));
    g_assert_false(is_free(scratch));
    dir_lock_release(&lock);
}
