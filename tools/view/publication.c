#include "tools/view/publication.h"

char *rfsm_view_preview(const cJSON *preview)
{
    GString *out = g_string_new(NULL);
    RFSM_JSON_EACH (item, rfsm_json_get(preview, "items"))
        g_string_append_printf(out, "%s\n", item->valuestring);
    g_string_append_printf(out, "%-10s %s\n", "Digest", rfsm_json_text(preview, "digest"));
    return g_string_free(out, false);
}

static void append_job(GString *out, const cJSON *job)
{
    bool passed = rfsm_json_is(job, "status", "passed");
    const char *status = rfsm_json_text(job, "status"), *url = rfsm_json_text(job, "url");
    g_string_append_printf(out, "  %-8s %s%s\n", g_str_equal(status, "none") ? "skipped" : status,
                           rfsm_json_text_or(job, "name", ""),
                           rfsm_json_true(job, "optional") && !passed ? " (does not block)" : "");
    if (url && !passed)
        g_string_append_printf(out, "           %s\n", url);
    g_autofree char *log = g_strchomp(g_strdup(rfsm_json_text_or(job, "log", "")));
    g_auto(GStrv) lines = g_strsplit_set(log, "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "    | %s\n", *line);
}

char *rfsm_view_ci(const cJSON *ci)
{
    static const struct {
        const char *status, *words, *command, *flag;
    } endings[] = {
        {"passed", "CI passed"},
        {"failed", "CI failed", "revise", "--from-ci"},
        {"pending", "CI has not finished", "ci", "--wait"},
        {"errored", "CI was cancelled, or its runner broke,"},
        {"none", "No CI has run"},
    };
    size_t at = 0;
    while (at + 1 < G_N_ELEMENTS(endings) && !rfsm_json_is(ci, "status", endings[at].status))
        at++;
    GString *out = g_string_new(NULL);
    RFSM_JSON_EACH (job, rfsm_json_get(ci, "jobs"))
        append_job(out, job);
    g_string_append_printf(out, "%s for commit %.12s.\n", endings[at].words,
                           rfsm_json_text(ci, "commit"));
    if (rfsm_json_text(ci, "url"))
        g_string_append_printf(out, "%s\n", rfsm_json_text(ci, "url"));
    if (endings[at].command)
        g_string_append_printf(out, "Next: rfsm %s %s %s\n", endings[at].command,
                               rfsm_json_text(ci, "run"), endings[at].flag);
    return g_string_free(out, false);
}
