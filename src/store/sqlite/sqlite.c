/* The store in one SQLite database. Each call is one transaction. */
#include "store/internal.h"
#include "store/sqlite/directory.h"
#include "store/sqlite/sql.h"

#include <stdatomic.h>
#include <unistd.h>

#define APPLICATION_ID 1466263156 /* "Weft" */
#define FORMAT_VERSION 2

enum {
    MAX_RECORD_BYTES = 256 * 1024 * 1024,
    BUSY_WAIT_MS = 500, /* for an operator who has the database open */
    STEPS_BETWEEN_LOOKS = 1000,
};

/* Each format is made from the one before. */
static const char FORMAT_1[] =
    "CREATE TABLE cluster (next_epoch INTEGER, master_keys BLOB);"
    "CREATE TABLE apps (cluster_time INTEGER NOT NULL, number INTEGER NOT NULL,"
    " has_ended INTEGER NOT NULL, record BLOB NOT NULL, PRIMARY KEY (cluster_time, number));"
    "CREATE INDEX live_apps ON apps (cluster_time, number) WHERE has_ended = 0;"
    "CREATE TABLE attempts (cluster_time INTEGER NOT NULL, number INTEGER NOT NULL,"
    " attempt INTEGER NOT NULL, record BLOB NOT NULL, PRIMARY KEY (cluster_time, number, attempt));"
    "CREATE TABLE notes (name TEXT NOT NULL PRIMARY KEY, record BLOB NOT NULL);"
    "INSERT INTO cluster VALUES (NULL, NULL);"
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID);

static const char FORMAT_2[] =
    "CREATE TABLE token_keys (number INTEGER NOT NULL PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE tokens (number INTEGER NOT NULL PRIMARY KEY, record BLOB NOT NULL);"
    "ALTER TABLE cluster ADD COLUMN token_counter BLOB;"
    "PRAGMA user_version = 2";

typedef enum {
    READ_FORMAT,
    READ_CLUSTER,
    READ_NOTES,
    READ_TOKEN_KEYS,
    READ_TOKENS,
    LIST_APPS,
    READ_LIVE_APPS,
    READ_APP,
    READ_ATTEMPTS,
    PUT_EPOCH,
    PUT_KEYS,
    PUT_APP,
    PUT_ATTEMPT,
    PUT_NOTE,
    PUT_TOKEN_KEY,
    PUT_TOKEN,
    PUT_TOKEN_COUNTER,
    REMOVE_APP,
    REMOVE_ATTEMPTS,
    REMOVE_ATTEMPT,
    REMOVE_NOTE,
    REMOVE_TOKEN_KEY,
    REMOVE_TOKEN,
    QUERY_COUNT,
} Query;

#define OF_THE_APP " WHERE cluster_time = :time AND number = :number"

static const char *const QUERIES[QUERY_COUNT] = {
    [READ_FORMAT] = "SELECT application_id, user_version, schema_version"
                    " FROM pragma_application_id, pragma_user_version, pragma_schema_version",
    [READ_CLUSTER] = "SELECT next_epoch, master_keys, token_counter FROM cluster",
    [READ_NOTES] = "SELECT name, record FROM notes",
    [READ_TOKEN_KEYS] = "SELECT number, record FROM token_keys",
    [READ_TOKENS] = "SELECT number, record FROM tokens",
    [LIST_APPS] = "SELECT cluster_time, number FROM apps",
    [READ_LIVE_APPS] =
        "SELECT cluster_time, number, record FROM apps INDEXED BY live_apps WHERE has_ended = 0",
    [READ_APP] = "SELECT cluster_time, number, record FROM apps" OF_THE_APP,
    [READ_ATTEMPTS] = "SELECT attempt, record FROM attempts" OF_THE_APP,
    [PUT_EPOCH] = "UPDATE cluster SET next_epoch = :epoch",
    [PUT_KEYS] = "UPDATE cluster SET master_keys = :record",
    [PUT_APP] = "REPLACE INTO apps VALUES (:time, :number, :has_ended, :record)",
    [PUT_ATTEMPT] =
        "REPLACE INTO attempts SELECT :time, :number, :attempt, :record FROM apps" OF_THE_APP,
    [PUT_NOTE] = "REPLACE INTO notes VALUES (:name, :record)",
    [PUT_TOKEN_KEY] = "REPLACE INTO token_keys VALUES (:token, :record)",
    [PUT_TOKEN] = "REPLACE INTO tokens VALUES (:token, :record)",
    [PUT_TOKEN_COUNTER] = "UPDATE cluster SET token_counter = :record",
    [REMOVE_APP] = "DELETE FROM apps" OF_THE_APP,
    [REMOVE_ATTEMPTS] = "DELETE FROM attempts" OF_THE_APP,
    [REMOVE_ATTEMPT] = "DELETE FROM attempts" OF_THE_APP " AND attempt = :attempt",
    [REMOVE_NOTE] = "DELETE FROM notes WHERE name = :name",
    [REMOVE_TOKEN_KEY] = "DELETE FROM token_keys WHERE number = :token",
    [REMOVE_TOKEN] = "DELETE FROM tokens WHERE number = :token",
};

