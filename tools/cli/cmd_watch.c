#include <stdio.h>
#include <unistd.h>

#include "engine/base/interrupt.h"
#include "tools/cli/cli.h"
#include "tools/cli/live.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

/* The runs that are open now, and those of `before` that have ended since. */
static cJSON *look(const cJSON *before, bool *running, RfsmError **err)
{
    g_autoptr(cJSON) runs = rfsm_runs_list(&(RfsmQuery){.open = true}, NULL, err);
    g_autoptr(GHashTable) open = g_hash_table_new(g_str_hash, g_str_equal);
    *running = false;
    RFSM_JSON_EACH (run, runs) {
        g_hash_table_add(open, (void *)rfsm_json_text(run, "run"));
        *running |=
            rfsm_json_is(run, "status", "running") || rfsm_runs_is_live(rfsm_json_text(run, "run"));
    }
    RFSM_JSON_EACH (run, runs ? before : NULL) {
        const char *id = rfsm_json_text(run, "run");
        if (g_hash_table_contains(open, id))
            continue;
        cJSON *ended =
            rfsm_json_get(run, "outcome") ? rfsm_json_copy(run) : rfsm_runs_status(id, err);
        if (!ended)
            return NULL;
        cJSON_AddItemToArray(runs, ended);
    }
    return g_steal_pointer(&runs);
}

/* For a pipe: a line for each run that stands otherwise than it was last told. */
static void tell_changes(const cJSON *runs, GHashTable *told)
{
    RFSM_JSON_EACH (run, runs) {
        const char *id = rfsm_json_text(run, "run");
        char *headline = rfsm_summary_headline(run);
        if (g_strcmp0(g_hash_table_lookup(told, id), headline) != 0)
            rfsm_cli_print("%s  %s\n", id, headline);
        g_hash_table_insert(told, g_strdup(id), headline);
    }
}

static RfsmExit run(char **args G_GNUC_UNUSED, RfsmError **err)
{
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(cJSON) runs = NULL;
    bool running = false;
    do {
        g_autoptr(cJSON) before = runs;
        if (!(runs = look(before, &running, err)))
            return RFSM_EXIT_BAD_INPUT;
        if (rfsm_cli_wants_json())
            continue;
        if (running && rfsm_live_can_draw(STDOUT_FILENO)) {
            g_autofree char *table = rfsm_summary_table(runs);
            fputs("\033[H\033[J", stdout);
            rfsm_cli_print("%s", table);
        } else {
            tell_changes(runs, told);
        }
    } while (running && rfsm_interrupt_sleep(500, NULL));
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(runs);
    if (!running)
        rfsm_cli_say("Nothing is running.");
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_watch = {
    .name = "watch",
    .group = RFSM_GROUP_LOOK,
    .usage = "",
    .summary = "Show all live runs, until none is left.",
    .run = run,
};
