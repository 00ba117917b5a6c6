#include "tools/cli/batch.h"

#include "engine/base/interrupt.h"
#include "tools/cli/follow.h"
#include "tools/cli/request.h"
#include "tools/ops/drive.h"
#include "tools/ops/queue.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

typedef struct Entry {
    cJSON *plan;
    char *digest;
    char *run; /* an earlier one, until the new ones are sealed */
    bool delivered;
} Entry;

static void entry_clear(void *item)
{
    Entry *entry = item;
    cJSON_Delete(entry->plan);
    g_free(entry->digest);
    g_free(entry->run);
}

static void tell_done(const char *run, const char *problem, void *user G_GNUC_UNUSED)
{
    g_autoptr(cJSON) json = rfsm_runs_status(run, NULL);
    g_autofree char *headline = json ? rfsm_summary_headline(json) : NULL;
    rfsm_cli_say("%s  %s: %s", run, rfsm_json_text_or(json, "title", ""),
                 problem    ? problem
                 : headline ? headline
                            : "");
}

static bool detach_batch(char *const *runs, int jobs, RfsmError **err)
{
    g_autofree char *option = g_strdup_printf("--jobs=%d", jobs);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "resume", option, NULL);
    g_strv_builder_addv(words, (const char **)runs);
    g_auto(GStrv) args = g_strv_builder_end(words);
    return rfsm_drive_detach_with(runs[g_strv_length((char **)runs) - 1], (const char *const *)args,
                                  err);
}

static RfsmExit break_off(RfsmError **err)
{
    rfsm_error_hint(err, "the work is kept; the same command goes on from here");
    return RFSM_EXIT_PAUSED;
}

static RfsmExit report(char *const *shown, bool detach, RfsmError **err)
{
    g_autoptr(cJSON) list = cJSON_CreateArray();
    RfsmExit worst = RFSM_EXIT_OK;
    for (; *shown; shown++) {
        cJSON *run = rfsm_runs_status(*shown, err);
        if (!run)
            return RFSM_EXIT_BAD_INPUT;
        cJSON_AddItemToArray(list, run);
        worst = MAX(worst, rfsm_cli_exit_of(run));
    }
    g_autofree char *table = rfsm_summary_table(list);
    rfsm_cli_show(table, false);
    if (detach)
        rfsm_cli_say("They go on by themselves. Follow them with `rfsm watch`.");
    else if (worst != RFSM_EXIT_OK)
        rfsm_cli_say("`rfsm status RUN` says why a run was not delivered, and what comes next.");
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(list);
    return detach ? RFSM_EXIT_OK : worst;
}

RfsmExit rfsm_cli_drive_batch(char *const *runs, char *const *shown, bool detach, int jobs,
                              RfsmError **err)
{
    if (*runs && !(detach ? detach_batch(runs, jobs, err)
                          : rfsm_queue_drive(runs, jobs, tell_done, NULL, err)))
        return break_off(err);
    return report(shown, detach, err);
}

RfsmExit rfsm_cli_drive_chain(const cJSON *chain, RfsmError **err)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    RFSM_JSON_EACH (run, rfsm_json_get(chain, "delivered"))
        g_strv_builder_add(all, run->valuestring);
    if (!rfsm_queue_chain(rfsm_json_get(chain, "plans"), rfsm_json_text(chain, "channel"), all,
                          tell_done, NULL, err))
        return break_off(err);
    g_auto(GStrv) shown = g_strv_builder_end(all);
    RfsmExit status = report(shown, false, err);
    int left = rfsm_json_count(chain, "plans") + rfsm_json_count(chain, "delivered") -
               (int)g_strv_length(shown);
    if (left)
        rfsm_cli_say(
            "%d more would start from the folder as that run leaves it. Once it has ended, "
            "give the same command again.",
            left);
    return left ? MAX(status, RFSM_EXIT_PAUSED) : status;
}

/* The first run is sealed here, so that there is one to show and to wait for. */
static RfsmExit detach_chain(const cJSON *chain, const Entry *first, RfsmError **err)
{
    g_autofree char *run =
        rfsm_queue_start(first->plan, first->run, rfsm_json_text(chain, "channel"), err);
    g_autofree char *path = run ? rfsm_runs_file(run, "chain.json") : NULL;
    g_autofree char *text = rfsm_json_canonical(chain);
    if (!run || !rfsm_file_write(path, text, -1, 0600, err) ||
        !rfsm_drive_detach_with(run, RFSM_STRINGS("chain", path), err))
        return break_off(err);
    return report((char *[]){run, NULL}, true, err);
}

