/* The tools of `rfsm mcp control` that change a run. A yes comes only from a person. */
#include "tools/mcp/control_tools.h"

#include "tools/ops/control.h"
#include "tools/ops/land.h"
#include "tools/ops/publish.h"
#include "tools/ops/runs.h"

/* For the journal: what the model did by itself. */
static const char by_model[] = "mcp";

static bool check_digest(const RfsmAsk *ask, const char *due, RfsmError **err)
{
    return (due && rfsm_same(ask->args->digest, due)) ||
           rfsm_fail(err, RFSM_ERROR_CONFLICT, "look again, and show the user what is there now",
                     due ? "that is not the digest of what there is to decide"
                         : "the run is not waiting for a decision");
}

static cJSON *left_waiting(const RfsmAsk *ask, const char *id, RfsmError **err)
{
    cJSON *run = rfsm_ask_with_question(rfsm_runs_status(ask->pool, id, err), err);
    g_autofree char *next = g_strdup_printf(
        "Nothing was approved: this client gave no answer from the user. Ask them to run `rfsm "
        "approve %s` in a terminal, or to open the page of `rfsm serve`. Do not do it for them.",
        id);
    if (rfsm_json_is(run, "status", "waiting"))
        rfsm_json_put_text(run, "next", next);
    return run;
}

static cJSON *decide(const RfsmAsk *ask, const char *id, bool granted, const char *channel,
                     RfsmError **err)
{
    return RFSM_WRITE(RfsmRun, rfsm_control_decide(ask->pool, id, ask->args->digest, granted,
                                                   channel == by_model ? ask->args->text : NULL,
                                                   channel, err));
}

static cJSON *put_to_person(const RfsmAsk *ask, const char *id, RfsmError **err)
{
    /* Both from one reading, so that the question is the one that the digest stands for. */
    g_autoptr(RfsmHistory) history = rfsm_runs_load(id, err);
    const RfsmPending *pending = history ? rfsm_runs_describe(ask->pool, history)->pending : NULL;
    if (!history || !check_digest(ask, pending ? pending->digest : NULL, err))
        return NULL;

    const char *client = rfsm_mcp_client(ask->call);
    if (rfsm_allowed_may_relay(ask->allowed, client))
        return decide(ask, id, true, rfsm_pool_printf(ask->pool, "mcp-relay:%s", client), err);
    g_autofree char *question = rfsm_control_question(history);
    RfsmMcpAnswer answer = rfsm_mcp_elicit(ask->call, question);
    if (answer == RFSM_MCP_UNANSWERED)
        return left_waiting(ask, id, err);
    return decide(ask, id, answer == RFSM_MCP_YES, "mcp-elicitation", err);
}

static cJSON *approve(const RfsmAsk *ask, RfsmError **err)
{
    return put_to_person(ask, ask->record->run, err);
}

static cJSON *decline(const RfsmAsk *ask, RfsmError **err)
{
    return decide(ask, ask->record->run, false, by_model, err);
}

static cJSON *steer(const RfsmAsk *ask, RfsmError **err)
{
    return RFSM_WRITE(RfsmRun, rfsm_control_steer(ask->pool, ask->record->run, ask->args->text,
                                                  NULL, by_model, err));
}

static cJSON *stop(const RfsmAsk *ask, RfsmError **err)
{
    return RFSM_WRITE(RfsmRun, rfsm_control_stop(ask->pool, ask->record->run, by_model, err));
}

static cJSON *resume(const RfsmAsk *ask, RfsmError **err)
{
    return rfsm_ask_with_question(rfsm_control_resume(ask->pool, ask->record->run, err), err);
}

static cJSON *preview(const RfsmAsk *ask, RfsmError **err)
{
    return RFSM_WRITE(RfsmOutgoingNote, rfsm_publish_preview(ask->pool, ask->record, NULL, err));
}

static cJSON *publish(const RfsmAsk *ask, RfsmError **err)
{
    const RfsmOutgoingNote *now = rfsm_publish_preview(ask->pool, ask->record, NULL, err);
    if (!now || !check_digest(ask, now->digest, err))
        return NULL;
    g_autofree char *child = rfsm_publish_begin(ask->record, NULL, NULL, by_model, err);
    const RfsmRun *run = child ? rfsm_runs_status(ask->pool, child, err) : NULL;
    /* A gate may have blocked it, and then there is nothing to ask. */
    if (!run || run->status != RFSM_WAITING)
        return RFSM_WRITE(RfsmRun, run);
    return put_to_person(ask, child, err);
}

static cJSON *await_recheck(const RfsmAsk *ask, const RfsmLanding *step, RfsmError **err)
{
    return rfsm_ask_with_question(step->begun ? rfsm_runs_status(ask->pool, step->begun, err)
                                              : rfsm_control_start(ask->pool, step->recheck, err),
                                  err);
}

