/* What is made of a launch context before anything is done about it. */
#include "nm/launch_plan.h"
#include "nm/rig.h"

/* NULL if a container with these links can run. */
static const char *obstacle_of(Rig *rig, const char *first, const char *second, const char *third)
{
    Pb__LaunchSpec *spec = rig_spec(rig, "");
    rig_add_file(rig, spec, first, "file");
    rig_add_file(rig, spec, second, "file");
    rig_add_file(rig, spec, third, "file");
    return launch_plan_new(rig->arena, spec, NULL)->obstacle;
}

TEST(plan, a_link_must_lie_in_the_directory)
{
    g_autoptr(Rig) rig = rig_new();
    static const char *const names[] = {"",     ".",         "./",   "/a", "..",
                                        "../a", "a/../../b", "a/..", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_contains(obstacle_of(rig, "x", "y", names[i]), "inside the container's directory");
    }
    g_assert_null(obstacle_of(rig, "..a", "a../b", "..."));
}

TEST(plan, no_link_is_made_through_another)
{
    g_autoptr(Rig) rig = rig_new();
    assert_contains(obstacle_of(rig, "a/b", "a.b", "a"), "inside the resource \"a\"");
    assert_contains(obstacle_of(rig, "a", "z", "./a/"), "inside the resource \"a\"");
    g_assert_null(obstacle_of(rig, "a/b", "a/bc", "a/*"));
}

TEST(plan, retries_and_too_many_variables_are_obstacles)
{
    g_autoptr(Rig) rig = rig_new();
    Pb__LaunchSpec *spec = rig_spec(rig, "");
    while (spec->n_environment < LAUNCH_MAX_VARIABLES) {
        rig_add_variable(rig, spec, "A", NULL);
    }
    g_assert_null(launch_plan_new(rig->arena, spec, NULL)->obstacle);
    rig_add_variable(rig, spec, "A", NULL);
    assert_contains(launch_plan_new(rig->arena, spec, NULL)->obstacle, "at most 10000");

    spec->retry = proto_new(rig->arena, retry);
    proto_set(spec->retry, policy, PB__RETRY__POLICY__ALL_ERRORS);
    proto_set(spec->retry, max_retries, 3);
    assert_contains(launch_plan_new(rig->arena, spec, NULL)->obstacle, "retry policy");
}

TEST(plan, a_malformed_context_is_refused)
{
    g_autoptr(Rig) rig = rig_new();
    g_assert_null(launch_plan_new(rig->arena, NULL, NULL));

    Pb__LaunchSpec *spec = rig_spec(rig, "");
    proto_set(spec, credentials, blob_of("junk", 4));
    g_assert_null(launch_plan_new(rig->arena, spec, NULL));

    spec = rig_spec(rig, "");
    rig_add_file(rig, spec, "input", "file")->url = NULL;
    g_autoptr(GError) error = NULL;
    g_assert_null(launch_plan_new(rig->arena, spec, &error));
    assert_contains(error->message, "\"input\" needs a URL");
}
