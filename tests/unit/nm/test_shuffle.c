/* MapReduce's shuffle, as a reducer sees it on a socket. */
#include "nm/rig.h"
#include "nm/shuffle/index.h"
#include "nm/shuffle/request.h"
#include "nm/shuffle/shuffle.h"
#include "os/net.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#define JOB "job_1700000000000_0001"
#define OUTPUT "usercache/alice/appcache/application_1700000000000_0001/output"
#define VERSIONS "name: mapreduce\r\nversion: 1.0.0\r\n"
#define TOKEN "\2id\6secret\4kind\0"

static const AppId APP = {1700000000000, 1};

/* The rig gives only its loop and its scratch directory. */
typedef struct {
    Rig *rig;
    Conf *conf;
    const char *roots[3];
    Shuffle *shuffle;
    HostPort address;
} Site;

static void site_start(Site *site, const char *name, const char *value)
{
    Rig *rig = site->rig = rig_new();
    site->conf = conf_from_pairs(SETTINGS("yarn.nodemanager.hostname", "127.0.0.1",
                                          "mapreduce.shuffle.port", "0", name, value),
                                 ROLE_NODEMANAGER, NULL);
    site->roots[0] = scratch_path(rig->scratch, "one");
    site->roots[1] = scratch_path(rig->scratch, "two");
    site->shuffle = shuffle_new(rig->loop, site->conf, site->roots, NULL);
    g_autoptr(GBytes) metadata = shuffle_metadata(site->shuffle);
    Blob port = blob_of_bytes(metadata);
    site->address = (HostPort){"127.0.0.1", port.data[2] << 8 | port.data[3]};
    g_assert_true(
        shuffle_add_job(site->shuffle, APP, "alice", blob_of(TOKEN, sizeof TOKEN - 1), NULL));
}

static void site_clear(Site *site)
{
    shuffle_free(site->shuffle);
    conf_unref(site->conf);
    rig_free(site->rig);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

/* Two partitions: "--", and then `text`, which would be twice as long uncompressed. */
static void write_map(Site *site, const char *root, const char *map, const char *text)
{
    Arena *arena = site->rig->arena;
    const char *data = scratch_write(site->rig->scratch,
                                     arena_printf(arena, "%s/" OUTPUT "/%s/file.out", root, map),
                                     arena_printf(arena, "--%s", text));
    uint64_t index[] = {0, 2, 2, 2, 2 * strlen(text), strlen(text), 0};
    for (size_t i = 0; i < 6; i++) {
        index[i] = GUINT64_TO_BE(index[i]);
    }
    index[6] = GUINT64_TO_BE(crc32(0, (uint8_t *)index, 2 * INDEX_RECORD_BYTES));
    g_assert_true(g_file_set_contents_full(arena_printf(arena, "%s.index", data), (char *)index,
                                           sizeof index, 0, 0644, NULL));
}

static void in_outputs(Site *site, const char *script)
{
    scratch_run(site->rig->scratch,
                arena_printf(site->rig->arena, "cd one/" OUTPUT "; %s", script));
}

static const char *hash(Site *site, const char *secret, const char *text)
{
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA1, (const uint8_t *)secret, strlen(secret));
    uint8_t digest[20];
    g_hmac_update(hmac, (const uint8_t *)text, -1);
    g_hmac_get_digest(hmac, digest, &(size_t){sizeof digest});
    g_autofree char *base64 = g_base64_encode(digest, sizeof digest);
    return arena_strdup(site->rig->arena, base64);
}

static const char *signed_with(Site *site, const char *secret, const char *query)
{
    Arena *arena = site->rig->arena;
    const char *message = arena_printf(arena, "%d/mapOutput?%s", site->address.port, query);
    return arena_printf(arena, "GET /mapOutput?%s HTTP/1.1\r\nUrlHash: %s\r\n" VERSIONS "\r\n",
                        query, hash(site, secret, message));
}

