/* The tools of `rfsm mcp control` that lead up to a run. No argument can bring a program, an agent
 * or a host: they choose only among what the user's policy has. */
#include "tools/mcp/control_tools.h"

#include "tools/ops/control.h"
#include "tools/ops/doctor.h"
#include "tools/ops/draft.h"
#include "tools/ops/drive.h"
#include "tools/ops/orders.h"
#include "tools/ops/projects.h"
#include "tools/ops/revise.h"

static cJSON *doctor(const RfsmAsk *ask, RfsmError **err)
{
    /* With no repository to check, the rest is still worth knowing. */
    const char *named = ask->args->repository;
    RfsmDoctor wanted = {.folder = rfsm_allowed_folder(ask->allowed, named, named ? err : NULL)};
    if (named && !wanted.folder)
        return NULL;
    cJSON *report = RFSM_WRITE(RfsmDoctorReport, rfsm_doctor_examine(ask->pool, &wanted, err));
    if (report)
        rfsm_json_put(report, "repositories", rfsm_json_from_strv(ask->allowed->folders));
    return report;
}

static cJSON *clone_project(const RfsmAsk *ask, RfsmError **err)
{
    g_autofree char *folder = rfsm_projects_checkout(ask->args->project, err);
    return folder ? rfsm_mcp_object("repository", cJSON_CreateString(folder)) : NULL;
}

static cJSON *draft_order(const RfsmAsk *ask, RfsmError **err)
{
    const RfsmControlArgs *args = ask->args;
    const RfsmOrderParts parts = {args->title, args->request,   args->priority,  args->source_id,
                                  args->scope, args->non_goals, args->acceptance};
    const char *text = rfsm_draft_compose(ask->pool, &parts);
    const RfsmOrder *order = rfsm_orders_read(ask->pool, text, err);
    if (!order)
        return NULL;
    cJSON *answer = rfsm_mcp_object("criteria", RFSM_WRITE_LIST(RfsmCriterion, order->criteria));
    rfsm_json_put_text(answer, "order", text);
    return answer;
}

/* `plan` is NULL after a failure. */
static cJSON *launch(const RfsmAsk *ask, const RfsmPlan *plan, RfsmError **err)
{
    return plan ? rfsm_ask_with_question(rfsm_control_start(ask->pool, plan, err), err) : NULL;
}

static cJSON *draft_by_agent(const RfsmAsk *ask, RfsmError **err)
{
    if (!ask->record == !ask->args->text)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "give either `text` or `run`"));
    if (ask->record) {
        const char *text = rfsm_draft_of(ask->pool, ask->record, NULL, err);
        return text ? rfsm_mcp_object("order", cJSON_CreateString(text)) : NULL;
    }
    const char *folder = rfsm_allowed_folder(ask->allowed, ask->args->repository, err);
    return folder ? launch(ask, rfsm_draft_plan(ask->pool, folder, ask->args->text, err), err)
                  : NULL;
}

static cJSON *draft_from_issue(const RfsmAsk *ask, RfsmError **err)
{
    const char *title = NULL;
    const char *text = rfsm_orders_from_issue(ask->pool, ask->args->url, &title, err);
    return text ? rfsm_mcp_object("order", cJSON_CreateString(text)) : NULL;
}

static const RfsmPlan *seal_plan(const RfsmAsk *ask, RfsmError **err)
{
    if (!rfsm_allowed_check_workflow(ask->args->workflow, err))
        return NULL;
    RfsmRequest request = {.folder = rfsm_allowed_folder(ask->allowed, ask->args->repository, err),
                           .order_text = ask->args->order,
                           .accept = ask->args->acceptance,
                           .workflow = ask->args->workflow,
                           .base = ask->args->base,
                           .target = ask->args->target};
    return request.folder ? rfsm_orders_seal(ask->pool, &request, err) : NULL;
}

static cJSON *plan(const RfsmAsk *ask, RfsmError **err)
{
    const RfsmPlan *sealed = seal_plan(ask, err);
    if (!sealed)
        return NULL;
    g_autofree char *digest = rfsm_plan_digest(sealed);
    RfsmCard card = rfsm_drive_card(sealed, digest);
    g_autofree char *text = rfsm_card_text(&card, 1);
    cJSON *answer =
        rfsm_mcp_object("criteria", RFSM_WRITE_LIST(RfsmCriterion, sealed->order.criteria));
    rfsm_json_put_text(answer, "plan", digest);
    rfsm_json_put_text(answer, "card", text);
    return answer;
}

static cJSON *start(const RfsmAsk *ask, RfsmError **err)
{
    return launch(ask, seal_plan(ask, err), err);
}

static cJSON *go_on(const RfsmAsk *ask, bool recheck, RfsmError **err)
{
    const RfsmControlArgs *args = ask->args;
    const RfsmRevise revise = {
        recheck,      args->text,        args->from_ci, args->from_comments, args->acceptance,
        args->writer, (int)args->rounds, args->base,    args->change};
    return launch(ask, rfsm_revise(ask->pool, ask->record, &revise, err), err);
}

static cJSON *revise(const RfsmAsk *ask, RfsmError **err)
{
    return go_on(ask, false, err);
}

