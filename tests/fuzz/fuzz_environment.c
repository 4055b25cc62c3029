/*
 * Whatever variables refer to, each is visited once. The first line is the operator's admin-env,
 * and the others are the values of V1, V2 and so on.
 */
#include "core/hash.h"
#include "fuzz.h"
#include "nm/environment.h"
#include "os/log.h"

static void note(const char *name, const char *value G_GNUC_UNUSED, void *seen)
{
    g_assert_true(g_hash_table_add(seen, (char *)name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    log_set_level(LOG_LEVEL_ERROR);
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (lines[0] == NULL) {
        return 0;
    }
    const char *const pairs[] = {setting_name(SETTING_NM_ADMIN_ENV), lines[0], NULL};
    g_autoptr(Conf) conf = conf_from_pairs(pairs, ROLE_NODEMANAGER, NULL);
    if (conf == NULL) {
        return 0;
    }
    g_autoptr(Arena) arena = arena_new();
    LaunchPlan plan = {.variable_count = g_strv_length(lines) - 1};
    plan.variables = arena_array(arena, Variable, plan.variable_count);
    for (size_t i = 0; i < plan.variable_count; i++) {
        plan.variables[i] = (Variable){arena_printf(arena, "V%zu", i + 1), lines[i + 1]};
    }
    g_autoptr(SiteEnvironment) site = site_environment_new(conf, NULL);
    g_autoptr(Environment) environment = environment_new(&plan, conf, site);
    g_autoptr(GHashTable) seen = string_table_new(NULL, NULL);
    environment_visit(environment, note, seen);
    for (size_t i = 0; i < plan.variable_count; i++) {
        g_assert_true(g_hash_table_contains(seen, plan.variables[i].name));
    }
    return 0;
}
