/* The page is one document. Its script asks /view for pieces of HTML, and posts forms to /act. */
#include "tools/web/serve.h"

#include <microhttpd.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "tools/ops/control.h"
#include "tools/ops/doctor.h"
#include "tools/ops/evidence.h"
#include "tools/ops/publish.h"
#include "tools/ops/runs.h"
#include "tools/view/html.h"
#include "tools/view/page.h"
#include "tools/web/http.h"
#include "tools/web/parts.h"

enum { LATEST_RUNS = 40, DIFF_BYTES = 256 << 10 };

static const char channel[] = "web";

/* Everything is inline, since a request for a style sheet or a script would lack the token. */
static void send_document(RfsmHttpRequest *request)
{
    g_autofree char *nonce = rfsm_http_secret();
    g_autofree char *style =
        g_strconcat(rfsm_html_style(), rfsm_asset_text("tools/web/data/serve.css"), NULL);
    g_autoptr(cJSON) values = cJSON_CreateObject();
    rfsm_json_put_text(values, "nonce", nonce);
    rfsm_json_put_text(values, "style", style);
    rfsm_json_put_text(values, "script", rfsm_asset_text("tools/web/data/serve.js"));
    g_autofree char *html =
        rfsm_text_fill(rfsm_asset_text("tools/web/data/serve.html"), values, NULL);
    g_autofree char *policy = g_strdup_printf(
        "default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        nonce, nonce);
    rfsm_http_reply(request, MHD_HTTP_OK, "text/html; charset=utf-8", html);
    rfsm_http_add_header(request, "Content-Security-Policy", policy);
}

/* Moves what `html` holds into the piece for the element with this `data-piece`. */
static void put_piece(cJSON *pieces, const char *id, GString *html)
{
    rfsm_json_put_text(pieces, id, html->str);
    g_string_truncate(html, 0);
}

static void put_record(cJSON *pieces, const RfsmHistory *history, const cJSON *run)
{
    static const struct {
        const char *id;
        void (*render)(GString *out, const RfsmHistory *history);
    } sections[] = {
        {"diagram", rfsm_page_diagram},   {"criteria", rfsm_page_criteria},
        {"tests", rfsm_page_tests},       {"spending", rfsm_page_spending},
        {"timeline", rfsm_page_timeline}, {"plan", rfsm_page_plan},
    };
    g_autoptr(GString) html = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        sections[i].render(html, history);
        put_piece(pieces, sections[i].id, html);
    }
    rfsm_page_summary(html, history, run);
    put_piece(pieces, "summary", html);
    rfsm_web_question(html, history, run);
    put_piece(pieces, "question", html);
    rfsm_web_controls(html, run);
    put_piece(pieces, "controls", html);
    g_autoptr(cJSON) rounds = rfsm_evidence_rounds(history, DIFF_BYTES);
    rfsm_page_changes(html, rounds);
    put_piece(pieces, "changes", html);
}

/* The journal only grows, so its length says whether the browser's pieces are still right. */
static bool put_run(cJSON *view, const char *name, const char *seen, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(name, err);
    if (!history)
        return false;
    g_autoptr(cJSON) run = rfsm_runs_describe(history);
    g_autoptr(GString) html = g_string_new(NULL);
    cJSON *pieces = rfsm_json_get(view, "pieces");
    rfsm_web_activity(html, run);
    put_piece(pieces, "activity", html);

    g_autofree char *version = g_strdup_printf("%s-%u-%s", history->run, history->events->len,
                                               rfsm_json_text(run, "status"));
    rfsm_json_put_text(view, "version", version);
    if (g_strcmp0(seen, version) != 0)
        put_record(pieces, history, run);
    return true;
}

static cJSON *view(RfsmHttpRequest *request, RfsmError **err)
{
    g_autoptr(cJSON) runs = rfsm_runs_list(&(RfsmQuery){.limit = LATEST_RUNS}, NULL, err);
    if (!runs)
        return NULL;
    const char *chosen = rfsm_http_query(request, "run");
    cJSON *answer = cJSON_CreateObject();
    g_autoptr(GString) html = g_string_new(NULL);
    rfsm_web_list(html, runs, chosen);
    put_piece(cJSON_AddObjectToObject(answer, "pieces"), "runs", html);
    /* The list must still show when the address names a run that is not there. */
    g_autoptr(RfsmError) error = NULL;
    if (chosen && !put_run(answer, chosen, rfsm_http_query(request, "seen"), &error))
        rfsm_json_put_text(answer, "problem", error->message);
    return answer;
}

