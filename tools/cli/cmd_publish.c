#include "tools/cli/follow.h"
#include "tools/ops/publish.h"
#include "tools/ops/runs.h"
#include "tools/view/publication.h"

static gboolean dry_run;
static char *digest, *remote, *target;

static void say_next(const RfsmOutgoingNote *preview)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    const char *const given[][2] = {{"--remote", remote}, {"--target", target}};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        g_autofree char *quoted = given[i][1] ? g_shell_quote(given[i][1]) : NULL;
        if (quoted)
            g_string_append_printf(flags, " %s %s", given[i][0], quoted);
    }
    rfsm_cli_say("Nothing was pushed. Next: rfsm publish %s%s --digest %.16s", preview->run,
                 flags->str, preview->digest);
}

static RfsmExit show_preview(RfsmPool *pool, const RfsmRecord *record,
                             const RfsmDestination *destination, RfsmError **err)
{
    const RfsmOutgoingNote *preview = rfsm_publish_preview(pool, record, destination, err);
    if (!preview)
        return RFSM_EXIT_BAD_INPUT;
    rfsm_cli_answer(RFSM_WRITE(RfsmOutgoingNote, preview), "%s",
                    rfsm_pool_text(pool, rfsm_view_preview(preview)));
    if (!preview->clean) {
        rfsm_cli_say("This cannot be published until the scan is complete and finds nothing.");
        return RFSM_EXIT_BLOCKED;
    }
    say_next(preview);
    return RFSM_EXIT_OK;
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    if (dry_run && digest)
        return rfsm_cli_misuse(err, "leave one out", "--dry-run prints a digest, and takes none");
    const RfsmRecord *record = rfsm_runs_open(pool, args[0], err);
    if (!record)
        return RFSM_EXIT_BAD_INPUT;
    RfsmDestination destination = {remote, target};
    if (dry_run)
        return show_preview(pool, record, &destination, err);
    g_autofree char *child = rfsm_publish_begin(record, &destination, digest, "flag", err);
    return child ? rfsm_cli_follow(child, err) : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_publish = {
    .name = "publish",
    .group = RFSM_GROUP_TAKE,
    .usage = "[RUN] [--dry-run] [--digest HEX]",
    .summary = "Push a delivered run's commit, and open its merge request.",
    .details = "It needs a yes at the terminal, or the digest that --dry-run prints. Every commit "
               "that the remote lacks is scanned for secrets first. It never forces a push.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("dry-run", 0, &dry_run, "Show what would go out, and its digest"),
        RFSM_OPTION("digest", 0, STRING, &digest, "HEX", "Publish only if this is the digest"),
        RFSM_OPTION("remote", 0, STRING, &remote, "NAME", "The git remote to push to"),
        RFSM_OPTION("target", 0, STRING, &target, "BRANCH", "The branch to merge into")),
    .run = run,
};
