/* The page is one document. Its script asks /view for pieces of HTML, and posts forms to /act. */
#include "tools/web/serve.h"

#include <microhttpd.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "tools/ops/control.h"
#include "tools/ops/evidence.h"
#include "tools/ops/failure.h"
#include "tools/ops/publish.h"
#include "tools/ops/runs.h"
#include "tools/view/html.h"
#include "tools/view/page.h"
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

static void put_record(RfsmPool *pool, cJSON *pieces, const RfsmRun *run)
{
    static const struct {
        const char *id;
        void (*render)(GString *out, const RfsmRecord *record);
    } sections[] = {
        {"diagram", rfsm_page_diagram},   {"criteria", rfsm_page_criteria},
        {"tests", rfsm_page_tests},       {"spending", rfsm_page_spending},
        {"timeline", rfsm_page_timeline}, {"plan", rfsm_page_plan},
    };
    g_autoptr(GString) html = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        sections[i].render(html, run->record);
        put_piece(pieces, sections[i].id, html);
    }
    rfsm_page_summary(html, run);
    put_piece(pieces, "summary", html);
    rfsm_web_question(html, run);
    put_piece(pieces, "question", html);
    rfsm_web_controls(html, run);
    put_piece(pieces, "controls", html);
    rfsm_page_changes(html, rfsm_evidence_rounds(pool, run->record, NULL, DIFF_BYTES));
    put_piece(pieces, "changes", html);
}

/* The journal only grows, so its length says whether the browser's pieces are still right. */
static bool put_run(cJSON *view, const char *name, const char *seen, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(name, err);
    if (!history)
        return false;
    const RfsmRun *run = rfsm_runs_describe(history->pool, history);
    g_autoptr(GString) html = g_string_new(NULL);
    cJSON *pieces = rfsm_json_get(view, "pieces");
    rfsm_web_activity(html, run);
    put_piece(pieces, "activity", html);

    g_autofree char *version = g_strdup_printf("%s-%u-%s", run->run, (unsigned)history->count,
                                               rfsm_status_names[run->status]);
    rfsm_json_put_text(view, "version", version);
    if (!rfsm_same(seen, version))
        put_record(history->pool, pieces, run);
    return true;
}

static cJSON *view(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err)
{
    const RfsmRun *const *runs =
        rfsm_runs_list(pool, &(RfsmQuery){.limit = LATEST_RUNS}, NULL, err);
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

static cJSON *setup(RfsmPool *pool, G_GNUC_UNUSED RfsmHttpRequest *request, RfsmError **err)
{
    const RfsmDoctorReport *report = rfsm_doctor_examine(pool, &(RfsmDoctor){0}, err);
    if (!report)
        return NULL;
    g_autoptr(GString) html = g_string_new(NULL);
    rfsm_web_setup(html, report);
    cJSON *answer = cJSON_CreateObject();
    put_piece(answer, "html", html);
    return answer;
}

typedef struct Form {
    enum { APPROVE, DECLINE, STEER, ANSWER, RESUME, STOP, PUBLISH } action;
    const char *run, *digest, *text;
} Form;

static const RfsmField RFSM_TABLE(Form)[] = {
    RFSM_KEY(Form, action,
             ENUM(RFSM_STRINGS("approve", "decline", "steer", "answer", "resume", "stop",
                               "publish")),
             NULL),
    RFSM_KEY(Form, run, TEXT, NULL),
    RFSM_OPTIONAL(Form, digest, TEXT, NULL),
    RFSM_OPTIONAL(Form, text, TEXT, NULL),
    {0},
};

/* Gives the run to show next. */
static const RfsmRun *obey(RfsmPool *pool, const Form *form, RfsmError **err)
{
    const RfsmRecord *record = rfsm_runs_open(pool, form->run, err);
    if (!record)
        return NULL;
    if (form->action == APPROVE || form->action == DECLINE)
        return rfsm_control_decide(pool, record->run, rfsm_or(form->digest, ""),
                                   form->action == APPROVE, form->text, channel, err);
    if (form->action == RESUME)
        return rfsm_control_resume(pool, record->run, err);
    if (form->action == STOP)
        return rfsm_control_stop(pool, record->run, channel, err);
    if (form->action != PUBLISH)
        return rfsm_control_steer(pool, record->run, rfsm_or(form->text, ""), channel, err);
    g_autofree char *child = rfsm_publish_begin(record, NULL, NULL, channel, err);
    return child ? rfsm_runs_status(pool, child, err) : NULL;
}

static cJSON *act(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err)
{
    const GString *body = rfsm_http_body(request);
    g_autoptr(cJSON) form = rfsm_json_parse(body->str, body->len, err);
    if (!form || !rfsm_fields_check(RFSM_FORM(Form), form, NULL, err))
        return NULL;
    return RFSM_WRITE(RfsmRun, obey(pool, RFSM_READ(pool, Form, form, NULL), err));
}

static void handle(RfsmHttpRequest *request, const char *method, const char *path,
                   G_GNUC_UNUSED void *user)
{
    static const struct {
        const char *route;
        cJSON *(*answer)(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err);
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
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        cJSON *answer = routes[i].answer(pool, request, &error);
        rfsm_http_reply_json(
            request, answer ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST,
            rfsm_pool_json(pool, answer ? answer : rfsm_failure_json(error, false)));
        return;
    }
    rfsm_http_reply(request, MHD_HTTP_NOT_FOUND, "text/plain", "There is no such page.\n");
}

bool rfsm_web_serve(int port, RfsmHttpReady ready, RfsmError **err)
{
    return rfsm_runs_journal(err) && rfsm_http_serve(port, "/", ready, handle, NULL, err);
}