static const char *asking_for(Site *site, const char *maps)
{
    return signed_with(site, "secret",
                       arena_printf(site->rig->arena, "job=" JOB "&reduce=1&map=%s", maps));
}

static int dial(Site *site, const char *request)
{
    SocketAddress address;
    socket_address_from_numeric(&site->address, &address);
    int peer = net_connect(&address, NULL);
    RIG_AWAIT(site->rig, send(peer, request, strlen(request), 0) == (ssize_t)strlen(request));
    return peer;
}

/* All that comes until the server closes. */
static const char *read_to_end(Site *site, int peer)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char bytes[64 * 1024];
    for (ssize_t size; (size = recv(peer, bytes, sizeof bytes, 0)) != 0;) {
        if (size > 0) {
            g_string_append_len(text, bytes, size);
        } else {
            g_assert_cmpint(errno, ==, EAGAIN);
            rig_step(site->rig, "the end of a reply");
        }
    }
    close(peer);
    return arena_strndup(site->rig->arena, text->str, text->len);
}

static const char *exchange(Site *site, const char *request)
{
    return read_to_end(site, dial(site, request));
}

static bool is_closed(int peer)
{
    return recv(peer, &(char){0}, 1, 0) == 0 || errno != EAGAIN;
}

static const char *body_of(const char *reply)
{
    assert_contains(reply, "HTTP/1.1 200 OK\r\n");
    return strstr(reply, "\r\n\r\n") + 4;
}

static void assert_refusal(const char *reply, const char *status, const char *words)
{
    g_assert_true(g_str_has_prefix(reply, "HTTP/1.1 "));
    assert_contains(reply, status);
    assert_contains(reply, words);
    assert_contains(reply, VERSIONS);
    g_assert_null(strstr(reply, "private"));
}

TEST(shuffle, the_hashes_cover_the_port_and_the_target)
{
    g_autoptr(Arena) arena = arena_new();
    const char *text =
        "GET /mapOutput?job=" JOB "&reduce=1&map=attempt_1700000000000_0001_m_000000"
        "_0,attempt_1700000000000_0001_m_000001_0 HTTP/1.1\n"
        "urlhash:  6882CcSiiXsKBxZXMzX21Xe84jk= \nNAME: mapreduce\nVersion:1.0.0\n\n";
    g_assert_cmpuint(shuffle_request_size(blob_of(text, strlen(text))), ==, strlen(text));
    const ShuffleRequest *request = shuffle_request_parse(arena, blob_of(text, strlen(text)), NULL);
    g_assert_cmpstr(shuffle_request_verify(arena, request, 13562, blob_of("secret", 6), NULL), ==,
                    "KOHH1AUhLbVmO2bsqnMkNA/wJwQ=");
    g_assert_null(shuffle_request_verify(arena, request, 13563, blob_of("secret", 6), NULL));
}

TEST(shuffle, maps_on_any_disk_come_in_the_order_asked)
{
    g_auto(Site) site = {0};
    site_start(&site, NULL, NULL);
    write_map(&site, "one", "a", "first");
    write_map(&site, "two", "b", "second");
    write_map(&site, "one", "c", "apart");
    in_outputs(&site, "mkdir -p $OLDPWD/two/" OUTPUT "/c; mv c/file.out $OLDPWD/two/" OUTPUT "/c");
    const char *reply = exchange(&site, asking_for(&site, "b,a&map=c"));
    g_assert_cmpstr(body_of(reply), ==, "\1b\6\14\1second\1a\5\12\1first\1c\5\12\1apart");
    assert_contains(reply, "Content-Length: 31\r\n");
    assert_contains(reply, "Connection: close\r\n");
    assert_contains(reply, VERSIONS "ReplyHash: ");
}

