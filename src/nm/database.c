#include "nm/database.h"

#include "store/sqlite/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct Database {
    char *path;
    int lock;
    sqlite3 *sql;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

Row *row_new(const char *kind, const char *name, GBytes *value)
{
    return g_memdup2(&(Row){g_strdup(kind), g_strdup(name), value}, sizeof(Row));
}

void row_free(void *data)
{
    Row *row = data;
    g_free(row->kind);
    g_free(row->name);
    g_bytes_unref(row->value);
    g_free(row);
}

/* SQLite has no checksums, and a launch context with one bit changed would still be run. */
static int64_t checksum(const Row *row)
{
    size_t size = 0;
    const Bytef *bytes = g_bytes_get_data(row->value, &size);
    uLong sum = crc32_z(0, (const Bytef *)row->name, strlen(row->name));
    return (int64_t)(size > 0 ? crc32_z(sum, bytes, size) : sum);
}

static bool fail_sql(const Database *database, GError **error)
{
    return fail(error, ERROR_SYSTEM, "%s: %s", database->path, sqlite3_errmsg(database->sql));
}

static bool execute(Database *database, const char *statements, GError **error)
{
    return sql_execute(database->sql, statements) || fail_sql(database, error);
}

static sqlite3_stmt *prepare(Database *database, const char *text, GError **error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database->sql, text, -1, &statement, NULL) != SQLITE_OK) {
        fail_sql(database, error);
    }
    return statement;
}

/* The directory is private, since the records hold keys and applications' credentials. */
static bool lock_directory(Database *database, const char *directory, GError **error)
{
    if (g_mkdir_with_parents(directory, 0700) != 0 ||
        (database->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        return fail_errno(error, "cannot create %s", directory);
    }
    if (fchmod(database->lock, 0700) != 0) {
        return fail_errno(error, "cannot make %s private", directory);
    }
    if (flock(database->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    return errno == EWOULDBLOCK
               ? fail(error, ERROR_CONFIG, "another NodeManager is using %s", directory)
               : fail_errno(error, "cannot lock %s", directory);
}

static bool read_version(Database *database, int *version, GError **error)
{
    g_autoptr(sqlite3_stmt) query = prepare(database, "PRAGMA user_version", error);
    if (query == NULL) {
        return false;
    }
    if (sqlite3_step(query) != SQLITE_ROW) {
        return fail_sql(database, error);
    }
    *version = sqlite3_column_int(query, 0);
    return true;
}

static bool set_up(Database *database, int version, GError **error)
{
    if (!sql_open(database->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &database->sql)) {
        return fail_sql(database, error);
    }
    int found = 0;
    if (!execute(database, "PRAGMA locking_mode = EXCLUSIVE", error) ||
        !read_version(database, &found, error)) {
        return false;
    }
    if (found > version) {
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has version %d, from a later release; this one reads up to version %d",
                    database->path, found, version);
    }
    g_autofree char *creation = g_strdup_printf(
        "BEGIN; CREATE TABLE records (kind TEXT NOT NULL, name TEXT NOT NULL, value BLOB, "
        "checksum INTEGER, PRIMARY KEY (kind, name)); PRAGMA user_version = %d; COMMIT",
        version);
    return (sql_accept(database->sql) || fail_sql(database, error)) &&
           (found > 0 || execute(database, creation, error));
}

Database *database_open(const char *directory, int version, GError **error)
{
    Database *database = g_new(Database, 1);
    *database = (Database){.path = g_build_filename(directory, "state.db", NULL), .lock = -1};
    if (lock_directory(database, directory, error) && set_up(database, version, error)) {
        return database;
    }
    database_close(database);
    return NULL;
}

void database_close(Database *database)
{
    sqlite3_close(database->sql);
    if (database->lock >= 0) {
        close(database->lock);
    }
    g_free(database->path);
    g_free(database);
}

static Row *read_row(sqlite3_stmt *query)
{
    Row *row = row_new(sql_text_at(query, 0), sql_text_at(query, 1), sql_bytes_at(query, 2));
    if (checksum(row) != sqlite3_column_int64(query, 3)) {
        g_clear_pointer(&row->value, g_bytes_unref);
    }
    return row;
}

GPtrArray *database_read(Database *database, GError **error)
{
    g_autoptr(sqlite3_stmt) query = prepare(
        database, "SELECT kind, name, value, checksum FROM records ORDER BY kind, name", error);
    if (query == NULL) {
        return NULL;
    }
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(row_free);
    int result;
    while ((result = sqlite3_step(query)) == SQLITE_ROW) {
        g_ptr_array_add(rows, read_row(query));
    }
    return result == SQLITE_DONE || fail_sql(database, error) ? g_steal_pointer(&rows) : NULL;
}

static bool apply(Database *database, sqlite3_stmt *statement, const Row *row, GError **error)
{
    sqlite3_reset(statement);
    sqlite3_bind_text(statement, 1, row->kind, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, row->name, -1, SQLITE_STATIC);
    if (row->value != NULL) {
        sql_bind_bytes(statement, 3, row->value);
        sqlite3_bind_int64(statement, 4, checksum(row));
    }
    return sqlite3_step(statement) == SQLITE_DONE || fail_sql(database, error);
}

static bool apply_all(Database *database, GHashTable *changes, GError **error)
{
    g_autoptr(sqlite3_stmt) put =
        prepare(database, "REPLACE INTO records VALUES (?, ?, ?, ?)", error);
    g_autoptr(sqlite3_stmt) drop =
        put == NULL ? NULL
                    : prepare(database, "DELETE FROM records WHERE kind = ? AND name = ?", error);
    bool applied = drop != NULL;
    g_autoptr(GList) rows = g_hash_table_get_keys(changes);
    for (const GList *each = rows; applied && each != NULL; each = each->next) {
        const Row *row = each->data;
        applied = apply(database, row->value != NULL ? put : drop, row, error);
    }
    return applied;
}

bool database_write(Database *database, GHashTable *changes, GError **error)
{
    if (execute(database, "BEGIN", error) && apply_all(database, changes, error) &&
        execute(database, "COMMIT", error)) {
        return true;
    }
    sql_roll_back(database->sql);
    return false;
}