static RfsmExit launch_chain(const GArray *entries, const char *channel, bool detach,
                             RfsmError **err)
{
    g_autoptr(cJSON) chain = cJSON_CreateObject();
    cJSON *plans = cJSON_AddArrayToObject(chain, "plans");
    cJSON *delivered = cJSON_AddArrayToObject(chain, "delivered");
    const Entry *first = NULL;
    rfsm_json_put_text(chain, "channel", channel);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        first = first || entry->delivered ? first : entry;
        if (entry->delivered)
            rfsm_json_add_text(delivered, entry->run);
        else
            cJSON_AddItemToArray(plans, rfsm_json_copy(entry->plan));
    }
    return detach && first && channel ? detach_chain(chain, first, err)
                                      : rfsm_cli_drive_chain(chain, err);
}

/* One bad order starts none of them. */
static bool seal_plans(GArray *entries, char *const *paths, RfsmError **err)
{
    g_auto(GStrv) orders = rfsm_queue_orders(paths, err);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **order = orders; orders && *order; order++) {
        Entry entry = {rfsm_cli_seal(*order, err)};
        if (!entry.plan)
            return false;
        entry.digest = rfsm_json_digest(entry.plan);
        if (g_hash_table_contains(seen, entry.digest)) { /* named twice */
            entry_clear(&entry);
            continue;
        }
        bool ok = rfsm_interrupt_check(err) &&
                  rfsm_queue_find_earlier(entry.plan, &entry.run, &entry.delivered, err);
        g_hash_table_add(seen, entry.digest);
        g_array_append_val(entries, entry);
        if (!ok)
            return false;
        if (entry.delivered)
            rfsm_cli_say("Skipping %s: run %s delivered it.", *order, entry.run);
    }
    return orders != NULL;
}

/* Plans that differ only in their orders need the same of this machine. g_free it. */
static char *needs_of(const cJSON *plan)
{
    g_autoptr(cJSON) rest = rfsm_json_copy(plan);
    for (const char *const *key = RFSM_STRINGS("order", "scope", "budget", "notices"); *key; key++)
        cJSON_DeleteItemFromObjectCaseSensitive(rest, *key);
    return rfsm_json_digest(rest);
}

/* Sets *count to how many plans are on it. */
static bool show_card(const GArray *entries, guint *count, RfsmError **err)
{
    g_autoptr(GArray) cards = g_array_new(false, false, sizeof(RfsmCard));
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->delivered)
            continue;
        if (g_hash_table_add(checked, needs_of(entry->plan)) && !rfsm_drive_check(entry->plan, err))
            return false;
        RfsmCard card = rfsm_drive_card(entry->plan, entry->digest);
        g_array_append_val(cards, card);
    }
    *count = cards->len;
    if (cards->len) {
        g_autofree char *text = rfsm_card_text(&g_array_index(cards, RfsmCard, 0), cards->len);
        rfsm_cli_show(text, false);
    }
    return true;
}

RfsmExit rfsm_cli_launch_batch(char *const *paths, bool yes, bool detach, int jobs, RfsmError **err)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    guint count = 0;
    if (!seal_plans(entries, paths, err) || !show_card(entries, &count, err))
        return RFSM_EXIT_BAD_INPUT;
    const char *channel = yes ? "flag" : rfsm_cli_is_interactive() ? "terminal" : NULL;
    if (count && channel && !yes && !rfsm_cli_confirm("Start these runs?")) {
        rfsm_cli_say("Nothing was started.");
        return RFSM_EXIT_NO;
    }

    if (count && !channel)
        rfsm_cli_say("To approve this card, give the same command with --yes.");
    if (rfsm_queue_is_in_place(g_array_index(entries, Entry, 0).plan))
        return launch_chain(entries, channel, detach, err);

    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_autoptr(GStrvBuilder) approved = g_strv_builder_new();
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        g_autofree char *earlier = entry->delivered ? NULL : entry->run;
        if (!entry->delivered &&
            !(entry->run = rfsm_queue_start(entry->plan, earlier, channel, err)))
            return RFSM_EXIT_PAUSED;
        if (!entry->delivered && channel)
            g_strv_builder_add(approved, entry->run);
        g_strv_builder_add(all, entry->run);
    }
    g_auto(GStrv) runs = g_strv_builder_end(approved);
    g_auto(GStrv) shown = g_strv_builder_end(all);
    return rfsm_cli_drive_batch(runs, shown, detach && *runs, jobs, err);
}