TEST(shuffle, counts_its_requests_and_their_bytes)
{
    g_auto(Site) site = {0};
    site_start(&site, NULL, NULL);
    write_map(&site, "one", "a", "first");
    exchange(&site, asking_for(&site, "a,a"));
    exchange(&site, asking_for(&site, "a,missing"));
    exchange(&site, signed_with(&site, "guess", "job=" JOB "&reduce=1&map=a"));
    ShuffleFigures figures = shuffle_figures(site.shuffle);
    g_assert_cmpint(figures.succeeded, ==, 1);
    g_assert_cmpint(figures.failed, ==, 2);
    g_assert_cmpint(figures.sent_bytes, ==, 2 * strlen("first"));
}

TEST(shuffle, a_reply_larger_than_the_socket_holds_comes_whole)
{
    g_auto(Site) site = {0};
    site_start(&site, "mapreduce.reduce.shuffle.indexcache.mb", "0");
    g_autofree char *text = g_strnfill(0x070707, 'x');
    write_map(&site, "two", "m", text);
    g_autoptr(GString) maps = g_string_new("m");
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (int i = 0; i < 30; i++) {
        g_string_append(maps, i > 0 ? ",m" : "");
        g_string_append_printf(wanted, "\1m\x8d\7\7\7\x8d\16\16\16\1%s", text);
    }
    close(dial(&site, asking_for(&site, maps->str))); /* one that leaves harms no other */
    g_assert_true(g_str_equal(body_of(exchange(&site, asking_for(&site, maps->str))), wanted->str));
}

TEST(shuffle, a_connection_is_kept_alive_on_request)
{
    g_auto(Site) site = {0};
    site_start(&site, NULL, NULL);
    write_map(&site, "one", "a", "first");
    write_map(&site, "one", "b", "second");
    const char *both = arena_printf(site.rig->arena, "%s%s", asking_for(&site, "a&keepAlive=true"),
                                    asking_for(&site, "b"));
    const char *replies = exchange(&site, both);
    assert_contains(replies, "Connection: keep-alive\r\nKeep-Alive: timeout=5\r\n");
    g_assert_true(g_str_has_prefix(body_of(replies), "\1a\5\12\1firstHTTP/1.1 200"));
    g_assert_cmpstr(body_of(body_of(replies)), ==, "\1b\6\14\1second");
}

TEST(shuffle, a_request_without_the_secret_gets_nothing)
{
    g_auto(Site) site = {0};
    site_start(&site, NULL, NULL);
    write_map(&site, "one", "a", "private");
    const char *query = "job=" JOB "&reduce=1&map=a";
    g_autoptr(GString) altered = g_string_new(asking_for(&site, "b"));
    g_string_replace(altered, "map=b", "map=a", 1);
    const char *const forgeries[] = {
        signed_with(&site, "guess", query),
        signed_with(&site, "", query),
        altered->str,
        "GET /mapOutput?job=" JOB "&reduce=1&map=a HTTP/1.1\r\n" VERSIONS "\r\n",
        "GET /mapOutput?job=" JOB "&reduce=1&map=a HTTP/1.1\r\nUrlHash:\r\n" VERSIONS "\r\n",
        signed_with(&site, "secret", "job=job_1700000000000_0002&reduce=1&map=a"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forgeries); i++) {
        const char *reply = exchange(&site, forgeries[i]);
        assert_refusal(reply, "401", "secret of application_1700000000000_000");
        g_assert_null(strstr(reply, "ReplyHash"));
    }
    assert_contains(exchange(&site, asking_for(&site, "a")), "private");
    shuffle_remove_job(site.shuffle, APP);
    assert_refusal(exchange(&site, asking_for(&site, "a")), "401", "no secret");

    g_assert_false(shuffle_add_job(site.shuffle, APP, "alice", blob_of("\0\0\0\0", 4), NULL));
    g_assert_false(shuffle_add_job(site.shuffle, APP, "alice", blob_of("\2id\77", 4), NULL));
    assert_refusal(exchange(&site, signed_with(&site, "", query)), "401", "no secret");
}

