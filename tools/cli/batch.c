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
    g_strv_builder_add(words, option);
    g_strv_builder_addv(words, (const char **)runs);
    g_auto(GStrv) args = g_strv_builder_end(words);
    return rfsm_drive_detach_with(runs[g_strv_length((char **)runs) - 1], (const char *const *)args,
                                  err);
}

RfsmExit rfsm_cli_drive_batch(char *const *runs, char *const *shown, bool detach, int jobs,
                              RfsmError **err)
{
    if (*runs && !(detach ? detach_batch(runs, jobs, err)
                          : rfsm_queue_drive(runs, jobs, tell_done, NULL, err))) {
        rfsm_error_hint(err, "the work is kept; the same command goes on from here");
        return RFSM_EXIT_PAUSED;
    }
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

/* `channel` is how the card was approved, or NULL if it was not. */
static bool start(Entry *entry, const char *channel, RfsmError **err)
{
    if (!entry->run && !(entry->run = rfsm_drive_seal(entry->plan, NULL, err)))
        return false;
    g_autoptr(RfsmHistory) history = rfsm_runs_load(entry->run, err);
    if (!history || !channel || !rfsm_json_is(history->pending, "digest", entry->digest))
        return history != NULL;
    return rfsm_drive_answer(entry->run, entry->digest, true, channel, err);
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

    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_autoptr(GStrvBuilder) approved = g_strv_builder_new();
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        if (!entry->delivered && !start(entry, channel, err))
            return RFSM_EXIT_PAUSED;
        if (!entry->delivered && channel)
            g_strv_builder_add(approved, entry->run);
        g_strv_builder_add(all, entry->run);
    }
    if (count && !channel)
        rfsm_cli_say("To approve this card, give the same command with --yes.");
    g_auto(GStrv) runs = g_strv_builder_end(approved);
    g_auto(GStrv) shown = g_strv_builder_end(all);
    return rfsm_cli_drive_batch(runs, shown, detach && *runs, jobs, err);
}
