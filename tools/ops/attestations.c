#include "tools/ops/attestations.h"

#include "adapters/signing/signing.h"
#include "states/publishing/attestation.h"
#include "tools/ops/audit.h"

cJSON *rfsm_attestations_read(RfsmPool *pool, const char *path, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *text = rfsm_audit_read(path, &length, err);
    cJSON *envelope = text ? rfsm_pool_json(pool, rfsm_json_parse(text, length, err)) : NULL;
    if (text && !envelope) {
        rfsm_error_prefix(err, "%s is no attestation: ", path);
        rfsm_error_hint(err, "make one with `rfsm attest RUN > FILE`");
    }
    return envelope;
}

const cJSON *rfsm_attestations_peek(RfsmPool *pool, const cJSON *envelope)
{
    size_t length = 0;
    g_autofree char *payload =
        envelope ? rfsm_signing_peek(envelope, RFSM_ATTESTATION_TYPE, &length, NULL) : NULL;
    return payload ? rfsm_pool_json(pool, rfsm_json_parse(payload, length, NULL)) : NULL;
}

bool rfsm_attestations_remote(RfsmPool *pool, const char *root, const char *name,
                              const RfsmUpstream **remote, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    *remote = rfsm_upstream_of_plan(pool, &(RfsmPlan){.project.root = root}, name, &cause);
    return *remote || (!name && cause->code == RFSM_ERROR_NOT_FOUND) ||
           rfsm_error_pass(err, &cause);
}

RfsmTexts rfsm_attestations_find(RfsmPool *pool, const char *root, const RfsmUpstream *remote,
                                 const char *commit, RfsmError **err)
{
    /* With a wildcard, it is no failure that there is none. */
    const char *refs = rfsm_pool_printf(pool, RFSM_ATTESTATION_REFS "%s*", commit);
    if (remote && !rfsm_git_run(&remote->git,
                                RFSM_STRINGS("fetch", "-q", "--no-tags", "--no-write-fetch-head",
                                             "--recurse-submodules=no", RFSM_UPSTREAM,
                                             rfsm_pool_printf(pool, "+%s:%s", refs, refs)),
                                err))
        return RFSM_NULL(
            rfsm_error_prefix(err, "cannot fetch attestations from %s: ", remote->url));
    g_autofree char *lines = rfsm_git_text(
        &(RfsmGit){root}, RFSM_STRINGS("for-each-ref", "--format=%(objectname)", refs), err);
    return lines ? rfsm_pool_texts(pool, g_strsplit(lines, "\n", -1)) : NULL;
}

cJSON *rfsm_attestations_open(RfsmPool *pool, RfsmStore *store, const char *holder, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *text =
        rfsm_store_read(store, holder, RFSM_ATTESTATION_FILE, RFSM_EXPORT_MAX_BYTES, &length, err);
    return text ? rfsm_pool_json(pool, rfsm_json_parse(text, length, err)) : NULL;
}

bool rfsm_attestations_push(RfsmPool *pool, const RfsmProject *project, const RfsmUpstream *remote,
                            const char *commit, const cJSON *envelope, RfsmError **err)
{
    RfsmTexts holders =
        rfsm_attestations_find(pool, project->root, remote->relay ? NULL : remote, commit, err);
    g_autoptr(RfsmStore) store = holders ? rfsm_store_open(project, err) : NULL;
    if (!store)
        return false;
    cJSON *there = *holders ? rfsm_attestations_open(pool, store, *holders, NULL) : NULL;
    const cJSON *theirs = rfsm_attestations_peek(pool, there);
    const cJSON *ours = rfsm_attestations_peek(pool, envelope);
    bool news = true;
    if (cJSON_Compare(theirs, ours, true)) {
        news = rfsm_signing_join(there, envelope);
        envelope = there;
    } else if (rfsm_json_count(there, "signatures") > 1 &&
               rfsm_json_count(envelope, "signatures") < 2) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL,
                  "%.12s has another attestation there, whose countersignature would be lost",
                  commit);
        return rfsm_error_hint(err,
                               "to replace it, first: git push %s :" RFSM_ATTESTATION_REFS "%s",
                               remote->name, commit);
    }
    g_autofree char *holder =
        news ? rfsm_attestation_commit(project->root, envelope, *holders, err) : g_strdup(*holders);
    const char *ref = rfsm_pool_printf(pool, RFSM_ATTESTATION_REFS "%s", commit);
    return holder && rfsm_upstream_push(remote, holder, ref, NULL, err) &&
           rfsm_git_run(&(RfsmGit){project->root}, RFSM_STRINGS("update-ref", ref, holder), err);
}
