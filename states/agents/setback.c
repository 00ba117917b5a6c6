#include "states/agents/setback.h"

#include "adapters/agents/provider.h"
#include "adapters/agents/reset.h"
#include "engine/base/text.h"
#include "states/record/words.h"
#include "states/sandbox/reach.h"

enum { COMPLAINT_BYTES = 400 };

/* Any program can be a `command` agent, and tells of its limit on standard error. */
static const char *complaint_of(const RfsmCallNote *call)
{
    bool own = call->end == RFSM_END_RATE_LIMITED && g_str_equal(call->provider, "command") &&
               *rfsm_or(call->errors, "");
    return own ? call->errors : rfsm_or(call->problem, "");
}

int64_t rfsm_setback_reset(const RfsmPlan *plan, const RfsmCallNote *call)
{
    int64_t now = g_get_real_time() / 1000;
    if (call->end != RFSM_END_RATE_LIMITED)
        return 0;
    if (call->resets_at > now)
        return call->resets_at;
    /* Another machine's clock may be in any zone. */
    bool away = call->role == RFSM_AGENT_WRITER && rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER);
    g_autoptr(GTimeZone) zone = away ? NULL : g_time_zone_new_local();
    return rfsm_reset_read(complaint_of(call), now, zone);
}

/* Its `message` is only what the agent does. */
static RfsmSetback classify(RfsmPool *pool, const RfsmAgent *agent, const RfsmCallNote *call)
{
    const char *reset = call->resets_at
                            ? rfsm_pool_printf(pool, "it resets at %s; no round is spent",
                                               rfsm_words_of_time(pool, call->resets_at))
                            : "it has not said when that resets; no round is spent";
    switch (call->end) {
    case RFSM_END_RATE_LIMITED:
        return (RfsmSetback){"rate_limit", "has met a rate or usage limit", reset, .passing = true,
                             call->resets_at};
    case RFSM_END_LOGGED_OUT:
        return (RfsmSetback){
            "login", "is not logged in",
            rfsm_pool_printf(pool, "%s; then resume", rfsm_provider_of(agent)->sign_in)};
    case RFSM_END_NO_MODEL:
        return (RfsmSetback){"model", "cannot use its model",
                             "check the model's name and your gateway; then resume, or start a "
                             "new run with another model"};
    default:
        return (RfsmSetback){"outage", "cannot reach its model",
                             "check the network, the proxy and the vendor's status; then resume",
                             .passing = true};
    }
}

RfsmSetback rfsm_setback_of(RfsmPool *pool, const RfsmAgent *agent, const RfsmCallNote *call,
                            const char *hidden)
{
    RfsmSetback setback = classify(pool, agent, call);
    const char *advice = rfsm_reach_advise(pool, call->hosts, agent->name, false);
    if (advice && call->end != RFSM_END_RATE_LIMITED)
        setback.hint = agent->metered ? rfsm_pool_printf(pool, "%s. Also, %s", setback.hint, advice)
                                      : rfsm_pool_printf(pool, "%s; then resume", advice);
    if (hidden) {
        setback.message = "has missed a file";
        setback.hint =
            rfsm_pool_printf(pool, "%s; then start a new run, or resume to go on without", hidden);
    }
    g_autofree char *complaint = rfsm_text_excerpt(complaint_of(call), -1, COMPLAINT_BYTES);
    setback.message =
        rfsm_pool_printf(pool, "The %s, %s, %s: %s", rfsm_agent_role_names[call->role], agent->name,
                         setback.message, complaint);
    return setback;
}