TEST(shuffle, a_malformed_request_is_told_why)
{
    g_auto(Site) site = {0};
    site_start(&site, NULL, NULL);
    write_map(&site, "one", "../other", "private");
    g_autofree char *endless = g_strnfill(SHUFFLE_MAX_REQUEST_BYTES + 100, 'x');
    g_autoptr(GString) many = g_string_new("a");
    for (int i = 0; i < SHUFFLE_MAX_MAPS; i++) {
        g_string_append(many, ",a");
    }
    const char *const cases[][3] = {
        {asking_for(&site, "../other"), "400", "not the id"},
        {asking_for(&site, "%2e%2e%2fother"), "400", "not the id"},
        {asking_for(&site, ".."), "400", "not the id"},
        {asking_for(&site, "a,,b"), "400", "not the id"},
        {asking_for(&site, "a%00"), "400", "escape"},
        {asking_for(&site, many->str), "400", "at most 1000 maps"},
        {asking_for(&site, "a&reduce=0"), "400", "more than one reduce"},
        {signed_with(&site, "secret", "job=" JOB "&reduce=-1&map=a"), "400", "partition"},
        {signed_with(&site, "secret", "job=" JOB "&map=a"), "400", "needs a job, a reduce"},
        {signed_with(&site, "secret", "job=../x&reduce=0&map=a"), "401", "not the id"},
        {"GET /mapOutput HTTP/1.1\r\nname: mapreduce\r\nversion: 2\r\n\r\n", "400", "headers"},
        {"POST /mapOutput HTTP/1.1\r\n\r\n", "405", "GET"},
        {"\r\n\r\n", "400", "not an HTTP request"},
        {endless, "400", "at most 16384 bytes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_refusal(exchange(&site, cases[i][0]), cases[i][1], cases[i][2]);
    }
}

TEST(shuffle, an_output_that_is_damaged_or_not_the_users_is_not_served)
{
    g_auto(Site) site = {0};
    site_start(&site, NULL, NULL);
    write_map(&site, "one", "good", "private");
    const char *const cases[][2] = {
        {"rm -r m", "no local directory has"},
        {"truncate -s 5 m/file.out", "file.out is too short"},
        {"truncate -s 50 m/file.out.index", "cut short"},
        {"truncate -s 1G m/file.out.index", "too long"},
        {"printf x | dd of=m/file.out.index conv=notrunc status=none", "checksum"},
        {"head -c 8 /dev/zero >m/file.out.index", "0 partitions"},
        {"ln -sf ../good/file.out m", "symbolic link"},
        {"rm -r m; ln -s good m", "symbolic link"},
        {"rm m/file.out.index; mkfifo m/file.out.index", "not a regular file"},
        {"chown 1 m/file.out", "not a regular file of the user"}, /* only root can */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases) - (geteuid() != 0); i++) {
        Arena *arena = site.rig->arena;
        write_map(&site, "one", "m", "private");
        in_outputs(&site, arena_printf(arena, "%s; [ ! -e m ] || mv m m%zu", cases[i][0], i));
        const char *request = asking_for(&site, arena_printf(arena, "good,m%zu", i));
        assert_refusal(exchange(&site, request), "500", cases[i][1]);
    }
}

TEST(shuffle, an_index_is_read_once_until_others_push_it_out)
{
    g_auto(Site) site = {0};
    site_start(&site, "mapreduce.reduce.shuffle.indexcache.mb", "1");
    write_map(&site, "one", "a", "first");
    write_map(&site, "one", "b", "");
    assert_contains(exchange(&site, asking_for(&site, "a")), "first");
    in_outputs(&site, "rm a/file.out.index");
    assert_contains(exchange(&site, asking_for(&site, "a")), "first");

    size_t size = 1024 * 1024 / INDEX_RECORD_BYTES * INDEX_RECORD_BYTES - 10 * INDEX_RECORD_BYTES;
    g_autofree uint8_t *index = g_malloc0(size + INDEX_CHECKSUM_BYTES);
    memcpy(index + size, &(uint64_t){GUINT64_TO_BE(crc32_z(0, index, size))}, INDEX_CHECKSUM_BYTES);
    g_file_set_contents(scratch_path(site.rig->scratch, "one/" OUTPUT "/b/file.out.index"),
                        (char *)index, (gssize)size + INDEX_CHECKSUM_BYTES, NULL);
    assert_contains(exchange(&site, asking_for(&site, "b")), "200 OK");
    assert_refusal(exchange(&site, asking_for(&site, "a")), "500", "file.out.index");
}

