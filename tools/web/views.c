/* The routes that only look. */

#include "engine/base/text.h"
#include "tools/ops/ci.h"
#include "tools/ops/family.h"
#include "tools/ops/pages.h"
#include "tools/ops/review.h"
#include "tools/ops/runs.h"
#include "tools/ops/since.h"
#include "tools/ops/stats.h"
#include "tools/view/html.h"
#include "tools/web/parts.h"
#include "tools/web/routes.h"

enum { CHANGE_BYTES = 2 << 20, FILE_BYTES = 160 << 10, CI_FRESH_MS = 30 * 1000 };

static cJSON *new_answer(void)
{
    cJSON *answer = cJSON_CreateObject();
    cJSON_AddObjectToObject(answer, "pieces");
    return answer;
}

void rfsm_web_put(cJSON *answer, const char *piece, GString *html)
{
    rfsm_json_put_text(rfsm_json_get(answer, "pieces"), piece, html->str);
    g_string_truncate(html, 0);
}

const char *rfsm_web_param(const RfsmHttpRequest *request, const char *name)
{
    const char *value = rfsm_http_query(request, name);
    return value && *value ? value : NULL;
}

static RfsmRun *open_run(RfsmPool *pool, const RfsmHttpRequest *request, RfsmError **err)
{
    return rfsm_runs_visit(pool, rfsm_or(rfsm_http_query(request, "run"), ""), err);
}

/* Says whether the browser has another version of `name`, and gives it this one. */
static bool is_news(cJSON *answer, const RfsmHttpRequest *request, const char *name,
                    const char *version)
{
    rfsm_json_put_text(answer, name, version);
    return !rfsm_same(rfsm_http_query(request, name), version);
}

/* The journal only grows, so a few numbers say whether the browser's pieces are still right. A
 * question and the change that it is about come in one answer. */
static bool put_run(RfsmPool *pool, const RfsmHttpRequest *request, cJSON *answer, RfsmError **err)
{
    static const struct {
        const char *piece;
        RfsmPagePart *render;
    } parts[] = {
        {"summary", rfsm_page_summary},   {"question", rfsm_web_question},
        {"controls", rfsm_web_controls},  {"diagram", rfsm_page_diagram},
        {"criteria", rfsm_page_criteria}, {"rounds", rfsm_page_rounds},
        {"tests", rfsm_page_tests},       {"spending", rfsm_page_spending},
        {"timeline", rfsm_page_timeline}, {"plan", rfsm_page_plan},
    };
    const RfsmRun *run = open_run(pool, request, err);
    if (!run)
        return false;
    g_autoptr(GString) html = g_string_new(NULL);
    rfsm_web_activity(html, run);
    rfsm_web_put(answer, "activity", html);
    if (!is_news(answer, request, "version",
                 rfsm_pool_printf(pool, "%s-%lld-%s-%s", run->run,
                                  (long long)run->record->history->count,
                                  rfsm_status_names[run->status],
                                  run->publication ? run->publication->commit : "")))
        return true;

    RfsmPage *page = rfsm_pages_live(pool, run);
    const RfsmRecord *work = page->work->record;
    bool changed =
        is_news(answer, request, "change",
                rfsm_pool_printf(pool, "%s-%zu-%zu", work->run, RFSM_COUNT(work->candidates),
                                 RFSM_COUNT(work->current.findings)));
    if (changed || run->pending || work->current.findings)
        page->change = rfsm_review_change(
            pool, &(RfsmReview){work, .bytes = CHANGE_BYTES, .file_bytes = FILE_BYTES});
    if (changed) {
        rfsm_change_section(html, page->change, true);
        rfsm_web_put(answer, "changes", html);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        parts[i].render(html, page);
        rfsm_web_put(answer, parts[i].piece, html);
    }
    return true;
}

cJSON *rfsm_web_view(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err)
{
    g_autoptr(cJSON) answer = new_answer();
    if (!rfsm_web_list(pool, request, answer, err))
        return NULL;
    /* The list must still show when the address names a run that is not there. */
    g_autoptr(RfsmError) error = NULL;
    if (rfsm_web_param(request, "run") && !put_run(pool, request, answer, &error))
        rfsm_json_put_text(answer, "problem", error->message);
    return g_steal_pointer(&answer);
}

static const RfsmCiNote *find_ci(RfsmPool *pool, const RfsmRun *run, const RfsmRecord *work,
                                 RfsmError **err)
{
    const RfsmCiNote *last = rfsm_ci_recall(pool, work, run->publication->commit);
    if (!run->publication->url || (last && g_get_real_time() / 1000 - last->read_at < CI_FRESH_MS))
        return last;
    const RfsmCiNote *now = rfsm_ci_read(pool, work, 0, err);
    return now ? now : last;
}

cJSON *rfsm_web_onward(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err)
{
    RfsmRun *run = open_run(pool, request, err);
    if (!run)
        return NULL;
    RfsmPage *page = rfsm_pages_live(pool, run);
    g_autoptr(RfsmError) unread = NULL;
    const RfsmCiNote *ci =
        run->outcome && run->publication ? find_ci(pool, run, page->work->record, &unread) : NULL;
    rfsm_since_find(pool, run);
    cJSON *answer = new_answer();
    g_autoptr(GString) html = g_string_new(NULL);
    rfsm_web_next(html, page, ci, unread);
    rfsm_web_put(answer, "onward", html);
    rfsm_web_family(html, run, rfsm_family_around(pool, run->record));
    rfsm_web_put(answer, "family", html);
    return answer;
}

cJSON *rfsm_web_change(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err)
{
    const RfsmRun *run = open_run(pool, request, err);
    if (!run)
        return NULL;
    const RfsmReview review = {rfsm_pages_live(pool, run)->work->record,
                               .from = rfsm_web_param(request, "from"),
                               .to = rfsm_web_param(request, "to"),
                               .bytes = CHANGE_BYTES,
                               .file_bytes = FILE_BYTES,
                               .file = rfsm_web_param(request, "file"),
                               .whole = rfsm_web_param(request, "whole"),
                               .round = rfsm_web_param(request, "round")};
    const RfsmShownChange *change = rfsm_review_change(pool, &review);
    if (!change || (review.file && !change->files))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "run %s has no such change", run->run));
    cJSON *answer = new_answer();
    g_autoptr(GString) html = g_string_new(NULL);
    rfsm_change_files(html, change, true);
    rfsm_web_put(answer, "change", html);
    return answer;
}

cJSON *rfsm_web_stats(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err)
{
    RfsmQuery query = {.project = rfsm_web_param(request, "project")};
    const char *since = rfsm_web_param(request, "since");
    const RfsmStats *stats = !since || rfsm_time_parse(since, &query.since_ms, err)
                                 ? rfsm_stats_gather(pool, &query, err)
                                 : NULL;
    if (!stats)
        return NULL;
    cJSON *answer = new_answer();
    g_autoptr(GString) html = g_string_new(NULL);
    rfsm_web_figures(html, stats, query.project);
    rfsm_web_put(answer, "report", html);
    return answer;
}

cJSON *rfsm_web_setup(RfsmPool *pool, G_GNUC_UNUSED RfsmHttpRequest *request, RfsmError **err)
{
    const RfsmDoctorReport *report = rfsm_doctor_examine(pool, &(RfsmDoctor){0}, err);
    if (!report)
        return NULL;
    cJSON *answer = new_answer();
    g_autoptr(GString) html = g_string_new(NULL);
    rfsm_web_checks(html, report);
    rfsm_web_put(answer, "report", html);
    return answer;
}
