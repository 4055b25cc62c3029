#include "rm/rest/submission.h"

#include "auth/credentials.h"
#include "proto/build.h"
#include "proto/convert.h"
#include "rm/rest/fields.h"

#include <string.h>

/* Hadoop's JSON for a map is {"entry": [{"key": ..., "value": ...}]}. */
typedef struct {
    Field key;
    Field value;
} Entry;

static Field map_entries(Field object, const char *name)
{
    Field map = field_member(object, name);
    Field entries = field_member(map, "entry");
    if (json_object_size(map.json) > 0 && json_object_get(map.json, "entry") == NULL) {
        field_reject(map, ERROR_INVALID, "must be like {\"entry\": [{\"key\": K, \"value\": V}]}");
    }
    return entries;
}

static Entry map_entry(Field entries, size_t index)
{
    Field item = field_item(entries, index);
    return (Entry){field_required(field_member(item, "key")), field_member(item, "value")};
}

/* An empty text is as good as none. */
static const char *text_or(Field field, const char *fallback)
{
    const char *text = field_text(field, "");
    return *text != '\0' ? text : fallback;
}

static Pb__Url *read_url(Arena *arena, Field field)
{
    g_autofree char *scheme = NULL;
    g_autofree char *user_info = NULL;
    g_autofree char *host = NULL;
    g_autofree char *path = NULL;
    int port = -1;
    if (!g_uri_split(field_text(field, ""), G_URI_FLAGS_NONE, &scheme, &user_info, &host, &port,
                     &path, NULL, NULL, NULL)) {
        field_reject(field, ERROR_INVALID, "must be a URL");
    }
    Pb__Url *url = proto_new(arena, url);
    url->scheme = arena_strdup(arena, scheme);
    url->user_info = arena_strdup(arena, user_info);
    url->host = host != NULL && *host != '\0' ? arena_strdup(arena, host) : NULL;
    proto_set(url, port, port);
    url->path = arena_strdup(arena, path);
    return url;
}

static Pb__LocalFile *read_file(Arena *arena, Field field)
{
    Pb__LocalFile *file = proto_new(arena, local_file);
    file->url = read_url(arena, field_required(field_member(field, "resource")));
    proto_set(file, type,
              field_enum(field_required(field_member(field, "type")),
                         &pb__local_file__type__descriptor, PB__LOCAL_FILE__TYPE__FILE));
    proto_set(file, visibility,
              field_enum(field_required(field_member(field, "visibility")),
                         &pb__local_file__visibility__descriptor,
                         PB__LOCAL_FILE__VISIBILITY__APPLICATION));
    proto_set(file, size, field_int(field_member(field, "size"), -1, INT64_MAX, 0));
    proto_set(file, modified_time, field_int(field_member(field, "timestamp"), -1, INT64_MAX, 0));
    file->pattern = field_text(field_member(field, "pattern"), NULL);
    return file;
}

static void read_files(Arena *arena, Field entries, Pb__LaunchSpec *launch)
{
    for (size_t i = 0; i < field_count(entries); i++) {
        Entry entry = map_entry(entries, i);
        Pb__FileEntry *file = proto_new(arena, file_entry);
        file->link = field_text(entry.key, "");
        file->file = read_file(arena, field_required(entry.value));
        proto_append(arena, launch, files, file);
    }
}

static void read_environment(Arena *arena, Field entries, Pb__LaunchSpec *launch)
{
    for (size_t i = 0; i < field_count(entries); i++) {
        Entry entry = map_entry(entries, i);
        Pb__TextEntry *variable =
            text_entry_to_proto(arena, field_text(entry.key, ""), field_text(entry.value, ""));
        proto_append(arena, launch, environment, variable);
    }
}

static void read_service_data(Arena *arena, Field entries, Pb__LaunchSpec *launch)
{
    for (size_t i = 0; i < field_count(entries); i++) {
        Entry entry = map_entry(entries, i);
        Pb__BytesEntry *data = proto_new(arena, bytes_entry);
        data->key = field_text(entry.key, "");
        proto_set(data, value, field_bytes(entry.value));
        if (data->value.len > 0) {
            proto_append(arena, launch, service_data, data);
        }
    }
}

static void read_acls(Arena *arena, Field entries, Pb__LaunchSpec *launch)
{
    for (size_t i = 0; i < field_count(entries); i++) {
        Entry entry = map_entry(entries, i);
        const char *access = field_text(entry.key, "");
        bool views = g_ascii_strcasecmp(access, "VIEW_APP") == 0;
        if (!views && g_ascii_strcasecmp(access, "MODIFY_APP") != 0) {
            field_reject(entry.key, ERROR_INVALID, "must be VIEW_APP or MODIFY_APP");
        }
        Pb__AppAcl *acl = proto_new(arena, app_acl);
        proto_set(acl, access, views ? PB__APP_ACL__ACCESS__VIEW : PB__APP_ACL__ACCESS__MODIFY);
        acl->acl = field_text(entry.value, acl->acl);
        proto_append(arena, launch, acls, acl);
    }
}

static Blob read_credentials(Arena *arena, Field field)
{
    Pb__Credentials *credentials = proto_new(arena, credentials);
    Field tokens = map_entries(field, "tokens");
    for (size_t i = 0; i < field_count(tokens); i++) {
        Entry entry = map_entry(tokens, i);
        Pb__Credentials__Entry *token = proto_new_as(arena, &pb__credentials__entry__descriptor);
        token->alias = field_text(entry.key, "");
        token->token = credentials_decode_token(arena, field_bytes(entry.value), NULL);
        if (token->token == NULL) {
            field_reject(entry.value, ERROR_INVALID, "must be a token, as Hadoop encodes it");
        } else {
            proto_append(arena, credentials, tokens, token);
        }
    }
    Field secrets = map_entries(field, "secrets");
    for (size_t i = 0; i < field_count(secrets); i++) {
        Entry entry = map_entry(secrets, i);
        Pb__Credentials__Entry *secret = proto_new_as(arena, &pb__credentials__entry__descriptor);
        secret->alias = field_text(entry.key, "");
        proto_set(secret, secret, field_bytes(entry.value));
        proto_append(arena, credentials, secrets, secret);
    }
    return credentials_encode(arena, credentials);
}

