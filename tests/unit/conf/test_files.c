#include "conf/directory.h"
#include "conf/writer.h"
#include "conf/xml_tree.h"
#include "test.h"

#include <sys/stat.h>

#define ID "yarn.resourcemanager.cluster-id"
#define XINCLUDE "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n"

static const char *cluster_id(const Conf *conf)
{
    return conf_text(conf, SETTING_RM_CLUSTER_ID);
}

TEST(files, every_way_of_saving_gives_the_same_value)
{
    static const char *const FORMS[] = {
        DOCUMENT(PROPERTY(ID, "née")),
        "\xEF\xBB\xBF<?xml version='1.0'?>\r\n" DOCUMENT(PROPERTY(ID, "née")),
        "<?xml version='1.0' encoding='ISO-8859-1'?>" DOCUMENT(PROPERTY(ID, "n\351e")),
        "\n  " DOCUMENT("# stray text\n" PROPERTY("\r\n  " ID " ", "\r\n née\t")),
        DOCUMENT(PROPERTY(ID, "<![CDATA[né]]><!-- remark -->e")),
        DOCUMENT(PROPERTY(ID, "n&#233;e")),
        "<!DOCTYPE configuration [<!ENTITY id 'née'>]>" DOCUMENT(PROPERTY(ID, "&id;")),
        DOCUMENT("<property><source>x</source><value>née</value><name>" ID "</name></property>"),
        DOCUMENT("<property name='" ID "' value='née'/>"),
        DOCUMENT(DOCUMENT(PROPERTY(ID, "née"))),
        DOCUMENT(PROPERTY(ID, "née") PROPERTY(ID, "")),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FORMS); i++) {
        g_autoptr(Conf) conf = examine_site(FORMS[i]);
        assert_no_findings(conf);
        g_assert_cmpstr(cluster_id(conf), ==, "née");
    }
}

TEST(files, a_malformed_file_sets_nothing_and_names_its_line)
{
    g_autoptr(Conf) conf = examine_site("<configuration>\n" PROPERTY(ID, "a") "<name>\n</nome>");
    assert_finding(conf, FINDING_ERROR, "yarn-site.xml:4: not well-formed XML");
    g_assert_cmpuint(findings_count(conf_findings(conf)), ==, 1);
    g_assert_cmpstr(cluster_id(conf), ==, "");

    g_autoptr(Conf) empty = examine_site("");
    assert_finding(empty, FINDING_ERROR, "yarn-site.xml:1: not well-formed XML");
}

TEST(files, a_setting_that_is_half_written_is_pointed_out)
{
    g_autoptr(Conf) conf = examine_site(DOCUMENT("<property><name>a</name></property>\n"
                                                 "<property><value>1</value></property>\n"
                                                 "<name>b</name>\n"));
    assert_finding(conf, FINDING_WARNING, ":2: a: ignored, because it has no <value>");
    assert_finding(conf, FINDING_WARNING, ":3: a <property> with no <name>");
    assert_finding(conf, FINDING_WARNING, ":4: b: ignored, because it is not inside");
}

TEST(files, the_last_value_wins)
{
    g_autoptr(Conf) conf = examine_site(DOCUMENT(PROPERTY(ID, "a") PROPERTY(ID, "b")));
    g_assert_cmpstr(cluster_id(conf), ==, "b");
    assert_finding(conf, FINDING_ADVICE, ":3: " ID ": replaces another value on line 2");
}

TEST(files, a_later_file_wins_unless_an_earlier_one_is_final)
{
    g_autoptr(Directory) directory = directory_new();
    directory_write(directory, "core-site.xml",
                    DOCUMENT("<property name='" ID
                             "' value='core' final='true'/>" PROPERTY("yarn.admin.acl", "core")));
    directory_write(directory, "yarn-site.xml",
                    DOCUMENT(PROPERTY(ID, "yarn") PROPERTY("yarn.admin.acl", "yarn")));
    g_autoptr(Conf) conf = conf_load(directory, ROLE_DAEMONS, NULL);
    g_assert_cmpstr(cluster_id(conf), ==, "core");
    g_assert_cmpstr(conf_text(conf, SETTING_ADMIN_ACL), ==, "yarn");
    assert_finding(conf, FINDING_WARNING, "yarn-site.xml:2: " ID ": ignored, because it was made");
}

