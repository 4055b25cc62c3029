/* What a client says on a new connection before its first call. It writes to `out`, and no more. */
#pragma once

#include "auth/digest_md5.h"
#include "auth/sasl_gssapi.h"
#include "os/net.h"
#include "proto/tokens.pb-c.h"
#include "rpc/frame.h"
#include "rpc/security.h"

/* What the login waits for. */
typedef enum {
    AWAITS_OFFERS,
    AWAITS_HOST, /* word that `claimed_host` is a name of `peer` */
    AWAITS_STEP, /* of `kerberos`, on `step_input` */
    AWAITS_CHALLENGE,
    AWAITS_SUCCESS,
} LoginStage;

typedef struct {
    const char *protocol;
    char *user;
    char *real_user;
    GBytes *identifier; /* of the token, or NULL */
    GBytes *password;
    uint8_t client_id[IPC_CLIENT_ID_SIZE];

    /* Borrowed, and may be NULL. The first three are as in RpcClientOptions. */
    const RpcSecurity *security;
    const char *server_principal;
    const char *server_pattern;
    const char *host; /* the server's, as configured */

    /* Of the present connection. */
    SocketAddress peer;
    bool is_complete;
    RpcLogin way;
    SaslLayer *layer; /* once complete: what all frames go through, or NULL. It may be stolen. */

    /* Until it is complete. */
    LoginStage stage;
    DigestMd5 *digest;
    KerberosContext *kerberos;
    GssapiTerms terms;
    GBytes *choice; /* the offer of Kerberos, until it has been sent back */
    char *claimed_host;
    GBytes *step_input;
} ClientLogin;

/* Frees what its fields point to, but for `protocol` and what is borrowed. */
void client_login_clear(ClientLogin *login);

/* For the logins from now on. NULL is allowed. */
void client_login_set_token(ClientLogin *login, const Pb__Token *token);

/* The header for a frame of this client's. It points into `login`. */
Pb__IpcRequest client_login_header(const ClientLogin *login, int32_t call_id);

/* The frame of a call. A NULL `request` stands for an Empty. */
void client_login_put_call(const ClientLogin *login, int32_t call_id,
                           const ProtobufCMethodDescriptor *method, const void *request,
                           GByteArray *out);

void client_login_begin(ClientLogin *login, GByteArray *out);

/* Drops what belongs to the present connection, and abandons a step that is under way. */
void client_login_reset(ClientLogin *login);

/* Takes the server's next step, for as long as the login is not complete. Kerberos BLOCKS it. */
bool client_login_continue(ClientLogin *login, Arena *arena, Blob body, GByteArray *out,
                           GError **error);

/*
 * The same in parts that do not block. After each of the three the stage may be AWAITS_HOST or
 * AWAITS_STEP: then the caller does that work, and reports back.
 */
bool client_login_take(ClientLogin *login, Arena *arena, Blob body, GByteArray *out,
                       GError **error);
bool client_login_take_host(ClientLogin *login, const GError *failure, GError **error);
bool client_login_take_step(ClientLogin *login, Blob token, const GError *failure, GByteArray *out,
                            GError **error);
