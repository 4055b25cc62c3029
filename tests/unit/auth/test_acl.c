/* Who an access control list admits. */
#include "auth/acl.h"
#include "test.h"

static bool admits_alice(const char *acl)
{
    return acl_allows(acl, (AclSubject){"alice", (const char *[]){"staff", "ops", NULL}, NULL});
}

TEST(acl, a_star_on_either_side_admits_everyone)
{
    g_assert_true(admits_alice("*"));
    g_assert_true(admits_alice(" * "));
    g_assert_true(admits_alice("bob *"));
    g_assert_true(admits_alice("*\r\n"));
    g_assert_false(admits_alice("bob,*"));
}

TEST(acl, users_come_before_the_first_space_and_groups_after)
{
    g_assert_true(admits_alice("bob,alice"));
    g_assert_true(admits_alice("bob ops"));
    g_assert_true(admits_alice(" dev , ops "));
    g_assert_true(admits_alice("bob,\n\talice\r\n"));
    g_assert_false(admits_alice("staff"));
    g_assert_false(admits_alice(" alice"));
    g_assert_false(admits_alice("bob, alice"));
}

TEST(acl, names_match_whole_and_in_their_case)
{
    g_assert_false(admits_alice("alic,alicee,Alice op,opss"));
}

TEST(acl, an_empty_list_admits_no_one)
{
    g_assert_false(admits_alice(NULL));
    g_assert_false(admits_alice(""));
    g_assert_false(admits_alice(" "));
    g_assert_false(acl_allows(", ,", (AclSubject){"", (const char *[]){"", NULL}, NULL}));
}

TEST(acl, a_tilde_admits_those_for_whom_a_user_acts)
{
    AclSubject joe = {"joe", (const char *[]){NULL}, "hive"};
    g_assert_true(acl_allows("bob,~hive ops", joe));
    g_assert_false(acl_allows("hive,~joe,~hiv ~hive", joe));
    g_assert_false(admits_alice("~,~alice"));
}
