#include "tools/cli/request.h"
#include "tools/ops/runs.h"
#include "tools/view/card.h"

static cJSON *describe(const RfsmCard *card)
{
    static const char *const keys[][2] = {
        {"title", "order.title"},
        {"criteria", "order.criteria"},
        {"tests", "tests"},
        {"budget", "budget"},
        {"base", "base.commit"},
        {"setup", "setup"},
        {"scope", "scope"},
        {"writer", "writer.name"},
        {"reviewer", "reviewer.name"},
        {"workflow", "workflow.name"},
        {"notices", "notices"},
    };
    cJSON *json = rfsm_cli_object(RFSM_STRINGS("plan", card->digest));
    cJSON *sealed = RFSM_WRITE(RfsmPlan, card->plan);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        rfsm_json_put_copy(json, keys[i][0], rfsm_json_get(sealed, keys[i][1]));
    rfsm_json_put_int(json, "version", card->version);
    rfsm_json_put(json, "most_calls", rfsm_card_calls(card->plan));
    rfsm_json_put(json, "sealed", sealed);
    return json;
}

static bool add_card(RfsmPool *pool, GArray *cards, const RfsmPlan *plan, bool later,
                     RfsmError **err)
{
    int version = plan ? rfsm_runs_version(plan, err) : 0;
    if (!version)
        return false;
    RfsmCard card = {plan, rfsm_pool_text(pool, rfsm_plan_digest(plan)), version, .later = later};
    return g_array_append_val(cards, card) != NULL;
}

static bool add_queue(RfsmPool *pool, GArray *cards, char *const *paths, RfsmError **err)
{
    const RfsmQueue *queue = rfsm_cli_seal_queue(pool, paths, err);
    RFSM_EACH (queued, queue ? queue->orders : NULL) {
        if (queued->name && queued->delivered)
            rfsm_cli_say("%s would be skipped: run %s delivered it.", queued->name, queued->run);
        if (queued->name && !add_card(pool, cards, queued->plan, queued->later, err))
            return false;
    }
    return queue != NULL;
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    g_autoptr(GArray) cards = g_array_new(false, false, sizeof(RfsmCard));
    bool many = rfsm_cli_names_queue(args);
    if (!(many ? add_queue(pool, cards, args, err)
               : add_card(pool, cards, rfsm_cli_seal(pool, args[0], err), false, err)))
        return RFSM_EXIT_BAD_INPUT;
    const RfsmCard *first = &g_array_index(cards, RfsmCard, 0);
    if (!rfsm_cli_json) {
        rfsm_cli_print("%s", rfsm_pool_text(pool, rfsm_card_text(first, cards->len)));
        return RFSM_EXIT_OK;
    }
    cJSON *json = many ? cJSON_CreateArray() : describe(first);
    for (guint i = 0; many && i < cards->len; i++)
        cJSON_AddItemToArray(json, describe(first + i));
    rfsm_cli_print_json(json);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_plan = {
    .name = "plan",
    .group = RFSM_GROUP_START,
    .usage = "ORDER... | FOLDER | - | -m TEXT",
    .summary = "Show an order's card, and start nothing.",
    .details = "With --json, `sealed` is the whole plan of which `plan` is the digest. Several "
               "orders give an array.",
    .max_args = -1,
    .shared = rfsm_cli_request_options,
    .run = run,
};
