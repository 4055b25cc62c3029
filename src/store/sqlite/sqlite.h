/*
 * The store in SQLite, which needs no set-up.
 *
 *   sqlite     the back end: its tables and queries
 *   directory  where it lies, who may have it, and whether one of Hadoop's is in the way
 *   sql        how an SQLite file is opened and written; the NodeManager uses it too
 */
#pragma once
