#include "auth/kerberos/context.h"

#include <string.h>

enum {
    MAX_STEPS = 8, /* Kerberos takes two, and SPNEGO up to two more */
    WANTED_FLAGS = GSS_C_MUTUAL_FLAG | GSS_C_REPLAY_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG |
                   GSS_C_CONF_FLAG,
};

static gss_buffer_desc buffer_of(Blob blob)
{
    return (gss_buffer_desc){.length = blob.len, .value = blob.data};
}

/* Moves what the library has made into `arena`. */
static Blob take_buffer(gss_buffer_desc *buffer, Arena *arena)
{
    Blob blob =
        blob_of(arena_strndup(arena, buffer->length > 0 ? buffer->value : "", buffer->length),
                buffer->length);
    OM_uint32 ignored;
    gss_release_buffer(&ignored, buffer);
    return blob;
}

KerberosContext *kerberos_context_acceptor(KerberosLogin *login, KerberosMechanism mechanism)
{
    KerberosContext *context = g_atomic_rc_box_new0(KerberosContext);
    context->login = kerberos_login_ref(login);
    context->mechanism = mechanism;
    return context;
}

KerberosContext *kerberos_context_initiator(KerberosLogin *login, KerberosMechanism mechanism,
                                            const char *server)
{
    KerberosContext *context = kerberos_context_acceptor(login, mechanism);
    context->is_initiator = true;
    context->peer = g_strdup(server);
    return context;
}

static void release_credential(KerberosContext *context)
{
    OM_uint32 ignored;
    if (context->credential != GSS_C_NO_CREDENTIAL) {
        gss_release_cred(&ignored, &context->credential);
    }
    g_clear_pointer(&context->cache, ticket_cache_unref);
}

static void clear(void *data)
{
    KerberosContext *context = data;
    OM_uint32 ignored;
    if (context->handle != GSS_C_NO_CONTEXT) {
        if (context->is_initiator && !context->is_established) {
            login_doubt(context->login);
        }
        gss_delete_sec_context(&ignored, &context->handle, GSS_C_NO_BUFFER);
    }
    release_credential(context);
    g_free(context->peer);
    kerberos_login_unref(context->login);
}

void context_unref(KerberosContext *context)
{
    g_atomic_rc_box_release_full(context, clear);
}

/* ---- Steps ---- */

static bool initiate(KerberosContext *context, gss_buffer_desc *token, gss_buffer_desc *reply,
                     GError **error)
{
    gss_buffer_desc text = {.length = strlen(context->peer), .value = context->peer};
    gss_name_t server = GSS_C_NO_NAME;
    OM_uint32 minor = 0;
    OM_uint32 flags = 0;
    OM_uint32 major = gss_import_name(&minor, &text, (gss_OID)GSS_KRB5_NT_PRINCIPAL_NAME, &server);
    if (major == GSS_S_COMPLETE) {
        major = gss_init_sec_context(&minor, context->credential, &context->handle, server,
                                     mechanism_oid(context->mechanism), WANTED_FLAGS, 0,
                                     GSS_C_NO_CHANNEL_BINDINGS, token, NULL, reply, &flags, NULL);
        OM_uint32 ignored;
        gss_release_name(&ignored, &server);
    }
    if (major != GSS_S_COMPLETE && major != GSS_S_CONTINUE_NEEDED) {
        g_autofree char *what = g_strconcat("cannot log in to ", context->peer, NULL);
        return library_fail_gss(error, ERROR_DENIED, major, minor, what);
    }
    if (major == GSS_S_COMPLETE && (flags & GSS_C_MUTUAL_FLAG) == 0) {
        return fail(error, ERROR_DENIED, "the server has not proved that it is %s", context->peer);
    }
    context->is_established = major == GSS_S_COMPLETE;
    return true;
}

static bool note_client(KerberosContext *context, gss_name_t client, OM_uint32 flags,
                        GError **error)
{
    OM_uint32 minor = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    OM_uint32 major = gss_display_name(&minor, client, &text, NULL);
    if (major != GSS_S_COMPLETE) {
        return library_fail_gss(error, ERROR_DENIED, major, minor, "the client has no name");
    }
    context->peer = g_strndup(text.value, text.length);
    gss_release_buffer(&minor, &text);
    if ((flags & GSS_C_ANON_FLAG) != 0 || g_str_has_prefix(context->peer, "WELLKNOWN/ANONYMOUS@")) {
        return fail(error, ERROR_DENIED, "the Kerberos ticket is refused: it is anonymous");
    }
    context->is_established = true;
    return true;
}

