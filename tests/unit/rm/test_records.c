/* The numbering of calls, and the cutting of long texts. */
#include "rm/bounds.h"
#include "rm/records.h"
#include "test.h"

TEST(exchange, has_nothing_to_repeat_before_its_first_reply)
{
    const Exchange exchange = {0};
    g_assert_cmpint(exchange_place(&exchange, 0), ==, CALL_NEW);
    g_assert_cmpint(exchange_place(&exchange, -1), ==, CALL_OUT_OF_SEQUENCE);
    g_assert_cmpint(exchange_place(&exchange, INT32_MAX), ==, CALL_OUT_OF_SEQUENCE);
}

TEST(exchange, wraps_to_zero)
{
    Exchange exchange = {.id = INT32_MAX};
    exchange_advance(&exchange, g_bytes_new("reply", 5));
    g_assert_cmpint(exchange_place(&exchange, 0), ==, CALL_NEW);
    g_assert_cmpint(exchange_place(&exchange, INT32_MAX), ==, CALL_REPEATED);
    g_assert_cmpint(exchange_place(&exchange, 1), ==, CALL_OUT_OF_SEQUENCE);
    exchange_reset(&exchange);
}

TEST(text_tail, keeps_the_end_in_whole_characters)
{
    g_assert_cmpstr(text_tail("abc", 3), ==, "abc");
    g_assert_cmpstr(text_tail("a\u00e9z", 3), ==, "\u00e9z");
    g_assert_cmpstr(text_tail("a\u00e9z", 2), ==, "z");
    g_assert_null(text_tail(NULL, 2));
}
