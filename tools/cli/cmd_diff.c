#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "adapters/secrets/secrets.h"
#include "tools/cli/cli.h"
#include "tools/ops/changes.h"
#include "tools/ops/runs.h"

static int round_number;
static gboolean stat_only, raw;

static const char *colour_of(const char *line)
{
    if (g_str_has_prefix(line, "diff ") || g_str_has_prefix(line, "+++ ") ||
        g_str_has_prefix(line, "--- "))
        return "1";
    return *line == '+' ? "32" : *line == '-' ? "31" : *line == '@' ? "36" : "0";
}

static void print_coloured(const char *text)
{
    for (const char *line = text; *line;) {
        int length = (int)strcspn(line, "\n");
        printf("\033[%sm%.*s\033[0m\n", colour_of(line), length, line);
        line += length + (line[length] != '\0');
    }
}

static bool print_json(const RfsmHistory *history, RfsmStore *store, const char *tree,
                       const char *patch, RfsmError **err)
{
    const char *base = rfsm_json_text(history->plan, "base.commit");
    g_autoptr(GPtrArray) changes = rfsm_diff_changes(store, base, tree, err);
    if (!changes)
        return false;
    g_autoptr(cJSON) value = cJSON_CreateObject();
    rfsm_json_put_text(value, "run", history->run);
    rfsm_json_put_text(value, "base", base);
    rfsm_json_put_text(value, "tree", tree);
    rfsm_json_put(value, "files", rfsm_changes_describe(changes));
    rfsm_json_put_text(value, "patch", patch);
    rfsm_cli_print_json(value);
    return true;
}

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(args[0], err);
    if (!history)
        return RFSM_EXIT_BAD_INPUT;
    g_autofree char *tree = round_number ? rfsm_changes_tree(history, round_number, err)
                                         : rfsm_changes_newest(history, err);
    g_autoptr(RfsmStore) store = tree ? rfsm_store_of_plan(history->plan, err) : NULL;
    if (!store)
        return RFSM_EXIT_BAD_INPUT;

    bool terminal = isatty(STDOUT_FILENO);
    bool exact = !stat_only && !rfsm_cli_wants_json() &&
                 (raw || (!terminal && rfsm_changes_are_clean(history, tree)));
    RfsmPatchStyle style = stat_only ? RFSM_PATCH_STAT
                           : exact   ? RFSM_PATCH_EXACT
                                     : RFSM_PATCH_READABLE;
    const char *const *paths = args[0] ? (const char *const *)args + 1 : NULL;
    g_autoptr(GString) patch = rfsm_diff_patch(store, rfsm_json_text(history->plan, "base.commit"),
                                               tree, paths, style, err);
    if (!patch)
        return RFSM_EXIT_BAD_INPUT;

    g_autofree char *text = exact ? NULL : rfsm_secrets_mask(patch->str, (gssize)patch->len);
    if (rfsm_cli_wants_json())
        return print_json(history, store, tree, text, err) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
    if (!patch->len)
        rfsm_cli_say("Run %s has changed nothing%s.", history->run,
                     paths && *paths ? " there" : "");
    else if (exact)
        (void)fwrite(patch->str, 1, patch->len, stdout);
    else if (terminal && !g_getenv("NO_COLOR"))
        print_coloured(text);
    else
        (void)fputs(text, stdout);
    /* A reader that has seen enough, as `head` does, is no fault. */
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return RFSM_EXIT_OK;
    rfsm_fail_errno(err, "cannot write the patch");
    return RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_diff = {
    .name = "diff",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN [PATH...]]",
    .summary = "Show what a run changed.",
    .details = "Shows the newest work against the base, delivered or not. Paths are from the "
               "project's root. In a pipe the patch is exact, for `git apply`, if it passed the "
               "secret gate; otherwise secrets are masked.",
    .max_args = -1,
    .options =
        (const GOptionEntry[]){
            {"round", 0, 0, G_OPTION_ARG_INT, &round_number, "Show that round's candidate", "N"},
            {"stat", 0, 0, G_OPTION_ARG_NONE, &stat_only, "Show one line for each file"},
            {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Print the exact patch, with no masking"},
            {0},
        },
    .run = run,
};
