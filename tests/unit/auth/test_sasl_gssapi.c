/* The terms of protection that end a login by Kerberos. */
#include "auth/sasl_gssapi.h"
#include "test.h"

#define BYTES(text) blob_of(text, sizeof(text) - 1)

static const Protections OWN = {{PROTECTION_PRIVACY, PROTECTION_INTEGRITY}};

TEST(gssapi, an_offer_has_four_bytes)
{
    GssapiTerms terms;
    g_assert_true(sasl_gssapi_read_offer(OWN, BYTES("\7\0\4\0"), &terms, NULL));
    g_assert_cmpint(terms.protection, ==, PROTECTION_PRIVACY);
    g_assert_cmpuint(terms.peer_buffer, ==, 1024);
    g_assert_false(sasl_gssapi_read_offer(OWN, BYTES("\7\0\4"), &terms, NULL));
    g_assert_false(sasl_gssapi_read_offer(OWN, BYTES("\7\0\4\0\0"), &terms, NULL));
}

static void assert_refused(Blob choice, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_false(sasl_gssapi_read_choice(OWN, choice, "eve@R", &(GssapiTerms){0}, &error));
    assert_contains(error->message, cause);
}

TEST(gssapi, a_choice_is_one_level_that_was_offered_and_no_other_name)
{
    GssapiTerms terms;
    g_assert_true(sasl_gssapi_read_choice(OWN, BYTES("\2\1\0\0eve@R"), "eve@R", &terms, NULL));
    g_assert_cmpint(terms.protection, ==, PROTECTION_INTEGRITY);
    assert_refused(BYTES("\1\0\0\0"), "no level of protection is common");
    assert_refused(BYTES("\5\1\0\0"), "more than one level");
    assert_refused(BYTES("\4\0\0\1"), "buffer has 1 bytes");
    assert_refused(BYTES("\4\1\0\0bob@R"), "another principal");
}
