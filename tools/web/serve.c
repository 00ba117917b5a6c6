/* The page is one document. Its script asks for pieces of HTML, and posts forms. */
#include "tools/web/serve.h"

#include <microhttpd.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "tools/ops/failure.h"
#include "tools/ops/runs.h"
#include "tools/view/html.h"
#include "tools/web/routes.h"

/* Everything is inline, since a request for a style sheet or a script would lack the token. */
static void send_document(RfsmHttpRequest *request)
{
    g_autofree char *nonce = rfsm_http_secret();
    g_autofree char *style =
        g_strconcat(rfsm_html_style(), rfsm_asset_text("tools/web/data/serve.css"), NULL);
    g_autoptr(cJSON) values = cJSON_CreateObject();
    rfsm_json_put_text(values, "nonce", nonce);
    rfsm_json_put_text(values, "style", style);
    g_autofree char *script = g_strconcat(rfsm_asset_text("tools/web/data/drafts.js"),
                                          rfsm_asset_text("tools/web/data/review.js"),
                                          rfsm_asset_text("tools/web/data/serve.js"), NULL);
    rfsm_json_put_text(values, "script", script);
    g_autofree char *html =
        rfsm_text_fill(rfsm_asset_text("tools/web/data/serve.html"), values, NULL);
    g_autofree char *policy = g_strdup_printf(
        "default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        nonce, nonce);
    rfsm_http_reply(request, MHD_HTTP_OK, "text/html; charset=utf-8", html);
    rfsm_http_add_header(request, "Content-Security-Policy", policy);
}

static void handle(RfsmHttpRequest *request, const char *method, const char *path,
                   G_GNUC_UNUSED void *user)
{
    static const struct {
        const char *route;
        RfsmRoute *answer;
    } routes[] = {
        {"GET /view", rfsm_web_view},     {"GET /onward", rfsm_web_onward},
        {"GET /change", rfsm_web_change}, {"GET /stats", rfsm_web_stats},
        {"POST /setup", rfsm_web_setup},  {"POST /act", rfsm_web_act},
    };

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
