/* Users' groups: overrides, the system's answer, and the limits. */
#include "auth/groups.h"
#include "test.h"

#include <grp.h>

enum {
    HOUR_MS = 3600 * 1000
};

static void keep_names(const char *const *names, void *data)
{
    *(char **)data = g_strjoinv(",", (char **)names);
}

static char *look_up(Loop *loop, Groups *groups, const char *user)
{
    char *names = NULL;
    g_assert_nonnull(groups_lookup(groups, user, keep_names, &names, NULL));
    g_assert_null(names);
    while (names == NULL) {
        loop_step(loop);
    }
    return names;
}

TEST(groups, overrides_need_no_waiting)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Groups) groups = groups_new(loop, "dr.who=;\r\n alice = staff, ops ;bob;;", 0, NULL);
    g_assert_cmpstrv(groups_known(groups, "alice"), ((const char *[]){"staff", "ops", NULL}));
    g_assert_null(groups_known(groups, "dr.who")[0]);
    g_assert_null(groups_known(groups, "bob")[0]);
    g_assert_null(groups_known(groups, "carol"));
}

TEST(groups, a_malformed_override_is_quoted)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(GError) error = NULL;
    g_assert_null(groups_new(loop, "=staff", 0, NULL));
    g_assert_null(groups_new(loop, "alice=staff;a=b=c", 0, &error));
    assert_contains(error->message, "\"a=b=c\"");
}

TEST(groups, the_systems_answer_is_remembered_until_forgotten)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Groups) groups = groups_new(loop, "", HOUR_MS, NULL);
    g_autofree char *names = look_up(loop, groups, "root");
    g_assert_true(g_str_has_prefix(names, getgrgid(0)->gr_name));
    g_assert_cmpstr(groups_known(groups, "root")[0], ==, getgrgid(0)->gr_name);
    groups_forget(groups);
    g_assert_null(groups_known(groups, "root"));
}

TEST(groups, an_unknown_user_has_none_and_answers_expire)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Groups) groups = groups_new(loop, "", 0, NULL);
    g_autofree char *names = look_up(loop, groups, "no such user");
    g_assert_cmpstr(names, ==, "");
    g_assert_null(groups_known(groups, "no such user"));
}

TEST(groups, a_cancelled_lookup_is_not_answered)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Groups) groups = groups_new(loop, "", HOUR_MS, NULL);
    char *cancelled = NULL;
    groups_lookup_cancel(groups_lookup(groups, "root", keep_names, &cancelled, NULL));
    g_free(look_up(loop, groups, "root"));
    g_assert_null(cancelled);
}

TEST(groups, pending_users_are_limited)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Groups) groups = groups_new(loop, "", HOUR_MS, NULL);
    g_autoptr(GError) error = NULL;
    for (int i = 0; i < GROUPS_MAX_PENDING; i++) {
        g_autofree char *user = g_strdup_printf("user %d", i);
        g_assert_nonnull(groups_lookup(groups, user, keep_names, NULL, NULL));
    }
    g_assert_nonnull(groups_lookup(groups, "user 0", keep_names, NULL, NULL));
    g_assert_null(groups_lookup(groups, "one more", keep_names, NULL, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_LIMIT);
}

TEST(groups, inquiries_are_limited_even_about_one_user)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Groups) groups = groups_new(loop, "", HOUR_MS, NULL);
    GroupsLookup *last = NULL;
    for (int i = 0; i < GROUPS_MAX_INQUIRIES; i++) {
        last = groups_inquire(groups, "root", keep_names, NULL, NULL);
        g_assert_nonnull(last);
    }
    g_assert_null(groups_inquire(groups, "root", keep_names, NULL, NULL));
    groups_lookup_cancel(last);
    g_assert_nonnull(groups_inquire(groups, "root", keep_names, NULL, NULL));
}

TEST(groups, the_oldest_answer_makes_room)
{
    g_autoptr(Loop) loop = loop_new();
    g_autoptr(Groups) groups = groups_new(loop, "", HOUR_MS, NULL);
    g_free(look_up(loop, groups, "root"));
    for (int i = 0; i < GROUPS_MAX_CACHED; i++) {
        g_assert_nonnull(groups_known(groups, "root"));
        g_autofree char *user = g_strdup_printf("user %d", i);
        g_free(look_up(loop, groups, user));
    }
    g_assert_null(groups_known(groups, "root"));
}
