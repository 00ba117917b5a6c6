/* rfsm_page_rounds() of tools/view/page.h. */

#include "engine/base/text.h"
#include "engine/workflow/defaults.h"
#include "tools/view/html.h"
#include "tools/view/page.h"

enum { REPLY_BYTES = 3000 };

/* The events from one step that writes to the next. */
typedef struct Round {
    const RfsmPage *page;
    const RfsmRecord *record;
    const RfsmEvent *const *first, *const *end;
    size_t candidates; /* how many have come before */
} Round;

static void tell_call(GString *out, const RfsmCallNote *call)
{
    const char *role = rfsm_agent_role_names[call->role];
    if (call->in_place_of)
        rfsm_html(out, "<p>The %s was %s, in place of %s.</p>", role, call->agent,
                  call->in_place_of);
    if (!call->ok)
        rfsm_html(out, "<p class=\"warning prose\">The %s, %s, did not finish: %s</p>", role,
                  call->agent, rfsm_or(call->problem, ""));
    const char *words = !call->ok && *rfsm_or(call->errors, "") ? call->errors
                        : call->role == RFSM_AGENT_WRITER       ? call->reply
                                                                : NULL;
    g_autofree char *shown = rfsm_text_excerpt(words, -1, REPLY_BYTES);
    if (*g_strstrip(shown))
        rfsm_html(out,
                  "<details><summary class=\"soft\">What %s said</summary><pre>%s</pre></details>",
                  call->agent, shown);
    rfsm_page_hosts(out, call->hosts);
}

const char *rfsm_page_tree_before(const RfsmRecord *record, size_t place)
{
    const RfsmPlan *plan = record->plan;
    size_t count = RFSM_COUNT(record->candidates);
    if (place >= count || (count == 1 && (!plan->revision || rfsm_plan_is_recheck(plan))))
        return NULL;
    return place ? record->candidates[place - 1]->tree : rfsm_or(plan->start, plan->base.commit);
}

static void tell_candidate(GString *out, Round *round, const RfsmCandidateNote *candidate)
{
    const RfsmRecord *record = round->record;
    size_t place = round->candidates++;
    rfsm_change_size(g_string_append(out, "<p>It left "), candidate);
    g_string_append(out, " from the base.</p>");
    if (candidate != record->candidate)
        rfsm_change_gates(out, candidate, true);
    const char *before = rfsm_page_tree_before(record, place);
    if (!before)
        return;
    g_string_append(out, "<details class=\"round\"");
    if (round->page->live)
        rfsm_html(out, " id=\"round-%zu\" data-from=\"%s\" data-to=\"%s\"", place, before,
                  candidate->tree);
    g_string_append(out, "><summary class=\"soft\">What it changed in this round</summary><div>");
    if (!round->page->live)
        rfsm_change_files(out, round->page->rounds[place], false);
    g_string_append(out, "</div></details>");
}

static void tell_verdict(GString *out, const Round *round, const RfsmVerdictNote *verdict)
{
    rfsm_html(out, "<p><b>%s</b> ", verdict->note.name);
    rfsm_html_badge(out, rfsm_decision_names[verdict->status]);
    g_string_append(out, verdict->recalled ? " as it was for this tree before</p>" : "</p>");
    /* The rest of the latest stands at the top of the page. */
    if (verdict->note.seq > round->record->candidate->note.seq)
        return;
    RFSM_EACH (judged, verdict->criteria)
        if (judged->decision != RFSM_DECIDED_PROVEN)
            rfsm_page_judgement(out, judged, judged->id);
    RFSM_EACH (finding, verdict->findings)
        rfsm_change_finding(out, finding, true, NULL);
}

static void tell_note(GString *out, Round *round, const RfsmNote *note)
{
#define AS(T) RFSM_NOTE_AS(T, note)
    const RfsmCommandNote *command = AS(RfsmCommandNote);
    if (AS(RfsmCallNote)) {
        tell_call(out, AS(RfsmCallNote));
    } else if (AS(RfsmCandidateNote)) {
        tell_candidate(out, round, AS(RfsmCandidateNote));
    } else if (command && !command->ok && command->purpose != RFSM_PURPOSE_BASELINE &&
               !rfsm_record_is_detour(round->record, command)) {
        rfsm_page_command(out, round->record, command, false);
    } else if (AS(RfsmTestedNote)) {
        rfsm_html_badge(g_string_append(out, "<p><b>tests</b> "),
                        rfsm_test_status_names[AS(RfsmTestedNote)->status]);
        rfsm_page_fates(g_string_append(out, "</p>"), AS(RfsmTestedNote));
    } else if (AS(RfsmVerdictNote) && round->record->candidate) {
        tell_verdict(out, round, AS(RfsmVerdictNote));
    } else if (AS(RfsmSteer)) {
        rfsm_html(out, "<blockquote class=\"prose\"><b>%s:</b> %s</blockquote>",
                  rfsm_or(AS(RfsmSteer)->who.by, "A person"), AS(RfsmSteer)->text);
    } else if (AS(RfsmCiNote)) {
        rfsm_html_badge(g_string_append(out, "<p><b>CI</b> "),
                        rfsm_ci_statuses[AS(RfsmCiNote)->status]);
        g_string_append(out, "</p>");
    }
}

