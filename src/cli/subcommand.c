#include "cli/subcommand.h"

#include "conf/spelling.h"

const Subcommand *const SUBCOMMANDS[] = {
    &SUBCOMMAND_LOCAL,
    &SUBCOMMAND_RUN,
    &SUBCOMMAND_TOP,
    &SUBCOMMAND_APPS,
    &SUBCOMMAND_STATUS,
    &SUBCOMMAND_WHY,
    &SUBCOMMAND_LOGS,
    &SUBCOMMAND_KILL,
    &SUBCOMMAND_MOVE,
    &SUBCOMMAND_QUEUES,
    &SUBCOMMAND_NODES,
    &SUBCOMMAND_LABELS,
    &SUBCOMMAND_PREEMPTION,
    &SUBCOMMAND_USAGE,
    &SUBCOMMAND_TRACE,
    &SUBCOMMAND_CHECK,
    &SUBCOMMAND_REFRESH,
    &SUBCOMMAND_SIMULATE,
    &SUBCOMMAND_RESOURCEMANAGER,
    &SUBCOMMAND_NODEMANAGER,
    &SUBCOMMAND_COMPLETION,
    NULL,
};

const Option OPTION_HELP = {"help", 'h', NULL, "print this help"};

/* What `yarn` and other tools call the same thing, and the command to use. */
static const struct {
    const char *typed;
    const char *meant;
} SYNONYMS[] = {
    {"application", "weft apps"},
    {"applications", "weft apps"},
    {"jobs", "weft apps"},
    {"list", "weft apps"},
    {"ls", "weft apps"},
    {"ps", "weft apps"},
    {"applicationattempt", "weft status"},
    {"container", "weft status"},
    {"describe", "weft status"},
    {"info", "weft status"},
    {"show", "weft status"},
    {"cluster", "weft top"},
    {"cancel", "weft kill"},
    {"stop", "weft kill"},
    {"mv", "weft move"},
    {"submit", "weft run"},
    {"exec", "weft run"},
    {"reload", "weft refresh"},
    {"start", "weft local"},
    {"nm", "weft nodemanager"},
    {"rm", "weft resourcemanager"},
    {"jar", "yarn jar"},
    {"rmadmin", "weft refresh"},
};

static void refuse(const char *name, const char *nearest, GError **error)
{
    g_autofree char *meant = nearest != NULL ? g_strconcat("weft ", nearest, NULL) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(SYNONYMS); i++) {
        if (g_str_equal(name, SYNONYMS[i].typed)) {
            g_free(meant);
            meant = g_strdup(SYNONYMS[i].meant);
        }
    }
    if (meant != NULL) {
        g_set_error(error, USAGE_ERROR, 0, "there is no command \"%s\"; did you mean `%s`?", name,
                    meant);
    } else if (name[0] == '-') {
        g_set_error(error, USAGE_ERROR, 0, "name a command before %s; `weft --help` lists them",
                    name);
    } else {
        g_set_error(error, USAGE_ERROR, 0, "there is no command \"%s\"; `weft --help` lists them",
                    name);
    }
}

const Subcommand *subcommand_find(const char *name, GError **error)
{
    Spelling spelling = {.typed = name};
    for (const Subcommand *const *each = SUBCOMMANDS; *each != NULL; each++) {
        if (g_str_equal((*each)->name, name)) {
            return *each;
        }
        word_offer(&spelling, (*each)->name);
    }
    refuse(name, spelling.nearest, error);
    return NULL;
}
