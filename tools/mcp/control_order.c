/* The tools of `rfsm mcp control` that lead up to a run. No argument can name a program, an agent
 * or a host: they choose only among what the user's policy has. */
#include "tools/mcp/control_tools.h"

#include "tools/ops/ci.h"
#include "tools/ops/control.h"
#include "tools/ops/doctor.h"
#include "tools/ops/drive.h"
#include "tools/ops/orders.h"
#include "tools/ops/projects.h"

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

static void append_list(GString *order, const char *heading, RfsmTexts items)
{
    if (RFSM_COUNT(items))
        g_string_append_printf(order, "\n## %s\n", heading);
    RFSM_EACH (item, items) {
        g_auto(GStrv) lines = g_strsplit(item, "\n", 0);
        g_autofree char *indented = g_strjoinv("\n  ", lines);
        g_string_append_printf(order, "- %s\n", g_strstrip(indented));
    }
}

static cJSON *draft_order(const RfsmAsk *ask, RfsmError **err)
{
    g_autoptr(cJSON) front = cJSON_CreateObject();
    RFSM_EACH (key, RFSM_STRINGS("source_id", "priority", "scope"))
        cJSON_AddItemToObject(front, key, rfsm_json_copy(rfsm_json_get(ask->call->args, key)));
    g_autofree char *head = rfsm_yaml_print(front);
    g_autofree char *title = g_strdelimit(g_strdup(ask->args->title), "\r\n", ' ');

    g_autoptr(GString) text = g_string_new(NULL);
    if (front->child)
        g_string_append_printf(text, "---\n%s---\n", head);
    g_string_append_printf(text, "# %s\n\n%s\n", title, ask->args->request);
    append_list(text, "Non-goals", ask->args->non_goals);
    append_list(text, "Acceptance", ask->args->acceptance);

    const RfsmOrder *order = rfsm_orders_read(ask->pool, text->str, err);
    if (!order)
        return NULL;
    cJSON *answer = rfsm_mcp_object("criteria", RFSM_WRITE_LIST(RfsmCriterion, order->criteria));
    rfsm_json_put_text(answer, "order", text->str);
    return answer;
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
    card.expires_ms = 0;
    g_autofree char *text = rfsm_card_text(&card, 1);
    cJSON *answer =
        rfsm_mcp_object("criteria", RFSM_WRITE_LIST(RfsmCriterion, sealed->order.criteria));
    rfsm_json_put_text(answer, "plan", digest);
    rfsm_json_put_text(answer, "card", text);
    return answer;
}

static cJSON *start(const RfsmAsk *ask, RfsmError **err)
{
    const RfsmPlan *sealed = seal_plan(ask, err);
    return sealed ? rfsm_ask_with_question(rfsm_control_start(ask->pool, sealed, err), err) : NULL;
}

static cJSON *revise(const RfsmAsk *ask, RfsmError **err)
{
    RfsmFeedback feedback = {ask->args->text, ask->args->from_ci, ask->args->from_comments};
    const RfsmPlan *sealed = rfsm_ci_revision(ask->pool, ask->record, &feedback, err);
    return sealed ? rfsm_ask_with_question(rfsm_control_start(ask->pool, sealed, err), err) : NULL;
}

static const RfsmField draft_params[] = {
    RFSM_NEEDS(title, TEXT, "One imperative line."),
    RFSM_NEEDS(
        request, TEXT,
        "What is wrong, what is wanted and what must stay, in Markdown. The writer sees nothing of "
        "this conversation."),
    RFSM_NEEDS(acceptance, TEXTS, "Facts that a reviewer can check in the code or test output."),
    RFSM_TAKES(non_goals, TEXTS, "What is not to be done."),
    /* These go into the front matter as they are. */
    {"scope", RFSM_TYPE_LIST, "Globs, as in .gitignore. A change outside them is refused.",
     .item = &rfsm_field_text},
    {"priority", RFSM_TYPE_ENUM, "It sets the agents' effort.",
     .values = RFSM_STRINGS("low", "medium", "high", "urgent")},
    {"source_id", RFSM_TYPE_TEXT, "The ticket that it comes from."},
    {0},
};

static const RfsmField plan_params[] = {
    RFSM_NEEDS(order, TEXT, "A whole work order, as `draft_order` gives it."),
    RFSM_REPOSITORY_PARAM,
    RFSM_TAKES(base, TEXT, "The branch or commit to start from, if not the usual one."),
    RFSM_TAKES(workflow, TEXT, "A workflow's name, if not the usual one."),
    RFSM_TAKES(target, TEXT, "The name of an SSH target in the user's policy."),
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
    {"plan", "Give an order's card: its base, agents, tests, scope and budget. It starts nothing.",
     plan_params, RFSM_MCP_READS, RFSM_CONTROL(plan)},
    {"start",
     "Make a run of an order. It waits, and no agent works until the user approves its card: show "
     "them the `question` whole, then call `approve`.",
     plan_params, RFSM_MCP_ADDS, RFSM_CONTROL(start)},
    {"revise",
     "Make a new run that starts from an ended run's work, with feedback. It waits for approval, "
     "as after `start`.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_TAKES(text, TEXT, "What the writer should do differently."),
                 RFSM_TAKES(from_ci, BOOL, "Also tell it the logs of the failed CI jobs."),
                 RFSM_TAKES(from_comments, BOOL, "Also tell it the merge request's comments.")),
     RFSM_MCP_ADDS, .open_world = true, RFSM_CONTROL(revise)},
    {0},
};
