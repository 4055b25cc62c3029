/* Include and exclude files, and rack tables, as people save them. */
#include "rm/host_list.h"
#include "rm/list_file.h"
#include "rm/rack_table.h"
#include "test.h"

static HostList *parse(const char *path, const char *content, GError **error)
{
    g_autoptr(GString) text = g_string_new(content);
    return host_list_parse(path, text, error);
}

static bool has(const HostList *list, const char *host)
{
    return host_list_find(list, host, "192.0.2.99") != NULL;
}

TEST(host_list, reads_words_however_the_file_was_saved)
{
    static const char *const FILES[] = {
        "one\ntwo\nthree\n",
        "one two\tthree",
        "\xef\xbb\xbfone\r\ntwo\r\n\r\n  THREE  \r\n",
        "one\rtwo #four\r# four\rthree\r",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autoptr(HostList) list = parse("hosts", FILES[i], NULL);
        g_assert_true(has(list, "one") && has(list, "Two") && has(list, "three"));
        g_assert_false(has(list, "four") || has(list, "#four") || has(list, ""));
    }
}

TEST(host_list, knows_a_host_by_its_address)
{
    g_autoptr(HostList) list = parse("hosts", "10.0.0.1", NULL);
    g_assert_nonnull(host_list_find(list, "one", "10.0.0.1"));
    g_assert_null(host_list_find(list, "one", "10.0.0.11"));
}

TEST(host_list, is_empty_with_only_comments_or_spaces)
{
    g_autoptr(HostList) plain = parse("hosts", "# nobody\n\n", NULL);
    g_autoptr(HostList) xml = parse("hosts.xml", " \n", NULL);
    g_assert_true(host_list_is_empty(plain) && host_list_is_empty(xml));
}

TEST(host_list, gives_each_xml_host_its_timeout)
{
    g_autoptr(HostList) list = parse("hosts.XML",
                                     "<hosts><host><name> one, two </name><timeout> 30 </timeout>"
                                     "</host><host><name>three</name><timeout/></host>"
                                     "<host><name>four</name><timeout>-1</timeout></host></hosts>",
                                     NULL);
    g_assert_cmpint(host_list_find(list, "one", "")->timeout_seconds, ==, 30);
    g_assert_cmpint(host_list_find(list, "two", "")->timeout_seconds, ==, 30);
    g_assert_false(host_list_find(list, "three", "")->has_timeout);
    g_assert_cmpint(host_list_find(list, "four", "")->timeout_seconds, ==, -1);
}

TEST(host_list, names_the_place_and_cause_of_bad_xml)
{
    static const char *const CASES[][2] = {
        {"<hosts>\n<host></hosts>", "hosts.xml:2: "},
        {"<hosts>\n\n<host/></hosts>", "hosts.xml:3: <host> has no <name>"},
        {"<host><name>a</name><timeout>1h</timeout></host>", "hosts.xml:1: the timeout '1h'"},
        {"<!DOCTYPE hosts [<!ENTITY a 'b'>]><hosts/>", "DOCTYPE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse("hosts.xml", CASES[i][0], &error));
        assert_contains(error->message, CASES[i][1]);
    }
}

TEST(host_list, does_not_take_utf16_for_an_empty_file)
{
    g_autoptr(GString) text = g_string_new_len("\0o\0n\0e", 6);
    g_autoptr(GError) error = NULL;
    g_assert_null(host_list_parse("hosts.xml", text, NULL));
    g_assert_null(host_list_parse("hosts", text, &error));
    assert_contains(error->message, "UTF-8");
}

TEST(list_file, tells_a_missing_file_from_one_that_is_no_file)
{
    g_autoptr(GError) missing = NULL;
    g_autoptr(GError) directory = NULL;
    g_assert_null(list_file_read("/no/such/file", &missing));
    g_assert_null(list_file_read("/", &directory));
    g_assert_error(missing, WEFT_ERROR, ERROR_NOT_FOUND);
    g_assert_error(directory, WEFT_ERROR, ERROR_CONFIG);
}

TEST(rack_table, prefers_the_address_and_skips_bad_lines)
{
    g_autoptr(GString) text =
        g_string_new("One /east\r\n10.0.0.1\t/west # moved\r\ntwo\r\nthree /a /b\r\n");
    g_autoptr(RackTable) table = rack_table_parse("racks", text, NULL);
    g_assert_cmpstr(rack_table_find(table, "ONE", "10.0.0.9"), ==, "/east");
    g_assert_cmpstr(rack_table_find(table, "one", "10.0.0.1"), ==, "/west");
    g_assert_null(rack_table_find(table, "two", "10.0.0.2"));
    g_assert_null(rack_table_find(table, "three", "10.0.0.3"));
}
