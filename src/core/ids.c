#include "core/ids.h"

#include "core/decimal.h"
#include "core/hash.h"

#include <inttypes.h>
#include <string.h>

static const int64_t SEQUENCE_MAX = (INT64_C(1) << CONTAINER_EPOCH_SHIFT) - 1;

IdText app_id_text(AppId id)
{
    IdText out;
    char *end = decimal_put(stpcpy(out.text, "application_"), id.cluster_time, 0);
    decimal_put(stpcpy(end, "_"), id.number, 4);
    return out;
}

IdText attempt_id_text(AttemptId id)
{
    IdText out;
    g_snprintf(out.text, sizeof out.text, "appattempt_%" PRId64 "_%04d_%06d", id.app.cluster_time,
               id.app.number, id.number);
    return out;
}

IdText container_id_text(ContainerId id)
{
    char epoch[16] = "";
    if (id.number > SEQUENCE_MAX) {
        g_snprintf(epoch, sizeof epoch, "e%02" PRId64 "_", id.number >> CONTAINER_EPOCH_SHIFT);
    }
    IdText out;
    g_snprintf(out.text, sizeof out.text, "container_%s%" PRId64 "_%04d_%02d_%06" PRId64, epoch,
               id.attempt.app.cluster_time, id.attempt.app.number, id.attempt.number,
               id.number & SEQUENCE_MAX);
    return out;
}

/* Each take_ function moves *rest past what it reads. */
static bool take_word(const char **rest, const char *word)
{
    if (!g_str_has_prefix(*rest, word)) {
        return false;
    }
    *rest += strlen(word);
    return true;
}

static bool take_number(const char **rest, const char *prefix, int64_t max, int64_t *number)
{
    if (!take_word(rest, prefix) || !g_ascii_isdigit(**rest)) {
        return false;
    }
    char *end = NULL;
    guint64 value = g_ascii_strtoull(*rest, &end, 10);
    *rest = end;
    *number = (int64_t)value;
    return value <= (guint64)max;
}

static bool take_int32(const char **rest, int32_t *number)
{
    int64_t value = 0;
    bool found = take_number(rest, "_", INT32_MAX, &value);
    *number = (int32_t)value;
    return found;
}

static bool take_app(const char **rest, AppId *id)
{
    return take_number(rest, "_", INT64_MAX, &id->cluster_time) && take_int32(rest, &id->number);
}

static bool take_attempt(const char **rest, AttemptId *id)
{
    return take_app(rest, &id->app) && take_int32(rest, &id->number);
}

static bool take_container(const char **rest, ContainerId *id)
{
    int64_t epoch = 0;
    if (g_str_has_prefix(*rest, "_e") &&
        !take_number(rest, "_e", INT64_MAX >> CONTAINER_EPOCH_SHIFT, &epoch)) {
        return false;
    }
    if (!take_attempt(rest, &id->attempt) || !take_number(rest, "_", SEQUENCE_MAX, &id->number)) {
        return false;
    }
    id->number |= epoch << CONTAINER_EPOCH_SHIFT;
    return true;
}

static bool refuse(const char *text, const char *kind, const char *example, GError **error)
{
    return fail(error, ERROR_INVALID, "Invalid %s: \"%.100s\" is not of the form %s", kind, text,
                example);
}

bool app_id_parse(const char *text, AppId *id, GError **error)
{
    const char *rest = text;
    return (take_word(&rest, "application") && take_app(&rest, id) && *rest == '\0') ||
           refuse(text, "ApplicationId", "application_1700000000000_0001", error);
}

bool attempt_id_parse(const char *text, AttemptId *id, GError **error)
{
    const char *rest = text;
    return (take_word(&rest, "appattempt") && take_attempt(&rest, id) && *rest == '\0') ||
           refuse(text, "AppAttemptId", "appattempt_1700000000000_0001_000001", error);
}

bool container_id_parse(const char *text, ContainerId *id, GError **error)
{
    const char *rest = text;
    return (take_word(&rest, "container") && take_container(&rest, id) && *rest == '\0') ||
           refuse(text, "ContainerId", "container_1700000000000_0001_01_000001", error);
}

int app_id_compare(AppId a, AppId b)
{
    if (a.cluster_time != b.cluster_time) {
        return a.cluster_time < b.cluster_time ? -1 : 1;
    }
    return (a.number > b.number) - (a.number < b.number);
}

gboolean app_id_equal(gconstpointer a, gconstpointer b)
{
    const AppId *left = a;
    const AppId *right = b;
    return left->number == right->number && left->cluster_time == right->cluster_time;
}

gboolean attempt_id_equal(gconstpointer a, gconstpointer b)
{
    const AttemptId *left = a;
    const AttemptId *right = b;
    return left->number == right->number && app_id_equal(&left->app, &right->app);
}

gboolean container_id_equal(gconstpointer a, gconstpointer b)
{
    const ContainerId *left = a;
    const ContainerId *right = b;
    return left->number == right->number && attempt_id_equal(&left->attempt, &right->attempt);
}

guint app_id_hash(gconstpointer id)
{
    const AppId *app = id;
    return (guint)hash_mix(hash_mix(0, (uint64_t)app->cluster_time), (uint64_t)app->number);
}

uint64_t container_id_digest(const ContainerId *container)
{
    const AttemptId *attempt = &container->attempt;
    uint64_t numbers = (uint64_t)(uint32_t)attempt->app.number << 32 | (uint32_t)attempt->number;
    uint64_t of_attempt = hash_mix(hash_mix(0, (uint64_t)attempt->app.cluster_time), numbers);
    return hash_mix(of_attempt, (uint64_t)container->number);
}

guint container_id_hash(gconstpointer id)
{
    return (guint)container_id_digest(id);
}
