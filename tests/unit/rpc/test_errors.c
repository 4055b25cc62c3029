/* Errors as Java classes, and back. */
#include "rpc/errors.h"
#include "test.h"

TEST(errors, a_code_comes_back_as_itself_or_as_a_plain_failure)
{
    for (ErrorCode code = 0; code < ERROR_CODE_COUNT; code++) {
        g_autoptr(GError) error = rpc_error_new(rpc_error_class(code), "why");
        bool is_plain = g_str_has_suffix(rpc_error_class(code), ".YarnException");
        g_assert_cmpint(error->code, ==, is_plain ? ERROR_FAILED : code);
    }
}

TEST(errors, a_standby_is_told_from_silence)
{
    g_autoptr(GError) error = rpc_error_new("org.apache.hadoop.ipc.StandbyException", "standby");
    g_assert_error(error, WEFT_ERROR, ERROR_STANDBY);
}

TEST(errors, a_stack_trace_is_dropped)
{
    g_autoptr(GError) error = rpc_error_new("java.lang.Error", "first\nsecond\n\tat Main.main()\n");
    g_assert_cmpstr(error->message, ==, "first\nsecond");
}

TEST(errors, there_is_always_a_message)
{
    g_autoptr(GError) bare = rpc_error_new("java.lang.NullPointerException", "\n\tat Main.main()");
    g_autoptr(GError) absent = rpc_error_from_proto(NULL);
    g_assert_cmpstr(bare->message, ==, "java.lang.NullPointerException");
    assert_contains(absent->message, "no reason");
}

TEST(errors, one_containers_failure_travels_as_a_message)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) sent = g_error_new_literal(WEFT_ERROR, ERROR_BAD_AUX_SERVICE, "100%s");
    g_autoptr(GError) received = rpc_error_from_proto(rpc_error_to_proto(arena, sent));
    g_assert_error(received, WEFT_ERROR, ERROR_BAD_AUX_SERVICE);
    g_assert_cmpstr(received->message, ==, "100%s");
}
