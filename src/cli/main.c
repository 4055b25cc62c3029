/* The `weft` program: finds the subcommand, prints help, and turns errors into exit statuses. */
#include "cli/message.h"
#include "cli/subcommand.h"
#include "os/log.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <unistd.h>

enum {
    HELP_COLUMN = 24,
};

static void print_overview(FILE *out)
{
    fputs("Usage: weft COMMAND [OPTION]...\n\n"
          "Weft runs applications on a cluster, as Apache Hadoop YARN does.\n\nCommands:\n",
          out);
    for (const Subcommand *const *each = SUBCOMMANDS; *each != NULL; each++) {
        fprintf(out, "  %-17s%s\n", (*each)->name, (*each)->summary);
    }
    fputs("\nTo try it, start `weft local`, and in another terminal `weft run -- echo hello`.\n"
          "`weft COMMAND --help` describes a command; `weft --version` prints the version.\n",
          out);
}

/* A form that is too wide for its column has a line of its own. */
static void print_option(const Option *option)
{
    const char letter[] = {'-', option->letter, ',', '\0'};
    g_autofree char *form = g_strjoin(" ", option->name, option->value, NULL);
    int width = printf("  %-4s--%s", option->letter != 0 ? letter : "", form);
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void print_help(const Subcommand *subcommand, const Option *options)
{
    g_autofree char *form = g_strjoin(" ", "[OPTION]...", subcommand->operands, NULL);
    printf("Usage: weft %s %s\n\n%s\n\nOptions:\n", subcommand->name, form, subcommand->details);
    for (; options->name != NULL; options++) {
        print_option(options);
    }
}

static GArray *options_with_help(const Subcommand *subcommand)
{
    GArray *options = g_array_new(true, false, sizeof(Option));
    for (const Option *option = subcommand->options; option->name != NULL; option++) {
        g_array_append_vals(options, option, 1);
    }
    return g_array_append_val(options, OPTION_HELP);
}

static int run_subcommand(const Subcommand *subcommand, int argc, char **argv, GError **error)
{
    g_autoptr(GArray) all = options_with_help(subcommand);
    const Option *options = &g_array_index(all, Option, 0);
    g_autoptr(Arguments) arguments =
        arguments_parse(argc, argv, options, subcommand->operands_are_command, error);
    if (arguments == NULL) {
        return EXIT_USAGE;
    }
    if (arguments_flag(arguments, OPTION_HELP.name)) {
        print_help(subcommand, options);
        return EXIT_OK;
    }
    const char *operand = arguments_operands(arguments)[0];
    if (operand != NULL && subcommand->operands == NULL) {
        g_set_error(error, USAGE_ERROR, 0, "\"%s\" is not an option", operand);
        return EXIT_USAGE;
    }
    return log_set_level_from_environment(error) ? subcommand->run(arguments, error) : EXIT_FAILED;
}

static int run_and_report(const Subcommand *subcommand, int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    int status = run_subcommand(subcommand, argc, argv, &error);
    if (error != NULL && error->domain == USAGE_ERROR) {
        const char *joint = g_str_has_suffix(error->message, "?") ? " See" : "; see";
        message_print("%s%s `weft %s --help`", error->message, joint, subcommand->name);
        return EXIT_USAGE;
    }
    if (error != NULL) {
        message_print("%s", error->message);
    }
    return status;
}

/*
 * Puts the subcommand's name first in the two forms that have it later: `weft --config DIR NAME`,
 * as `yarn` has it, and `weft help NAME`.
 */
static void move_name_first(int argc, char **argv)
{
    static char help[] = "--help";
    int at = 0;
    if (argc > 3 && g_str_equal(argv[1], "--config")) {
        at = 3;
    } else if (argc > 2 && g_str_has_prefix(argv[1], "--config=")) {
        at = 2;
    } else if (argc > 2 && g_str_equal(argv[1], "help")) {
        argv[1] = help;
        at = 2;
    }
    for (; at > 1; at--) {
        char *name = argv[at];
        argv[at] = argv[at - 1];
        argv[at - 1] = name;
    }
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    move_name_first(argc, argv);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_overview(stdout);
        return EXIT_OK;
    }
    if (g_strv_contains((const char *[]){"--version", "version", NULL}, argv[1])) {
        puts("weft " WEFT_VERSION);
        return EXIT_OK;
    }
    g_autoptr(GError) error = NULL;
    const Subcommand *subcommand = subcommand_find(argv[1], &error);
    if (subcommand == NULL) {
        message_print("%s", error->message);
        return EXIT_USAGE;
    }
    return run_and_report(subcommand, argc - 1, argv + 1);
}

/* If one of the standard descriptors were closed, a socket would take its place and its output. */
static void occupy_standard_descriptors(void)
{
    int fd = 0;
    do {
        fd = open("/dev/null", O_RDWR);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    /*
     * GLib's idle threads outlive main(), and OpenSSL may only be cleaned up after its last user.
     */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        message_print("cannot write to standard output");
        return EXIT_FAILED;
    }
    return status;
}