static cJSON *setup(G_GNUC_UNUSED RfsmHttpRequest *request, RfsmError **err)
{
    g_autoptr(cJSON) report = rfsm_doctor_examine(&(RfsmDoctor){0}, err);
    if (!report)
        return NULL;
    g_autoptr(GString) html = g_string_new(NULL);
    rfsm_web_setup(html, report);
    cJSON *answer = cJSON_CreateObject();
    put_piece(answer, "html", html);
    return answer;
}

static const RfsmField form_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS({"action", RFSM_TYPE_ENUM, .required = true,
                           .values = RFSM_STRINGS("approve", "decline", "steer", "answer", "resume",
                                                  "stop", "publish")},
                          {"run", RFSM_TYPE_TEXT, .required = true}, {"digest", RFSM_TYPE_TEXT},
                          {"text", RFSM_TYPE_TEXT}),
};

/* Gives the run to show next. */
static cJSON *act(RfsmHttpRequest *request, RfsmError **err)
{
    const GString *body = rfsm_http_body(request);
    g_autoptr(cJSON) form = rfsm_json_parse(body->str, body->len, err);
    if (!form || !rfsm_fields_check(&form_field, form, NULL, err))
        return NULL;
    g_autoptr(RfsmHistory) history = rfsm_runs_load(rfsm_json_text(form, "run"), err);
    if (!history)
        return NULL;
    const char *run = history->run;
    bool approves = rfsm_json_is(form, "action", "approve");
    if (approves || rfsm_json_is(form, "action", "decline"))
        return rfsm_control_decide(run, rfsm_json_text_or(form, "digest", ""), approves, channel,
                                   err);
    if (rfsm_json_is(form, "action", "resume"))
        return rfsm_control_resume(run, err);
    if (rfsm_json_is(form, "action", "stop"))
        return rfsm_control_stop(run, channel, err);
    if (!rfsm_json_is(form, "action", "publish"))
        return rfsm_control_steer(run, rfsm_json_text_or(form, "text", ""), channel, err);
    g_autofree char *child = rfsm_publish_begin(history, NULL, NULL, channel, err);
    return child ? rfsm_runs_status(child, err) : NULL;
}

static void handle(RfsmHttpRequest *request, const char *method, const char *path,
                   G_GNUC_UNUSED void *user)
{
    static const struct {
        const char *route;
        cJSON *(*answer)(RfsmHttpRequest *request, RfsmError **err);
    } routes[] = {{"GET /view", view}, {"POST /setup", setup}, {"POST /act", act}};

    g_autofree char *route = g_strconcat(method, " ", path, NULL);
    if (g_str_equal(route, "GET /")) {
        send_document(request);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (!g_str_equal(route, routes[i].route))
            continue;
        g_autoptr(RfsmError) error = NULL;
        g_autoptr(cJSON) answer = routes[i].answer(request, &error);
        int status = answer ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST;
        if (!answer)
            rfsm_json_put(answer = cJSON_CreateObject(), "error", rfsm_error_json(error));
        rfsm_http_reply_json(request, status, answer);
        return;
    }
    rfsm_http_reply(request, MHD_HTTP_NOT_FOUND, "text/plain", "There is no such page.\n");
}

bool rfsm_web_serve(int port, void (*ready)(const char *url), RfsmError **err)
{
    g_autoptr(RfsmHttp) http =
        rfsm_runs_journal(err) ? rfsm_http_new(port, handle, NULL, err) : NULL;
    if (!http)
        return false;
    /* Not in a cookie: browsers send those to every port of a host, an agent's among them. */
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d/?token=%s", rfsm_http_port(http),
                                           rfsm_http_token(http));
    ready(url);
    rfsm_http_wait();
    return true;
}
