/* Each case is the notes of one step, and what the run's JSON then says. */

#include "states/actions/catalog.h"
#include "tests/engine/table.h"
#include "tools/view/run.h"

#define CANDIDATE(tree, files)                                                                     \
    "{'kind':'candidate','round':1,'tree':'" tree "','files':[" files "],'tests_touched':[],"      \
    "'secrets':[],'protected':[],'out_of_scope':[],'incomplete':[],'problems':[],'lfs':false},"
#define VERDICT(decision, findings)                                                                \
    "{'kind':'verdict','tree':'t','status':'" decision "','findings':[" findings "],"              \
    "'criteria':[{'id':'AC1','decision':'" decision "','evidence':'as " decision "'}]},"
#define CALL(role, tokens, cost)                                                                   \
    "{'kind':'call','role':'" role "','agent':'a','provider':'command','metered':true,'round':1,"  \
    "'ok':true,'end':'done','files':'f','spent':{'tokens':" tokens ",'cost':" cost "}},"
#define STANDING(decision, evidence)                                                               \
    "[{'decision':" decision ",'evidence':" evidence ",'id':'AC1','text':'It works.'}]"

static struct Case {
    const char *name, *notes, *key, *value;
} cases[] = {
    {"a step that has begun is a round", "", "rounds", "1"},
    {"with no candidate, the change is unknown", "", "changed", "null"},
    {"an empty change is known", CANDIDATE("t", ""), "changed", "[]"},
    {"the last candidate counts",
     CANDIDATE("s", "") CANDIDATE("t", "{'path':'a','status':'added'}"), "changed", "['a']"},
    {"with no verdict, nothing is decided", CANDIDATE("t", ""), "criteria",
     STANDING("null", "null")},
    {"the worst reviewer counts",
     VERDICT("proven", "") VERDICT("failed", "") VERDICT("unknown", ""), "criteria",
     STANDING("'failed'", "'as failed'")},
    {"a new candidate ends a verdict", VERDICT("proven", "") CANDIDATE("u", ""), "criteria",
     STANDING("null", "null")},
    {"and its findings", VERDICT("failed", "{'claim':'old'}") CANDIDATE("u", ""), "findings", "[]"},
    {"no call spends an unknown amount", "", "tokens", "null"},
    {"metered calls add up",
     CALL("writer", "5", "null") CALL("reviewer", "null", "null") CALL("writer", "2", "null"),
     "tokens", "7"},
    {"costs add up", CALL("writer", "1", "0.5") CALL("reviewer", "1", "0.25"), "cost", "0.75"},
    {"one unknown cost hides the sum", CALL("writer", "1", "null") CALL("reviewer", "1", "1"),
     "cost", "null"},
    {"but not that of another role", CALL("writer", "1", "null") CALL("reviewer", "1", "1"),
     "spending",
     "{'reviewer':{'calls':1,'cost':1,'tokens':1},'writer':{'calls':1,'cost':null,'tokens':1}}"},
    {"an unknown kind is passed over", "{'kind':'novel','text':1},{'kind':'notice','text':'n'},",
     "notices", "['n']"},
    {"a note that lacks a key", "{'kind':'delivery'},", NULL, "no rfsm wrote this delivery"},
    {"a note with an unknown word", VERDICT("splendid", ""), NULL, "cannot be 'splendid'"},
    {"spending cannot be given back", CALL("writer", "-1", "0"), NULL,
     "'tokens' must be at least 0"},
};

/* Quotes are written as ' here. */
static cJSON *parse(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    cJSON *value = cJSON_Parse(json);
    assert_non_null(value);
    return value;
}

static bool add(RfsmHistory *history, RfsmEventType type, cJSON *data, RfsmError **err)
{
    return rfsm_history_add(history, rfsm_event_new("run", history->last, type, data), err);
}

static RfsmHistory *begin_writing(void)
{
    g_autoptr(cJSON) workflow = parse(
        "{'version':1,'name':'w','initial':'a','on_error':'b','floor':{},'states':{"
        "'a':{'do':[{'action':'write','prompt':''}],'next':[{'to':'b'}]},'b':{'end':'blocked'}}}");
    const RfsmCriterion *criteria[] = {&(RfsmCriterion){"AC1", "It works."}, NULL};
    const RfsmPlan plan = {{"Title", "Text", criteria}, {"/", ""}, {"c"}, .workflow = workflow};
    g_autofree char *digest = rfsm_plan_digest(&plan);
    cJSON *sealed = parse("{'format':1}");
    rfsm_json_put(sealed, "plan", RFSM_WRITE(RfsmPlan, &plan));
    rfsm_json_put_text(sealed, "digest", digest);

    RfsmHistory *history = rfsm_history_new(&rfsm_vocabulary);
    g_autoptr(RfsmError) error = NULL;
    if (!add(history, RFSM_EVENT_SEALED, sealed, &error) ||
        !add(history, RFSM_EVENT_ENTERED, parse("{'state':'a','because':{}}"), &error) ||
        !add(history, RFSM_EVENT_STARTED, parse("{'step':'a.1.1','action':'write','name':'write'}"),
             &error))
        fail_msg("%s", error->message);
    return history;
}

static void test_case(void **state)
{
    const struct Case *c = *state;
    g_autoptr(RfsmHistory) history = begin_writing();
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(cJSON) notes = parse(rfsm_pool_printf(pool, "[%s {'kind':'last'}]", c->notes));
    for (cJSON *note = notes->child; note && !error; note = note->next) {
        rfsm_json_put_text(note, "step", "a.1.1");
        rfsm_json_put_text(note, "name", "write");
        add(history, RFSM_EVENT_NOTED, rfsm_json_copy(note), &error);
    }
    if (!c->key) {
        assert_contains(error ? error->message : NULL, c->value);
        return;
    }
    assert_null(error);
    g_autoptr(cJSON) run =
        RFSM_WRITE(RfsmRun, rfsm_run_of(pool, rfsm_record_fold(pool, history), false));
    g_autofree char *value = rfsm_json_canonical(cJSON_GetObjectItem(run, c->key));
    assert_string_equal(g_strdelimit(value, "\"", '\''), c->value);
}

int main(void)
{
    return RUN_TABLE(cases, test_case);
}
