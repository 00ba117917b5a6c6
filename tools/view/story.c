#include "tools/view/story.h"

#include "engine/base/text.h"
#include "states/actions/catalog.h"
#include "states/record/traits.h"

typedef struct Telling {
    GString *out;
    const cJSON *data;
    bool fully;
} Telling;

#define say(telling, ...) g_string_append_printf((telling)->out, __VA_ARGS__)

static const char *text_of(const Telling *t, const char *path)
{
    return rfsm_json_text_or(t->data, path, "?");
}

/* "a = 1, b = passed" */
static void tell_values(const Telling *t, const cJSON *values)
{
    RFSM_JSON_EACH (value, values) {
        g_autofree char *json = cJSON_IsArray(value)
                                    ? g_strdup_printf("[%d]", cJSON_GetArraySize(value))
                                    : rfsm_json_canonical(value);
        g_autofree char *shown =
            rfsm_text_line(cJSON_IsString(value) ? value->valuestring : json, 60);
        say(t, "%s = %s%s", value->string, cJSON_IsNull(value) ? "absent" : shown,
            value->next ? ", " : "");
    }
}

static void tell_sealed(const Telling *t)
{
    if (t->fully)
        say(t, "plan %.12s under the workflow %s: %s", text_of(t, "digest"),
            text_of(t, "plan.workflow.name"), text_of(t, "plan.order.title"));
}

static void tell_entered(const Telling *t)
{
    say(t, "%s", text_of(t, "state"));
    if (rfsm_json_get(t->data, "reason"))
        say(t, " (%s)", text_of(t, "reason"));
    if (!t->fully)
        return;
    if (rfsm_json_get(t->data, "row"))
        say(t, ", by row %s", text_of(t, "row"));
    if (rfsm_json_get(t->data, "guard"))
        say(t, ": %s", text_of(t, "guard"));
    if (rfsm_json_count(t->data, "because")) {
        say(t, " [");
        tell_values(t, rfsm_json_get(t->data, "because"));
        say(t, "]");
    }
}

static void tell_started(const Telling *t)
{
    if (t->fully)
        say(t, "%s begins", text_of(t, "name"));
}

static void tell_reported(const Telling *t)
{
    if (rfsm_catalog_has(rfsm_catalog, text_of(t, "action"), RFSM_TRAIT_RUNS_TESTS) &&
        rfsm_json_is(t->data, "facts.status", "none"))
        say(t, "no tests ran%s", t->fully ? ": " : "");
    if (!t->fully)
        return;
    say(t, "%s reports ", text_of(t, "name"));
    tell_values(t, rfsm_json_get(t->data, "facts"));
}

static void tell_failed(const Telling *t)
{
    say(t, "%s failed: %s", text_of(t, "name"), text_of(t, "error.message"));
}

static void tell_paused(const Telling *t)
{
    if (t->fully)
        say(t, "waits (%s): %s", text_of(t, "kind"), text_of(t, "request.message"));
}

static void tell_answered(const Telling *t)
{
    if (t->fully || rfsm_json_is(t->data, "channel", "timeout"))
        say(t, "%s %.12s by %s (%s)", rfsm_json_true(t->data, "granted") ? "granted" : "declined",
            text_of(t, "digest"), rfsm_json_text_or(t->data, "by", "nobody"),
            text_of(t, "channel"));
}

static void tell_stopped(const Telling *t)
{
    say(t, "stopped by %s (%s)", text_of(t, "by"), text_of(t, "channel"));
}

static void tell_ended(const Telling *t)
{
    if (t->fully)
        say(t, "ended: %s", text_of(t, "outcome"));
}

static void tell_candidate(const Telling *t)
{
    static const char *const gates[][2] = {
        {"secrets", "with a secret"},     {"protected", "protected"},
        {"out_of_scope", "out of scope"}, {"tests_touched", "of them existing tests"},
        {"incomplete", "unreviewable"},
    };
    int64_t added = 0, removed = 0, files = rfsm_json_count(t->data, "files");
    RFSM_JSON_EACH (file, rfsm_json_get(t->data, "files")) {
        added += rfsm_json_int(file, "added", 0);
        removed += rfsm_json_int(file, "removed", 0);
    }
    say(t, "tree %.12s: %lld file%s changed, +%lld -%lld", text_of(t, "tree"), (long long)files,
        files == 1 ? "" : "s", (long long)added, (long long)removed);
    for (size_t i = 0; i < G_N_ELEMENTS(gates); i++)
        if (rfsm_json_count(t->data, gates[i][0]))
            say(t, ", %d %s", rfsm_json_count(t->data, gates[i][0]), gates[i][1]);
}

