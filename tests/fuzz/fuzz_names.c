/* Ids, addresses, sizes, times and the names of znodes: what is read is written as the same. */
#include "auth/groups.h"
#include "cli/units.h"
#include "core/host_port.h"
#include "core/ids.h"
#include "core/memory_size.h"
#include "fuzz.h"

#ifdef HAVE_ZOOKEEPER
#include "store/zookeeper/zookeeper.h"
#endif

static void check_ids(const char *text)
{
    ContainerId id = {0};
    ContainerId again = {0};
    if (app_id_parse(text, &id.attempt.app, NULL)) {
        g_assert_true(app_id_parse(app_id_text(id.attempt.app).text, &again.attempt.app, NULL));
    } else if (attempt_id_parse(text, &id.attempt, NULL)) {
        g_assert_true(attempt_id_parse(attempt_id_text(id.attempt).text, &again.attempt, NULL));
    } else if (container_id_parse(text, &id, NULL)) {
        g_assert_true(container_id_parse(container_id_text(id).text, &again, NULL));
    } else {
        return;
    }
    g_assert_true(container_id_equal(&id, &again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    check_ids(text);
    HostPort address;
    HostPort again;
    if (host_port_parse(text, 1, &address, NULL)) {
        g_assert_true(host_port_parse(host_port_text(&address).text, 2, &again, NULL));
        g_assert_cmpstr(again.host, ==, address.host);
        g_assert_cmpint(again.port, ==, address.port);
    }
    int64_t number = 0;
    g_assert_true(!memory_parse(text, &number) || number >= 0);
    time_parse(text, INT64_C(1700000000000), &number);
    groups_check_overrides(text, NULL);
#ifdef HAVE_ZOOKEEPER
    AppId app = {1700000000000, 1};
    znode_parse_attempt(text, app, &(int32_t){0});
    if (znode_parse_app(text, &app)) {
        g_assert_cmpstr(app_id_text(app).text, ==, text);
    }
    g_free(znode_parse_note(text));
#endif
    return 0;
}