TEST(shuffle, past_the_limit_a_reducer_is_told_to_come_back)
{
    g_auto(Site) site = {0};
    site_start(&site, "mapreduce.shuffle.max.connections", "1");
    write_map(&site, "one", "a", "private");
    const char *request = asking_for(&site, "a");
    int stranger = dial(&site, "GET");
    assert_contains(exchange(&site, request), "private");
    int holder = dial(&site, asking_for(&site, "a&keepAlive=true"));
    RIG_AWAIT(site.rig, recv(holder, &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK) > 0);
    assert_refusal(exchange(&site, request), "429", "Retry-After: 1000\r\n");
    send(holder, request, strlen(request), 0);
    assert_contains(read_to_end(&site, holder), "private");
    close(stranger);
    assert_contains(exchange(&site, request), "private");
}

TEST(shuffle, another_user_gets_an_unused_connection_but_breaks_off_no_transfer)
{
    g_auto(Site) site = {0};
    site_start(&site, "mapreduce.shuffle.max.connections", "2");
    Blob token = blob_of(TOKEN, sizeof TOKEN - 1);
    g_assert_true(shuffle_add_job(site.shuffle, (AppId){1700000000000, 2}, "bob", token, NULL));
    const char *bobs = signed_with(&site, "secret", "job=job_1700000000000_0002&reduce=1&map=m");
    g_autofree char *text = g_strnfill(0x070707, 'x');
    write_map(&site, "one", "m", text);
    write_map(&site, "one", "small", "rows");
    g_autoptr(GString) maps = g_string_new("m");
    for (int i = 0; i < 31; i++) {
        g_string_append(maps, ",m");
    }

    for (int is_busy = 1; is_busy >= 0; is_busy--) {
        int holders[2];
        int64_t succeeded = shuffle_figures(site.shuffle).succeeded;
        for (int i = 0; i < 2; i++) {
            holders[i] =
                dial(&site, asking_for(&site, is_busy ? maps->str : "small&keepAlive=true"));
            RIG_AWAIT(site.rig, recv(holders[i], &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK) > 0);
        }
        RIG_AWAIT(site.rig, is_busy || shuffle_figures(site.shuffle).succeeded == succeeded + 2);
        assert_contains(exchange(&site, bobs), is_busy ? " 429 " : " 500 "); /* he has no maps */
        for (int i = 0; i < 2; i++) {
            if (is_busy) {
                g_assert_cmpuint(strlen(read_to_end(&site, holders[i])), >, 32 * strlen(text));
            } else {
                close(holders[i]);
            }
        }
    }
}

TEST(shuffle, silent_peers_leave_the_node_most_of_its_descriptors)
{
    enum {
        DESCRIPTORS = 128
    };
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    g_assert_no_errno(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, usual.rlim_max}));
    g_auto(Site) site = {0};
    site_start(&site, NULL, NULL);
    g_assert_no_errno(setrlimit(RLIMIT_NOFILE, &usual));
    write_map(&site, "one", "a", "rows");

    int silent[DESCRIPTORS / 4];
    for (size_t i = 0; i < G_N_ELEMENTS(silent); i++) {
        silent[i] = dial(&site, "G");
    }
    assert_contains(exchange(&site, asking_for(&site, "a")), "rows");
    g_assert_true(is_closed(silent[0]));
    g_assert_false(is_closed(silent[1]));
    for (size_t i = 0; i < G_N_ELEMENTS(silent); i++) {
        close(silent[i]);
    }
}