static void tell_command(const Telling *t)
{
    g_autofree char *run = rfsm_text_line(text_of(t, "run"), 70);
    g_autofree char *took = rfsm_duration_format(rfsm_json_int(t->data, "ms", 0));
    say(t, "%s `%s` ", text_of(t, "purpose"), run);
    if (rfsm_json_is(t->data, "purpose", "setup") && !rfsm_json_get(t->data, "tree"))
        say(t, "for the writer ");
    if (rfsm_json_true(t->data, "on_base"))
        say(t, "on the base ");
    if (rfsm_json_true(t->data, "ok"))
        say(t, "passed in %s", took);
    else if (rfsm_json_true(t->data, "timed_out"))
        say(t, "timed out after %s", took);
    else
        say(t, "failed with exit status %d in %s", (int)rfsm_json_int(t->data, "exit", 0), took);
}

static void tell_probe(const Telling *t)
{
    if (!t->fully)
        return;
    say(t, "%s %s %s keep to its policy", text_of(t, "role"), text_of(t, "agent"),
        rfsm_json_true(t->data, "policy_met") ? "can" : "cannot");
    if (rfsm_json_is(t->data, "role", "reviewer"))
        say(t, ", and is %sread-only", rfsm_json_true(t->data, "read_only") ? "" : "not ");
}

static void tell_call(const Telling *t)
{
    bool ok = rfsm_json_true(t->data, "ok");
    say(t, "%s %s %s", text_of(t, "role"), text_of(t, "agent"), ok ? "answered" : "did not finish");
    if (rfsm_json_get(t->data, "spent.tokens"))
        say(t, ", %lld tokens", (long long)rfsm_json_int(t->data, "spent.tokens", 0));
}

static void tell_verdict(const Telling *t)
{
    say(t, "%s: %s", text_of(t, "name"), text_of(t, "status"));
    int proven = 0;
    RFSM_JSON_EACH (criterion, rfsm_json_get(t->data, "criteria"))
        proven += rfsm_json_is(criterion, "decision", "proven");
    if (rfsm_json_count(t->data, "criteria"))
        say(t, ", %d of %d criteria proven", proven, rfsm_json_count(t->data, "criteria"));
    int findings = rfsm_json_count(t->data, "findings");
    if (findings)
        say(t, ", %d finding%s", findings, findings == 1 ? "" : "s");
}

static void tell_answer(const Telling *t)
{
    say(t, "%s: ", text_of(t, "name"));
    tell_values(t, rfsm_json_get(t->data, "answers"));
}

static void tell_delivery(const Telling *t)
{
    if (rfsm_json_get(t->data, "branch"))
        say(t, "commit %.12s on %s", text_of(t, "commit"), text_of(t, "branch"));
    else
        say(t, "tree %.12s applied in place", text_of(t, "tree"));
}

static void tell_publication(const Telling *t)
{
    say(t, "pushed %.12s to %s %s", text_of(t, "commit"), text_of(t, "branch"),
        rfsm_json_text_or(t->data, "url", ""));
}

static void tell_ci(const Telling *t)
{
    say(t, "CI of %.12s: %s", text_of(t, "commit"), text_of(t, "status"));
}

static void tell_text(const Telling *t)
{
    say(t, "%s: %s", text_of(t, "kind"), text_of(t, "text"));
}

/* By the type of an event or, for a note, by its kind. */
static const struct {
    const char *what;
    void (*tell)(const Telling *telling);
} tellers[] = {
    {"sealed", tell_sealed},
    {"entered", tell_entered},
    {"started", tell_started},
    {"reported", tell_reported},
    {"failed", tell_failed},
    {"paused", tell_paused},
    {"answered", tell_answered},
    {"stopped", tell_stopped},
    {"ended", tell_ended},
    {"candidate", tell_candidate},
    {"command", tell_command},
    {"probe", tell_probe},
    {"call", tell_call},
    {"verdict", tell_verdict},
    {"answer", tell_answer},
    {"delivery", tell_delivery},
    {"publication", tell_publication},
    {"ci", tell_ci},
    {"notice", tell_text},
    {"steer", tell_text},
};

char *rfsm_story_line(const cJSON *event, RfsmTelling telling)
{
    g_autoptr(GString) out = g_string_new(NULL);
    Telling t = {out, rfsm_json_get(event, "data"), telling == RFSM_TELL_FULLY};
    const char *type = rfsm_json_text_or(event, "type", "?");
    bool note = g_str_equal(type, "noted");
    const char *what = note ? text_of(&t, "kind") : type;
    size_t i = 0;
    while (i < G_N_ELEMENTS(tellers) && !g_str_equal(tellers[i].what, what))
        i++;
    if (i < G_N_ELEMENTS(tellers))
        tellers[i].tell(&t);
    else if (t.fully)
        say(&t, "%s%s", note ? "notes " : "", what);
    if (!out->len)
        return NULL;
    g_autofree char *line = rfsm_text_line(out->str, 600);
    bool margin = g_str_equal(type, "entered") || g_str_equal(type, "sealed");
    return g_strconcat(margin ? "" : "  ", line, NULL);
}
