#include "tools/cli/cli.h"
#include "tools/web/serve.h"

static int port;

static void announce(const char *address, const char *token)
{
    /* Not in a cookie: browsers send those to every port of a host, an agent's among them. */
    g_autofree char *url = g_strconcat(address, "?token=", token, NULL);
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("url", url)), "%s\n", url);
    rfsm_cli_say("Whoever has this address can approve runs. Ctrl-C ends the page; runs go on.");
}

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args G_GNUC_UNUSED, RfsmError **err)
{
    return rfsm_web_serve(port, announce, err) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_serve = {
    .name = "serve",
    .group = RFSM_GROUP_LOOK,
    .summary = "Follow and steer all runs on a local page.",
    .details = "It listens on loopback only, and prints an address with a new token each time. It "
               "does not start a browser, which would put the token on a command line.",
    .options =
        RFSM_OPTIONS(RFSM_OPTION("port", 0, INT, &port, "N", "The port, in place of any free one")),
    .run = run,
};
