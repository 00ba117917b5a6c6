#include "tools/cli/request.h"

#include "tools/ops/projects.h"

static RfsmRequest request = {.rounds = G_MININT};
static gboolean with_uncommitted, in_place, network;
static char *project;

#define TEXT(name, brief, member, what, description)                                               \
    {                                                                                              \
        name, brief, 0, G_OPTION_ARG_STRING, &request.member, description, what                    \
    }

const GOptionEntry rfsm_cli_request_options[] = {
    TEXT("message", 'm', message, "TEXT", "The order itself, for a small job"),
    {"accept", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.accept,
     "A criterion for -m; may be repeated", "TEXT"},
    TEXT("writer", 0, writer, "AGENT", "The agent that writes"),
    TEXT("agent", 0, writer, "AGENT", "The same as --writer"),
    TEXT("reviewer", 0, reviewer, "AGENT", "The agent that reviews"),
    TEXT("workflow", 0, workflow, "NAME", "A workflow's name or path"),
    {"test", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.tests,
     "A test command, in place of the project's; may be repeated", "COMMAND"},
    {"rounds", 0, 0, G_OPTION_ARG_INT, &request.rounds, "How often the writer may try", "N"},
    TEXT("base", 0, base, "REV", "The commit to start from"),
    TEXT("change", 0, change, "REV", "Start the workspace from this commit's files"),
    TEXT("until", 0, until, "STATE", "Pause on entering this state"),
    TEXT("target", 0, target, "NAME", "Work on this SSH target of your policy"),
    {"project", 0, 0, G_OPTION_ARG_STRING, &project,
     "Work in rfsm's own clone of this project of a forge", "GROUP/NAME"},
    {"with-uncommitted", 0, 0, G_OPTION_ARG_NONE, &with_uncommitted,
     "Start from the working folder as it is"},
    {"in-place", 0, 0, G_OPTION_ARG_NONE, &in_place,
     "The same, and deliver into that folder; needs no git"},
    {"network", 0, 0, G_OPTION_ARG_NONE, &network, "Let this run's tests use the network"},
    {0},
};

bool rfsm_cli_request_given(void)
{
    for (const GOptionEntry *option = rfsm_cli_request_options; option->long_name; option++) {
        bool given = option->arg == G_OPTION_ARG_NONE  ? *(gboolean *)option->arg_data
                     : option->arg == G_OPTION_ARG_INT ? *(int *)option->arg_data != G_MININT
                                                       : *(void **)option->arg_data != NULL;
        if (given)
            return true;
    }
    return false;
}

RfsmPlan *rfsm_cli_seal(RfsmPool *pool, const char *path, RfsmError **err)
{
    const char *problem = NULL;
    if (!path == !request.message)
        problem = path ? "give an order file or -m, not both" : "there is no order to run";
    else if (request.accept && !request.message)
        problem = "--accept goes with -m";
    else if (request.rounds != G_MININT && request.rounds < 1)
        problem = "--rounds must be at least 1";
    else if (project && (with_uncommitted || in_place))
        problem = "--project has no working folder to start from";
    if (problem) {
        const char *hint =
            "name a Markdown file (`rfsm new` starts one), or give the job with -m \"...\"";
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_USAGE, path || request.message ? NULL : hint, "%s", problem));
    }
    g_autofree char *clone = project ? rfsm_projects_checkout(project, err) : NULL;
    if (project && !clone)
        return NULL;
    g_autofree char *whole_path = clone && path ? g_canonicalize_filename(path, NULL) : NULL;
    RfsmRequest asked = request;
    asked.folder = clone;
    asked.order_path = whole_path ? whole_path : path;
    asked.rounds = MAX(request.rounds, 0);
    asked.with_uncommitted = with_uncommitted;
    asked.in_place = in_place;
    asked.network = network;
    return rfsm_orders_seal(pool, &asked, err);
}
