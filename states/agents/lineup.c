#include "states/agents/lineup.h"

#include "states/agents/agent_call.h"
#include "states/agents/step_agents.h"
#include "states/record/cast.h"
#include "states/record/shifts.h"

/* A program takes minutes to give up, so one that has is not asked first for a while. */
enum { REST_MS = 10 * 60 * 1000 };

/* What puts an agent back in the line. These add up. */
enum { PARTIAL = 1, RESTING = 2, RANKS = 4 };

static bool is_resting(RfsmCall *call, const RfsmAgent *agent)
{
    const RfsmCallNote *last = NULL;
    RFSM_EACH (note, rfsm_call_record(call)->calls)
        if (g_str_equal(note->agent, agent->name) && rfsm_same(note->model, agent->model))
            last = note;
    if (!last || !rfsm_shifts_is_refusal(last))
        return false;
    int64_t until =
        last->resets_at ? last->resets_at : rfsm_call_time_of(call, &last->note) + REST_MS;
    return g_get_real_time() / 1000 < until;
}

static bool is_partial(RfsmCall *call, const RfsmAgent *agent, const RfsmAgent *usual, bool writes)
{
    return !writes && rfsm_shifts_is_partial(rfsm_call_pool(call), rfsm_call_record(call), agent,
                                             agent != usual);
}

static const RfsmAgent *const *line_up(RfsmCall *call, const RfsmAgent *usual, bool writes)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmAgent *const *ranks[RANKS] = {0}, *const *line = NULL;
    RFSM_EACH (agent, rfsm_cast_lineup(pool, rfsm_call_plan(call), usual)) {
        int rank = (is_resting(call, agent) ? RESTING : 0) +
                   (is_partial(call, agent, usual, writes) ? PARTIAL : 0);
        RFSM_APPEND(pool, ranks[rank], agent);
    }
    for (int rank = 0; rank < RANKS; rank++)
        RFSM_EXTEND(pool, line, ranks[rank]);
    return line;
}

static bool tell_once(RfsmCall *call, const char *start, const char *more, RfsmError **err)
{
    return rfsm_record_has_told(rfsm_call_record(call), start) ||
           rfsm_call_notice(call, err, "%s%s%s", start, more ? " " : "", rfsm_or(more, ""));
}

/* `cause` is what kept the step's own agent from it, or NULL. */
static bool tell_who(RfsmCall *call, const RfsmAgent *agent, const RfsmAgent *usual, bool writes,
                     const char *cause, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const char *relief = rfsm_pool_printf(pool, "%s has taken over from %s as the %s.", agent->name,
                                          usual->name, writes ? "writer" : "reviewer");
    const char *kinship = rfsm_pool_printf(
        pool, "The reviewer, %s, has judged its own vendor's work, in a fresh conversation.",
        agent->name);
    return (agent == usual || tell_once(call, relief, cause, err)) &&
           (!is_partial(call, agent, usual, writes) || tell_once(call, kinship, NULL, err));
}

/* One that states no time may be back at once. */
static bool ends_sooner(const RfsmSetback *one, const RfsmSetback *other)
{
    return one->passing && (!other->passing || one->resets_at < other->resets_at);
}

static RfsmEnding pause_for(RfsmCall *call, const RfsmSetback *const *setbacks)
{
    const RfsmSetback *first = setbacks[0];
    g_autoptr(GString) message = g_string_new(NULL);
    RFSM_EACH (setback, setbacks) {
        first = ends_sooner(setback, first) ? setback : first;
        g_string_append_printf(message, "%s%s", message->len ? "\n" : "", setback->message);
    }
    return first->passing && rfsm_agent_call_can_afford(call)
               ? rfsm_call_pause_awhile(call, first->kind, message->str, first->hint,
                                        first->resets_at)
               : rfsm_call_pause(call, first->kind, message->str, first->hint);
}

RfsmEnding rfsm_lineup_call(RfsmCall *call, bool writes, RfsmAttempt *attempt, void *user,
                            RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmAgent *usual =
        rfsm_step_agent(pool, rfsm_call_plan(call), rfsm_call_params(call), writes, err);
    if (!usual)
        return RFSM_FAILED;
    const RfsmSetback *const *setbacks = NULL;
    const char *cause =
        is_partial(call, usual, usual, writes) ? "That one's vendor has written." : NULL;
    RFSM_EACH (agent, line_up(call, usual, writes)) {
        /* Some programs cannot be stopped in mid-call, so none is begun on a spent budget. */
        if (setbacks && !rfsm_agent_call_can_afford(call))
            break;
        RfsmSetback *setback = RFSM_NEW(pool, RfsmSetback, 0);
        RfsmEnding ending = attempt(agent, agent == usual ? NULL : usual->name, setback, user, err);
        if (ending == RFSM_REPORTED && !tell_who(call, agent, usual, writes, cause, err))
            return RFSM_FAILED;
        if (ending != RFSM_PAUSED)
            return ending;
        cause = agent == usual ? setback->message : cause;
        RFSM_APPEND(pool, setbacks, setback);
    }
    return pause_for(call, setbacks);
}
