/* Finds the subcommand, parses its options, and prints its error. */

#include <locale.h>
#include <malloc.h>
#include <stdio.h>

#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "tools/cli/help.h"
#include "tools/ops/failure.h"

/* The command that `words` begin with, and in *used how many words name it. */
static const RfsmCommand *find_command(RfsmPool *pool, char **words, int *used, RfsmError **err)
{
    g_autofree char *both = g_strjoin(" ", words[0], words[1], NULL);
    g_autofree char *family = g_strconcat(words[0], " ", NULL);
    RfsmTexts names = NULL, kin = NULL;
    RFSM_EACH (command, rfsm_commands) {
        *used = g_str_equal(command->name, words[0]) ? 1 : 2;
        if (*used == 1 || g_str_equal(command->name, both))
            return command;
        if (command->group == RFSM_GROUP_HIDDEN)
            continue;
        RFSM_APPEND(pool, names, command->name);
        if (g_str_has_prefix(command->name, family))
            RFSM_APPEND(pool, kin, command->name);
    }
    g_autofree char *hint = kin ? rfsm_text_suggest("", kin) : rfsm_text_suggest(words[0], names);
    return RFSM_NULL(rfsm_cli_misuse(err, hint, "unknown command '%s'", kin ? both : words[0]));
}

static RfsmExit misused(const RfsmCommand *command, const char *problem, RfsmError **err)
{
    g_autofree char *hint =
        g_strdup_printf("usage: rfsm %s %s  (see `rfsm %s --help`)", command->name,
                        rfsm_or(command->usage, ""), command->name);
    return rfsm_cli_misuse(err, hint, "%s", problem);
}

/* `words` start with the command's name. Gives the arguments that are not options. */
static GStrv parse_options(const RfsmCommand *command, char **words, gboolean *help,
                           RfsmError **err)
{
    GStrv args = NULL;
    const GOptionEntry common[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &rfsm_cli_json},
        {"help", 'h', 0, G_OPTION_ARG_NONE, help},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &args},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    const GOptionEntry *tables[] = {common, command->options, command->shared};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (tables[i])
            g_option_context_add_main_entries(context, tables[i], NULL);

    g_auto(GStrv) copy = g_strdupv(words);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &copy, &cause)) {
        rfsm_cli_json = g_strv_contains((const char *const *)words, "--json");
        return RFSM_NULL(misused(command, cause->message, err));
    }
    for (char **word = words; *word && !rfsm_cli_verbatim; word++)
        if (g_str_equal(*word, "--"))
            rfsm_cli_verbatim = g_strv_length(word + 1);
    return args ? args : g_new0(char *, 1);
}

static RfsmExit dispatch(char **words, RfsmError **err)
{
    bool help_word = words[0] && g_str_equal(words[0], "help");
    words += help_word;
    if (!words[0] || g_str_equal(words[0], "--help") || g_str_equal(words[0], "-h")) {
        rfsm_help_print_overview();
        return words[0] || help_word ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
    }
    if (g_str_equal(words[0], "--version")) {
        rfsm_cli_print("rfsm " RFSM_VERSION "\n");
        return RFSM_EXIT_OK;
    }
    if (words[1] && g_str_equal(words[0], "--json")) {
        char *option = words[0];
        words[0] = words[1];
        words[1] = option;
    }
    int used = 0;
    gboolean help = help_word;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmCommand *command = find_command(pool, words, &used, err);
    if (!command) {
        rfsm_cli_json = g_strv_contains((const char *const *)words, "--json");
        return RFSM_EXIT_BAD_INPUT;
    }
    g_auto(GStrv) args = parse_options(command, words + used - 1, &help, err);
    if (!args)
        return RFSM_EXIT_BAD_INPUT;
    if (help) {
        rfsm_help_print_command(command);
        return RFSM_EXIT_OK;
    }
    int count = (int)g_strv_length(args);
    if (count < command->min_args)
        return misused(command, "an argument is missing", err);
    if (command->max_args >= 0 && count > command->max_args)
        return misused(command, "too many arguments", err);
    return command->run(pool, args, err);
}

static void print_error(const RfsmError *error)
{
    rfsm_cli_say("rfsm: %s", error->message);
    if (error->hint)
        rfsm_cli_say("  %s", error->hint);
    rfsm_cli_offer_json(rfsm_failure_json(error, false));
}

int main(int argc, char **argv)
{
    /* Arguments are UTF-8, whatever the user's locale says. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* Or a second thread's heap grows by a system call for each page, which slows a replay. */
    mallopt(M_TOP_PAD, 16 << 20);
    rfsm_interrupt_catch();

    g_autoptr(RfsmError) error = NULL;
    RfsmExit status = dispatch(argv + (argc > 0), &error);
    if (error)
        print_error(error);
    if (error && error->code == RFSM_ERROR_INTERRUPTED)
        return RFSM_EXIT_SIGNAL + rfsm_interrupt_signal();
    if (status == RFSM_EXIT_OK && (fflush(stdout) != 0 || ferror(stdout)))
        return RFSM_EXIT_NO;
    return status;
}
