#include "tools/view/publication.h"

#include "engine/base/text.h"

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