TEST(files, the_scheduler_file_sets_only_what_is_the_schedulers)
{
    g_autoptr(Directory) directory = directory_new();
    directory_write(
        directory, "capacity-scheduler.xml",
        DOCUMENT(PROPERTY(ID, "a") PROPERTY(CAPACITY_PREFIX "node-locality-delay", "7")));
    g_autoptr(Conf) conf = conf_load(directory, ROLE_RESOURCEMANAGER, NULL);
    g_assert_cmpint(conf_int(conf, SETTING_NODE_LOCALITY_DELAY), ==, 7);
    g_assert_cmpstr(cluster_id(conf), ==, "");
    assert_finding(conf, FINDING_WARNING, "move it to yarn-site.xml");
}

TEST(files, an_included_setting_keeps_its_own_file_and_line)
{
    g_autoptr(Directory) directory = directory_new();
    directory_write(directory, "yarn-site.xml",
                    XINCLUDE "<xi:include href='more.xml'/></configuration>");
    directory_write(directory, "more.xml", DOCUMENT("\n" PROPERTY(ID, "a")));
    g_autoptr(Conf) conf = conf_load(directory, ROLE_DAEMONS, NULL);
    Origin origin = conf_property(conf, SETTING_RM_CLUSTER_ID)->origin;
    g_assert_true(g_str_has_suffix(origin.file, "/more.xml"));
    g_assert_cmpint(origin.line, ==, 3);
}

TEST(files, a_missing_include_takes_its_fallback)
{
    g_autoptr(Conf) conf =
        examine_site(XINCLUDE "<xi:include href='absent.xml'><xi:fallback>" PROPERTY(
            ID, "a") "</xi:fallback></xi:include></configuration>");
    assert_no_findings(conf);
    g_assert_cmpstr(cluster_id(conf), ==, "a");
}

TEST(files, what_cannot_be_included_is_an_error)
{
    static const char *const CASES[][2] = {
        {"absent.xml", "there is no such file"},
        {"http://127.0.0.1:1/a.xml", "only local files"},
        {"yarn-site.xml", "includes form a cycle"},
        {".", "not a regular file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *text = g_strdup_printf(
            XINCLUDE "<xi:include href='%s'/><xi:include href='%s'/></configuration>", CASES[i][0],
            CASES[i][0]);
        g_autoptr(Conf) conf = examine_site(text);
        assert_finding(conf, FINDING_ERROR, CASES[i][1]);
    }
}

TEST(files, an_external_entity_is_not_read)
{
    g_autoptr(Directory) directory = directory_new();
    directory_write(directory, "secret", "secret");
    g_autofree char *text = g_strdup_printf(
        "<!DOCTYPE configuration [<!ENTITY x SYSTEM '%s/secret'>]>" DOCUMENT(PROPERTY(ID, "&x;")),
        directory);
    g_autoptr(Conf) conf = examine_site(text);
    assert_finding(conf, FINDING_ERROR, "&x; is defined outside this file");
    g_assert_cmpstr(cluster_id(conf), ==, "");
}

TEST(files, entities_cannot_swell_a_file_past_the_limit)
{
    g_autofree char *filler = g_strnfill(XML_MAX_BYTES / 1000, 'a');
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "<!DOCTYPE configuration [<!ENTITY x '%s'>]><configuration>", filler);
    for (int i = 0; i < 1001; i++) {
        g_string_append(text, "&x;");
    }
    g_autoptr(Conf) conf = examine_site(g_string_append(text, "</configuration>")->str);
    g_assert_cmpuint(findings_error_count(conf_findings(conf)), ==, 1);
}

TEST(files, a_named_pipe_is_refused_without_waiting)
{
    g_autoptr(Directory) directory = directory_new();
    g_autofree char *path = g_build_filename(directory, "yarn-site.xml", NULL);
    g_assert_no_errno(mkfifo(path, 0600));
    g_autoptr(Conf) conf = conf_examine(directory, ROLE_DAEMONS);
    assert_finding(conf, FINDING_ERROR, "yarn-site.xml: not a regular file");
}

TEST(files, a_wrong_directory_does_not_pass_in_silence)
{
    g_autoptr(Directory) directory = directory_new();
    g_autoptr(Conf) empty = conf_load(directory, ROLE_DAEMONS, NULL);
    assert_finding(empty, FINDING_WARNING, "there is no yarn-site.xml");

    g_autofree char *absent = g_build_filename(directory, "absent", NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(conf_load(absent, ROLE_DAEMONS, &error));
    assert_contains(error->message, "absent: cannot read the configuration directory");
}

TEST(files, what_is_written_reads_back)
{
    const char *odd = "a<b> & \"c\" ]]>";
    g_autofree char *text = conf_file_text((const char *[]){ID, odd, NULL});
    g_autoptr(Conf) conf = examine_site(text);
    g_assert_cmpstr(cluster_id(conf), ==, odd);
}
