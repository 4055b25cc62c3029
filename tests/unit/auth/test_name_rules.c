/* hadoop.security.auth_to_local. */
#include "auth/name_rules.h"
#include "kdc.h"
#include "test.h"

/* The name, or the cause after a "!". */
static char *shorten(const NameRules *rules, const char *principal)
{
    g_autoptr(GError) error = NULL;
    char *name = name_rules_apply(rules, principal, &error);
    g_assert_true(name != NULL || error_code(error) == ERROR_DENIED);
    return name != NULL ? name : g_strconcat("!", error->message, NULL);
}

static void expect(const char *text, NameMechanism mechanism, const char *principal,
                   const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NameRules) rules = name_rules_parse(text, mechanism, "HOME", &error);
    g_assert_no_error(error);
    g_autofree char *name = shorten(rules, principal);
    if (*expected == '!') {
        g_assert_cmpint(*name, ==, '!');
        assert_contains(name, expected + 1);
    } else {
        g_assert_cmpstr(name, ==, expected);
    }
}

TEST(name_rules, the_first_rule_that_applies_gives_the_name)
{
    const char *const cases[][3] = {
        {"DEFAULT", "alice@HOME", "alice"},
        {"DEFAULT", "rm/host@HOME", "rm"},
        {"DEFAULT", "alice", "alice"},
        {"DEFAULT", "alice@AWAY", "!foreign realm"},
        {"DEFAULT", "alice@home", "!foreign realm"},
        {"DEFAULT/L", "Alice@HOME", "Alice"},
        {"", "alice@HOME", "!no rule"},
        {"RULE:[2:$1@$0]([nr]m@HOME)s/.*/yarn/\r\n\tDEFAULT", "nm/host@HOME", "yarn"},
        {"RULE:[2:$1@$0]([nr]m@HOME)s/.*/yarn/ DEFAULT", "farm/host@HOME", "farm"},
        {"RULE:[2:$1@$0]([nr]m@HOME)s/.*/yarn/ DEFAULT", "rm/host@HOME.EVIL", "!foreign"},
        {"RULE:[1:$1](a|ab)s/^/x/", "ab@AWAY", "xab"},
        {"RULE:[1:$1](a|b)s/^/x/", "ab@AWAY", "!no rule"},
        {"RULE:[1:$1@$0](.*@AWAY)s/@.*///L", "ÅLICE@AWAY", "ålice"},
        {"RULE:[1:$1]/L", "Alice@AWAY", "alice"},
        {"RULE:[1:$1]s/a/o/", "banana@HOME", "bonana"},
        {"RULE:[1:$1]s/a/o/g/L", "Banana@HOME", "bonono"},
        {"RULE:[1:$1]s/.*/x/g", "alice@HOME", "xx"},
        {"RULE:[1:$1]s/x*/-/g", "éa@HOME", "-é-a-"},
        {"RULE:[2:$2;$1]s/(.*);(x)?(.*)/$3$2_$12\\$/", "a/b@HOME", "a_b2$"},
        {"RULE:[1:$1@$0] DEFAULT", "alice@HOME", "!still has a / or an @"},
        {"RULE:[1:$1]s/.*// DEFAULT", "alice@HOME", "!empty"},
        {"RULE:[1:$1]s/^(a+)+$/x/ DEFAULT", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab@HOME",
         "!cannot"},
        {"RULE:[1:$1](a*a*a*a*a*a*a*a*a*a*a*[bc]) DEFAULT",
         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa@HOME", "!takes too long"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        expect(cases[i][0], NAME_RULES_HADOOP, cases[i][1], cases[i][2]);
    }
}

TEST(name_rules, mits_mechanism_keeps_what_no_rule_shortens)
{
    expect("DEFAULT", NAME_RULES_MIT, "alice@HOME", "alice");
    expect("DEFAULT", NAME_RULES_MIT, "rm/host@AWAY", "rm/host@AWAY");
    expect("RULE:[1:$1@$0]/L", NAME_RULES_MIT, "Alice@AWAY", "alice@away");
}

TEST(name_rules, odd_principals_are_no_users)
{
    const char *const odd[] = {"",           "@HOME",      "a@",        "a/@HOME",  "a@HOME@HOME",
                               "a/b/c@HOME", "a\\/b@HOME", "a\nb@HOME", "\xff@HOME"};
    for (size_t i = 0; i < G_N_ELEMENTS(odd); i++) {
        expect("RULE:[1:$1] RULE:[2:$1]", NAME_RULES_MIT, odd[i], "!principal");
    }
    g_autofree char *name = g_strnfill(NAME_RULES_MAX_PRINCIPAL_BYTES + 1, 'a');
    expect("DEFAULT", NAME_RULES_HADOOP, name, "!at most 1024 bytes");
    expect("DEFAULT", NAME_RULES_HADOOP, name + 1, "!longer than 255 bytes");
}

TEST(name_rules, a_malformed_rule_is_named)
{
    const char *const cases[][2] = {
        {"DEFAULT default", "rule 2, \"default\": it is neither"},
        {"RULE:[:$1]", "RULE:[COUNT:FORMAT]"},
        {"RULE:[1:$1", "RULE:[COUNT:FORMAT]"},
        {"RULE:[1:$2]", "not one of $0 to $1"},
        {"RULE:[1:$1](a", "not closed"},
        {"RULE:[1:$1]((a|b)c)", "no regular expression"},
        {"RULE:[1:$1]([a-z&&[^b]])", "&&"},
        {"RULE:[1:$1]s/a/b", "s/PATTERN/REPLACEMENT/"},
        {"RULE:[1:$1]s/a/$1/", "no group"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(name_rules_parse(cases[i][0], NAME_RULES_HADOOP, "HOME", &error));
        g_assert_error(error, WEFT_ERROR, ERROR_CONFIG);
        assert_contains(error->message, cases[i][1]);
    }
}

static char *shorten_under(const char *authentication, const char *principal)
{
    const char *pairs[] = {"hadoop.security.authentication", authentication, NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, 0, NULL);
    g_autoptr(NameRules) rules = name_rules_from_conf(conf, NULL);
    return name_rules_apply(rules, principal, NULL);
}

TEST(name_rules, by_default_kerberos_admits_only_the_realm_of_krb5_conf)
{
    kdc_start();
    g_autofree char *local = shorten_under("kerberos", "rm/h@" KDC_REALM);
    g_autofree char *believed = shorten_under("simple", "rm/h@AWAY");
    g_assert_cmpstr(local, ==, "rm");
    g_assert_cmpstr(believed, ==, "rm");
    g_assert_null(shorten_under("kerberos", "rm/h@AWAY"));
}
