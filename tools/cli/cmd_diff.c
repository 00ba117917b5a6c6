#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    bool terminal = isatty(STDOUT_FILENO), json = rfsm_cli_json;
    RfsmLook look = {round_number,        args[0] ? (RfsmTexts)args + 1 : NULL, stat_only,
                     .raw = raw && !json, .if_clean = !terminal && !json,       .files = json};
    const RfsmRecord *record = rfsm_runs_open(pool, args[0], err);
    const RfsmChanges *changes = record ? rfsm_changes_diff(pool, record, &look, err) : NULL;
    if (!changes)
        return RFSM_EXIT_BAD_INPUT;
    if (json) {
        rfsm_cli_print_json(RFSM_WRITE(RfsmChanges, changes));
        return RFSM_EXIT_OK;
    }
    if (changes->notice)
        rfsm_cli_say("%s", changes->notice);
    if (!changes->length)
        rfsm_cli_say("Run %s has changed nothing%s.", record->run,
                     RFSM_COUNT(look.paths) ? " there" : "");
    else if (changes->exact)
        (void)fwrite(changes->exact, 1, changes->length, stdout);
    else if (terminal && !g_getenv("NO_COLOR"))
        print_coloured(changes->patch);
    else
        (void)fputs(changes->patch, stdout);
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
    .details = "Shows the newest work against the base, delivered or not. Until the run has ended, "
               "that is the writer's files as they are now. Paths are from the "
               "project's root. In a pipe the patch is exact, for `git apply`, if it passed the "
               "secret gate; otherwise secrets are masked.",
    .max_args = -1,
    .options = RFSM_OPTIONS(
        RFSM_OPTION("round", 0, INT, &round_number, "N", "Show that round's candidate"),
        RFSM_FLAG("stat", 0, &stat_only, "Show one line for each file"),
        RFSM_FLAG("raw", 0, &raw, "Print the exact patch, with no masking")),
    .run = run,
};
