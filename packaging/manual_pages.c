/*
 * Writes weft.1, and a page for each command, from the table that --help uses. Usage: PROGRAM DIR
 */
#include "cli/subcommand.h"

#include <stdio.h>

static const char OVERVIEW[] =
    ".SH NAME\n"
    "weft \\- run applications on a cluster, as Apache Hadoop YARN does\n"
    ".SH SYNOPSIS\n"
    ".B weft\n"
    "COMMAND [OPTION]...\n"
    ".SH DESCRIPTION\n"
    "Weft is a ResourceManager, a NodeManager, and the commands to use them.\n"
    "It reads Hadoop's configuration and speaks Hadoop's protocols.\n"
    "To try it, start\n"
    ".BR \"weft local\" ,\n"
    "and in another terminal\n"
    ".BR \"weft run \\-\\- echo hello\" .\n"
    ".SH COMMANDS\n";

static const char SURROUNDINGS[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B HADOOP_CONF_DIR\nThe directory of yarn\\-site.xml, unless \\-\\-config names one.\n"
    ".TP\n.B HADOOP_USER_NAME\nWhom the commands call as, in a cluster without Kerberos.\n"
    ".TP\n.B WEFT_LOG_LEVEL\ndebug, info, warn or error.\n"
    ".SH EXIT STATUS\n"
    "0 for success, 1 for a failure, and 2 for a mistake on the command line.\n"
    ".SH FILES\n"
    ".TP\n.B /etc/weft\nThe configuration of the systemd units.\n"
    ".TP\n.B weft\\-shim, weft\\-fetch, weft\\-upload, weft\\-services, weft\\-lookup\n"
    "Programs that the daemons run, and look for beside weft. They are not for use by hand.\n"
    ".SH SEE ALSO\n"
    "The manual, which begins at " DOC_DIR "/docs/README.md.\n";

/* One line of plain text, which roff must take as it stands. */
static void put_line(GString *page, const char *text)
{
    g_autoptr(GString) line = g_string_new(text);
    g_string_replace(line, "\\", "\\e", 0);
    g_string_replace(line, "-", "\\-", 0);
    g_string_replace(line, "'", "\\(aq", 0);
    g_string_replace(line, "`", "\\(ga", 0);
    g_string_replace(line, "~", "\\(ti", 0);
    g_string_append_printf(page, "\\&%s\n", line->str);
}

/* Indented lines are examples or tables, and keep their shape. */
static void put_paragraphs(GString *page, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        if (**line == '\0') {
            g_string_append(page, ".PP\n");
        } else if (**line == ' ') {
            g_string_append(page, ".nf\n");
            put_line(page, *line);
            g_string_append(page, ".fi\n");
        } else {
            put_line(page, *line);
        }
    }
}

static void put_option(GString *page, const Option *option)
{
    const char letter[] = {'-', option->letter, ',', ' ', '\0'};
    g_autofree char *name =
        g_strconcat(option->letter != 0 ? letter : "", "--", option->name, NULL);
    g_autofree char *form = g_strjoin(" ", name, option->value, NULL);
    g_string_append(page, ".TP\n.B\n");
    put_line(page, form);
    put_line(page, option->help);
}

static GString *begin_page(const char *name)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    GString *page = g_string_new(NULL);
    g_string_printf(page, ".TH %s 1 \"\" \"Weft " WEFT_VERSION "\"\n.nh\n.ad l\n", title);
    return page;
}

static GString *command_page(const char *name, const Subcommand *command)
{
    GString *page = begin_page(name);
    g_string_append_printf(page, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.B weft %s\n", name,
                           command->summary, command->name);
    g_autofree char *form = g_strjoin(" ", "[OPTION]...", command->operands, NULL);
    put_line(page, form);
    g_string_append(page, ".SH DESCRIPTION\n");
    put_paragraphs(page, command->details);
    g_string_append(page, ".SH OPTIONS\n");
    for (const Option *option = command->options; option->name != NULL; option++) {
        put_option(page, option);
    }
    put_option(page, &OPTION_HELP);
    return g_string_append(page, ".SH SEE ALSO\n.BR weft (1)\n");
}

static bool save(const char *directory, const char *name, const GString *page, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.1", directory, name);
    return g_file_set_contents_full(path, page->str, -1, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

static bool write_pages(const char *directory, GError **error)
{
    g_autoptr(GString) overview = g_string_append(begin_page("weft"), OVERVIEW);
    for (const Subcommand *const *each = SUBCOMMANDS; *each != NULL; each++) {
        g_autofree char *name = g_strconcat("weft-", (*each)->name, NULL);
        g_autoptr(GString) page = command_page(name, *each);
        if (!save(directory, name, page, error)) {
            return false;
        }
        g_string_append_printf(overview, ".TP\n.BR %s (1)\n", name);
        put_line(overview, (*each)->summary);
    }
    return save(directory, "weft", g_string_append(overview, SURROUNDINGS), error);
}

int main(int argc, char **argv)
{
    g_return_val_if_fail(argc == 2, EXIT_USAGE);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(argv[1], 0755);
    if (!write_pages(argv[1], &error)) {
        fprintf(stderr, "%s\n", error->message);
        return EXIT_FAILED;
    }
    return EXIT_OK;
}
