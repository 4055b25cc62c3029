/* Ids and resources, to generated structs and back. */
#include "proto/build.h"
#include "proto/convert.h"
#include "test.h"

static ResourceTypes types_with_disk(void)
{
    ResourceTypes types = resource_types_standard();
    g_assert_true(resource_types_add(&types, "disk", "Mi", NULL));
    return types;
}

static Pb__Resource *with_amount(Arena *arena, const char *name, int64_t value, const char *unit)
{
    Pb__Resource *message = proto_new(arena, resource);
    Pb__Resource__Amount *amount = proto_new_as(arena, &pb__resource__amount__descriptor);
    amount->name = name;
    amount->unit = unit;
    proto_set(amount, value, value);
    proto_set(message, memory_mb, 512);
    proto_append(arena, message, amounts, amount);
    return message;
}

static void assert_reads_as(const Pb__Resource *message, Resource expected)
{
    ResourceTypes types = types_with_disk();
    Resource resource;
    g_assert_true(resource_from_proto(&types, message, &resource, NULL));
    g_assert_true(resource_equal(&resource, &expected));
}

static void assert_refused(const Pb__Resource *message, const char *reason)
{
    ResourceTypes types = types_with_disk();
    g_autoptr(GError) error = NULL;
    g_assert_false(resource_from_proto(&types, message, &(Resource){0}, &error));
    assert_contains(error->message, reason);
}

TEST(convert, ids_come_back)
{
    g_autoptr(Arena) arena = arena_new();
    ContainerId id = {{{1700000000000, 7}, 2}, (INT64_C(3) << CONTAINER_EPOCH_SHIFT) + 5};
    ContainerId copy;
    g_assert_true(container_id_from_proto(container_id_to_proto(arena, id), &copy, NULL));
    g_assert_true(container_id_equal(&id, &copy));
}

TEST(convert, partial_and_negative_ids_are_refused)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    ContainerId id = {{{1, 1}, 1}, 1};
    Pb__ContainerId *message = container_id_to_proto(arena, id);
    message->attempt->app->number = -1;
    g_assert_false(container_id_from_proto(message, &id, NULL));
    g_assert_false(container_id_from_proto(NULL, &id, NULL));
    message->attempt->app = NULL;
    g_assert_false(container_id_from_proto(message, &id, &error));
    assert_contains(error->message, "the application id is missing");
}

TEST(convert, resources_come_back)
{
    g_autoptr(Arena) arena = arena_new();
    ResourceTypes types = types_with_disk();
    Resource resource = {{2048, 3, 77}};
    assert_reads_as(resource_to_proto(arena, &types, &resource), resource);
}

TEST(convert, vcores_beyond_32_bits_do_not_wrap)
{
    g_autoptr(Arena) arena = arena_new();
    ResourceTypes types = types_with_disk();
    Resource resource = resource_of(1, RESOURCE_MAX_AMOUNT);
    g_assert_cmpint(resource_to_proto(arena, &types, &resource)->vcores, ==, INT32_MAX);
}

TEST(convert, amounts_take_the_unit_of_their_type)
{
    g_autoptr(Arena) arena = arena_new();
    assert_reads_as(with_amount(arena, "disk", 2, "Gi"), (Resource){{512, 0, 2048}});
    assert_reads_as(with_amount(arena, "disk", 2, NULL), (Resource){{512, 0, 2}});
    assert_reads_as(with_amount(arena, "memory-mb", 9, "Gi"), resource_of(512, 0));
    assert_reads_as(with_amount(arena, "unheard-of", 9, ""), resource_of(512, 0));
}

TEST(convert, bad_amounts_are_refused)
{
    g_autoptr(Arena) arena = arena_new();
    assert_refused(NULL, "missing");
    assert_refused(with_amount(arena, "disk", -1, "Mi"), "disk is -1");
    assert_refused(with_amount(arena, "disk", INT64_MAX, "Pi"), "too large");
    assert_refused(with_amount(arena, "disk", 1, "GB"), "disk: unknown unit");
}
