/*
 * What a server sends while a client logs in, and afterwards in wrapped frames: no guess completes
 * a secure client's login, and any principal or pattern is judged. Input is a stream of frames.
 * It is also read as GSSAPI's terms of protection, which never agree on what was not allowed.
 */
#include "fuzz.h"
#include "proto/build.h"
#include "rpc/channel.h"
#include "rpc/client_login.h"
#include "rpc/principals.h"

enum {
    LIMIT = 4096
};

static void fill(Channel *channel, Blob input)
{
    channel->input.bytes = g_byte_array_append(g_byte_array_new(), input.data, input.len);
}

static void judge_principals(Arena *arena, Blob body)
{
    const Pb__Sasl *step = frame_take(arena, sasl, &body, NULL);
    for (size_t i = 0; step != NULL && i < step->n_offers; i++) {
        const Pb__Sasl__Offer *offer = step->offers[i];
        ServerNaming naming = {"rm/_HOST@R", i % 2 != 0 ? "rm/{a,b}*@R" : NULL, "alice@R"};
        g_autofree char *host = NULL;
        g_autofree char *target = principal_of_server(&naming, proto_text(offer->protocol),
                                                      proto_text(offer->server_id), &host, NULL);
        g_assert(target == NULL ||
                 (g_str_has_prefix(target, "rm/") && g_str_has_suffix(target, "@R")));
    }
}

static void log_in(Blob input)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GByteArray) out = g_byte_array_new();
    const RpcSecurity security = {.is_secure = true,
                                  .protections = {{PROTECTION_PRIVACY, PROTECTION_AUTHENTICATION}}};
    ClientLogin login = {.protocol = "protocol", .security = &security};
    Pb__Token *token = proto_new(arena, token);
    token->identifier = token->password = blob_of("secret", 6);
    client_login_set_token(&login, token);
    client_login_begin(&login, out);
    Channel channel = {0};
    fill(&channel, input);
    Blob frame;
    while (channel_take_frame(&channel, LIMIT, &frame, NULL) &&
           frame_take(arena, ipc_reply, &frame, NULL) != NULL) {
        judge_principals(arena, frame);
        if (!client_login_take(&login, arena, frame, out, NULL)) {
            break;
        }
    }
    g_assert_false(login.is_complete);
    channel_close(&channel);
    client_login_clear(&login);
}

/* A layer that hides nothing, so that the fuzzer reaches what lies behind it. */
static bool copy(SaslLayer *layer G_GNUC_UNUSED, Blob from, GByteArray *out,
                 GError **error G_GNUC_UNUSED)
{
    g_byte_array_append(out, from.data, from.len);
    return true;
}

static void keep(SaslLayer *layer G_GNUC_UNUSED)
{
}

static void unwrap_all(Blob input, WrapSender self)
{
    SaslLayer layer = {LIMIT, copy, copy, keep};
    Channel channel = {0};
    fill(&channel, input);
    channel_protect(&channel, &layer, self, LIMIT);
    size_t total = 0;
    Blob frame;
    while (channel_take_frame(&channel, LIMIT, &frame, NULL)) {
        g_free(g_memdup2(frame.data, frame.len));
        total += frame.len;
    }
    g_assert_cmpuint(total + channel_unread(&channel), <=, input.len);
    channel_close(&channel);
}

static void assert_allowed(Protections own, GssapiTerms terms)
{
    g_assert(terms.protection == own.levels[0] || terms.protection == own.levels[1]);
    g_assert(terms.protection != PROTECTION_NONE && terms.peer_buffer <= SASL_BUFFER_SIZE);
    g_assert(terms.protection == PROTECTION_AUTHENTICATION ||
             terms.peer_buffer >= SASL_MIN_BUFFER_SIZE);
}

static void read_terms(Blob input, Protections own)
{
    GssapiTerms terms;
    if (sasl_gssapi_read_offer(own, input, &terms, NULL)) {
        assert_allowed(own, terms);
        g_assert(input.data[0] & terms.protection);
    }
    if (sasl_gssapi_read_choice(own, input, "alice@R", &terms, NULL)) {
        assert_allowed(own, terms);
        g_assert(input.data[0] == terms.protection);
        g_assert(input.len == 4 || (input.len == 11 && memcmp(input.data + 4, "alice@R", 7) == 0));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    log_in(blob_of(data, size));
    unwrap_all(blob_of(data, size), WRAP_FROM_CLIENT);
    unwrap_all(blob_of(data, size), WRAP_FROM_SERVER);
    read_terms(blob_of(data, size), (Protections){{PROTECTION_PRIVACY}});
    read_terms(blob_of(data, size),
               (Protections){{PROTECTION_INTEGRITY, PROTECTION_AUTHENTICATION}});
    return 0;
}
