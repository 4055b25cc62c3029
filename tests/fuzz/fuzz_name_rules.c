/* A principal on the first line, and then rules: it gets a plain name, or a cause. */
#include "auth/name_rules.h"
#include "auth/user_name.h"
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    char *rest = text;
    const char *principal = strsep(&rest, "\n");
    NameMechanism mechanism = size % 2 == 0 ? NAME_RULES_HADOOP : NAME_RULES_MIT;
    g_autoptr(GError) error = NULL;
    g_autoptr(NameRules) rules =
        name_rules_parse(rest != NULL ? rest : "DEFAULT", mechanism, "HOME", &error);
    g_autofree char *name = rules != NULL ? name_rules_apply(rules, principal, &error) : NULL;
    g_assert_true((name == NULL) == (error != NULL));
    if (name != NULL) {
        g_assert_true(*name != '\0' && strlen(name) <= USER_NAME_MAX_BYTES);
        g_assert_true(user_name_is_plain(name));
        g_assert_true(mechanism == NAME_RULES_MIT || strpbrk(name, "/@") == NULL);
    }
    return 0;
}
