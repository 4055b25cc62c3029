/*
 * How Weft uses an SQLite file: the ResourceManager's store, and the NodeManager's state.
 * After a failure, sqlite3_errmsg() has the cause.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

/*
 * Until sql_accept(), not even closing writes to the file, so one of an unknown version can be
 * refused untouched. `flags` are sqlite3_open_v2()'s. Even after a failure, sqlite3_close() is due.
 */
bool sql_open(const char *path, int flags, sqlite3 **database);

/* From now on, a commit returns only once it is on the disk. */
bool sql_accept(sqlite3 *database);

bool sql_execute(sqlite3 *database, const char *statements);

/* After any failure in a transaction, even one that has ended it. */
void sql_roll_back(sqlite3 *database);

/* `bytes` must last as long as the binding. Empty ones are an empty blob, and not NULL. */
void sql_bind_bytes(sqlite3_stmt *statement, int place, GBytes *bytes);

/* NULL reads as empty. The bytes are the caller's; the text lasts as long as the row. */
GBytes *sql_bytes_at(sqlite3_stmt *row, int column);
const char *sql_text_at(sqlite3_stmt *row, int column);
