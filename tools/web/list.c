/* rfsm_web_list() of tools/web/routes.h. */

#include <string.h>

#include "engine/base/text.h"
#include "tools/ops/runs.h"
#include "tools/view/html.h"
#include "tools/web/routes.h"

enum { USUAL_LIMIT = 40, MAX_LIMIT = 5000 };

typedef struct Entry {
    const char *run, *title, *project, *detail;
    const char *tone;  /* its outcome, else its status */
    const char *words; /* all that a search can find, in folded case */
    RfsmStatus status;
    int64_t started;
    const char *publishes; /* the run that it has published, or NULL */
} Entry;

/* An ended run never changes, so its log is read once. */
static GMutex mutex;
static RfsmPool *volatile kept; /* never freed; a leak checker must find it here */
static GHashTable *ended;

static const char *kind_of(const RfsmRun *run)
{
    const RfsmPlan *plan = run->record->plan;
    return run->child                   ? "Child: "
           : plan->delivery             ? "Publish: "
           : rfsm_plan_is_recheck(plan) ? "Recheck: "
           : plan->revision             ? "Revision: "
                                        : "";
}

static Entry *entry_of(RfsmPool *pool, const RfsmRun *run)
{
    const char *tone = rfsm_or(run->outcome, rfsm_status_names[run->status]);
    g_autofree char *title = rfsm_text_line(run->title, 120);
    g_autofree char *words =
        g_strjoin(" ", run->run, kind_of(run), run->title, rfsm_or(run->source_id, ""),
                  rfsm_or(run->branch, ""), run->workflow, rfsm_or(run->state, ""),
                  rfsm_or(run->reason, ""), NULL);
    g_autofree char *clean = rfsm_text_clean(words, -1);
    const RfsmDelivery *delivery = run->record->plan->delivery;
#define OWN(text) rfsm_pool_text(pool, g_strdup(text))
    return RFSM_NEW(pool, Entry, OWN(run->run), rfsm_pool_printf(pool, "%s%s", kind_of(run), title),
                    rfsm_pool_text(pool, g_path_get_basename(run->project)),
                    OWN(run->status == RFSM_INTERRUPTED ? tone
                        : run->pending                  ? run->pending->kind
                                                        : rfsm_or(run->state, "")),
                    OWN(tone), rfsm_pool_text(pool, g_utf8_casefold(clean, -1)), run->status,
                    run->started,
                    OWN(!run->publication ? NULL
                        : delivery        ? delivery->run
                                          : run->run));
}

static const Entry *find_entry(RfsmPool *pool, const char *id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    if (!kept)
        ended = rfsm_pool_index(kept = rfsm_pool_new());
    Entry *entry = g_hash_table_lookup(ended, id);
    if (entry)
        return entry;
    g_autoptr(RfsmHistory) history = rfsm_runs_replay(id, NULL);
    const RfsmRun *run = history ? rfsm_runs_describe(history->pool, history) : NULL;
    /* One whose process has ended since must not look interrupted. */
    if (run && run->status == RFSM_INTERRUPTED)
        run = rfsm_runs_report(history->pool, history, NULL);
    if (!run)
        return RFSM_NEW(pool, Entry, id, id, "", "its log cannot be read", "blocked", id,
                        RFSM_ENDED);
    entry = entry_of(run->outcome ? kept : pool, run);
    if (run->outcome)
        g_hash_table_insert(ended, (char *)entry->run, entry);
    return entry;
}

static bool matches(const Entry *entry, const char *state, RfsmTexts words)
{
    RFSM_EACH (word, words)
        if (!strstr(entry->words, word))
            return false;
    return !state ||
           g_str_equal(state, entry->status == RFSM_INTERRUPTED ? "waiting" : entry->tone);
}

static void list_entry(GString *out, const Entry *entry, const char *chosen, bool published)
{
    rfsm_html(out,
              "<li><a id=\"run-%s\" href=\"#%s\" class=\"%s\" aria-current=\"%s\" title=\"%s\">"
              "<b>%s</b><span>",
              entry->run, entry->run, entry->tone, rfsm_same(entry->run, chosen) ? "page" : "false",
              entry->title, entry->title);
    if (entry->started)
        rfsm_html_time(out, entry->started);
    rfsm_html(out, " · %s · %s</span></a></li>",
              published && entry->status == RFSM_ENDED ? "published" : entry->detail,
              entry->project);
}

