/* Arguments on their way through a NodeManager's replacements and two real shells. */
#include "cli/run/launch_line.h"
#include "test.h"

#include <glib/gstdio.h>

/* Runs `argv` as a NodeManager would, and returns what it wrote to its standard output. */
static GBytes *launch(const char *const *argv)
{
    g_autofree char *logs = g_dir_make_tmp("weft logs-XXXXXX", NULL);
    g_autofree char *line = launch_line(argv, NULL);
    g_autoptr(GString) script = g_string_new(line);
    const char *const replacements[][2] = {
        {"<LOG_DIR>", logs}, {"<CPS>", ":"}, {"<ADD_OPENS>", ""}, {"{{", "$"}, {"}}", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++) {
        g_string_replace(script, replacements[i][0], replacements[i][1], 0);
    }
    g_string_append_c(g_string_prepend(script, "exec /bin/bash -c \""), '"');
    const char *shell[] = {"/bin/bash", "-c", script->str, NULL};
    g_assert_true(g_spawn_sync(NULL, (char **)shell, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL));

    g_autofree char *out = g_build_filename(logs, "stdout", NULL);
    g_autofree char *err = g_build_filename(logs, "stderr", NULL);
    char *output = NULL;
    size_t size = 0;
    g_assert_true(g_file_get_contents(out, &output, &size, NULL));
    g_assert_cmpint(g_remove(out) + g_remove(err) + g_rmdir(logs), ==, 0);
    return g_bytes_new_take(output, size);
}

TEST(launch_line, every_word_arrives_as_it_was)
{
    char every_byte[256] = "";
    for (int i = 1; i < 256; i++) {
        every_byte[i - 1] = (char)i;
    }
    const char *const argv[] = {"printf",
                                "%s\\0",
                                every_byte,
                                "",
                                "{{HOME}}",
                                "{\"a\":{\"b\":1}}",
                                "<LOG_DIR><CPS><ADD_OPENS>",
                                "$(false) `false` $HOME ~ * !!",
                                "\\x41\\",
                                "\001a\n",
                                NULL};
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (const char *const *word = argv + 2; *word != NULL; word++) {
        g_string_append_c(g_string_append(wanted, *word), '\0');
    }
    g_autoptr(GBytes) output = launch(argv);
    g_assert_cmpmem(g_bytes_get_data(output, NULL), g_bytes_get_size(output), wanted->str,
                    wanted->len);
}

TEST(launch_line, a_command_too_long_for_the_kernel_is_refused)
{
    g_autofree char *word = g_strnfill(LAUNCH_LINE_MAX_BYTES, 'x');
    g_autoptr(GError) error = NULL;
    g_assert_null(launch_line((const char *[]){"echo", word, NULL}, &error));
    g_assert_error(error, WEFT_ERROR, ERROR_LIMIT);
}