/* What a fact says against a round, if it has that value or, with none, is above 0. */
static const struct {
    const char *action, *fact, *value, *words;
    bool on_base;
} objections[] = {
    {"writer", "ok", "false", "the writer did not finish"},
    {"change", "files", "0", "nothing was changed"},
    {"change", "complete", "false", "the change could not be read whole"},
    {"change", "secrets", NULL, "the change held a secret"},
    {"change", "out_of_scope", NULL, "the change went outside the scope"},
    {"tests", "status", "\"failed\"", "the tests failed"},
    {"tests", "status", "\"passed\"", "its tests pass without the change", .on_base = true},
    {"review", "status", "\"failed\"", "the reviewer failed a criterion"},
    {"review", "serious", NULL, "the reviewer found a serious fault"},
    {"confirm", "sent_back", NULL, "a person sent it back"},
    {"ci", "status", "\"failed\"", "CI failed"},
    {NULL, "ok", "false", "a check failed"},
};

static void add_objections(RfsmPool *pool, RfsmTexts *causes, const RfsmEvent *event)
{
    for (size_t i = 0; i < G_N_ELEMENTS(objections); i++) {
        const cJSON *fact = rfsm_json_get(event->reported->facts, objections[i].fact);
        g_autofree char *value = fact ? rfsm_json_canonical(fact) : NULL;
        if (fact && rfsm_same(event->step->action->prefix, objections[i].action) &&
            rfsm_json_is(event->step->params, "on", "base") == objections[i].on_base &&
            (objections[i].value ? g_str_equal(value, objections[i].value)
                                 : fact->valuedouble > 0) &&
            !rfsm_texts_have(*causes, objections[i].words))
            RFSM_APPEND(pool, *causes, objections[i].words);
    }
}

/* By the row that led on: its reason, or what the state that it left has found, or its guard. */
static void tell_why(GString *out, const Round *round)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmEntered *move = NULL;
    RfsmTexts causes = NULL, found = NULL;
    for (const RfsmEvent *const *at = round->first; at < round->end; at++) {
        if ((*at)->reported)
            add_objections(pool, &found, *at);
        if ((*at)->entered) {
            move = (*at)->entered;
            causes = g_steal_pointer(&found);
        }
    }
    const char *reason = move && move->reason ? rfsm_reason_text(round->record->plan->workflow,
                                                                 move->reason, "means")
                                              : NULL;
    g_autofree char *listed = rfsm_texts_join(causes, ", and ");
    if (reason || causes)
        rfsm_html(out, "<p class=\"why\">It went back because %s.</p>", rfsm_or(reason, listed));
    else if (move)
        rfsm_html(out, "<p class=\"why\">It went on to %s: <code>%s</code></p>", move->state,
                  rfsm_or(move->guard, "as it always does"));
}

static bool starts_round(const RfsmEvent *event)
{
    return event->started && event->step->action->shape.round;
}

void rfsm_page_rounds(GString *out, const RfsmPage *page)
{
    const RfsmRecord *record = page->work->record;
    Round round = {page, record, record->history->events};
    while (*round.first && !starts_round(*round.first))
        round.candidates += RFSM_NOTE_AS(RfsmCandidateNote, (*round.first++)->note) != NULL;
    if (!*round.first || !record->rounds)
        return;
    g_string_append(out, "<section id=\"rounds\"><h2>Round by round</h2><ol class=\"rounds\">");
    for (int number = 1; *round.first; round.first = round.end, number++) {
        rfsm_html(out, "<li><h3>Round %d</h3>", number);
        for (round.end = round.first + 1; *round.end && !starts_round(*round.end); round.end++)
            if ((*round.end)->note)
                tell_note(out, &round, (*round.end)->note);
        if (*round.end)
            tell_why(out, &round);
        g_string_append(out, "</li>\n");
    }
    g_string_append(out, "</ol></section>\n");
}