static cJSON *land(const RfsmAsk *ask, RfsmError **err)
{
    RfsmPool *pool = ask->pool;
    bool relayed = rfsm_allowed_may_relay(ask->allowed, rfsm_mcp_client(ask->call));
    RfsmMcpAnswer answer = RFSM_MCP_YES;
    RfsmTexts runs = NULL;
    const RfsmLanding *step = NULL;
    while ((step = rfsm_land_next(pool, ask->record, ask->args->onto, err)) && step->commit) {
        answer = relayed ? RFSM_MCP_YES : rfsm_mcp_elicit(ask->call, step->text);
        if (answer != RFSM_MCP_YES)
            break;
        if (!rfsm_land(step, err))
            return NULL;
        RFSM_APPEND(pool, runs, step->record->run);
    }
    cJSON *recheck = step && step->recheck ? await_recheck(ask, step, err) : NULL;
    if (!step || (step->recheck && !recheck))
        return NULL;
    RfsmLanded landed = {step->tip->name, step->tip->commit, runs};
    if (recheck)
        landed.next = rfsm_pool_printf(pool, "%s Once `recheck` has delivered, call `land` again.",
                                       step->text);
    else if (answer == RFSM_MCP_NO)
        landed.next = "The user said no.";
    else if (answer == RFSM_MCP_UNANSWERED)
        landed.next = rfsm_pool_printf(pool,
                                       "This client gave no answer from the user. Ask them to run "
                                       "`rfsm land %s` in a terminal. Do not do it for them.",
                                       ask->record->run);
    cJSON *json = RFSM_WRITE(RfsmLanded, &landed);
    if (recheck)
        rfsm_json_put(json, "recheck", recheck);
    return json;
}

static const RfsmField one_run[] = {RFSM_RUN_PARAM, {0}};

static const RfsmField one_decision[] = {
    RFSM_RUN_PARAM,
    RFSM_NEEDS(digest, TEXT, "The run's `pending.digest`."),
    {0},
};

const RfsmMcpTool rfsm_mcp_steer_tools[] = {
    /* It is marked as destructive because the question may be whether to publish. */
    {"approve",
     "Put what a run is waiting for to the user, in a form that you cannot fill in; their yes lets "
     "the run go on. Call it only after showing them the `question`, once they want to go ahead. "
     "If the run is still waiting afterwards, `next` says how else they can answer.",
     one_decision, RFSM_MCP_DESTROYS, .open_world = true, RFSM_CONTROL(approve)},
    {"decline",
     "Say no to what a run is waiting for. That usually cancels it; its work is kept. With `text`, "
     "a plan or a change goes back to be done again, while rounds remain.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_NEEDS(digest, TEXT, "The run's `pending.digest`."),
                 RFSM_TAKES(text, TEXT, "What the user wants changed.")),
     RFSM_MCP_DESTROYS, RFSM_CONTROL(decline)},
    {"steer", "Send text to a run's writer, or answer the question that it asked.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_NEEDS(text, TEXT, "What to tell it.")), RFSM_MCP_ADDS,
     .open_world = true, RFSM_CONTROL(steer)},
    {"stop", "End a run for good. Its work is kept, and `revise` can start from it.", one_run,
     RFSM_MCP_DESTROYS, RFSM_CONTROL(stop)},
    {"resume", "Continue a run that was interrupted, or paused by an outage. It approves nothing.",
     one_run, RFSM_MCP_ADDS, .open_world = true, RFSM_CONTROL(resume)},
    {"land",
     "Put a delivered run's commit on the local branch that it started from, after the runs that "
     "it builds on, if the user approves each as they do for `approve`. It has landed once `next` "
     "is "
     "null. What has moved is rechecked first: `recheck` is then a run to approve and follow.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_TAKES(onto, TEXT, "Another branch to land on.")),
     RFSM_MCP_DESTROYS, RFSM_CONTROL(land)},
    {"publish_preview",
     "Work out what publishing a delivered run would push, and where. It pushes nothing. Show the "
     "user all of `items`.",
     one_run, RFSM_MCP_READS, .open_world = true, RFSM_CONTROL(preview)},
    {"publish",
     "Push a delivered run and open its merge request, exactly as previewed, if the user approves "
     "as they do for `approve`. Gives a new run, which does the pushing: follow that one.",
     RFSM_FIELDS(RFSM_RUN_PARAM, RFSM_NEEDS(digest, TEXT, "That of `publish_preview`.")),
     RFSM_MCP_DESTROYS, .open_world = true, RFSM_CONTROL(publish)},
    {0},
};
