/* What a call comes to: its end, the policy that was seen to hold, and what it spent. */

#include "adapters/agents/provider.h"

const char *const rfsm_end_names[] = {
    [RFSM_END_FAILED] = "failed",
    [RFSM_END_DONE] = "done",
    [RFSM_END_TIMED_OUT] = "timed_out",
    [RFSM_END_OVERSPENT] = "overspent",
    [RFSM_END_MISMATCH] = "policy_unsatisfied",
    [RFSM_END_RATE_LIMITED] = "rate_limited",
    [RFSM_END_LOGGED_OUT] = "logged_out",
    [RFSM_END_OUTAGE] = "outage",
    [RFSM_END_NO_MODEL] = "model_missing",
    [RFSM_END_INTERRUPTED] = "interrupted",
    NULL,
};

void rfsm_talk_end(RfsmTalk *talk, RfsmEnd end, const char *format, ...)
{
    if (talk->answer->problem)
        return;
    talk->answer->problem = RFSM_VFORMAT(format);
    talk->answer->end = end;
}

void rfsm_talk_reply(RfsmTalk *talk, const char *text)
{
    g_free(talk->answer->reply);
    talk->answer->reply = g_strdup(text);
}

void rfsm_talk_session(RfsmTalk *talk, const char *id)
{
    /* It comes back as an argument. */
    if (!id || !g_regex_match_simple("^\\w[\\w-]{0,99}\\z", id, 0, 0))
        return;
    g_free(talk->answer->session);
    talk->answer->session = g_strdup(id);
}

void rfsm_talk_claim(RfsmTalk *talk, const char *setting, const char *value, RfsmLevel level)
{
    static const char *const levels[] = {"requested", "encoded", "verified"};
    if (!value)
        return;
    cJSON *claim = cJSON_CreateObject();
    rfsm_json_put_text(claim, "value", value);
    rfsm_json_put_text(claim, "level", levels[level]);
    rfsm_json_put(talk->answer->policy, setting, claim);
}

void rfsm_talk_claim_list(RfsmTalk *talk, const char *setting, RfsmTexts list)
{
    g_autofree char *value = rfsm_texts_join(list, ",");
    rfsm_talk_claim(talk, setting, *value ? value : NULL, RFSM_ENCODED);
}

void rfsm_talk_expect_servers(RfsmTalk *talk, const cJSON *started)
{
    if (!cJSON_IsArray(started)) {
        rfsm_talk_end(talk, RFSM_END_MISMATCH, "the program does not list its MCP servers");
        return;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    RFSM_JSON_EACH (server, started) {
        const char *name = rfsm_json_text_or(server, "name", "?");
        if (rfsm_json_is(server, "status", "disabled"))
            continue;
        if (!cJSON_GetObjectItemCaseSensitive(talk->place.servers, name))
            rfsm_talk_end(talk, RFSM_END_MISMATCH,
                          "it has the MCP server %s, which was not offered", name);
        g_string_append_printf(names, "%s%s", names->len ? "," : "", name);
    }
    rfsm_talk_claim(talk, "mcp_servers", names->len ? names->str : "none", RFSM_VERIFIED);
}

void rfsm_talk_expect(RfsmTalk *talk, const char *setting, const char *wanted, const char *seen)
{
    if (!wanted || g_strcmp0(wanted, seen) == 0) {
        rfsm_talk_claim(talk, setting, seen, RFSM_VERIFIED);
        return;
    }
    rfsm_talk_end(talk, RFSM_END_MISMATCH, "%s must be %s, but the program reports %s", setting,
                  wanted, seen ? seen : "none");
    rfsm_talk_claim(talk, setting, wanted, RFSM_REQUESTED);
}

int64_t rfsm_usage_tokens(const RfsmUsage *usage)
{
    return usage->input + usage->output + usage->cache_write;
}

const RfsmField RFSM_TABLE(RfsmUsage)[] = {
    RFSM_KEY(RfsmUsage, input, INT, "What was not cached."),
    RFSM_KEY(RfsmUsage, output, INT, "What it wrote."),
    RFSM_KEY(RfsmUsage, cache_read, INT, "What was cached."),
    RFSM_KEY(RfsmUsage, cache_write, INT, "What was put in the cache."),
    {0},
};

static int64_t plausible(int64_t count)
{
    return CLAMP(count, 0, INT64_C(1) << 48);
}

RfsmUsage rfsm_usage_add(RfsmUsage one, RfsmUsage other)
{
    return (RfsmUsage){
        plausible(one.input) + plausible(other.input),
        plausible(one.output) + plausible(other.output),
        plausible(one.cache_read) + plausible(other.cache_read),
        plausible(one.cache_write) + plausible(other.cache_write),
    };
}

RfsmUsage rfsm_usage_split(int64_t input, int64_t output, int64_t cache_read, int64_t cache_write)
{
    int64_t fresh = plausible(input) - plausible(cache_read) - plausible(cache_write);
    return rfsm_usage_add((RfsmUsage){fresh, output, cache_read, cache_write}, (RfsmUsage){0});
}

void rfsm_talk_count(RfsmTalk *talk, RfsmUsage usage)
{
    talk->answer->counted = true;
    talk->answer->usage = rfsm_usage_add(usage, (RfsmUsage){0});
}

void rfsm_talk_total(RfsmTalk *talk, RfsmUsage total)
{
    const cJSON *earlier = rfsm_json_get(talk->task->totals, "usage");
    RfsmUsage since = {
        total.input - rfsm_json_int(earlier, "input", 0),
        total.output - rfsm_json_int(earlier, "output", 0),
        total.cache_read - rfsm_json_int(earlier, "cache_read", 0),
        total.cache_write - rfsm_json_int(earlier, "cache_write", 0),
    };
    /* A total that fell was begun again. */
    rfsm_talk_count(talk, since.input < 0 || since.output < 0 ? total : since);
    rfsm_json_put(talk->answer->totals, "usage", RFSM_WRITE(RfsmUsage, &total));
}

void rfsm_talk_total_cost(RfsmTalk *talk, double total)
{
    if (!(total >= 0 && total < 1e9))
        return;
    double earlier = rfsm_json_number(talk->task->totals, "cost", 0);
    talk->answer->priced = true;
    talk->answer->cost = total < earlier ? total : total - earlier;
    rfsm_json_put(talk->answer->totals, "cost", cJSON_CreateNumber(total));
}

void rfsm_answer_clear(RfsmAnswer *answer)
{
    g_free(answer->problem);
    g_free(answer->reply);
    g_free(answer->errors);
    g_free(answer->session);
    cJSON_Delete(answer->policy);
    cJSON_Delete(answer->totals);
    *answer = (RfsmAnswer){0};
}
