#include "rig.h"

#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#define DIRECTORY "tmp/weft/store"
#define DATABASE DIRECTORY "/store.db"

/* As an operator would. */
static sqlite3 *open_database(Rig *rig, const char *sql)
{
    sqlite3 *database = NULL;
    g_assert_cmpint(sqlite3_open(scratch_path(rig->scratch, DATABASE), &database), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_exec(database, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    return database;
}

static Rig *rig_with_a_closed_store(void)
{
    Rig *rig = rig_on_sqlite();
    rig_restart(rig);
    put_app(rig, 1, "a");
    rig_commit(rig);
    g_clear_pointer(&rig->store, store_free);
    return rig;
}

static const char *checksums(Rig *rig)
{
    return scratch_run(rig->scratch, "cat " DATABASE " " DATABASE "-wal 2>/dev/null | cksum");
}

TEST(sqlite, only_its_user_can_read_it)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    rig_restart(rig);
    assert_text(scratch_run(rig->scratch, "cd " DIRECTORY "; stat -c '%a %n' . *"),
                "700 .\n600 store.db\n600 store.db-shm\n600 store.db-wal\n");
    assert_text(store_place(rig->store), scratch_path(rig->scratch, DATABASE));
}

TEST(sqlite, a_directory_that_holds_other_things_too_keeps_its_mode)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    scratch_run(rig->scratch, "mkdir -p -m 755 " DIRECTORY);
    rig_restart(rig);
    assert_text(scratch_run(rig->scratch, "cd " DIRECTORY "; stat -c %a . .weft-lock store.db"),
                "755\n600\n600\n");
}

TEST(sqlite, a_directory_that_others_may_write_to_is_refused)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    scratch_run(rig->scratch, "mkdir -p " DIRECTORY "; chmod 777 " DIRECTORY);
    assert_contains(rig_refusal(rig, ERROR_CONFIG), "nobody else may write to it");
    assert_text(scratch_list(rig->scratch, DIRECTORY), "");
}

TEST(sqlite, a_file_in_place_of_the_directory_is_named)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    scratch_write(rig->scratch, DIRECTORY, "");
    assert_contains(rig_refusal(rig, ERROR_SYSTEM), DIRECTORY ": Not a directory");
}

TEST(sqlite, a_later_version_is_refused_untouched_even_with_a_log_to_replay)
{
    g_autoptr(Rig) rig = rig_with_a_closed_store();
    sqlite3 *database = open_database(rig, "PRAGMA user_version = 3; DROP TABLE notes");
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(database);
    const char *before = checksums(rig);
    assert_contains(rig_refusal(rig, ERROR_UNSUPPORTED), "has version 3, from a later Weft");
    assert_text(checksums(rig), before);
}

TEST(sqlite, format_1_gains_the_tables_of_tokens)
{
    g_autoptr(Rig) rig = rig_with_a_closed_store();
    sqlite3_close(open_database(rig, "DROP TABLE tokens; DROP TABLE token_keys;"
                                     "ALTER TABLE cluster DROP COLUMN token_counter;"
                                     "PRAGMA user_version = 1"));
    assert_text(rig_restart(rig), "1=a");
    put_numbered(rig, CHANGE_TOKEN, 1, "b");
    rig_commit(rig);
    assert_text(rig_restart(rig), "1=a");
    assert_text(rig_tokens(rig), "keys tokens 1=b counter none");
}

TEST(sqlite, another_programs_database_is_refused_untouched)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    scratch_run(rig->scratch, "mkdir -p -m 700 " DIRECTORY);
    sqlite3_close(open_database(rig, "CREATE TABLE other (a)"));
    const char *before = checksums(rig);
    assert_contains(rig_refusal(rig, ERROR_INVALID), "no store of Weft's");
    assert_text(checksums(rig), before);
}

