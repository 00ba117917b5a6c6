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
#include "states/record/traits.h"
#include "tools/ops/drive.h"

#define PACK_TYPE "application/vnd.rfsm.pack+json"

enum { FORMAT = 1, MAX_BYTES = 256 << 20 };

static const RfsmField entry_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS({"run", RFSM_TYPE_TEXT, .required = true},
                          {"plan", RFSM_TYPE_MAP, .required = true}),
};

static const RfsmField pack_field = {
    .name = "pack",
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS({"format", RFSM_TYPE_INT, .required = true, .min = 1, .max = FORMAT},
                          {"expires", RFSM_TYPE_INT, .required = true},
                          {"runs", RFSM_TYPE_LIST, .required = true, .item = &entry_field}),
};

bool rfsm_pack_accepts(const cJSON *plan, RfsmError **err)
{
    if (!rfsm_json_is(plan, "base.mode", "commit"))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "commit and push your changes first",
                         "a runner cannot start from your working folder");
    if (rfsm_json_get(plan, "target"))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "leave out --target",
                         "a runner cannot use your SSH targets");
    g_autoptr(RfsmWorkflow) workflow =
        rfsm_workflow_unseal(rfsm_json_get(plan, "workflow"), rfsm_catalog, err);
    if (!workflow)
        return false;
    /* Only a person authorizes a push, and none is at a runner. */
    if (rfsm_workflow_has_step(workflow, RFSM_TRAIT_USES_REMOTE))
        return rfsm_fail(err, RFSM_ERROR_USAGE,
                         "choose a workflow that ends at a branch, and `rfsm publish` it once "
                         "it is imported",
                         "a runner cannot publish, as the workflow '%s' would",
                         rfsm_json_text_or(plan, "workflow.name", ""));
    return true;
}

bool rfsm_pack_lifetime(const cJSON *plans, const char *wanted, int64_t *ms, RfsmError **err)
{
    int64_t most = rfsm_approval_ms(NULL);
    RFSM_JSON_EACH (plan, plans)
        most = MIN(most, rfsm_approval_ms(rfsm_json_get(plan, "workflow")));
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

static bool remember(const cJSON *entry, RfsmError **err)
{
    const cJSON *plan = rfsm_json_get(entry, "plan");
    g_autofree char *path = record_of(rfsm_json_text(entry, "run"));
    g_autofree char *digest = rfsm_json_digest(plan);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    return store && rfsm_base_keep(store, rfsm_json_text(plan, "base.commit"), err) &&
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

cJSON *rfsm_pack_make(const cJSON *plans, const char *key, int64_t lifetime_ms, RfsmError **err)
{
    g_autoptr(cJSON) pack = cJSON_CreateObject();
    rfsm_json_put_int(pack, "format", FORMAT);
    rfsm_json_put_int(pack, "expires", g_get_real_time() / 1000 + lifetime_ms);
    cJSON *runs = cJSON_AddArrayToObject(pack, "runs");
    RFSM_JSON_EACH (plan, plans) {
        g_autofree char *run = rfsm_drive_new_id();
        cJSON *entry = rfsm_json_add_object(runs);
        rfsm_json_put_text(entry, "run", run);
        rfsm_json_put_copy(entry, "plan", plan);
    }
    g_autofree char *payload = rfsm_json_canonical(pack);
    g_autofree char *signing_key =
        key ? g_strdup(key)
            : rfsm_attestation_key(rfsm_json_text(plans->child, "project.root"), err);
    g_autoptr(cJSON) envelope =
        signing_key ? rfsm_signing_sign(PACK_TYPE, payload, strlen(payload), signing_key, err)
                    : NULL;
    RFSM_JSON_EACH (entry, envelope ? runs : NULL)
        if (!remember(entry, err))
            return NULL;
    return g_steal_pointer(&envelope);
}

static bool check_contents(cJSON *pack, RfsmError **err)
{
    if (!rfsm_fields_check(&pack_field, pack, NULL, err))
        return false;
    /* An id goes into paths and pipelines. */
    RFSM_JSON_EACH (entry, rfsm_json_get(pack, "runs"))
        if (!rfsm_is_word(rfsm_json_text(entry, "run")))
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "a run has no valid id");
    if (!rfsm_json_count(pack, "runs"))
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the pack is empty");
    int64_t expires = rfsm_json_int(pack, "expires", 0);
    g_autofree char *when = rfsm_time_format(expires);
    return g_get_real_time() / 1000 < expires ||
           rfsm_fail(err, RFSM_ERROR_REFUSED, "pack the orders again", "the pack expired at %s",
                     when);
}

cJSON *rfsm_pack_open(const char *path, const char *signers, RfsmError **err)
{
    g_autofree char *text = rfsm_file_read_text(path, MAX_BYTES, err);
    if (!text)
        return NULL;
    g_autoptr(cJSON) envelope = rfsm_json_parse(text, strlen(text), err);
    g_autofree char *signer = NULL;
    g_autofree char *payload = NULL;
    size_t length = 0;
    if (envelope)
        payload = signers ? rfsm_signing_verify(envelope, PACK_TYPE, signers, &length, &signer, err)
                          : rfsm_signing_peek(envelope, PACK_TYPE, &length, err);
    g_autoptr(cJSON) pack = payload ? rfsm_json_parse(payload, length, err) : NULL;
    if (!pack || !check_contents(pack, err)) {
        rfsm_error_prefix(err, "%s: ", path);
        return NULL;
    }
    rfsm_json_put_text(pack, "signer", signer);
    return g_steal_pointer(&pack);
}
