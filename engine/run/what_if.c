/* Replay under a workflow other than the log's own: see engine/run/replay.h. The other machine gets
 * a recorded step's facts if it asks for the same step. */

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "engine/run/replay.h"

typedef struct Walk {
    RfsmReplay *replay;
    RfsmMachine *other;
    GPtrArray *unused; /* events that ended steps, which the other machine has not asked for */
    bool strict;
    int64_t at;
} Walk;

static bool was_released(const char *asset, const char *prompt)
{
    g_autofree char *digest = rfsm_text_sha256(prompt, strlen(prompt));
    g_autofree char *line = g_strconcat(digest, "  ", asset, "\n", NULL);
    return strstr(rfsm_asset_text("workflows/prompts/released.txt"), line);
}

/* A built-in prompt changes from release to release. It stands for that of any other or, unless the
 * walk is strict, for whichever the run had. */
static bool is_same_step(const Walk *walk, const RfsmStep *wanted, const RfsmStep *taken)
{
    if (wanted->action != taken->action || !g_str_equal(wanted->name, taken->name))
        return false;
    g_autoptr(cJSON) left = rfsm_json_copy(wanted->params);
    g_autoptr(cJSON) right = rfsm_json_copy(taken->params);
    const char *prompt = wanted->action->prompt;
    if (prompt && rfsm_json_is(left, "prompt", rfsm_asset_text(prompt)) &&
        (!walk->strict || was_released(prompt, rfsm_json_text_or(right, "prompt", "")))) {
        cJSON_DeleteItemFromObjectCaseSensitive(left, "prompt");
        cJSON_DeleteItemFromObjectCaseSensitive(right, "prompt");
    }
    return cJSON_Compare(left, right, true);
}

static bool hand_over_one(Walk *walk)
{
    RfsmDue due = rfsm_machine_due(walk->other);
    RFSM_EACH (step, due.kind == RFSM_DUE_STEPS ? due.steps : NULL)
        for (guint k = 0; k < walk->unused->len; k++) {
            const RfsmEvent *event = walk->unused->pdata[k];
            if (!is_same_step(walk, step, event->step))
                continue;
            if (!event->reported || !rfsm_machine_recall(walk->other, step, event->reported->facts))
                rfsm_machine_fail(walk->other, event->failed ? event->failed->reason : NULL);
            g_ptr_array_remove_index(walk->unused, k);
            return true;
        }
    return false;
}

/* "row testing.1: tests.status == passed; tests.status is none" */
static char *explain(RfsmMachine *machine, RfsmMove move)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s%s", move.row ? "row " : "",
                    rfsm_or(move.row, rfsm_or(move.reason, "its initial state")));
    if (move.guard)
        g_string_append_printf(text, ": %s", move.guard);
    g_autoptr(cJSON) values = rfsm_machine_explain(machine);
    RFSM_JSON_EACH (value, values) {
        g_autofree char *json = rfsm_json_canonical(value);
        g_string_append_printf(text, "%s %s is %s", value == values->child ? ";" : ",",
                               value->string, cJSON_IsNull(value) ? "not recorded" : json);
    }
    return g_string_free(text, FALSE);
}

/* Says what the other workflow would do at a point where the run did `what`. */
static bool differ(Walk *walk, const char *what, const char *name)
{
    RfsmDue due = rfsm_machine_due(walk->other);
    if (due.kind == RFSM_DUE_END)
        return rfsm_replay_diverge(walk->replay, "decision", walk->at,
                                   "the run %s '%s', where this workflow ends as %s", what, name,
                                   due.outcome);
    if (due.kind == RFSM_DUE_STEPS)
        return rfsm_replay_diverge(
            walk->replay, "unrecorded", walk->at,
            "in '%s' this workflow needs the facts of its step '%s', which were never recorded; "
            "the run %s '%s'",
            rfsm_machine_state(walk->other), due.steps[0]->name, what, name);
    g_autofree char *why = explain(walk->other, due.move);
    bool absent = !due.move.row && g_strcmp0(due.move.reason, "absent_fact") == 0;
    return rfsm_replay_diverge(walk->replay, absent ? "unrecorded" : "decision", walk->at,
                               "the run %s '%s', where this workflow goes to '%s' (%s)", what, name,
                               due.move.to, why);
}

static bool follow_step(Walk *walk, const RfsmEvent *event)
{
    g_ptr_array_add(walk->unused, (void *)event);
    while (hand_over_one(walk))
        continue;
    return !walk->strict || !walk->unused->len || differ(walk, "took the step", event->step->name);
}

static bool follow_move(Walk *walk, const char *state)
{
    RfsmDue due = rfsm_machine_due(walk->other);
    if (due.kind != RFSM_DUE_MOVE || !g_str_equal(state, due.move.to))
        return differ(walk, "went to", state);
    rfsm_machine_move(walk->other);
    g_ptr_array_set_size(walk->unused, 0);
    return true;
}

static bool follow(Walk *walk, const RfsmEvent *event)
{
    if (event->entered)
        return follow_move(walk, event->entered->state);
    if (event->reported || event->failed)
        return follow_step(walk, event);
    if (event->stopped)
        rfsm_machine_stop(walk->other);
    if (!event->ended)
        return true;
    RfsmDue due = rfsm_machine_due(walk->other);
    return (due.kind == RFSM_DUE_END && g_str_equal(event->ended->outcome, due.outcome)) ||
           differ(walk, "ended as", event->ended->outcome);
}

static bool walk_both(RfsmReplay *replay, const RfsmWorkflow *workflow, int64_t last, bool strict)
{
    const RfsmHistory *history = replay->history;
    if (!history->workflow)
        return false;
    g_autoptr(RfsmMachine) other = rfsm_history_start(history, workflow);
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    Walk walk = {replay, other, unused, strict};
    for (walk.at = 1; walk.at <= last; walk.at++) {
        if (!follow(&walk, history->events[walk.at - 1]))
            return false;
        if (walk.at == history->exhausted_at)
            rfsm_machine_exhaust(other);
    }
    return !replay->diverged;
}

bool rfsm_replay_what_if(RfsmReplay *replay, const RfsmWorkflow *workflow)
{
    return walk_both(replay, workflow, replay->history->count, false);
}

bool rfsm_replay_hold_to(RfsmReplay *replay, const RfsmWorkflow *workflow, int64_t last)
{
    return walk_both(replay, workflow, last, true);
}
