#include "core/redact.h"
#include "test.h"

TEST(redact, hides_passwords_and_tokens_and_nothing_else)
{
    static const char *const cases[][3] = {
        {"`sftp://u:p@w%20@h:22/a@b', ftp://:x@h", NULL, "`sftp://u:***@h:22/a@b', ftp://:***@h"},
        {"ftp://u:a b@h/f: no u:a b@h", "ftp://u:a b@h/f", "ftp://u:***@h/f: no u:***@h"},
        {"[http://h/v1?op=RENEW&token=AB-_9&x=1]", NULL, "[http://h/v1?op=RENEW&token=***&x=1]"},
        {"http://h/f?delegation=AB \xff", "/f", "http://h/f?delegation=*** \xff"},
        {"hdfs://h:8020 refuses a@R", "hdfs://h:8020/a@b", "hdfs://h:8020 refuses a@R"},
        {"abfs://box@h:443/a:b@c", "abfs://box@h:443/a:b@c", "abfs://box@h:443/a:b@c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *shown = redact(cases[i][0], cases[i][1]);
        g_assert_cmpstr(shown, ==, cases[i][2]);
    }
}
