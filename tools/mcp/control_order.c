/* The tools of `rfsm mcp control` that lead up to a run. No argument can name a program, an agent
 * or a host: they choose only among what the user's policy has. */
#include "tools/mcp/control_tools.h"

#include "engine/workflow/workflow.h"
#include "states/actions/catalog.h"
#include "states/plan/order.h"
#include "states/plan/plan.h"
#include "tools/ops/ci.h"
#include "tools/ops/control.h"
#include "tools/ops/doctor.h"
#include "tools/ops/drive.h"
#include "tools/ops/issue.h"
#include "tools/ops/projects.h"

static cJSON *doctor(const RfsmAsk *ask, RfsmError **err)
{
    /* With no repository to check, the rest is still worth knowing. */
    bool named = rfsm_json_get(ask->args, "repository");
    g_autofree char *folder = rfsm_ask_folder(ask, named ? err : NULL);
    if (named && !folder)
        return NULL;
    cJSON *report = rfsm_doctor_examine(&(RfsmDoctor){.folder = folder}, err);
    if (report)
        rfsm_json_put_copy(report, "repositories", rfsm_reach_folders(ask->reach));
    return report;
}

static cJSON *clone_project(const RfsmAsk *ask, RfsmError **err)
{
    g_autofree char *folder = rfsm_projects_checkout(rfsm_json_text(ask->args, "project"), err);
    cJSON *answer = folder ? cJSON_CreateObject() : NULL;
    if (answer)
        rfsm_json_put_text(answer, "repository", folder);
    return answer;
}

static void append_list(GString *order, const char *heading, const cJSON *items)
{
    if (rfsm_json_first(items))
        g_string_append_printf(order, "\n## %s\n", heading);
    RFSM_JSON_EACH (item, items) {
        g_auto(GStrv) lines = g_strsplit(item->valuestring, "\n", 0);
        g_autofree char *indented = g_strjoinv("\n  ", lines);
        g_string_append_printf(order, "- %s\n", g_strstrip(indented));
    }
}

static cJSON *draft_order(const RfsmAsk *ask, RfsmError **err)
{
    g_autoptr(cJSON) front = cJSON_CreateObject();
    for (const char *const *key = RFSM_STRINGS("source_id", "priority", "scope"); *key; key++)
        if (rfsm_json_get(ask->args, *key))
            rfsm_json_put_copy(front, *key, rfsm_json_get(ask->args, *key));
    g_autofree char *head = rfsm_yaml_print(front);
    g_autofree char *title =
        g_strdelimit(g_strdup(rfsm_json_text(ask->args, "title")), "\r\n", ' ');

    g_autoptr(GString) text = g_string_new(NULL);
    if (front->child)
        g_string_append_printf(text, "---\n%s---\n", head);
    g_string_append_printf(text, "# %s\n\n%s\n", title, rfsm_json_text(ask->args, "request"));
    append_list(text, "Non-goals", rfsm_json_get(ask->args, "non_goals"));
    append_list(text, "Acceptance", rfsm_json_get(ask->args, "acceptance"));

    g_autoptr(cJSON) order = rfsm_order_parse(text->str, "the order", err);
    if (!order)
        return NULL;
    cJSON *answer = cJSON_CreateObject();
    rfsm_json_put_text(answer, "order", text->str);
    rfsm_json_put_copy(answer, "criteria", rfsm_json_get(order, "criteria"));
    return answer;
}

static cJSON *draft_from_issue(const RfsmAsk *ask, RfsmError **err)
{
    g_autofree char *title = NULL;
    g_autofree char *text = rfsm_issue_draft(rfsm_json_text(ask->args, "url"), &title, err);
    cJSON *answer = text ? cJSON_CreateObject() : NULL;
    if (answer)
        rfsm_json_put_text(answer, "order", text);
    return answer;
}

static cJSON *seal_plan(const RfsmAsk *ask, RfsmError **err)
{
    const char *workflow = rfsm_json_text(ask->args, "workflow");
    if (workflow && rfsm_workflow_is_path(workflow)) {
        rfsm_fail(err, RFSM_ERROR_REFUSED, "give the name of one that the user or the project has",
                  "a workflow cannot be given as a path here");
        return NULL;
    }
    g_autofree char *folder = rfsm_ask_folder(ask, err);
    RfsmRequest request = {.folder = folder,
                           .order_text = rfsm_json_text(ask->args, "order"),
                           .workflow = workflow,
                           .base = rfsm_json_text(ask->args, "base"),
                           .target = rfsm_json_text(ask->args, "target")};
    return folder ? rfsm_plan_seal(&request, rfsm_catalog, err) : NULL;
}