static bool accept_token(KerberosContext *context, gss_buffer_desc *token, gss_buffer_desc *reply,
                         GError **error)
{
    if (token->length == 0) {
        return fail(error, ERROR_DENIED, "the Kerberos token is empty");
    }
    gss_name_t client = GSS_C_NO_NAME;
    OM_uint32 minor = 0;
    OM_uint32 flags = 0;
    OM_uint32 major =
        gss_accept_sec_context(&minor, &context->handle, context->credential, token,
                               GSS_C_NO_CHANNEL_BINDINGS, &client, NULL, reply, &flags, NULL, NULL);
    bool is_taken = major == GSS_S_CONTINUE_NEEDED ||
                    (major == GSS_S_COMPLETE ? note_client(context, client, flags, error)
                                             : library_fail_gss(error, ERROR_DENIED, major, minor,
                                                                "the Kerberos token is refused"));
    gss_release_name(&minor, &client);
    return is_taken;
}

bool context_check_token(Blob token, GError **error)
{
    return token.len <= KERBEROS_MAX_TOKEN_BYTES ||
           fail(error, ERROR_LIMIT, "the Kerberos token has %zu bytes, and the limit is %d",
                token.len, KERBEROS_MAX_TOKEN_BYTES);
}

static bool prepare(KerberosContext *context, GError **error)
{
    if (context->is_established || ++context->steps > MAX_STEPS) {
        return fail(error, ERROR_DENIED, "the Kerberos exchange has a step too many");
    }
    if (context->credential == GSS_C_NO_CREDENTIAL) {
        g_clear_pointer(&context->cache, ticket_cache_unref);
        context->credential = context->is_initiator
                                  ? login_initiate(context->login, context->mechanism,
                                                   &context->peer, &context->cache, error)
                                  : login_accept(context->login, context->mechanism, error);
    }
    return context->credential != GSS_C_NO_CREDENTIAL;
}

bool kerberos_context_step_now(KerberosContext *context, Blob token, Arena *arena, Blob *reply,
                               GError **error)
{
    if (!context_check_token(token, error) || !prepare(context, error)) {
        return false;
    }
    gss_buffer_desc input = buffer_of(token);
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    bool is_done = context->is_initiator ? initiate(context, &input, &output, error)
                                         : accept_token(context, &input, &output, error);
    *reply = take_buffer(&output, arena);
    if (context->is_established) {
        release_credential(context);
    }
    return is_done;
}

bool kerberos_context_is_established(const KerberosContext *context)
{
    return context->is_established;
}

/* ---- Once it is established ---- */

const char *kerberos_context_peer(const KerberosContext *context)
{
    g_assert(context->is_established);
    return context->peer;
}

bool kerberos_context_wrap(KerberosContext *context, Blob message, bool encrypt, Arena *arena,
                           Blob *wrapped, GError **error)
{
    g_assert(context->is_established);
    gss_buffer_desc input = buffer_of(message);
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor = 0;
    int is_hidden = 0;
    OM_uint32 major =
        gss_wrap(&minor, context->handle, encrypt, GSS_C_QOP_DEFAULT, &input, &is_hidden, &output);
    *wrapped = take_buffer(&output, arena);
    if (major != GSS_S_COMPLETE) {
        return library_fail_gss(error, ERROR_FAILED, major, minor, "cannot protect a message");
    }
    return is_hidden || !encrypt || fail(error, ERROR_FAILED, "cannot encrypt a message");
}

bool kerberos_context_unwrap(KerberosContext *context, Blob wrapped, bool encrypted, Arena *arena,
                             Blob *message, GError **error)
{
    g_assert(context->is_established);
    gss_buffer_desc input = buffer_of(wrapped);
    gss_buffer_desc output = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor = 0;
    int was_hidden = 0;
    OM_uint32 major = gss_unwrap(&minor, context->handle, &input, &output, &was_hidden, NULL);
    *message = take_buffer(&output, arena);
    if (major != GSS_S_COMPLETE) { /* to the library, a repeat or a gap is only a remark */
        return library_fail_gss(error, ERROR_DENIED, major, minor, "a message is refused");
    }
    return was_hidden || !encrypted ||
           fail(error, ERROR_DENIED, "a message is refused: it is not encrypted");
}

size_t kerberos_context_wrap_limit(KerberosContext *context, bool encrypt, size_t max_wrapped)
{
    g_assert(context->is_established);
    OM_uint32 minor = 0;
    OM_uint32 limit = 0;
    OM_uint32 major = gss_wrap_size_limit(&minor, context->handle, encrypt, GSS_C_QOP_DEFAULT,
                                          (OM_uint32)MIN(max_wrapped, INT32_MAX), &limit);
    return major == GSS_S_COMPLETE ? limit : 0;
}
