#include "tools/cli/demand.h"

#include "engine/base/text.h"

static RfsmDemand demand;

const GOptionEntry rfsm_cli_demand_options[] = {
    RFSM_OPTION("commit", 0, FILENAME, &demand.commit, "REV", "The commit to vouch for"),
    RFSM_OPTION("target", 0, FILENAME, &demand.target, "REV",
                "The branch that is to take it, whose rules apply"),
    RFSM_OPTION("signers", 0, FILENAME, &demand.signers, "FILE",
                "Who may sign; by default the target's .rfsm/allowed_signers"),
    RFSM_OPTION("workflow", 0, FILENAME, &demand.workflow, "W",
                "The workflow to demand; by default the repository's"),
    RFSM_OPTION("remote", 0, FILENAME, &demand.remote, "NAME",
                "The remote that keeps attestations"),
    {0},
};

static void tell(const char *line, void *user G_GNUC_UNUSED)
{
    g_autofree char *shown = rfsm_text_line(line, 200);
    rfsm_cli_say("  %s", shown);
}

RfsmDemand rfsm_cli_demand(void)
{
    demand.progress = tell;
    return demand;
}

/* On one line each, because a signer chooses these words, and must not add a line of their own. */
static void print_row(const char *label, RfsmTexts values)
{
    RFSM_EACH (value, values) {
        g_autofree char *line = rfsm_text_line(value, 1000);
        rfsm_cli_print("%-12s%s\n", label, line);
    }
}

RfsmExit rfsm_cli_print_verification(const RfsmVerification *result)
{
    if (rfsm_cli_offer_json(RFSM_WRITE(RfsmVerification, result)))
        return result->ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
    if (!result->ok) {
        g_autoptr(GString) hint = g_string_new(NULL);
        if (result->fault->hint)
            rfsm_text_indent(hint, "  ", "  ", result->fault->hint);
        print_row("Not verified: ", RFSM_STRINGS(result->fault->message));
        rfsm_cli_print("%s", hint->str);
        return RFSM_EXIT_NO;
    }
    rfsm_cli_print("Verified: commit %.12s has the tree that run %s delivered.\n", result->commit,
                   result->run);
    print_row("  title", RFSM_STRINGS(result->title));
    print_row("  signer", result->signers);
    print_row("  workflow", RFSM_STRINGS(result->workflow));
    print_row("  base", RFSM_STRINGS(result->base));
    print_row("  test", *result->tests ? result->tests : RFSM_STRINGS("none ran"));
    print_row("  weakened", result->weakened);
    print_row("  rerun", RFSM_STRINGS(result->rerun));
    return RFSM_EXIT_OK;
}
