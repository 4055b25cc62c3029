/* The subcommands, as main.c and completion know them. Each is defined in the file of its name. */
#pragma once

#include "cli/arguments.h"

/* Exit statuses. `weft run` also passes on its containers'. */
enum {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
};

/* The words that a value or an operand may be. An array of these ends with a zeroed one. */
typedef struct {
    const char *value;        /* what the help calls it */
    const char *const *words; /* ends with NULL */
} Choices;

typedef struct {
    const char *name;
    const char *summary;       /* one line, for the list of commands */
    const char *operands;      /* as the help shows them; NULL if it takes none */
    bool operands_are_command; /* see arguments_parse() */
    const char *details;       /* the paragraphs of its help, wrapped at 80 columns */
    const Option *options;     /* beside --help */
    const Choices *choices;    /* for completion; may be NULL */

    /* Returns the exit status. An error that it sets is printed, and a USAGE_ERROR decides it. */
    int (*run)(const Arguments *arguments, GError **error);
} Subcommand;

/* Options that several subcommands take. */
#define OPTION_CONFIG                                                   \
    {                                                                   \
        "config", 0, "DIR", "Hadoop's configuration ($HADOOP_CONF_DIR)" \
    }
#define OPTION_JSON                   \
    {                                 \
        "json", 0, NULL, "print JSON" \
    }

extern const Option OPTION_HELP;

/* In the order of the help. It ends with NULL. */
extern const Subcommand *const SUBCOMMANDS[];

/* Fails with a USAGE_ERROR that says what may have been meant. */
const Subcommand *subcommand_find(const char *name, GError **error);

extern const Subcommand SUBCOMMAND_APPS;
extern const Subcommand SUBCOMMAND_CHECK;
extern const Subcommand SUBCOMMAND_COMPLETION;
extern const Subcommand SUBCOMMAND_KILL;
extern const Subcommand SUBCOMMAND_LABELS;
extern const Subcommand SUBCOMMAND_LOCAL;
extern const Subcommand SUBCOMMAND_LOGS;
extern const Subcommand SUBCOMMAND_MOVE;
extern const Subcommand SUBCOMMAND_NODEMANAGER;
extern const Subcommand SUBCOMMAND_NODES;
extern const Subcommand SUBCOMMAND_PREEMPTION;
extern const Subcommand SUBCOMMAND_QUEUES;
extern const Subcommand SUBCOMMAND_REFRESH;
extern const Subcommand SUBCOMMAND_RESOURCEMANAGER;
extern const Subcommand SUBCOMMAND_RUN;
extern const Subcommand SUBCOMMAND_SIMULATE;
extern const Subcommand SUBCOMMAND_STATUS;
extern const Subcommand SUBCOMMAND_TOP;
extern const Subcommand SUBCOMMAND_TRACE;
extern const Subcommand SUBCOMMAND_USAGE;
extern const Subcommand SUBCOMMAND_WHY;