typedef struct {
    Store store;
    DirLock lock;
    sqlite3 *database;
    sqlite3_stmt *statements[QUERY_COUNT]; /* prepared when first needed */
    atomic_bool is_interrupted;
} Sqlite;

/* ---- Running queries ---- */

static bool fail_with_cause(const Sqlite *self, GError **error)
{
    const char *place = self->store.place;
    const char *cause = sqlite3_errmsg(self->database);
    int number = sqlite3_system_errno(self->database); /* which a failed commit may have lost */
    switch (sqlite3_errcode(self->database)) {
    case SQLITE_IOERR:
        return fail(error, ERROR_UNREACHABLE, "the store %s: %s%s%s", place, cause,
                    number != 0 ? ": " : "", number != 0 ? g_strerror(number) : "");
    case SQLITE_FULL:
    case SQLITE_BUSY:
        return fail(error, ERROR_UNREACHABLE, "the store %s: %s", place, cause);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR: /* the queries are sound, so a table is not what it was */
        return fail(error, ERROR_INVALID,
                    "the store %s is damaged (%s): restore its directory from a copy, or move "
                    "that away to start empty",
                    place, cause);
    default:
        return fail(error, ERROR_FAILED, "the store %s: %s", place, cause);
    }
}

static bool execute(Sqlite *self, const char *sql, GError **error)
{
    return sql_execute(self->database, sql) || fail_with_cause(self, error);
}

/* A query takes those of these that it names. */
typedef struct {
    Change change;
    int64_t epoch;
} Arguments;

static void bind_integer(sqlite3_stmt *statement, const char *name, int64_t value)
{
    int place = sqlite3_bind_parameter_index(statement, name);
    if (place > 0) {
        sqlite3_bind_int64(statement, place, value);
    }
}

static void bind(sqlite3_stmt *statement, const Arguments *arguments)
{
    const Change *change = &arguments->change;
    bind_integer(statement, ":time", change->id.app.cluster_time);
    bind_integer(statement, ":number", change->id.app.number);
    bind_integer(statement, ":attempt", change->id.number);
    bind_integer(statement, ":has_ended", change->has_ended);
    bind_integer(statement, ":token", change->number);
    bind_integer(statement, ":epoch", arguments->epoch);
    if (change->kind == CHANGE_NOTE) {
        sqlite3_bind_text(statement, sqlite3_bind_parameter_index(statement, ":name"), change->name,
                          -1, SQLITE_STATIC);
    }
    if (change->record != NULL) {
        sql_bind_bytes(statement, sqlite3_bind_parameter_index(statement, ":record"),
                       change->record);
    }
}

typedef void (*RowFunc)(sqlite3_stmt *row, void *data);

/* `arguments` may be NULL, and so may `take_row` for a query that has no rows. */
static bool run(Sqlite *self, Query query, const Arguments *arguments, RowFunc take_row, void *data,
                GError **error)
{
    if (self->statements[query] == NULL &&
        sqlite3_prepare_v2(self->database, QUERIES[query], -1, &self->statements[query], NULL) !=
            SQLITE_OK) {
        return fail_with_cause(self, error);
    }
    sqlite3_stmt *statement = self->statements[query];
    if (arguments != NULL) {
        bind(statement, arguments);
    }
    int result = sqlite3_step(statement);
    for (; result == SQLITE_ROW && take_row != NULL; result = sqlite3_step(statement)) {
        take_row(statement, data);
    }
    bool is_done = result == SQLITE_DONE || fail_with_cause(self, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return is_done;
}

static bool check_wanted(Sqlite *self, GError **error)
{
    return !self->is_interrupted ||
           fail(error, ERROR_FAILED, "the store %s: interrupted", self->store.place);
}

static bool begin(Sqlite *self, GError **error)
{
    return check_wanted(self, error) && execute(self, "BEGIN IMMEDIATE", error);
}

static bool end(Sqlite *self, bool is_sound, GError **error)
{
    if (is_sound && execute(self, "COMMIT", error)) {
        return true;
    }
    sql_roll_back(self->database);
    return false;
}

/* ---- Reading ---- */

static AppId id_of(sqlite3_stmt *row)
{
    return (AppId){sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1)};
}

