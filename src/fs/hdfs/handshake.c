#include "fs/hdfs/handshake.h"

#include "auth/digest_md5.h"
#include "proto/build.h"

#define MAGIC "\xde\xad\xbe\xef"

/* Sends `payload`, with an offer of `suite` if that is one, and gives the DataNode's next step. */
static const Pb__TransferStep *exchange(Conduit *conduit, Blob payload, CipherSuite suite,
                                        Arena *arena, GError **error)
{
    Pb__TransferStep *step = proto_new(arena, transfer_step);
    proto_set(step, payload, payload);
    if (suite != CIPHER_SUITE_NONE) {
        proto_append(arena, step, ciphers,
                     proto_new_as(arena, &pb__transfer_step__cipher__descriptor));
        step->ciphers[0]->suite = suite;
    }
    g_autoptr(GByteArray) out = g_byte_array_new();
    proto_put_delimited(out, step);
    const Pb__TransferStep *reply =
        conduit_send(conduit, out->data, out->len, error)
            ? conduit_receive_message(conduit, &pb__transfer_step__descriptor, arena, error)
            : NULL;
    if (reply != NULL && reply->status != PB__TRANSFER_STEP__STATUS__SUCCESS) {
        bool lacks_key = reply->status == PB__TRANSFER_STEP__STATUS__UNKNOWN_KEY;
        g_set_error(error, WEFT_ERROR, lacks_key ? ERROR_BAD_TOKEN : ERROR_DENIED,
                    "it reports %.500s", proto_text(reply->message));
        return NULL;
    }
    return reply;
}

static bool protect(Conduit *conduit, const DigestMd5 *digest, const Pb__TransferStep *last,
                    CipherSuite offered, GError **error)
{
    g_autoptr(SaslLayer) layer = digest_md5_new_layer(digest);
    if (last->n_ciphers == 0 || digest_md5_protection(digest) != PROTECTION_PRIVACY) {
        conduit->layer = g_steal_pointer(&layer);
        return true;
    }
    if (offered == CIPHER_SUITE_NONE || last->ciphers[0]->suite != offered) {
        return fail(error, ERROR_INVALID, "it chose a cipher that was not offered");
    }
    conduit->cipher = cipher_new(last->ciphers[0], layer, error);
    return conduit->cipher != NULL;
}

static bool log_in(Conduit *conduit, const Handshake *handshake, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(DigestMd5) digest = digest_md5_new("hdfs", "0", handshake->protections);
    const Pb__TransferStep *challenge =
        conduit_send(conduit, MAGIC, sizeof MAGIC - 1, error)
            ? exchange(conduit, blob_of("", 0), CIPHER_SUITE_NONE, arena, error)
            : NULL;
    Blob response;
    if (challenge == NULL ||
        !digest_md5_respond(digest, arena, challenge->payload, handshake->user_name,
                            handshake->password, &response, error)) {
        return false;
    }
    const Pb__TransferStep *last = exchange(conduit, response, handshake->suite, arena, error);
    return last != NULL && digest_md5_check_proof(digest, last->payload, error) &&
           protect(conduit, digest, last, handshake->suite, error);
}

bool handshake_run(Conduit *conduit, const Handshake *handshake, GError **error)
{
    if (!log_in(conduit, handshake, error)) {
        g_prefix_error(error, "cannot log in: ");
        conduit_close(conduit);
        return false;
    }
    return true;
}
