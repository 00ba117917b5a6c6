#include "states/plan/rules.h"
#include "states/plan/trust.h"
#include "tools/cli/cli.h"

static gboolean yes, list, revoke_all;
static char *base;

static RfsmExit revoke_grants(const RfsmProject *project, RfsmError **err)
{
    if (!rfsm_trust_revoke(project, err))
        return RFSM_EXIT_BAD_INPUT;
    g_autoptr(cJSON) none = cJSON_CreateArray();
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(none);
    else
        rfsm_cli_print("Took back all that %s was granted.\n", project->root);
    return RFSM_EXIT_OK;
}

static bool show(const cJSON *requests)
{
    void (*print)(const char *, ...) = rfsm_cli_wants_json() ? rfsm_cli_say : rfsm_cli_print;
    const char *end = rfsm_cli_wants_json() ? "" : "\n";
    bool open = false;
    print("This repository asks for%s%s", requests->child ? ":" : " nothing that needs trust.",
          end);
    RFSM_JSON_EACH (request, requests) {
        bool granted = rfsm_json_true(request, "granted");
        print("  %s%s%s", rfsm_json_text(request, "text"), granted ? " (granted)" : "", end);
        open = open || !granted;
    }
    return open;
}

static RfsmExit run(char **args, RfsmError **err)
{
    (void)args;
    g_autoptr(RfsmBasis) basis = rfsm_basis_open(NULL, err);
    if (!basis)
        return RFSM_EXIT_BAD_INPUT;
    const RfsmProject *project = basis->project;
    if (revoke_all)
        return revoke_grants(project, err);
    g_autofree char *head = rfsm_project_resolve(project, NULL, NULL, NULL);
    g_autoptr(cJSON) rules =
        head || base ? rfsm_rules_at(basis, base, err) : rfsm_rules_read(basis, err);
    if (!rules)
        return RFSM_EXIT_BAD_INPUT;
    g_autoptr(cJSON) requests = rfsm_trust_requests(project, rules);
    bool ask = show(requests) && !list;
    bool grant = ask && (yes || !rfsm_cli_is_interactive() || rfsm_cli_confirm("Grant this?"));
    if (grant && !rfsm_trust_grant(project, requests, err))
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(requests);
    else if (grant)
        rfsm_cli_print("Granted. A new or changed request will need this again.\n");
    return ask && !grant ? RFSM_EXIT_NO : RFSM_EXIT_OK;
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