static void take_id(sqlite3_stmt *row, void *ids)
{
    AppId id = id_of(row);
    g_array_append_val(ids, id);
}

static void take_app(sqlite3_stmt *row, void *apps)
{
    stored_apps_add(apps, id_of(row), sql_bytes_at(row, 2));
}

static void take_attempt(sqlite3_stmt *row, void *app)
{
    stored_app_add_attempt(app, sqlite3_column_int(row, 0), sql_bytes_at(row, 1));
}

static void take_note(sqlite3_stmt *row, void *notes)
{
    g_hash_table_insert(notes, g_strdup(sql_text_at(row, 0)), sql_bytes_at(row, 1));
}

static void take_record(sqlite3_stmt *row, void *records)
{
    stored_records_add(records, sqlite3_column_int(row, 0), sql_bytes_at(row, 1));
}

static bool read_attempts(Sqlite *self, GPtrArray *apps, GError **error)
{
    for (guint i = 0; i < apps->len; i++) {
        StoredApp *app = apps->pdata[i];
        if (!run(self, READ_ATTEMPTS, &(Arguments){.change.id.app = app->id}, take_attempt, app,
                 error)) {
            return false;
        }
    }
    return true;
}

static bool list_apps(Store *store, GArray *ids, GError **error)
{
    Sqlite *self = (Sqlite *)store;
    return check_wanted(self, error) && run(self, LIST_APPS, NULL, take_id, ids, error);
}

static bool read_apps(Store *store, const AppId *ids, size_t count, GPtrArray *apps, GError **error)
{
    Sqlite *self = (Sqlite *)store;
    bool is_sound = check_wanted(self, error) && execute(self, "BEGIN", error);
    for (size_t i = 0; is_sound && i < count; i++) {
        is_sound =
            run(self, READ_APP, &(Arguments){.change.id.app = ids[i]}, take_app, apps, error);
    }
    return end(self, is_sound && read_attempts(self, apps, error), error);
}

/* ---- Claiming ---- */

typedef struct {
    int application_id;
    int version;
    bool has_tables;
} Format;

static void take_format(sqlite3_stmt *row, void *format)
{
    *(Format *)format = (Format){sqlite3_column_int(row, 0), sqlite3_column_int(row, 1),
                                 sqlite3_column_int(row, 2) != 0};
}

static bool check_format(const Sqlite *self, const Format *format, GError **error)
{
    if (format->application_id == APPLICATION_ID && format->version > FORMAT_VERSION) {
        return fail(error, ERROR_UNSUPPORTED,
                    "the store %s has version %d, from a later Weft; this one reads version %d",
                    self->store.place, format->version, FORMAT_VERSION);
    }
    return !format->has_tables ||
           (format->application_id == APPLICATION_ID && format->version >= 1) ||
           fail(error, ERROR_INVALID, "%s is a database, but no store of Weft's",
                self->store.place);
}

static int is_interrupted(void *self)
{
    return ((Sqlite *)self)->is_interrupted;
}

static void close_database(Sqlite *self)
{
    for (Query query = 0; query < QUERY_COUNT; query++) {
        g_clear_pointer(&self->statements[query], sqlite3_finalize);
    }
    g_clear_pointer(&self->database, sqlite3_close);
}

static bool open_database(Sqlite *self, Format *format, GError **error)
{
    close_database(self);
    if (!sql_open(self->store.place, SQLITE_OPEN_READWRITE, &self->database)) {
        return fail_with_cause(self, error);
    }
    sqlite3_busy_timeout(self->database, BUSY_WAIT_MS);
    sqlite3_progress_handler(self->database, STEPS_BETWEEN_LOOKS, is_interrupted, self);
    return run(self, READ_FORMAT, NULL, take_format, format, error) &&
           check_format(self, format, error) &&
           (sql_accept(self->database) || fail_with_cause(self, error));
}

static void take_cluster(sqlite3_stmt *row, void *data)
{
    Inheritance *inheritance = data;
    if (sqlite3_column_type(row, 0) != SQLITE_NULL && inheritance->notes == NULL) {
        inheritance->epoch = sqlite3_column_int64(row, 0);
        inheritance->master_keys =
            sqlite3_column_type(row, 1) != SQLITE_NULL ? sql_bytes_at(row, 1) : NULL;
        inheritance->delegation.counter =
            sqlite3_column_type(row, 2) != SQLITE_NULL ? sql_bytes_at(row, 2) : NULL;
        inheritance->notes = notes_new();
    }
}

