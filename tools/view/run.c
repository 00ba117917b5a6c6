#include "tools/view/run.h"

#include "adapters/forge/forge.h"
#include "engine/base/text.h"
#include "engine/workflow/defaults.h"

const char *const rfsm_status_names[] = {"waiting", "interrupted", "running", "ended", NULL};

/* Always there, and null until it is known. */
#define LATER(...) RFSM_KEY(__VA_ARGS__, .nullable = true)

static const RfsmField RFSM_TABLE(RfsmPending)[] = {
    RFSM_KEY(RfsmPending, kind, TEXT, "What for."),
    LATER(RfsmPending, digest, TEXT, "What to approve; null if it needs no decision."),
    RFSM_KEY(RfsmPending, message, FREE_TEXT, "The question, or what is in the way."),
    LATER(RfsmPending, items, TEXTS, "Lines to show under it."),
    LATER(RfsmPending, hint, FREE_TEXT, "What to do."),
    RFSM_OPTIONAL(RfsmPending, resets_at, INT, "The stated end of a limit, in ms since 1970."),
    RFSM_OPTIONAL(RfsmPending, wakes_at, INT, "When a sleeping run, which is `running`, goes on."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmStanding)[] = {
    RFSM_KEY(RfsmStanding, id, TEXT, "AC1, AC2, ..."),
    RFSM_KEY(RfsmStanding, text, FREE_TEXT, "As the order has it."),
    LATER(RfsmStanding, decision, ENUM(rfsm_decision_names + RFSM_DECIDED_FAILED),
          "The worst that a reviewer gave this tree."),
    LATER(RfsmStanding, evidence, FREE_TEXT, "What that reviewer gave for it."),
    RFSM_OPTIONAL(RfsmStanding, backing, ENUM(rfsm_backing_names),
                  "What backs it, if it is proven."),
    RFSM_OPTIONAL(RfsmStanding, tests, TEXTS, "The tests that do."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmSpending)[] = {
    RFSM_KEY(RfsmSpending, calls, INT, "How many."),
    LATER(RfsmSpending, tokens, INT, "Over those that were metered."),
    LATER(RfsmSpending, cost, NUMBER, "In dollars, if each gave one."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmChildStanding)[] = {
    RFSM_KEY(RfsmChildStanding, run, TEXT, "Its id."),
    RFSM_KEY(RfsmChildStanding, step, TEXT, "The name of the step that started it."),
    RFSM_KEY(RfsmChildStanding, title, FREE_TEXT, "Its task, or its writer."),
    LATER(RfsmChildStanding, state, TEXT, "The state in which the parent last saw it."),
    LATER(RfsmChildStanding, outcome, TEXT, "How it ended, if the parent saw that."),
    LATER(RfsmChildStanding, reason, TEXT, "That of its last move."),
    LATER(RfsmChildStanding, tree, TEXT, "The tree that it delivered."),
    RFSM_OPTIONAL(RfsmChildStanding, chosen, BOOL, "`best` has kept that."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmSince)[] = {
    RFSM_OPTIONAL(RfsmSince, request, ENUM(rfsm_request_states), "The state of its merge request."),
    RFSM_OPTIONAL(RfsmSince, read_at, INT, "When the forge said so, in milliseconds since 1970."),
    RFSM_OPTIONAL(RfsmSince, unread, FREE_TEXT, "Why the forge could not be read now."),
    RFSM_OPTIONAL(RfsmSince, left_out, BOOL, "The request was merged before it had this commit."),
    RFSM_OPTIONAL(RfsmSince, ci, ENUM(rfsm_ci_statuses), "What CI said when it was last asked."),
    RFSM_OPTIONAL(RfsmSince, target, TEXT, "The request's target; unpublished, the local branch."),
    RFSM_OPTIONAL(RfsmSince, tracked_as, TEXT, "The repository's name for the request's target."),
    RFSM_OPTIONAL(RfsmSince, moved, BOOL, "The target has commits that the delivery lacks."),
    RFSM_OPTIONAL(RfsmSince, landed_in, TEXT, "The local branch that has its work."),
    RFSM_OPTIONAL(RfsmSince, upstream_in, TEXT, "The remote's branch that has, as last fetched."),
    RFSM_OPTIONAL(RfsmSince, applied, BOOL, "The working folder has it."),
    RFSM_OPTIONAL(RfsmSince, branch_gone, BOOL, "The delivered branch has been deleted."),
    RFSM_OPTIONAL(RfsmSince, continued_by, TEXT,
                  "Its latest revision or recheck that has not failed."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmRun)[] = {
    RFSM_KEY(RfsmRun, run, TEXT, "Its id."),
    RFSM_KEY(RfsmRun, status, ENUM(rfsm_status_names),
             "`interrupted` also when its process is gone."),
    LATER(RfsmRun, state, TEXT, "The workflow state that it is in."),
    LATER(RfsmRun, outcome, ENUM(RFSM_STRINGS("success", "rejected", "blocked", "cancelled")),
          "How it ended."),
    LATER(RfsmRun, reason, TEXT, "That of the last row taken."),
    LATER(RfsmRun, reason_means, FREE_TEXT, "That reason in words."),
    LATER(RfsmRun, reason_next, FREE_TEXT, "What the workflow says to do about it."),
    RFSM_KEY(RfsmRun, path, TEXTS, "The states entered."),
    RFSM_KEY(RfsmRun, plan, TEXT, "The digest of its plan."),
    LATER(RfsmRun, pending, OBJECT(RfsmPending), "What it waits for."),
    LATER(RfsmRun, base, TEXT, "The commit that it starts from."),
    LATER(RfsmRun, tree, TEXT, "The last candidate."),
    LATER(RfsmRun, branch, TEXT, "The delivered branch."),
    LATER(RfsmRun, commit, TEXT, "The delivered commit."),
    RFSM_KEY(RfsmRun, rounds, INT, "The writer's rounds so far."),
    LATER(RfsmRun, tests, ENUM(rfsm_test_status_names), "The tests of this tree."),
    RFSM_KEY(RfsmRun, test_fates, LIST(RfsmTestFate), "Those that did not simply pass."),
    LATER(RfsmRun, changed, TEXTS, "The paths that differ from the base."),
    RFSM_KEY(RfsmRun, criteria, LIST(RfsmStanding), "The order's criteria."),
    RFSM_KEY(RfsmRun, findings, LIST(RfsmFinding), "The reviewers' findings on this tree."),
    LATER(RfsmRun, result, TEXT, "The path of result.md."),
    LATER(RfsmRun, title, TEXT, "The order's title."),
    LATER(RfsmRun, source_id, TEXT, "The order's source_id."),
    LATER(RfsmRun, project, TEXT, "The root of the repository."),
    LATER(RfsmRun, workflow, TEXT, "The workflow's name."),
    LATER(RfsmRun, parent, TEXT, "The run that it publishes, or is a child of."),
    RFSM_OPTIONAL(RfsmRun, child, BOOL, "It is a child."),
    RFSM_OPTIONAL(RfsmRun, children, LIST(RfsmChildStanding), "Its own, oldest first."),
    LATER(RfsmRun, answer, FREE_TEXT, "The `result` of its end state."),
    LATER(RfsmRun, publication, OBJECT(RfsmPublicationNote), "Where it was pushed."),
    RFSM_OPTIONAL(RfsmRun, since, OBJECT(RfsmSince),
                  "What has become of its work. Only `status` looks beyond the log."),
    RFSM_KEY(RfsmRun, sandbox, BOOL, "Whether it runs in the sandbox."),
    RFSM_OPTIONAL(RfsmRun, open_network, BOOL, "True with `network: open`."),
    RFSM_KEY(RfsmRun, started, INT, "Milliseconds since 1970."),
    RFSM_KEY(RfsmRun, worked_ms, INT, "Working time; waiting is not counted."),
    LATER(RfsmRun, tokens, INT, "Over all metered calls."),
    LATER(RfsmRun, cost, NUMBER, "In dollars, if every call gave one."),
    RFSM_KEY(RfsmRun, spending, MAP(RfsmSpending), "The calls, by role."),
    RFSM_KEY(RfsmRun, notices, TEXTS, "What the person should read."),
    LATER(RfsmRun, error, OBJECT(RfsmStoredError), "That of the step that failed."),
    LATER(RfsmRun, activity, FREE_TEXT, "What it is doing now."),
    {0},
};

static const char *reason_text(RfsmPool *pool, const RfsmHistory *history, const char *key)
{
    const char *text = rfsm_reason_text(history->terms->workflow, history->reason, key);
    const char *line = rfsm_pool_text(pool, rfsm_text_line(text, 400));
    return *line ? line : NULL;
}

static void add_change(RfsmPool *pool, RfsmRun *run, const RfsmCandidateNote *candidate)
{
    run->tree = candidate->tree;
    run->changed = RFSM_EMPTY;
    RFSM_EACH (file, candidate->files)
        RFSM_APPEND(pool, run->changed, file->path);
    if (candidate->left_out)
        RFSM_APPEND(pool, run->notices, rfsm_words_of_left_out(pool, candidate));
}

static void add_children(RfsmPool *pool, RfsmRun *run, const RfsmRecord *record)
{
    RFSM_EACH (note, record->children) {
        RfsmChildStanding *child =
            RFSM_NEW(pool, RfsmChildStanding, note->run, note->note.name, note->title, note->state,
                     note->outcome, note->reason, note->tree);
        RFSM_EACH (other, record->notes) {
            const RfsmChoiceNote *choice = RFSM_NOTE_AS(RfsmChoiceNote, other);
            child->chosen |= choice && g_str_equal(choice->run, note->run);
        }
        RFSM_APPEND(pool, run->children, child);
    }
}

static const RfsmSince *since_of(RfsmPool *pool, const RfsmRecord *record)
{
    RfsmSince since = {0};
    if (record->ci && g_str_equal(record->ci->commit, record->publication->commit))
        since.ci = rfsm_ci_statuses[record->ci->status];
    RFSM_EACH (note, record->forged)
        if (rfsm_same(note->merged, record->publication->commit))
            since.request = "merged";
    return since.ci || since.request ? RFSM_COPY(pool, RfsmSince, &since) : NULL;
}

const char *rfsm_run_child_words(RfsmPool *pool, const RfsmRun *run, const RfsmChildStanding *child)
{
    const char *state = child->outcome ? child->state : run->outcome ? "stopped" : "under way";
    return rfsm_pool_printf(pool, "%s (%s%s%s%s) %s", child->run, rfsm_or(state, "?"),
                            child->outcome && child->reason ? ": " : "",
                            child->outcome ? rfsm_or(child->reason, "") : "",
                            child->chosen ? ", kept" : "", child->title);
}

RfsmRun *rfsm_run_of(RfsmPool *pool, const RfsmRecord *record, bool live)
{
    const RfsmHistory *history = record->history;
    const RfsmEvent *first = history->events[0];
    const RfsmPlan *plan = history->sealed_plan;
    /* A question put in mid-action dies with the process that put it. */
    const RfsmPaused *pause =
        record->pending && (live || !record->pending->live) ? record->pending : NULL;
    int64_t wakes_at = pause && live ? pause->wakes_at : 0;
    RfsmRun *run = RFSM_NEW(
        pool, RfsmRun, record, record->run,
        .status = history->outcome     ? RFSM_ENDED
                  : pause && !wakes_at ? RFSM_WAITING
                  : live               ? RFSM_RUNNING
                                       : RFSM_INTERRUPTED,
        .state = rfsm_machine_state(history->machine), .outcome = history->outcome,
        .reason = history->reason, .reason_means = reason_text(pool, history, "means"),
        .reason_next = reason_text(pool, history, "next"), .path = history->path,
        .plan = history->digest, .base = plan->base.commit, .rounds = record->rounds,
        .tests = record->gates.tests, .criteria = record->criteria,
        .findings = record->current.findings, .title = plan->order.title,
        .source_id = plan->order.source_id, .project = plan->project.root,
        .workflow = rfsm_plan_workflow_name(plan), .publication = record->publication,
        .sandbox = plan->sandbox.enabled, .open_network = plan->sandbox.open, .started = first->at,
        .worked_ms = history->worked_ms, .tokens = record->spent.tokens, .cost = record->spent.cost,
        .spending = record->spent_by_role, .error = history->error, .answer = record->answer,
        .child = plan->parent != NULL);
    add_children(pool, run, record);
    RFSM_EXTEND(pool, run->notices, record->notices);
    if (first->sealed->parent)
        run->parent = first->sealed->parent->run;
    if (pause)
        run->pending =
            RFSM_NEW(pool, RfsmPending, pause->kind, pause->digest, pause->request.message,
                     pause->request.items, pause->request.hint.value, pause->resets_at, wakes_at);
    if (record->publication)
        run->since = since_of(pool, record);
    if (record->current.tested)
        run->test_fates = record->current.tested->tests;
    if (record->candidate)
        add_change(pool, run, record->candidate);
    if (record->delivery) {
        run->branch = record->delivery->branch;
        run->commit = record->delivery->commit;
    }
    return run;
}

bool rfsm_run_is_asleep(const RfsmRun *run)
{
    return run->pending && run->pending->wakes_at;
}
