#include "conf/directory.h"
#include "test.h"

static char *expand(const char *text, GError **error)
{
    static const char *const PAIRS[][2] = {
        {"a", "1"},          {"b", "${a}2"},      {"key.1", "nested"},
        {"ping", "${pong}"}, {"pong", "${ping}"}, {"self", "x${self}"},
    };
    g_autoptr(Findings) findings = findings_new();
    g_autoptr(Properties) properties = properties_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(PAIRS); i++) {
        properties_set(properties, (Property){.name = PAIRS[i][0], .text = PAIRS[i][1]}, false,
                       findings);
    }
    return properties_expand(properties, text, error);
}

TEST(variables, are_replaced_as_in_hadoop)
{
    static const char *const CASES[][2] = {
        {"${b}3", "123"},
        {"${key.${a}}", "nested"},
        {"${a}${absent}${a}", "1${absent}${a}"},
        {"$a ${} ${a b} ${a", "$a ${} ${a b} ${a"},
        {"${self}", "${self}"},
        {"${env.WEFT_FULL}", "full"},
        {"${env.WEFT_UNSET-${a}}", "1"},
        {"<${env.WEFT_EMPTY-x}>", "<>"},
        {"${env.WEFT_EMPTY:-x}", "x"},
    };
    g_setenv("WEFT_FULL", "full", TRUE);
    g_setenv("WEFT_EMPTY", "", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *text = expand(CASES[i][0], NULL);
        g_assert_cmpstr(text, ==, CASES[i][1]);
    }
}

TEST(variables, a_cycle_fails)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(expand("${ping}", &error));
    assert_contains(error->message, "cycle");
}

TEST(variables, a_default_follows_the_setting_that_it_is_made_of)
{
    g_autoptr(Conf) conf = examine_site(DOCUMENT(
        PROPERTY("yarn.resourcemanager.hostname", "${master}") PROPERTY("master", "rm.example")));
    assert_no_findings(conf);
    HostPort address = conf_address(conf, SETTING_RM_ADMIN_ADDRESS);
    g_assert_cmpstr(address.host, ==, "rm.example");
    g_assert_cmpint(address.port, ==, 8033);
}

TEST(variables, one_that_is_not_defined_is_named)
{
    g_autoptr(Conf) conf = examine_site(DOCUMENT(PROPERTY("hadoop.tmp.dir", "${base}/tmp") PROPERTY(
        "yarn.resourcemanager.address", "a:${port}")));
    assert_finding(conf, FINDING_WARNING, ":2: hadoop.tmp.dir: ${base} is not defined");
    assert_finding(conf, FINDING_ERROR, "(a variable is not defined)");
}
