#include "tools/cli/follow.h"
#include "tools/cli/request.h"
#include "tools/ops/drive.h"
#include "tools/ops/pack.h"
#include "tools/ops/queue.h"

static gboolean yes;
static char *key, *expires;

typedef struct Approval {
    const RfsmPlan *const *plans;
    RfsmTexts digests;
} Approval;

/* An order that is named twice is packed once. */
static bool add_plan(RfsmPool *pool, const char *order, Approval *approval, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_cli_seal(pool, order, err);
    if (!plan || !rfsm_pack_accepts(plan, err))
        return false;
    const char *digest = rfsm_pool_text(pool, rfsm_plan_digest(plan));
    if (!rfsm_texts_have(approval->digests, digest)) {
        RFSM_APPEND(pool, approval->plans, plan);
        RFSM_APPEND(pool, approval->digests, digest);
    }
    return true;
}

static bool seal_all(RfsmPool *pool, char *const *paths, Approval *approval, RfsmError **err)
{
    if (rfsm_cli_request_stacks())
        return rfsm_fail(err, RFSM_ERROR_USAGE, "pack each once the one before it is delivered",
                         "the orders of a pack run side by side, so --stack cannot go with it");
    if (!*paths)
        return add_plan(pool, NULL, approval, err);
    RfsmTexts orders = rfsm_pool_texts(pool, rfsm_queue_orders(paths, err));
    if (RFSM_COUNT(orders) > RFSM_PACK_MAX_RUNS)
        return rfsm_fail(err, RFSM_ERROR_LIMIT, "make several packs",
                         "a pack holds at most %d orders", RFSM_PACK_MAX_RUNS);
    RFSM_EACH (order, orders)
        if (!add_plan(pool, order, approval, err))
            return false;
    return orders != NULL;
}

static void show_card(const Approval *approval, int64_t lifetime_ms)
{
    RfsmCard cards[RFSM_PACK_MAX_RUNS];
    size_t count = RFSM_COUNT(approval->plans);
    for (size_t i = 0; i < count; i++) {
        cards[i] = rfsm_drive_card(approval->plans[i], approval->digests[i]);
        cards[i].expires_ms = g_get_real_time() / 1000 + lifetime_ms;
    }
    g_autofree char *text = rfsm_card_text(cards, count);
    rfsm_cli_show(text, true);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    int64_t lifetime_ms = 0;
    Approval approval = {0};
    if (!seal_all(pool, args, &approval, err) ||
        !rfsm_pack_lifetime(approval.plans, expires, &lifetime_ms, err))
        return RFSM_EXIT_BAD_INPUT;
    show_card(&approval, lifetime_ms);
    if (!yes && !rfsm_cli_is_interactive()) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "give the same command with --yes",
                  "the card needs your approval");
        return RFSM_EXIT_PAUSED;
    }
    if (!yes && rfsm_cli_ask("Approve and sign?") != RFSM_REPLY_YES) {
        rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "nothing was packed");
        return RFSM_EXIT_NO;
    }
    cJSON *envelope = rfsm_pack_make(approval.plans, key, lifetime_ms, err);
    return rfsm_cli_print_json(envelope) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_pack = {
    .name = "pack",
    .group = RFSM_GROUP_ELSEWHERE,
    .usage = "ORDER... | FOLDER | -m TEXT",
    .summary = "Approve and sign plans for your CI's runners, and print the pack.",
    .details = "`rfsm fleet` writes the pipeline for it, and `rfsm import` brings the runs home.",
    .max_args = -1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("yes", 'y', &yes, "Approve the card, and nothing else"),
        RFSM_OPTION("key", 0, FILENAME, &key, "KEY",
                    "The SSH key to sign with; by default git's signing key"),
        RFSM_OPTION(
            "expires", 0, STRING, &expires, "DURATION",
            "How long runs may start; at most and by default, as long as an approval lasts")),
    .shared = rfsm_cli_request_options,
    .run = run,
};