TEST(sqlite, damage_is_named_with_the_way_out)
{
    const char *const damages[] = {
        "echo 'this is not a database' >" DATABASE,
        "truncate -s 5000 " DATABASE,
        "yes | dd of=" DATABASE
        " bs=4096 seek=1 count=5 conv=notrunc iflag=fullblock status=none || true",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        g_autoptr(Rig) rig = rig_with_a_closed_store();
        scratch_run(rig->scratch, damages[i]);
        const char *message = rig_refusal(rig, ERROR_INVALID);
        assert_contains(message, DATABASE " is damaged");
        assert_contains(message, "move that away to start empty");
    }
}

TEST(sqlite, a_lost_epoch_is_not_begun_anew)
{
    g_autoptr(Rig) rig = rig_with_a_closed_store();
    sqlite3_close(open_database(rig, "DELETE FROM cluster"));
    assert_contains(rig_refusal(rig, ERROR_INVALID), "it has lost its epoch");
}

TEST(sqlite, an_operator_may_read_it_and_holds_it_up_only_by_writing)
{
    g_autoptr(Rig) rig = rig_with_a_closed_store();
    rig_restart(rig);
    sqlite3 *reader = open_database(rig, "BEGIN; SELECT * FROM apps");
    put_app(rig, 2, "b");
    rig_commit(rig);
    sqlite3_close(reader);
    sqlite3 *writer = open_database(rig, "BEGIN IMMEDIATE");
    put_app(rig, 3, "c");
    assert_contains(rig_failed_commit(rig, ERROR_UNREACHABLE), "locked");
    sqlite3_close(writer);
    rig_commit(rig);
    assert_text(rig_restart(rig), "1=a 2=b 3=c");
}

/* Gives the limit that there was. */
static rlim_t limit_files_to(rlim_t bytes)
{
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit limit;
    g_assert_cmpint(getrlimit(RLIMIT_FSIZE, &limit), ==, 0);
    g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, limit.rlim_max}), ==, 0);
    return limit.rlim_cur;
}

TEST(sqlite, a_full_disk_loses_nothing_and_passes)
{
    g_autoptr(Rig) rig = rig_on_sqlite();
    rig_restart(rig);
    const char *record = rig_filler(rig, 20000);
    rlim_t usual = limit_files_to((rlim_t)300 * 1024);
    guint stored = 0;
    for (int refusals = 0; refusals < 3;) {
        g_array_set_size(rig->changes, 0);
        put_app(rig, (int)stored + 1, record);
        g_autoptr(GError) error = NULL;
        bool is_stored = store_commit(rig->store, rig->changes, &error);
        g_assert_true(is_stored || error_code(error) == ERROR_UNREACHABLE);
        stored += is_stored;
        refusals = is_stored ? 0 : refusals + 1;
    }
    limit_files_to(usual);
    g_assert_cmpuint(stored, >, 0);

    /* The files as a crash would leave them now. */
    g_autoptr(Rig) copy = rig_on_sqlite();
    scratch_run(rig->scratch,
                arena_printf(rig->arena, "cp -a tmp '%s'", scratch_path(copy->scratch, "tmp")));
    rig_restart(copy);
    g_assert_cmpuint(copy->inheritance->apps->len, ==, stored);

    rig_commit(rig);
    rig_restart(rig);
    g_assert_cmpuint(rig->inheritance->apps->len, ==, stored + 1);
}

TEST(sqlite, a_claim_on_a_full_disk_may_be_repeated)
{
    for (rlim_t room = 0; room <= 20000; room += 4000) {
        g_autoptr(Rig) rig = rig_on_sqlite();
        rig->store = rig_new_store(rig);
        g_autoptr(GError) error = NULL;
        rlim_t usual = limit_files_to(room);
        rig->inheritance = store_claim(rig->store, &error);
        limit_files_to(usual);
        g_assert_error(error, WEFT_ERROR, ERROR_UNREACHABLE);
        rig->inheritance = store_claim(rig->store, NULL);
        g_assert_cmpint(rig->inheritance->epoch, ==, 0);
    }
}
