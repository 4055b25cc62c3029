/* The ids of applications, attempts and containers, and their text as Hadoop prints it. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct {
    int64_t cluster_time; /* when the ResourceManager that issued it started, in ms */
    int32_t number;
} AppId;

typedef struct {
    AppId app;
    int32_t number; /* from 1 */
} AttemptId;

typedef struct {
    AttemptId attempt;
    int64_t number; /* from 1; the ResourceManager's epoch is above CONTAINER_EPOCH_SHIFT */
} ContainerId;

#define CONTAINER_EPOCH_SHIFT 40

/* An id's text, returned by value: printf("%s", app_id_text(id).text). */
typedef struct {
    char text[88];
} IdText;

IdText app_id_text(AppId id);             /* application_1700000000000_0001 */
IdText attempt_id_text(AttemptId id);     /* appattempt_1700000000000_0001_000001 */
IdText container_id_text(ContainerId id); /* container_[e03_]1700000000000_0001_01_000001 */

/* These fail with ERROR_INVALID. */
bool app_id_parse(const char *text, AppId *id, GError **error);
bool attempt_id_parse(const char *text, AttemptId *id, GError **error);
bool container_id_parse(const char *text, ContainerId *id, GError **error);

/* Older first: negative, zero or positive. */
int app_id_compare(AppId a, AppId b);

/* These take pointers to ids, and serve as GEqualFunc and GHashFunc. */
gboolean app_id_equal(gconstpointer a, gconstpointer b);
gboolean attempt_id_equal(gconstpointer a, gconstpointer b);
gboolean container_id_equal(gconstpointer a, gconstpointer b);
guint app_id_hash(gconstpointer id);
guint container_id_hash(gconstpointer id);

/* All 64 bits of that hash. */
uint64_t container_id_digest(const ContainerId *container);