static bool inherit(Sqlite *self, Inheritance *inheritance, GError **error)
{
    if (!run(self, READ_CLUSTER, NULL, take_cluster, inheritance, error)) {
        return false;
    }
    if (inheritance->notes == NULL) {
        return fail(error, ERROR_INVALID, "the store %s is damaged: it has lost its epoch",
                    self->store.place);
    }
    return run(self, READ_NOTES, NULL, take_note, inheritance->notes, error) &&
           run(self, READ_TOKEN_KEYS, NULL, take_record, inheritance->delegation.keys, error) &&
           run(self, READ_TOKENS, NULL, take_record, inheritance->delegation.tokens, error) &&
           run(self, READ_LIVE_APPS, NULL, take_app, inheritance->apps, error) &&
           read_attempts(self, inheritance->apps, error);
}

static bool bring_up_to_date(Sqlite *self, const Format *format, GError **error)
{
    return (format->has_tables || execute(self, FORMAT_1, error)) &&
           ((format->has_tables && format->version >= 2) || execute(self, FORMAT_2, error));
}

static bool claim(Store *store, Inheritance *inheritance, GError **error)
{
    Sqlite *self = (Sqlite *)store;
    bool is_taken =
        self->lock.directory >= 0 ||
        (check_wanted(self, error) && store_directory_take(store->conf, &self->lock, error));
    Format format = {0};
    if (!is_taken || !open_database(self, &format, error)) {
        return false;
    }
    inheritance->epoch = conf_int(store->conf, SETTING_EPOCH);
    Arguments next = {0};
    bool is_sound = begin(self, error) && bring_up_to_date(self, &format, error) &&
                    (!format.has_tables || inherit(self, inheritance, error)) &&
                    epoch_after(store, inheritance->epoch, &next.epoch, error) &&
                    run(self, PUT_EPOCH, &next, NULL, NULL, error);
    return end(self, is_sound, error);
}

/* ---- Writing ---- */

static bool apply(Sqlite *self, const Change *change, GError **error)
{
    static const Query PUTS[] = {[CHANGE_APP] = PUT_APP,
                                 [CHANGE_ATTEMPT] = PUT_ATTEMPT,
                                 [CHANGE_MASTER_KEYS] = PUT_KEYS,
                                 [CHANGE_NOTE] = PUT_NOTE,
                                 [CHANGE_TOKEN_KEY] = PUT_TOKEN_KEY,
                                 [CHANGE_TOKEN] = PUT_TOKEN,
                                 [CHANGE_TOKEN_COUNTER] = PUT_TOKEN_COUNTER};
    static const Query REMOVALS[] = {[CHANGE_APP] = REMOVE_APP,
                                     [CHANGE_ATTEMPT] = REMOVE_ATTEMPT,
                                     [CHANGE_MASTER_KEYS] = PUT_KEYS,
                                     [CHANGE_NOTE] = REMOVE_NOTE,
                                     [CHANGE_TOKEN_KEY] = REMOVE_TOKEN_KEY,
                                     [CHANGE_TOKEN] = REMOVE_TOKEN,
                                     [CHANGE_TOKEN_COUNTER] = PUT_TOKEN_COUNTER};
    Arguments arguments = {.change = *change};
    Query query = (change->record != NULL ? PUTS : REMOVALS)[change->kind];
    return run(self, query, &arguments, NULL, NULL, error) &&
           (query != REMOVE_APP || run(self, REMOVE_ATTEMPTS, &arguments, NULL, NULL, error));
}

static bool commit(Store *store, const GArray *changes, GError **error)
{
    Sqlite *self = (Sqlite *)store;
    bool is_sound = begin(self, error);
    for (guint i = 0; is_sound && i < changes->len; i++) {
        is_sound = apply(self, &g_array_index(changes, Change, i), error);
    }
    return end(self, is_sound, error);
}

/* ---- The back end ---- */

static bool verify(Store *store, GError **error)
{
    return check_wanted((Sqlite *)store, error);
}

static void interrupt(Store *store)
{
    ((Sqlite *)store)->is_interrupted = true;
}

static void release(Store *store)
{
    Sqlite *self = (Sqlite *)store;
    close_database(self);
    dir_lock_release(&self->lock);
}

Store *sqlite_store_new(const Conf *conf)
{
    static const Backend BACKEND = {claim,  list_apps, read_apps, commit,
                                    verify, interrupt, release};
    Sqlite *self = g_new0(Sqlite, 1);
    self->store = (Store){
        .backend = &BACKEND,
        .place = store_database_path(conf),
        .record_limit = MAX_RECORD_BYTES,
    };
    self->lock = DIR_LOCK_NONE;
    return &self->store;
}
