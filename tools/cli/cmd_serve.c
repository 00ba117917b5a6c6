#include "tools/cli/cli.h"
#include "tools/web/serve.h"

static int port;

static void announce(const char *address, const char *token)
{
    /* Not in a cookie: browsers send those to every port of a host, an agent's among them. */
    g_autofree char *url = g_strconcat(address, "?token=", token, NULL);
    g_autoptr(cJSON) where = cJSON_CreateObject();
    rfsm_json_put_text(where, "url", url);
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(where);
    else
        rfsm_cli_print("%s\n", url);
    rfsm_cli_say("Whoever has this address can approve runs. Ctrl-C ends the page; runs go on.");
}

static RfsmExit run(G_GNUC_UNUSED char **args, RfsmError **err)
{
    return rfsm_web_serve(port, announce, err) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_serve = {
    .name = "serve",
    .group = RFSM_GROUP_LOOK,
    .usage = "",
    .summary = "Follow and steer all runs on a local page.",
    .details = "It listens on loopback only, and prints an address with a new token each time. It "
               "does not start a browser, which would put the token on a command line.",
    .options =
        (const GOptionEntry[]){
            {"port", 0, 0, G_OPTION_ARG_INT, &port, "The port, in place of any free one", "N"},
            {0},
        },
    .run = run,
};