static cJSON *recheck(const RfsmAsk *ask, RfsmError **err)
{
    return go_on(ask, true, err);
}

static const RfsmField draft_params[] = {
    RFSM_NEEDS(title, TEXT, "One imperative line."),
    RFSM_NEEDS(
        request, TEXT,
        "What is wrong, what is wanted and what must stay, in Markdown. The writer sees nothing of "
        "this conversation."),
    RFSM_NEEDS(acceptance, TEXTS, "Facts that a reviewer can check in the code or test output."),
    RFSM_TAKES(non_goals, TEXTS, "What is not to be done."),
    RFSM_TAKES(scope, TEXTS, "Globs, as in .gitignore. A change outside them is refused."),
    RFSM_TAKES(priority, ENUM(RFSM_STRINGS("low", "medium", "high", "urgent")),
               "It sets the agents' effort."),
    RFSM_TAKES(source_id, TEXT, "The ticket that it comes from."),
    {0},
};

static const RfsmField plan_params[] = {
    RFSM_NEEDS(order, TEXT, "A whole work order, as `draft_order` gives it."),
    RFSM_REPOSITORY_PARAM,
    RFSM_TAKES(base, TEXT,
               "The branch, commit or delivered run to start from, if not the usual one."),
    RFSM_TAKES(acceptance, TEXTS, "More criteria."),
    RFSM_TAKES(workflow, TEXT, "A workflow's name, if not the usual one."),
    RFSM_TAKES(target, TEXT, "The name of an SSH target in the user's policy."),
    {0},
};

#define CHANGE_PARAM                                                                               \
    RFSM_TAKES(change, TEXT, "A commit to take for the run's branch, if that is gone.")

static const RfsmField revise_params[] = {
    RFSM_RUN_PARAM,
    RFSM_TAKES(text, TEXT, "What the writer should do differently."),
    RFSM_TAKES(acceptance, TEXTS, "More criteria."),
    RFSM_TAKES(base, TEXT,
               "A branch, commit or run to move the change onto. The writer resolves conflicts."),
    CHANGE_PARAM,
    RFSM_TAKES(writer, TEXT, "Another of the user's agents, by its name."),
    RFSM_TAKES(rounds, INT, "How often it may try.", .min = 1, .max = RFSM_MAX_ROUNDS),
    RFSM_TAKES(from_ci, BOOL, "Also tell it the logs of the failed CI jobs."),
    RFSM_TAKES(from_comments, BOOL, "Also tell it the merge request's comments."),
    {0},
};

const RfsmMcpTool rfsm_mcp_order_tools[] = {
    {"doctor",
     "Check the set-up (sandbox, agents, logins, forges, targets), and list the repositories that "
     "this server may use.",
     RFSM_FIELDS(RFSM_REPOSITORY_PARAM), RFSM_MCP_READS, .open_world = true, RFSM_CONTROL(doctor)},
    {"clone_project",
     "Make or update rfsm's own clone of a project that the user's policy allows on a forge. It "
     "can then be given as `repository`.",
     RFSM_FIELDS(RFSM_NEEDS(project, TEXT, "As in group/project.")), RFSM_MCP_ADDS,
     .open_world = true, RFSM_CONTROL(clone_project)},
    {"draft_order",
     "Put together a work order for one change, and check its form. It saves nothing.",
     draft_params, RFSM_MCP_READS, RFSM_CONTROL(draft_order)},
    {"draft_from_issue", "Draft a work order from an issue on a forge in the user's policy.",
     RFSM_FIELDS(RFSM_NEEDS(url, TEXT, "The issue's address.")), RFSM_MCP_READS, .open_world = true,
     RFSM_CONTROL(draft_from_issue)},
    {"draft_by_agent",
     "With `text`: make a run in which a read-only agent studies the repository and drafts an "
     "order. It waits for approval, as after `start`. With that `run`, once it has ended: give the "
     "order.",
     RFSM_FIELDS(RFSM_TAKES(text, TEXT, "What the user wants."), RFSM_REPOSITORY_PARAM,
                 RFSM_TAKES(run, TEXT, "The run that has drafted it.")),
     RFSM_MCP_ADDS, RFSM_CONTROL(draft_by_agent)},
    {"plan", "Give an order's card: its base, agents, tests, scope and budget. It starts nothing.",
     plan_params, RFSM_MCP_READS, RFSM_CONTROL(plan)},
    {"start",
     "Make a run of an order. It waits, and no agent works until the user approves its card: show "
     "them the `question` whole, then call `approve`.",
     plan_params, RFSM_MCP_ADDS, RFSM_CONTROL(start)},
    {"revise",
     "Make a new run that starts from an ended run's work, and from the user's commits on its "
     "branch. The writer gets what that left failing or open. It waits for approval, as after "
     "`start`.",
     revise_params, RFSM_MCP_ADDS, .open_world = true, RFSM_CONTROL(revise)},
    {"recheck",
     "Make a new run that takes a run's branch as it stands through gates, tests and review, with "
     "no writer. It waits for approval, as after `start`.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_TAKES(base, TEXT, "A branch, commit or run to move it onto."),
                 CHANGE_PARAM),
     RFSM_MCP_ADDS, RFSM_CONTROL(recheck)},
    {0},
};
