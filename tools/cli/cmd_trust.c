#include "tools/cli/cli.h"
#include "tools/ops/orders.h"

static gboolean yes, list, revoke_all;
static char *base;
static RfsmReply reply; /* none unless there was something to grant */

static bool agree(RfsmTrustRequests requests)
{
    void (*print)(const char *, ...) = rfsm_cli_wants_json() ? rfsm_cli_say : rfsm_cli_print;
    const char *end = rfsm_cli_wants_json() ? "" : "\n";
    bool open = false;
    print("This repository asks for%s%s", RFSM_COUNT(requests) ? ":" : " nothing that needs trust.",
          end);
    RFSM_EACH (request, requests) {
        print("  %s%s%s", request->text, request->granted ? " (granted)" : "", end);
        open = open || !request->granted;
    }
    if (!open || list)
        return false;
    bool grant = yes || !rfsm_cli_is_interactive() || rfsm_cli_confirm("Grant this?");
    reply = grant ? RFSM_REPLY_YES : RFSM_REPLY_NO;
    return grant;
}

static RfsmExit run(char **args G_GNUC_UNUSED, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *revoked = revoke_all ? rfsm_orders_distrust(err) : NULL;
    RfsmTrustRequests requests = revoke_all ? NULL : rfsm_orders_trust(pool, base, agree, err);
    if (!revoked && !requests)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(rfsm_pool_json(pool, RFSM_WRITE_LIST(RfsmTrustRequest, requests)));
    else if (revoked)
        rfsm_cli_print("Took back all that %s was granted.\n", revoked);
    else if (reply == RFSM_REPLY_YES)
        rfsm_cli_print("Granted. A new or changed request will need this again.\n");
    return reply == RFSM_REPLY_NO ? RFSM_EXIT_NO : RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_trust = {
    .name = "trust",
    .group = RFSM_GROUP_START,
    .usage = "",
    .summary = "Grant this repository's requests for the network or for ignored files.",
    .details = "A repository's config can ask for `network: true` on a command, and for a `copy:` "
               "of ignored files. Each request needs your grant once. At a terminal you are asked "
               "first.",
    .options =
        (const GOptionEntry[]){
            {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Do not ask"},
            {"list", 'l', 0, G_OPTION_ARG_NONE, &list, "Only show the requests"},
            {"revoke", 0, 0, G_OPTION_ARG_NONE, &revoke_all, "Take back all of its grants"},
            {"base", 0, 0, G_OPTION_ARG_FILENAME, &base, "Read the requests at this revision",
             "REV"},
            {0},
        },
    .run = run,
};
