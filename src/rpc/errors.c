#include "rpc/errors.h"

#include "proto/build.h"

#include <string.h>

#define HADOOP "org.apache.hadoop."
#define YARN HADOOP "yarn.exceptions."

/*
 * Read in both directions, and the first match wins; what is not listed is ERROR_FAILED. A plain
 * java.io.IOException must never be sent: clients would try again for a quarter of an hour.
 */
static const struct {
    ErrorCode code;
    const char *java_class;
} CLASSES[] = {
    {ERROR_FAILED, YARN "YarnException"},
    {ERROR_UNSUPPORTED, YARN "YARNFeatureNotEnabledException"},
    {ERROR_DENIED, HADOOP "security.AccessControlException"},
    {ERROR_BAD_TOKEN, HADOOP "security.token.SecretManager$InvalidToken"},
    {ERROR_BAD_TOKEN, "javax.security.sasl.SaslException"},
    {ERROR_UNREACHABLE, HADOOP "ipc.RetriableException"},
    {ERROR_STANDBY, HADOOP "ipc.StandbyException"},
    {ERROR_UNHEALTHY, HADOOP "ha.HealthCheckFailedException"},
    {ERROR_NO_SUCH_METHOD, HADOOP "ipc.RpcNoSuchMethodException"},
    {ERROR_NO_SUCH_METHOD, HADOOP "ipc.RpcNoSuchProtocolException"},
    {ERROR_NO_SUCH_APP, YARN "ApplicationNotFoundException"},
    {ERROR_NO_SUCH_ATTEMPT, YARN "ApplicationAttemptNotFoundException"},
    {ERROR_NO_SUCH_CONTAINER, YARN "ContainerNotFoundException"},
    {ERROR_BAD_ASK, YARN "InvalidResourceRequestException"},
    {ERROR_BAD_LABEL, YARN "InvalidLabelResourceRequestException"},
    {ERROR_BAD_RELEASE, YARN "InvalidContainerReleaseException"},
    {ERROR_BAD_BLACKLIST, YARN "InvalidResourceBlacklistRequestException"},
    {ERROR_BAD_MASTER_REQUEST, YARN "InvalidApplicationMasterRequestException"},
    {ERROR_NOT_REGISTERED, YARN "ApplicationMasterNotRegisteredException"},
    {ERROR_NODE_NOT_READY, YARN "NMNotYetReadyException"},
    {ERROR_BAD_CONTAINER, YARN "InvalidContainerException"},
    {ERROR_BAD_AUX_SERVICE, YARN "InvalidAuxServiceException"},
};

const char *rpc_error_class(ErrorCode code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CLASSES); i++) {
        if (CLASSES[i].code == code) {
            return CLASSES[i].java_class;
        }
    }
    return CLASSES[0].java_class;
}

static ErrorCode code_of_class(const char *java_class)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CLASSES); i++) {
        if (g_strcmp0(CLASSES[i].java_class, java_class) == 0) {
            return CLASSES[i].code;
        }
    }
    return ERROR_FAILED;
}

GError *rpc_error_new(const char *java_class, const char *message)
{
    g_autofree char *text = g_strdup(proto_text(message));
    char *trace = strstr(text, "\n\tat ");
    if (trace != NULL) {
        *trace = '\0';
    }
    const char *fallback = java_class != NULL ? java_class : "the peer failed, and gave no reason";
    return g_error_new_literal(WEFT_ERROR, (int)code_of_class(java_class),
                               *g_strchomp(text) != '\0' ? text : fallback);
}

Pb__Exception *rpc_error_to_proto(Arena *arena, const GError *error)
{
    Pb__Exception *exception = proto_new(arena, exception);
    exception->java_class = rpc_error_class(error_code(error));
    exception->message = arena_strdup(arena, error->message);
    return exception;
}

GError *rpc_error_from_proto(const Pb__Exception *exception)
{
    return exception != NULL ? rpc_error_new(exception->java_class, exception->message)
                             : rpc_error_new(NULL, NULL);
}
