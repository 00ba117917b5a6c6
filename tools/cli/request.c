#include "tools/cli/request.h"

#include "tools/ops/orders.h"
#include "tools/ops/projects.h"

static RfsmRequest request = {.rounds = G_MININT};
static gboolean with_uncommitted, in_place, network, stack;
static char *project;

const GOptionEntry rfsm_cli_request_options[] = {
    RFSM_OPTION("message", 'm', STRING, &request.message, "TEXT",
                "The order itself, for a small job"),
    RFSM_OPTION("accept", 0, STRING_ARRAY, &request.accept, "TEXT",
                "One more criterion; may be repeated"),
    RFSM_OPTION("writer", 0, STRING, &request.writer, "AGENT", "The agent that writes"),
    RFSM_OPTION("agent", 0, STRING, &request.writer, "AGENT", "The same as --writer"),
    RFSM_OPTION("reviewer", 0, STRING, &request.reviewer, "AGENT", "The agent that reviews"),
    RFSM_OPTION("workflow", 0, STRING, &request.workflow, "NAME", "A workflow's name or path"),
    RFSM_OPTION("test", 0, STRING_ARRAY, &request.tests, "COMMAND",
                "A test command, in place of the project's; may be repeated"),
    RFSM_OPTION("rounds", 0, INT, &request.rounds, "N", "How often the writer may try"),
    RFSM_OPTION("base", 0, STRING, &request.base, "REV", "The commit or the run to start from"),
    RFSM_OPTION("change", 0, STRING, &request.change, "REV",
                "Start the workspace from this commit's files"),
    RFSM_OPTION("until", 0, STRING, &request.until, "STATE", "Pause on entering this state"),
    RFSM_OPTION("target", 0, STRING, &request.target, "NAME",
                "Work on this SSH target of your policy"),
    RFSM_OPTION("project", 0, STRING, &project, "GROUP/NAME",
                "Work in rfsm's own clone of this project of a forge"),
    RFSM_FLAG("with-uncommitted", 0, &with_uncommitted, "Start from the working folder as it is"),
    RFSM_FLAG("in-place", 0, &in_place, "The same, and deliver into that folder; needs no git"),
    RFSM_FLAG("stack", 0, &stack, "Start each order from the delivery of the one before"),
    RFSM_FLAG("network", 0, &network, "Let this run's tests use the network"),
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

/* All but the order's file. */
static RfsmRequest *gather(RfsmPool *pool, bool path, RfsmError **err)
{
    const char *problem = NULL;
    if (!path == !request.message)
        problem = path ? "give an order file or -m, not both" : "there is no order to run";
    else if (request.rounds != G_MININT && request.rounds < 1)
        problem = "--rounds must be at least 1";
    else if (project && (with_uncommitted || in_place))
        problem = "--project has no working folder to start from";
    if (problem) {
        const char *hint =
            "name a Markdown file (`rfsm new` starts one), or give the job with -m \"...\"";
        return RFSM_NULL(
            rfsm_cli_misuse(err, path || request.message ? NULL : hint, "%s", problem));
    }
    RfsmRequest *asked = RFSM_COPY(pool, RfsmRequest, &request);
    asked->folder = project ? rfsm_pool_text(pool, rfsm_projects_checkout(project, err)) : NULL;
    asked->rounds = MAX(request.rounds, 0);
    asked->with_uncommitted = with_uncommitted;
    asked->in_place = in_place;
    asked->network = network;
    return project && !asked->folder ? NULL : asked;
}

const RfsmPlan *rfsm_cli_seal(RfsmPool *pool, const char *path, RfsmError **err)
{
    RfsmRequest *asked = gather(pool, path != NULL, err);
    if (!asked)
        return NULL;
    if (!rfsm_same(path, "-"))
        asked->order_path = path;
    else if (!(asked->order_text = rfsm_orders_from_input(pool, err)))
        return NULL;
    return rfsm_queue_seal_one(pool, asked, err);
}

bool rfsm_cli_names_queue(char *const *paths)
{
    return paths[0] && (paths[1] || g_file_test(paths[0], G_FILE_TEST_IS_DIR));
}

RfsmQueue *rfsm_cli_seal_queue(RfsmPool *pool, char *const *paths, RfsmError **err)
{
    const RfsmRequest *asked = gather(pool, true, err);
    RfsmTexts orders = asked ? rfsm_pool_texts(pool, rfsm_queue_orders(paths, err)) : NULL;
    if (rfsm_texts_have(orders, "-"))
        return RFSM_NULL(rfsm_cli_misuse(err, "save it as a file",
                                         "an order from standard input cannot be in a queue"));
    return orders ? rfsm_queue_seal(pool, asked, orders, stack, err) : NULL;
}

bool rfsm_cli_request_stacks(void)
{
    return stack;
}
