/* `weft completion`: a script for a shell, and the answers that the script asks for. */
#include "cli/app_ids.h"
#include "cli/completion/candidates.h"
#include "cli/members.h"
#include "cli/queue_tree.h"
#include "cli/report.h"
#include "cli/subcommand.h"
#include "proto/build.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 3, /* for which a silent cluster may hold up the prompt */
    MAX_OFFERED_APPS = 200,
};

static const char *const SHELLS[] = {"bash", "zsh", "fish", NULL};

/* No script evaluates what it is told, since names come from the cluster. */
static const char *const SCRIPTS[] = {
    "_weft() {\n"
    "    local word rest typed=${COMP_WORDS[COMP_CWORD]}\n"
    "    COMPREPLY=()\n"
    "    while IFS=$'\\t' read -r word rest; do\n"
    "        case $word in\n"
    "        :files | :directories)\n"
    "            compopt -o filenames 2>/dev/null\n"
    "            mapfile -t COMPREPLY < <(compgen \"-${word:1:1}\" -- \"${typed#=}\") ;;\n"
    "        *) COMPREPLY+=(\"$word\") ;;\n"
    "        esac\n"
    "    done < <(\"${1/#\\~\\//$HOME/}\" completion --next -- \"${COMP_WORDS[@]:1:COMP_CWORD}\" "
    "2>/dev/null)\n"
    "}\n"
    "complete -F _weft weft\n",

    "#compdef weft\n"
    "_weft() {\n"
    "    local word rest program=${(Q)words[1]}\n"
    "    local -a found\n"
    "    ${program/#\\~\\//$HOME/} completion --next -- \"${(@Q)words[2,CURRENT]}\" 2>/dev/null |\n"
    "        while IFS=$'\\t' read -r word rest; do\n"
    "            case $word in\n"
    "            :files) compset -P '--*='; _files; return ;;\n"
    "            :directories) compset -P '--*='; _files -/; return ;;\n"
    "            *) found+=(\"$word${rest:+:$rest}\") ;;\n"
    "            esac\n"
    "        done\n"
    "    _describe -V weft found\n"
    "}\n"
    "if [[ $funcstack[1] == _weft ]]; then _weft \"$@\"; else compdef _weft weft; fi\n",

    "function __weft\n"
    "    set -l words (commandline -opc)\n"
    "    set -l typed (commandline -ct)\n"
    "    set -l program $words[1]\n"
    "    set -e words[1]\n"
    "    for line in ($program completion --next -- $words \"$typed\" 2>/dev/null)\n"
    "        switch $line\n"
    "            case :files\n"
    "                __fish_complete_path \"$typed\"\n"
    "            case :directories\n"
    "                __fish_complete_directories \"$typed\"\n"
    "            case '*'\n"
    "                printf '%s\\n' $line\n"
    "        end\n"
    "    end\n"
    "end\n"
    "complete -c weft -f -k -a '(__weft)'\n",
};

/* The newest first: by short id, unless a whole one has been begun. */
static void offer_apps(Candidates *candidates, Remote *remote)
{
    g_autoptr(Arena) arena = arena_new();
    const Pb__AppsReply *reply = remote_list_apps(remote, arena, true, NULL);
    if (reply == NULL) {
        return;
    }
    g_autoptr(KnownIds) known = known_ids_new();
    known_ids_add_listed(known, reply);
    bool only_live =
        g_strv_contains((const char *[]){"kill", "move", NULL}, candidates->subcommand);
    int offered = 0;
    for (size_t i = reply->n_apps; i-- > 0 && offered < MAX_OFFERED_APPS;) {
        const Pb__AppReport *app = reply->apps[i];
        IdText id =
            known_ids_shorten(candidates->typed[0] == 'a' ? NULL : known, report_app_id(app));
        if (g_str_has_prefix(id.text, candidates->typed) &&
            !(only_live && report_app_is_over(app))) {
            candidates_offer(candidates, id.text,
                             arena_printf(arena, "%s, %s, %.60s", report_app_outcome(app),
                                          proto_text(app->user), proto_text(app->name)));
            offered++;
        }
    }
}

/* By path; and by last name where what is typed begins no path. */
static void offer_queues(Candidates *candidates, Remote *remote)
{
    static const char *const MEMBERS[] = {"queuePath", "queueName"};
    g_autoptr(QueueTree) tree = queue_tree_fetch(remote, NULL);
    for (size_t form = 0;
         tree != NULL && form < G_N_ELEMENTS(MEMBERS) && candidates->lines->len == 0; form++) {
        for (size_t i = 0; i < json_array_size(tree->queues); i++) {
            candidates_offer(candidates,
                             member_text(json_array_get(tree->queues, i), MEMBERS[form]), "");
        }
    }
}

static void give_up(int signal_number G_GNUC_UNUSED)
{
    _exit(EXIT_OK);
}

static void ask_cluster(Candidates *candidates)
{
    signal(SIGALRM, give_up);
    alarm(PATIENCE_SECONDS);
    const char *typed = candidates->config;
    bool is_at_home = typed != NULL && g_str_has_prefix(typed, "~/"); /* the shell has left it so */
    g_autofree char *config =
        is_at_home ? g_strconcat(g_get_home_dir(), typed + 1, NULL) : g_strdup(typed);
    g_autoptr(Remote) remote = remote_choose(config, NULL);
    if (remote != NULL) {
        (candidates->source == SOURCE_APPS ? offer_apps : offer_queues)(candidates, remote);
    }
}

static void print_candidates(const char *const *words)
{
    g_autoptr(Candidates) candidates = candidates_find(words);
    if (candidates->source == SOURCE_APPS || candidates->source == SOURCE_QUEUES) {
        ask_cluster(candidates);
    } else if (candidates->source != SOURCE_NONE) {
        puts(candidates->source == SOURCE_FILES ? ":files" : ":directories");
    }
    fputs(candidates->lines->str, stdout);
}

static int run(const Arguments *arguments, GError **error)
{
    const char *const *operands = arguments_operands(arguments);
    if (arguments_flag(arguments, "next")) {
        print_candidates(operands);
        return EXIT_OK;
    }
    if (operands[0] == NULL || operands[1] != NULL) {
        g_set_error(error, USAGE_ERROR, 0, "name one shell: bash, zsh or fish");
        return EXIT_USAGE;
    }
    int shell = word_find("completion", operands[0], SHELLS, error);
    if (shell < 0) {
        return EXIT_USAGE;
    }
    fputs(SCRIPTS[shell], stdout);
    return EXIT_OK;
}

const Subcommand SUBCOMMAND_COMPLETION = {
    .name = "completion",
    .summary = "let a shell complete commands, applications and queues",
    .operands = "bash|zsh|fish",
    .details = "Prints a script for the shell. Add its line to the file that the shell reads:\n"
               "\n"
               "  ~/.bashrc                   source <(weft completion bash)\n"
               "  ~/.zshrc, after compinit    source <(weft completion zsh)\n"
               "  ~/.config/fish/config.fish  weft completion fish | source",
    .options =
        (const Option[]){
            {"next", 0, NULL, "for the scripts: complete the last of the words after --"}, {0}},
    .run = run,
};
