/* The launch script, judged by what bash makes of it. */
#include "nm/launch_plan.h"
#include "nm/rig.h"

/* `variables` are pairs. */
static Pb__LaunchSpec *spec_of(Rig *rig, const char *command, const char *const *variables)
{
    Pb__LaunchSpec *spec = proto_new(rig->arena, launch_spec);
    proto_append(rig->arena, spec, command, command);
    proto_append(rig->arena, spec, command, "><LOG_DIR>/stdout");
    for (; *variables != NULL; variables += 2) {
        rig_add_variable(rig, spec, variables[0], variables[1]);
    }
    return spec;
}

#define OUTPUT(rig, command, ...) rig_output(rig, spec_of(rig, command, SETTINGS(__VA_ARGS__)))

TEST(script, variables_are_exported_after_those_they_use)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    g_assert_cmpstr(OUTPUT(rig, "printenv C", "C", "$B/z", "B", "$A/y", "A", "/x"), ==, "/x/y/z\n");
    g_assert_cmpstr(OUTPUT(rig, "printenv D", "D", "{{C}}<CPS>${B:-no}<CPS>${#A}<CPS>'$E'", "C",
                           "c", "B", "b", "A", "four", "E", "e"),
                    ==, "c:b:4:'e'\n");
    g_assert_cmpstr(OUTPUT(rig, "printenv A B", "A", "a$B", "B", "b$A"), ==, "ab\nb\n");
    g_assert_cmpstr(OUTPUT(rig, "printenv A B", "A", "a\\$B", "B", "b$A"), ==, "a$B\nba$B\n");
}

TEST(script, the_longest_chain_of_variables_is_ordered)
{
    g_autoptr(Rig) rig = rig_start(
        rig_new(), SETTINGS("yarn.nodemanager.log-container-debug-info.enabled", "false"));
    Pb__LaunchSpec *spec = spec_of(rig, "printenv V1", SETTINGS(NULL));
    for (int i = 1; i <= LAUNCH_MAX_VARIABLES; i++) {
        rig_add_variable(rig, spec, arena_printf(rig->arena, "V%d", i),
                         i < LAUNCH_MAX_VARIABLES ? arena_printf(rig->arena, "$V%d", i + 1)
                                                  : "end");
    }
    g_assert_cmpstr(rig_output(rig, spec), ==, "end\n");
}

TEST(script, two_shells_read_the_command)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    g_assert_cmpstr(OUTPUT(rig, "printf %s '$X'", "X", "1"), ==, "1");
    g_assert_cmpstr(OUTPUT(rig, "printf %s '\\$X'", "X", "1"), ==, "$X");
    assert_contains(OUTPUT(rig, "echo <ADD_OPENS>", NULL), "--add-opens=java.base/java.lang=");
}

TEST(script, the_nodes_variables_win_and_stay_text)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    rig->user = "a\"b $HOME `c`";
    Pb__LaunchSpec *spec = spec_of(rig, "printenv USER NM_HOST", SETTINGS("NM_HOST", "own"));
    g_assert_cmpstr(rig_output(rig, spec), ==, "a\"b $HOME `c`\n127.0.0.1\n");
}

TEST(script, only_whitelisted_variables_are_inherited)
{
    g_setenv("WEFT_TEST_LISTED", "a \"$b\"}", true);
    g_setenv("WEFT_TEST_SECRET", "secret", true);
    g_autoptr(Rig) rig =
        rig_start(rig_new(), SETTINGS("yarn.nodemanager.env-whitelist", "PATH,WEFT_TEST_LISTED"));
    const char *command = "env | grep ^WEFT_";
    g_assert_cmpstr(OUTPUT(rig, command, NULL), ==, "WEFT_TEST_LISTED=a \"$b\"}\n");
    g_assert_cmpstr(OUTPUT(rig, command, "WEFT_TEST_LISTED", "own"), ==, "WEFT_TEST_LISTED=own\n");
}

TEST(script, the_operator_adds_variables_and_a_path)
{
    g_autoptr(Rig) rig =
        rig_start(rig_new(), SETTINGS("yarn.nodemanager.admin-env", "A=$B!, C=operator",
                                      "yarn.nodemanager.force.path", "/first"));
    g_assert_cmpstr(OUTPUT(rig, "printenv A C PATH", "B", "b", "C", "own", "PATH", "/usr/bin:/bin"),
                    ==, "b!\nown:operator\n/first:/usr/bin:/bin\n");
}

TEST(script, an_operators_variable_may_have_a_setting_of_its_own)
{
    g_autoptr(Rig) rig = rig_start(
        rig_new(), SETTINGS("yarn.nodemanager.admin-env",
                            "A=hidden,stray,,B=", "yarn.nodemanager.admin-env.A", "x,$C"));
    g_assert_cmpstr(OUTPUT(rig, "printenv A B", "C", "y"), ==, "x,y\n\n");
}

TEST(script, a_variable_that_bash_refuses_fails_the_container_with_its_words)
{
    g_autoptr(Rig) rig = rig_start(rig_new(), NULL);
    rig_assert_end(rig, rig_launch(rig, spec_of(rig, "true", SETTINGS("a.b", "1"))), 1, "a.b=1");
}
