/*
 * The members of an SLS file's objects. Hadoop skips what it does not know; a slip is refused here.
 */
#include "conf/spelling.h"
#include "sim/sls/internal.h"

#include <inttypes.h>
#include <string.h>

static const json_t *member(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool refuse(const char *key, const json_t *value, const char *expected, GError **error)
{
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_ENSURE_ASCII);
    return fail(error, ERROR_INVALID, "\"%s\" must be %s, and not %.60s", key, expected, text);
}

bool sls_number(const json_t *object, const char *key, int64_t min, int64_t max, int64_t *number,
                GError **error)
{
    const json_t *value = member(object, key);
    if (value == NULL) {
        return true;
    }
    gint64 read = json_integer_value(value);
    bool is_whole = json_is_string(value)
                        ? g_ascii_string_to_signed(json_string_value(value), 10, G_MININT64,
                                                   G_MAXINT64, &read, NULL)
                        : json_is_integer(value);
    if (!is_whole || read < min || read > max) {
        g_autofree char *expected =
            g_strdup_printf("a whole number from %" PRId64 " to %" PRId64, min, max);
        return refuse(key, value, expected, error);
    }
    *number = read;
    return true;
}

bool sls_text(const json_t *object, const char *key, Arena *arena, const char **text,
              GError **error)
{
    const json_t *value = member(object, key);
    if (json_is_string(value)) {
        *text = json_string_value(value);
    } else if (json_is_integer(value)) {
        *text = arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (value != NULL) {
        return refuse(key, value, "a text", error);
    }
    return true;
}

const Resource *sls_size(SlsReader *reader, const json_t *object, const char *prefix,
                         const Resource *fallback, Arena *arena, GError **error)
{
    const ResourceTypes *types = conf_resource_types(reader->conf);
    Resource *size = arena_array(arena, Resource, 1);
    for (int type = 0; type < types->count; type++) {
        const char *name = types->type[type].name;
        int64_t amount = fallback->amount[type];
        if (!sls_number(object, arena_printf(arena, "%s%s", prefix, name), 0, RESOURCE_MAX_AMOUNT,
                        &amount, error)) {
            return NULL;
        }
        if (amount > 0) {
            int place = workload_resource_type(reader->workload, name, error);
            if (place < 0) {
                return NULL;
            }
            size->amount[place] = amount;
        }
    }
    return size;
}

static bool refuse_key(const SlsReader *reader, const char *key, const char *const *known,
                       const char *prefix, GError **error)
{
    Spelling spelling = {.typed = key};
    for (; *known != NULL; known++) {
        spelling_offer(&spelling, *known);
    }
    if (spelling.nearest != NULL) {
        return fail(error, ERROR_INVALID, "the key \"%.100s\" is not known; did you mean \"%s\"?",
                    key, spelling.nearest);
    }
    if (prefix == NULL || !g_str_has_prefix(key, prefix)) {
        return fail(error, ERROR_INVALID, "the key \"%.100s\" is not known", key);
    }
    g_autofree char *types = resource_types_text(conf_resource_types(reader->conf), ", ");
    return fail(error, ERROR_INVALID,
                "the key \"%.100s\" is not known, and names none of the resource types: %s", key,
                types);
}

bool sls_check_keys(const SlsReader *reader, json_t *object, const char *const *known,
                    const char *prefix, GError **error)
{
    if (!json_is_object(object)) {
        return fail(error, ERROR_INVALID, "it must be an object");
    }
    const ResourceTypes *types = conf_resource_types(reader->conf);
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        bool is_amount = prefix != NULL && g_str_has_prefix(key, prefix) &&
                         resource_types_find(types, key + strlen(prefix)) >= 0;
        if (!is_amount && !g_strv_contains(known, key)) {
            return refuse_key(reader, key, known, prefix, error);
        }
    }
    return true;
}