static cJSON *plan(const RfsmAsk *ask, RfsmError **err)
{
    g_autoptr(cJSON) sealed = seal_plan(ask, err);
    if (!sealed)
        return NULL;
    g_autofree char *digest = rfsm_json_digest(sealed);
    RfsmCard card = rfsm_drive_card(sealed, digest);
    card.expires_ms = 0;
    g_autofree char *text = rfsm_card_text(&card, 1);
    cJSON *answer = cJSON_CreateObject();
    rfsm_json_put_text(answer, "plan", digest);
    rfsm_json_put_text(answer, "card", text);
    rfsm_json_put_copy(answer, "criteria", rfsm_json_get(sealed, "order.criteria"));
    return answer;
}

/* Takes `sealed`, which is NULL after a failure. */
static cJSON *start_plan(cJSON *sealed, RfsmError **err)
{
    cJSON *run = sealed ? rfsm_control_start(sealed, err) : NULL;
    cJSON_Delete(sealed);
    return rfsm_ask_with_question(run, err);
}

static cJSON *start(const RfsmAsk *ask, RfsmError **err)
{
    return start_plan(seal_plan(ask, err), err);
}

static cJSON *revise(const RfsmAsk *ask, RfsmError **err)
{
    RfsmFeedback feedback = {.text = rfsm_json_text(ask->args, "text"),
                             .from_ci = rfsm_json_true(ask->args, "from_ci"),
                             .from_comments = rfsm_json_true(ask->args, "from_comments")};
    return start_plan(rfsm_ci_revision(ask->history, &feedback, err), err);
}

static const RfsmField draft_params[] = {
    {"title", RFSM_TYPE_TEXT, "One imperative line.", .required = true},
    {"request", RFSM_TYPE_TEXT,
     "What is wrong, what is wanted and what must stay, in Markdown. The writer sees nothing of "
     "this conversation.",
     .required = true},
    {"acceptance", RFSM_TYPE_LIST, "Facts that a reviewer can check in the code or test output.",
     .required = true, .item = &rfsm_field_text},
    {"non_goals", RFSM_TYPE_LIST, "What is not to be done.", .item = &rfsm_field_text},
    {"scope", RFSM_TYPE_LIST, "Globs, as in .gitignore. A change outside them is refused.",
     .item = &rfsm_field_text},
    {"priority", RFSM_TYPE_ENUM, "It sets the agents' effort.",
     .values = RFSM_STRINGS("low", "medium", "high", "urgent")},
    {"source_id", RFSM_TYPE_TEXT, "The ticket that it comes from."},
    {0},
};

static const RfsmField plan_params[] = {
    {"order", RFSM_TYPE_TEXT, "A whole work order, as `draft_order` gives it.", .required = true},
    RFSM_REPOSITORY_PARAM,
    {"base", RFSM_TYPE_TEXT, "The branch or commit to start from, if not the usual one."},
    {"workflow", RFSM_TYPE_TEXT, "A workflow's name, if not the usual one."},
    {"target", RFSM_TYPE_TEXT, "The name of an SSH target in the user's policy."},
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
     RFSM_FIELDS({"project", RFSM_TYPE_TEXT, "As in group/project.", .required = true}),
     RFSM_MCP_ADDS, .open_world = true, RFSM_CONTROL(clone_project)},
    {"draft_order",
     "Put together a work order for one change, and check its form. It saves nothing.",
     draft_params, RFSM_MCP_READS, RFSM_CONTROL(draft_order)},
    {"draft_from_issue", "Draft a work order from an issue on a forge in the user's policy.",
     RFSM_FIELDS({"url", RFSM_TYPE_TEXT, "The issue's address.", .required = true}), RFSM_MCP_READS,
     .open_world = true, RFSM_CONTROL(draft_from_issue)},
    {"plan", "Give an order's card: its base, agents, tests, scope and budget. It starts nothing.",
     plan_params, RFSM_MCP_READS, RFSM_CONTROL(plan)},
    {"start",
     "Make a run of an order. It waits, and no agent works until the user approves its card: show "
     "them the `question` whole, then call `approve`.",
     plan_params, RFSM_MCP_ADDS, RFSM_CONTROL(start)},
    {"revise",
     "Make a new run that starts from an ended run's work, with feedback. It waits for approval, "
     "as after `start`.",
     RFSM_FIELDS(RFSM_RUN_PARAM, {"text", RFSM_TYPE_TEXT, "What the writer should do differently."},
                 {"from_ci", RFSM_TYPE_BOOL, "Also tell it the logs of the failed CI jobs."},
                 {"from_comments", RFSM_TYPE_BOOL, "Also tell it the merge request's comments."}),
     RFSM_MCP_ADDS, .open_world = true, RFSM_CONTROL(revise)},
    {0},
};
