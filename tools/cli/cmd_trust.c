#include "tools/cli/cli.h"
#include "tools/ops/orders.h"

static gboolean yes, list, revoke_all;
static char *base;
static RfsmReply reply; /* none unless there was something to grant */

static bool agree(RfsmTrustRequests requests)
{
    void (*print)(const char *, ...) = rfsm_cli_json ? rfsm_cli_say : rfsm_cli_print;
    const char *end = rfsm_cli_json ? "" : "\n";
    bool open = false;
    RFSM_EACH (request, requests)
        open = open || !request->granted;
    if (!open && reply == RFSM_REPLY_YES) /* the shared rules have asked for nothing more */
        return false;
    print("This repository asks for%s%s", RFSM_COUNT(requests) ? ":" : " nothing that needs trust.",
          end);
    RFSM_EACH (request, requests)
        print("  %s%s%s", request->text, request->granted ? " (granted)" : "", end);
    if (!open || list)
        return false;
    bool grant = yes || !rfsm_cli_is_interactive() || rfsm_cli_ask("Grant this?") == RFSM_REPLY_YES;
    reply = grant ? RFSM_REPLY_YES : RFSM_REPLY_NO;
    return grant;
}

static RfsmExit run(RfsmPool *pool, char **args G_GNUC_UNUSED, RfsmError **err)
{
    g_autofree char *revoked = revoke_all ? rfsm_orders_distrust(err) : NULL;
    RfsmTrustRequests requests = revoke_all ? NULL : rfsm_orders_trust(pool, base, agree, err);
    if (!revoked && !requests)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_json)
        rfsm_cli_print_json(RFSM_WRITE_LIST(RfsmTrustRequest, requests));
    else if (revoked)
        rfsm_cli_print("Took back all that %s was granted.\n", revoked);
    else if (reply == RFSM_REPLY_YES)
        rfsm_cli_print("Granted. A new or changed request will need this again.\n");
    return reply == RFSM_REPLY_NO ? RFSM_EXIT_NO : RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_trust = {
    .name = "trust",
    .group = RFSM_GROUP_START,
    .summary = "Grant this repository's requests for the network, ignored files or shared rules.",
    .details = "A repository's config can ask for `network: true` on a command, for `hosts:`, for "
               "a `copy:` of ignored files, and to `include:` another repository's rules. Each "
               "request needs your grant once. At a terminal you are "
               "asked first.",
    .options = RFSM_OPTIONS(
        RFSM_FLAG("yes", 'y', &yes, "Do not ask"),
        RFSM_FLAG("list", 'l', &list, "Only show the requests"),
        RFSM_FLAG("revoke", 0, &revoke_all, "Take back all of its grants"),
        RFSM_OPTION("base", 0, FILENAME, &base, "REV", "Read the requests at this revision")),
    .run = run,
};
