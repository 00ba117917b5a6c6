#include "tools/ops/pack.h"

#include <string.h>

#include "adapters/git/base.h"
#include "adapters/signing/signing.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/workflow/defaults.h"
#include "engine/workflow/fact.h"
#include "states/actions/catalog.h"
#include "states/publishing/attestation.h"
#include "tools/ops/drive.h"

#define PACK_TYPE "application/vnd.rfsm.pack+json"

enum { FORMAT = 1, MAX_BYTES = 256 << 20 };

static const RfsmField RFSM_TABLE(RfsmPackedRun)[] = {
    RFSM_ROW("run", RfsmPackedRun, key, TEXT, NULL, .required = true),
    RFSM_ROW("plan", RfsmPackedRun, sealed, JSON(MAP), NULL, .required = true),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmPack)[] = {
    RFSM_KEY(RfsmPack, format, INT, NULL, .min = 1, .max = FORMAT),
    RFSM_KEY(RfsmPack, expires, INT, NULL),
    RFSM_KEY(RfsmPack, runs, LIST(RfsmPackedRun), NULL),
    {0},
};

bool rfsm_pack_accepts(const RfsmPlan *plan, RfsmError **err)
{
    if (plan->base.mode != RFSM_BASE_COMMIT)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "commit and push your changes first",
                         "a runner cannot start from your working folder");
    if (plan->target)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "leave out --target",
                         "a runner cannot use your SSH targets");
    if (plan->holdout)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "run this order here",
                         "a runner cannot read your held-out tests");
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_unseal(plan->workflow, rfsm_catalog, err);
    if (!workflow)
        return false;
    if (rfsm_workflow_has_step(workflow, RFSM_TRAIT_STARTS_CHILDREN))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "run this order here",
                         "a runner cannot start child runs, as the workflow '%s' would",
                         rfsm_plan_workflow_name(plan));
    /* Only a person authorizes a push, and none is at a runner. */
    if (rfsm_workflow_has_step(workflow, RFSM_TRAIT_USES_REMOTE))
        return rfsm_fail(err, RFSM_ERROR_USAGE,
                         "choose a workflow that ends at a branch, and `rfsm publish` it once "
                         "it is imported",
                         "a runner cannot publish, as the workflow '%s' would",
                         rfsm_plan_workflow_name(plan));
    return true;
}

bool rfsm_pack_lifetime(const RfsmPlan *const *plans, const char *wanted, int64_t *ms,
                        RfsmError **err)
{
    int64_t most = rfsm_approval_ms(NULL);
    RFSM_EACH (plan, plans)
        most = MIN(most, rfsm_approval_ms(plan->workflow));
    g_autofree char *limit = rfsm_duration_format(most);
    *ms = most;
    return !wanted || (rfsm_duration_parse(wanted, ms) && *ms <= most) ||
           rfsm_fail(err, RFSM_ERROR_USAGE, NULL,
                     "--expires takes a duration with a unit, of up to %s", limit);
}

static char *record_of(const char *run)
{
    return g_build_filename(rfsm_state_folder(), "packed", run, NULL);
}

static bool remember(const RfsmPackedRun *entry, RfsmError **err)
{
    g_autofree char *path = record_of(entry->key);
    g_autofree char *digest = rfsm_json_digest(entry->sealed);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(entry->plan, err);
    return store && rfsm_base_keep(store, entry->plan->base.commit, err) &&
           rfsm_file_write(path, digest, -1, 0600, err);
}

bool rfsm_pack_recall(const char *run, const char *digest, RfsmError **err)
{
    g_autofree char *path = rfsm_is_word(run) ? record_of(run) : NULL;
    g_autofree char *packed = path ? rfsm_file_read(path, strlen(digest), NULL, NULL) : NULL;
    if (!packed)
        return rfsm_fail(err, RFSM_ERROR_REFUSED,
                         "import it where `rfsm pack` ran; `rfsm replay` reads any log",
                         "run %s was not packed here", run);
    return g_str_equal(packed, digest) ||
           rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                     "run %s carried out a plan other than the one that was packed", run);
}

cJSON *rfsm_pack_make(const RfsmPlan *const *plans, const char *key, int64_t lifetime_ms,
                      RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmPack pack = {FORMAT, g_get_real_time() / 1000 + lifetime_ms};
    RFSM_EACH (plan, plans) {
        const char *run = rfsm_pool_text(pool, rfsm_run_new_id());
        const cJSON *sealed = rfsm_pool_json(pool, RFSM_WRITE(RfsmPlan, plan));
        RFSM_APPEND(pool, pack.runs, RFSM_NEW(pool, RfsmPackedRun, run, sealed, plan));
    }
    g_autofree char *payload =
        rfsm_json_canonical(rfsm_pool_json(pool, RFSM_WRITE(RfsmPack, &pack)));
    key = key ? key : rfsm_pool_text(pool, rfsm_attestation_key(plans[0]->project.root, err));
    g_autoptr(cJSON) envelope =
        key ? rfsm_signing_sign(PACK_TYPE, payload, strlen(payload), key, err) : NULL;
    RFSM_EACH (entry, envelope ? pack.runs : NULL)
        if (!remember(entry, err))
            return NULL;
    return g_steal_pointer(&envelope);
}

static bool check_contents(RfsmPool *pool, const RfsmPack *pack, RfsmError **err)
{
    RFSM_EACH (entry, (RfsmPackedRun *const *)pack->runs) {
        /* An id goes into paths and pipelines. */
        if (!rfsm_is_word(entry->key))
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "a run has no valid id");
        entry->plan = RFSM_READ(pool, RfsmPlan, entry->sealed, err);
        if (!entry->plan)
            return rfsm_error_prefix(err, "run %s: ", entry->key);
    }
    if (!*pack->runs)
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the pack is empty");
    g_autofree char *when = rfsm_time_format(pack->expires);
    return g_get_real_time() / 1000 < pack->expires ||
           rfsm_fail(err, RFSM_ERROR_REFUSED, "pack the orders again", "the pack expired at %s",
                     when);
}

const RfsmPack *rfsm_pack_open(RfsmPool *pool, const char *path, const char *signers,
                               RfsmError **err)
{
    static const RfsmField strict = {"pack", RFSM_TYPE_OBJECT, .fields = RFSM_TABLE(RfsmPack)};
    g_autofree char *text = rfsm_file_read_text(path, MAX_BYTES, err);
    if (!text)
        return NULL;
    g_autoptr(cJSON) envelope = rfsm_json_parse(text, strlen(text), err);
    g_autofree char *allowed = envelope && signers ? rfsm_signing_read_signers(signers, err) : NULL;
    RfsmTexts names =
        allowed ? rfsm_signing_verify(pool, envelope, PACK_TYPE, allowed, signers, err) : NULL;
    size_t length = 0;
    g_autofree char *payload = envelope && (names || !signers)
                                   ? rfsm_signing_peek(envelope, PACK_TYPE, &length, err)
                                   : NULL;
    cJSON *json = payload ? rfsm_pool_json(pool, rfsm_json_parse(payload, length, err)) : NULL;
    RfsmPack *pack = json && rfsm_fields_check(&strict, json, NULL, err)
                         ? RFSM_READ(pool, RfsmPack, json, err)
                         : NULL;
    if (!pack || !check_contents(pool, pack, err))
        return RFSM_NULL(rfsm_error_prefix(err, "%s: ", path));
    pack->signer = names ? *names : NULL;
    return pack;
}