static Pb__LaunchSpec *read_launch(Arena *arena, Field field)
{
    Pb__LaunchSpec *launch = proto_new(arena, launch_spec);
    Field words = field_member(field_member(field, "commands"), "command");
    for (size_t i = 0; i < field_count(words); i++) {
        proto_append(arena, launch, command, field_text(field_item(words, i), ""));
    }
    read_files(arena, map_entries(field, "local-resources"), launch);
    read_environment(arena, map_entries(field, "environment"), launch);
    read_service_data(arena, map_entries(field, "service-data"), launch);
    read_acls(arena, map_entries(field, "application-acls"), launch);
    proto_set(launch, credentials, read_credentials(arena, field_member(field, "credentials")));
    return launch;
}

static Pb__Ask *read_master_ask(Arena *arena, Field root)
{
    Field size = field_required(field_member(root, "resource"));
    Pb__Resource *resource = proto_new(arena, resource);
    proto_set(resource, memory_mb, field_int(field_member(size, "memory"), 0, INT64_MAX, 0));
    proto_set(resource, vcores, (int32_t)field_int(field_member(size, "vCores"), 0, INT32_MAX, 0));

    Pb__Ask *ask = proto_new(arena, ask);
    ask->priority = priority_to_proto(arena, 0);
    ask->place = "*";
    proto_set(ask, count, 1);
    ask->resource = resource;
    ask->label_expression = text_or(field_member(root, "am-container-node-label-expression"), NULL);
    return ask;
}

static Blob read_log_context(Arena *arena, Field field)
{
    Pb__LogContext *logs = proto_new(arena, log_context);
    logs->include = field_text(field_member(field, "log-include-pattern"), NULL);
    logs->exclude = field_text(field_member(field, "log-exclude-pattern"), NULL);
    logs->rolled_include = field_text(field_member(field, "rolled-log-include-pattern"), NULL);
    logs->rolled_exclude = field_text(field_member(field, "rolled-log-exclude-pattern"), NULL);
    logs->policy_class = field_text(field_member(field, "log-aggregation-policy-class-name"), NULL);
    logs->policy_parameters =
        field_text(field_member(field, "log-aggregation-policy-parameters"), NULL);
    return proto_encode(arena, logs);
}

static void read_identity(Arena *arena, Field root, Pb__AppSpec *spec)
{
    Field id_field = field_required(field_member(root, "application-id"));
    AppId id = {0};
    if (!app_id_parse(field_text(id_field, ""), &id, NULL)) {
        field_reject(id_field, ERROR_INVALID, "must be an id that new-application has given");
    }
    spec->app = app_id_to_proto(arena, id);
    spec->name = text_or(field_member(root, "application-name"), spec->name);
    spec->type = text_or(field_member(root, "application-type"), spec->type);
    Field tags = field_member(field_member(root, "application-tags"), "tag");
    for (size_t i = 0; i < field_count(tags); i++) {
        proto_append(arena, spec, tags, field_text(field_item(tags, i), ""));
    }
}

static void read_placement(Arena *arena, Field root, Pb__AppSpec *spec)
{
    spec->queue = text_or(field_member(root, "queue"), spec->queue);
    spec->label_expression = text_or(field_member(root, "app-node-label-expression"), NULL);
    Field priority = field_member(root, "priority");
    if (priority.json != NULL) {
        spec->priority =
            priority_to_proto(arena, (int32_t)field_int(priority, INT32_MIN, INT32_MAX, 0));
    }
    Field reservation = field_member(root, "reservation-id");
    if (text_or(reservation, NULL) != NULL) {
        field_reject(reservation, ERROR_UNSUPPORTED,
                     "needs the reservation system, which Weft lacks");
    }
}

static void read_master(Arena *arena, Field root, Pb__AppSpec *spec)
{
    proto_set(spec, unmanaged, field_bool(field_member(root, "unmanaged-AM"), false));
    Field launch = field_member(root, "am-container-spec");
    spec->master_launch = read_launch(arena, spec->unmanaged ? launch : field_required(launch));
    if (!spec->unmanaged) {
        proto_append(arena, spec, master_asks, read_master_ask(arena, root));
    }
    proto_set(spec, max_attempts,
              (int32_t)field_int(field_member(root, "max-app-attempts"), INT32_MIN, INT32_MAX, 0));
    proto_set(spec, failures_validity_ms,
              field_int(field_member(root, "attempt-failures-validity-interval"), INT64_MIN,
                        INT64_MAX, -1));
    proto_set(spec, keep_containers,
              field_bool(field_member(root, "keep-containers-across-application-attempts"), false));
}

Pb__AppSpec *submission_from_json(Arena *arena, const json_t *json, GError **error)
{
    Body body;
    Field root = body_open(&body, arena, json);
    Pb__AppSpec *spec = proto_new(arena, app_spec);
    read_identity(arena, root, spec);
    read_placement(arena, root, spec);
    read_master(arena, root, spec);
    proto_set(spec, cancel_tokens,
              field_bool(field_member(root, "cancel-tokens-when-complete"), true));
    Field logs = field_member(root, "log-aggregation-context");
    if (logs.json != NULL) {
        proto_set(spec, log_context, read_log_context(arena, logs));
    }
    return body_check(&body, error) ? spec : NULL;
}
