#include "tools/view/publication.h"

#include "engine/base/text.h"
#include "states/plan/config.h"

char *rfsm_view_preview(const RfsmOutgoingNote *preview)
{
    GString *out = g_string_new(NULL);
    RFSM_EACH (item, preview->items)
        g_string_append_printf(out, "%s\n", item);
    g_string_append_printf(out, "%-10s %s\n", "Digest", preview->digest);
    return g_string_free(out, false);
}

static void append_job(GString *out, const RfsmCiJob *job)
{
    bool passed = job->status == RFSM_CI_PASSED;
    g_string_append_printf(out, "  %-8s %s%s\n",
                           job->status == RFSM_CI_NONE ? "skipped" : rfsm_ci_statuses[job->status],
                           rfsm_or(job->name, ""),
                           job->optional && !passed ? " (does not block)" : "");
    if (job->url && !passed)
        g_string_append_printf(out, "           %s\n", job->url);
    g_autofree char *log = g_strchomp(g_strdup(rfsm_or(job->log, "")));
    rfsm_text_indent(out, "    | ", "    | ", log);
}

char *rfsm_view_ci(const RfsmCiNote *ci)
{
    static const char *const endings[] = {
        [RFSM_CI_PASSED] = "CI passed",
        [RFSM_CI_FAILED] = "CI failed",
        [RFSM_CI_PENDING] = "CI has not finished",
        [RFSM_CI_ERRORED] = "CI was cancelled, or its runner broke,",
        [RFSM_CI_NONE] = "No CI has run",
    };
    GString *out = g_string_new(NULL);
    RFSM_EACH (job, ci->jobs)
        append_job(out, job);
    g_string_append_printf(out, "%s for commit %.12s.\n", endings[ci->status], ci->commit);
    if (ci->url.value)
        g_string_append_printf(out, "%s\n", ci->url.value);
    if (ci->status == RFSM_CI_FAILED)
        g_string_append_printf(out, "Next: rfsm revise %s --from-ci\n", ci->run);
    if (ci->status == RFSM_CI_PENDING)
        g_string_append_printf(out, "Next: rfsm ci %s --wait\n", ci->run);
    return g_string_free(out, false);
}

static const char *words_of_request(RfsmPool *pool, const RfsmSince *since)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(since->read_at / 1000);
    g_autofree char *when =
        time && since->unread ? g_date_time_format(time, ", as of %F %R") : NULL;
    return rfsm_pool_printf(pool, "the request %s %s%s%s",
                            g_str_equal(since->request, "open") ? "is" : "was", since->request,
                            since->left_out ? " without this commit" : "", rfsm_or(when, ""));
}

RfsmTexts rfsm_view_since(RfsmPool *pool, const RfsmRun *run)
{
    const RfsmSince *since = run->since ? run->since : &(RfsmSince){0};
    RfsmTexts lines = NULL;
    if (since->read_at)
        RFSM_APPEND(pool, lines, words_of_request(pool, since));
    const char *const facts[][3] = {
        {"the forge could not be read: ", since->unread, ""},
        {"CI's last word: ", since->ci, ""},
        {"", RFSM_OR(since->moved, false) ? since->target : NULL,
         " has moved, and the two were not tested together"},
        {"", since->landed_in, " has its work"},
        {"", since->upstream_in, " has its work"},
        {"", since->applied ? "your working folder" : NULL, " has its work"},
        {"", since->branch_gone ? "its branch" : NULL, " was deleted"},
        {"run ", since->continued_by, " goes on from it"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (facts[i][1])
            RFSM_APPEND(pool, lines,
                        rfsm_pool_printf(pool, "%s%s%s", facts[i][0], facts[i][1], facts[i][2]));
    return lines;
}

void rfsm_view_suggest(GString *out, const char *effect, const char *format, ...)
{
    g_autofree char *command = RFSM_VFORMAT(format);
    g_string_append_printf(out, "  %-29s # %s\n", command, effect);
}

static void suggest_for_request(GString *out, const RfsmRun *run, const RfsmSince *since)
{
    const char *id = run->record->plan->delivery ? run->record->plan->delivery->run : run->run;
    if (since->left_out) {
        rfsm_view_suggest(out, "open a new request for this commit", "rfsm publish %s", id);
        return;
    }
    if (rfsm_same(since->request, "closed")) {
        rfsm_view_suggest(out, "act on what was said, and reopen it",
                          "rfsm revise %s --from-comments", id);
        return;
    }
    if (rfsm_same(since->ci, rfsm_ci_statuses[RFSM_CI_FAILED]))
        rfsm_view_suggest(out, "have the writer mend what CI found", "rfsm revise %s --from-ci",
                          id);
    else if (run->publication->url && !rfsm_same(since->ci, rfsm_ci_statuses[RFSM_CI_PASSED]))
        rfsm_view_suggest(out, "see what CI says", "rfsm ci %s --wait", run->run);
    if (RFSM_OR(since->moved, false) && since->tracked_as) {
        g_autofree char *base = rfsm_config_quote(since->tracked_as);
        rfsm_view_suggest(out, "after git fetch: test the two together",
                          "rfsm recheck %s --base %s", id, base);
    }
}

bool rfsm_view_is_merged(const RfsmSince *since)
{
    return since->upstream_in || (rfsm_same(since->request, "merged") && !since->left_out);
}

bool rfsm_view_onward(GString *out, const RfsmRun *run)
{
    const RfsmSince *since = run->since ? run->since : &(RfsmSince){0};
    bool merged = rfsm_view_is_merged(since);
    bool unpublished = !run->publication && run->branch && rfsm_same(run->outcome, "success");
    if (since->continued_by && !merged) {
        rfsm_view_suggest(out, "the run that goes on from it", "rfsm status %s",
                          since->continued_by);
    } else if (run->publication && !merged) {
        suggest_for_request(out, run, since);
    } else if (unpublished && !merged) {
        if (!since->landed_in && rfsm_base_trunk(&run->record->plan->base))
            rfsm_view_suggest(out, "commit it to the branch that it started from", "rfsm land %s",
                              run->run);
        if (!since->landed_in && !since->applied)
            rfsm_view_suggest(out, "put it in your working folder", "rfsm apply %s", run->run);
        if (!since->branch_gone)
            rfsm_view_suggest(out, "push it and open a merge request", "rfsm publish %s", run->run);
    }
    if ((merged || since->landed_in) && !since->branch_gone)
        rfsm_view_suggest(out,
                          since->landed_in || since->upstream_in
                              ? "delete its branch"
                              : "after git fetch: delete its branch",
                          "rfsm clean --merged");
    return run->publication || unpublished || since->continued_by;
}