static void list_groups(GString *out, const Entry *const *entries, const char *chosen,
                        GHashTable *published)
{
    static const char *const groups[] = {[RFSM_INTERRUPTED] = "Needs you", "Running", "Ended"};
    for (RfsmStatus group = RFSM_INTERRUPTED; group <= RFSM_ENDED; group++) {
        g_autoptr(GString) items = g_string_new(NULL);
        RFSM_EACH (entry, entries)
            if (MAX(entry->status, RFSM_INTERRUPTED) == group)
                list_entry(items, entry, chosen, g_hash_table_contains(published, entry->run));
        if (items->len > 0)
            g_string_append_printf(out, "<h2>%s</h2><ul>%s</ul>", groups[group], items->str);
    }
}

static bool put_projects(cJSON *answer, RfsmError **err)
{
    g_auto(GStrv) roots = rfsm_journal_projects(rfsm_runs_journal(NULL), &(RfsmQuery){0}, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    GHashTable *names = rfsm_pool_index(pool);
    RFSM_EACH (root, (RfsmTexts)roots)
        rfsm_index_count(names, rfsm_pool_text(pool, g_path_get_basename(root)), 1);
    g_autoptr(GString) html = g_string_new("<option value=\"\">All projects</option>");
    RFSM_EACH (root, (RfsmTexts)roots) {
        g_autofree char *name = g_path_get_basename(root);
        rfsm_html(html, "<option value=\"%s\">%s</option>", root,
                  rfsm_index_count(names, name, 0) > 1 ? root : name);
    }
    rfsm_web_put(answer, "project", html);
    return roots != NULL;
}

bool rfsm_web_list(RfsmPool *pool, const RfsmHttpRequest *request, cJSON *answer, RfsmError **err)
{
    RfsmQuery query = {.project = rfsm_web_param(request, "project")};
    RfsmTexts all = rfsm_runs_find(pool, &query, err);
    RfsmTexts open = all ? rfsm_runs_find(pool, &(RfsmQuery){.open = true}, err) : NULL;
    if (!open)
        return false;
    GHashTable *unended = rfsm_pool_index(pool), *published = rfsm_pool_index(pool);
    int64_t waiting = 0;
    RFSM_EACH (id, open) {
        const Entry *entry = find_entry(pool, id);
        waiting += entry->status == RFSM_WAITING;
        g_hash_table_insert(unended, (char *)id, (void *)entry);
    }
    g_autofree char *typed = rfsm_text_clean(rfsm_web_param(request, "search"), -1);
    g_autofree char *folded = g_utf8_casefold(typed, -1);
    RfsmTexts words = rfsm_pool_texts(pool, g_strsplit(folded, " ", -1));
    int64_t limit = g_ascii_strtoll(rfsm_or(rfsm_web_param(request, "limit"), ""), NULL, 10);
    int64_t room = CLAMP(limit, USUAL_LIMIT, MAX_LIMIT), older = 0;
    const Entry *const *shown = NULL;
    RFSM_EACH (id, all) {
        const Entry *entry = g_hash_table_lookup(unended, id);
        older += !entry && room <= 0;
        entry = entry || room <= 0 ? entry : find_entry(pool, id);
        if (entry && entry->publishes)
            g_hash_table_add(published, (char *)entry->publishes);
        if (entry && matches(entry, rfsm_web_param(request, "state"), words)) {
            room -= entry->status == RFSM_ENDED;
            RFSM_APPEND(pool, shown, entry);
        }
    }
    g_autoptr(GString) html = g_string_new(NULL);
    list_groups(html, shown, rfsm_web_param(request, "run"), published);
    rfsm_html(html, "<p class=\"soft\">%zu of %zu runs", RFSM_COUNT(shown), RFSM_COUNT(all));
    if (older && limit < MAX_LIMIT)
        g_string_append(html, " <button type=\"button\" id=\"more\">Show older</button>");
    rfsm_web_put(answer, "runs", g_string_append(html, "</p>"));
    rfsm_json_put_int(answer, "waiting", waiting);
    return put_projects(answer, err);
}
