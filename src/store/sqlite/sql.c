#include "store/sqlite/sql.h"

bool sql_open(const char *path, int flags, sqlite3 **database)
{
    return sqlite3_open_v2(path, database, flags, NULL) == SQLITE_OK &&
           sqlite3_db_config(*database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL) == SQLITE_OK;
}

bool sql_accept(sqlite3 *database)
{
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return sql_execute(database,
                       "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL;"
                       "PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY");
}

bool sql_execute(sqlite3 *database, const char *statements)
{
    return sqlite3_exec(database, statements, NULL, NULL, NULL) == SQLITE_OK;
}

/* On a full disk, emptying the log into the database may give the next try its room. */
void sql_roll_back(sqlite3 *database)
{
    sql_execute(database, "ROLLBACK");
    sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

void sql_bind_bytes(sqlite3_stmt *statement, int place, GBytes *bytes)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    sqlite3_bind_blob64(statement, place, size > 0 ? data : "", size, SQLITE_STATIC);
}

GBytes *sql_bytes_at(sqlite3_stmt *row, int column)
{
    const void *data = sqlite3_column_blob(row, column); /* first, since it may convert the value */
    return g_bytes_new(data, (size_t)sqlite3_column_bytes(row, column));
}

const char *sql_text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text != NULL ? text : "";
}
