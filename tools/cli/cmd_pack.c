#include "tools/cli/follow.h"
#include "tools/cli/request.h"
#include "tools/ops/drive.h"
#include "tools/ops/pack.h"
#include "tools/ops/queue.h"

static gboolean yes;
static char *key, *expires;

/* An order that is named twice is packed once. */
static bool add_plan(const char *order, cJSON *plans, RfsmError **err)
{
    g_autoptr(cJSON) plan = rfsm_cli_seal(order, err);
    if (!plan || !rfsm_pack_accepts(plan, err))
        return false;
    g_autofree char *digest = rfsm_json_digest(plan);
    rfsm_json_put(plans, digest, g_steal_pointer(&plan));
    return true;
}

/* The plans, by their digests. */
static cJSON *seal_all(char *const *paths, RfsmError **err)
{
    g_autoptr(cJSON) plans = cJSON_CreateObject();
    if (!*paths)
        return add_plan(NULL, plans, err) ? g_steal_pointer(&plans) : NULL;
    g_auto(GStrv) orders = rfsm_queue_orders(paths, err);
    if (!orders)
        return NULL;
    if (g_strv_length(orders) > RFSM_PACK_MAX_RUNS) {
        rfsm_fail(err, RFSM_ERROR_LIMIT, "make several packs", "a pack holds at most %d orders",
                  RFSM_PACK_MAX_RUNS);
        return NULL;
    }
    for (char **order = orders; *order; order++)
        if (!add_plan(*order, plans, err))
            return NULL;
    return g_steal_pointer(&plans);
}

static void show_card(const cJSON *plans, int64_t lifetime_ms)
{
    g_autoptr(GArray) cards = g_array_new(false, false, sizeof(RfsmCard));
    RFSM_JSON_EACH (plan, plans) {
        RfsmCard card = rfsm_drive_card(plan, plan->string);
        card.expires_ms = g_get_real_time() / 1000 + lifetime_ms;
        g_array_append_val(cards, card);
    }
    g_autofree char *text = rfsm_card_text(&g_array_index(cards, RfsmCard, 0), cards->len);
    rfsm_cli_show(text, true);
}

static RfsmExit run(char **args, RfsmError **err)
{
    int64_t lifetime_ms = 0;
    g_autoptr(cJSON) plans = seal_all(args, err);
    if (!plans || !rfsm_pack_lifetime(plans, expires, &lifetime_ms, err))
        return RFSM_EXIT_BAD_INPUT;
    show_card(plans, lifetime_ms);
    if (!yes && !rfsm_cli_is_interactive()) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "give the same command with --yes",
                  "the card needs your approval");
        return RFSM_EXIT_PAUSED;
    }
    if (!yes && !rfsm_cli_confirm("Approve and sign?")) {
        rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "nothing was packed");
        return RFSM_EXIT_NO;
    }
    g_autoptr(cJSON) envelope = rfsm_pack_make(plans, key, lifetime_ms, err);
    if (!envelope)
        return RFSM_EXIT_BAD_INPUT;
    rfsm_cli_print_json(envelope);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_pack = {
    .name = "pack",
    .group = RFSM_GROUP_ELSEWHERE,
    .usage = "ORDER... | FOLDER | -m TEXT",
    .summary = "Approve and sign plans for your CI's runners, and print the pack.",
    .details = "`rfsm fleet` writes the pipeline for it, and `rfsm import` brings the runs home.",
    .max_args = -1,
    .options =
        (const GOptionEntry[]){
            {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Approve the card, and nothing else"},
            {"key", 0, 0, G_OPTION_ARG_FILENAME, &key,
             "The SSH key to sign with; by default git's signing key", "KEY"},
            {"expires", 0, 0, G_OPTION_ARG_STRING, &expires,
             "How long runs may start; at most and by default, as long as an approval lasts",
             "DURATION"},
            {0},
        },
    .shared = rfsm_cli_request_options,
    .run = run,
};
