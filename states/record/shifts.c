#include "states/record/shifts.h"

#include "engine/base/text.h"

enum { NAME_WIDTH = 100 };

bool rfsm_shifts_is_refusal(const RfsmCallNote *call)
{
    return call->end >= RFSM_END_RATE_LIMITED && call->end != RFSM_END_INTERRUPTED;
}

bool rfsm_shifts_is_idle(const RfsmCallNote *call)
{
    return rfsm_shifts_is_refusal(call) && !RFSM_OR(call->spent.tokens, 0);
}

/* A writer that reports no tokens may have changed files before it was refused. */
static bool has_worked(const RfsmCallNote *call)
{
    return !rfsm_shifts_is_refusal(call) ||
           (call->role == RFSM_AGENT_WRITER && (!call->metered || !rfsm_shifts_is_idle(call)));
}

static RfsmShift shift_of(const RfsmCallNote *call)
{
    return (RfsmShift){call->role, call->agent, call->in_place_of};
}

static bool is_same(RfsmShift one, const RfsmShift *other)
{
    return one.role == other->role && g_str_equal(one.agent, other->agent) &&
           rfsm_same(one.in_place_of, other->in_place_of);
}

static bool has(const RfsmShift *const *shifts, RfsmShift wanted)
{
    RFSM_EACH (shift, shifts)
        if (is_same(wanted, shift))
            return true;
    return false;
}

const RfsmShift *const *rfsm_shifts_of(RfsmPool *pool, const RfsmRecord *record)
{
    if (!record->plan->fallbacks)
        return NULL;
    const RfsmShift *const *shifts = NULL;
    RFSM_EACH (child, record->children)
        RFSM_EACH (shift, child->shifts)
            if (!has(shifts, *shift))
                RFSM_APPEND(pool, shifts, shift);
    RFSM_EACH (call, record->calls) {
        const RfsmShift shift = shift_of(call);
        if (has_worked(call) && !has(shifts, shift))
            RFSM_APPEND(pool, shifts, RFSM_COPY(pool, RfsmShift, &shift));
    }
    return shifts;
}

/* "rounds 1, 2; run abc". */
static const char *occasions(RfsmPool *pool, const RfsmRecord *record, const RfsmShift *shift)
{
    RfsmTexts rounds = NULL, runs = NULL;
    RFSM_EACH (call, record->calls) {
        const char *round = rfsm_pool_printf(pool, "%d", (int)call->round);
        if (has_worked(call) && is_same(shift_of(call), shift) && !rfsm_texts_have(rounds, round))
            RFSM_APPEND(pool, rounds, round);
    }
    RFSM_EACH (child, record->children)
        if (has(child->shifts, *shift))
            RFSM_APPEND(pool, runs, child->run);
    GString *out = g_string_new(NULL);
    g_autofree char *own = rfsm_texts_join(rounds, ", "), *others = rfsm_texts_join(runs, ", ");
    if (rounds)
        g_string_append_printf(out, "round%s %s", rounds[1] ? "s" : "", own);
    if (runs)
        g_string_append_printf(out, "%schild run%s %s", rounds ? "; " : "", runs[1] ? "s" : "",
                               others);
    return rfsm_pool_text(pool, g_string_free(out, false));
}

RfsmTexts rfsm_shifts_words(RfsmPool *pool, const RfsmRecord *record, RfsmAgentRole role)
{
    RfsmTexts lines = RFSM_EMPTY;
    bool taken_over = false;
    RFSM_EACH (shift, rfsm_shifts_of(pool, record)) {
        taken_over |= shift->in_place_of != NULL;
        g_autofree char *agent = rfsm_text_line(shift->agent, NAME_WIDTH);
        g_autofree char *usual = rfsm_text_line(shift->in_place_of, NAME_WIDTH);
        if (shift->role == role)
            RFSM_APPEND(pool, lines,
                        rfsm_pool_printf(pool, "%s%s%s (%s)", agent, *usual ? " in place of " : "",
                                         usual, occasions(pool, record, shift)));
    }
    return taken_over ? lines : NULL;
}

const char *rfsm_shifts_trailers(RfsmPool *pool, const RfsmRecord *record)
{
    GString *out = g_string_new(NULL);
    RFSM_EACH (line, rfsm_shifts_words(pool, record, RFSM_AGENT_WRITER))
        g_string_append_printf(out, "Rfsm-Writer: %s\n", line);
    RFSM_EACH (line, rfsm_shifts_words(pool, record, RFSM_AGENT_REVIEWER))
        g_string_append_printf(out, "Rfsm-Reviewer: %s\n", line);
    return rfsm_pool_text(pool, g_string_free(out, false));
}

static const char *vendor_of(const RfsmPlan *plan, const char *name)
{
    const RfsmAgent *const *known[] = {plan->fallbacks, plan->agents,
                                       (const RfsmAgent *const[]){plan->writer, NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        RFSM_EACH (agent, known[i])
            if (g_str_equal(agent->name, name))
                return agent->vendor;
    return NULL;
}

bool rfsm_shifts_is_partial(RfsmPool *pool, const RfsmRecord *record, const RfsmAgent *reviewer,
                            bool stands_in)
{
    RFSM_EACH (shift, rfsm_shifts_of(pool, record))
        if (shift->role == RFSM_AGENT_WRITER && (stands_in || shift->in_place_of) &&
            rfsm_same(vendor_of(record->plan, shift->agent), reviewer->vendor))
            return true;
    return false;
}
