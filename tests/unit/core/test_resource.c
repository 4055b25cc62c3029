#include "core/resource_types.h"
#include "test.h"

TEST(resource, every_type_decides_a_fit)
{
    Resource whole = resource_filled(2);
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        Resource part = {0};
        part.amount[type] = 2;
        g_assert_true(resource_fits_in(&part, &whole));
        g_assert_false(resource_is_zero(&part));
        part.amount[type] = 3;
        g_assert_false(resource_fits_in(&part, &whole));
    }
}

TEST(resource, an_overflowing_multiple_is_reported)
{
    Resource sum = resource_of(1, 1);
    Resource size = resource_of(1, RESOURCE_MAX_AMOUNT);
    g_assert_true(resource_try_shift(RESOURCE_FIRST_CUSTOM, &sum, &size, 3));
    g_assert_cmpint(sum.amount[RESOURCE_MEMORY], ==, 4);
    g_assert_false(resource_try_shift(RESOURCE_FIRST_CUSTOM, &sum, &size, INT32_MAX));
}

TEST(resource, units_convert_or_say_why_not)
{
    int64_t amount = 0;
    g_assert_true(resource_convert(3, "Gi", "Mi", &amount, NULL));
    g_assert_cmpint(amount, ==, 3072);
    g_assert_true(resource_convert(1, "G", "Mi", &amount, NULL));
    g_assert_cmpint(amount, ==, 953);
    g_assert_false(resource_convert(INT64_MAX, "Pi", "p", &amount, NULL));

    g_autoptr(GError) error = NULL;
    g_assert_false(resource_convert(1, "GB", "Mi", &amount, &error));
    assert_contains(error->message, "\"GB\"");
}

TEST(resource, text_names_only_the_custom_types_in_use)
{
    ResourceTypes types = resource_types_standard();
    g_assert_true(resource_types_add(&types, "gpu", "", NULL));
    g_assert_true(resource_types_add(&types, "disk", "Gi", NULL));
    g_assert_false(resource_types_add(&types, "gpu", "", NULL));
    Resource size = {{1024, 2, 0, 5}};
    g_autofree char *text = resource_text(&types, &size);
    g_assert_cmpstr(text, ==, "<memory:1024, vCores:2, disk: 5Gi>");
}
