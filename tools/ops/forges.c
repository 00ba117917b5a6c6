#include "tools/ops/forges.h"

#include "states/plan/policy.h"

enum { MAX_FILES = 16 };

RfsmForges rfsm_forges_load(RfsmPool *pool, RfsmError **err)
{
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    return !policy ? NULL : policy->forges ? policy->forges : RFSM_EMPTY;
}

cJSON *rfsm_forges_read(RfsmForgePlace place, RfsmRead what, const cJSON *args, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmForge *forge = rfsm_forge_open(pool, place.forges, place.forge, place.project, err);
    return forge ? rfsm_forge_read(forge, what, args, err) : NULL;
}

cJSON *rfsm_forges_check(RfsmForgePlace place, const char *ref, RfsmTexts files, RfsmError **err)
{
    if (RFSM_COUNT(files) > MAX_FILES)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "ask again for the rest",
                                   "at most %d files can be checked", MAX_FILES));
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmForge *forge = rfsm_forge_open(pool, place.forges, place.forge, place.project, err);
    g_autoptr(cJSON) result = cJSON_CreateObject();
    cJSON *project = forge ? rfsm_forge_read(forge, RFSM_READ_PROJECT, NULL, err) : NULL;
    if (!project)
        return NULL;
    rfsm_json_put(result, "project", project);

    ref = rfsm_or(ref, rfsm_json_text(project, "default_branch"));
    rfsm_json_put_text(result, "ref", ref);
    cJSON *commit = rfsm_forge_read(forge, RFSM_READ_COMMIT, result, err);
    if (!commit)
        return NULL;
    rfsm_json_put(result, "commit", commit);

    cJSON *missing = rfsm_json_put(result, "missing_files", cJSON_CreateArray());
    RFSM_EACH (path, files) {
        bool found = false;
        if (!rfsm_forge_has_file(forge, ref, path, &found, err))
            return NULL;
        if (!found)
            rfsm_json_add_text(missing, path);
    }
    rfsm_json_put_bool(result, "ok", !missing->child);
    return g_steal_pointer(&result);
}

char *rfsm_forges_log(RfsmForgePlace place, int64_t job, size_t tail, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmForge *forge = rfsm_forge_open(pool, place.forges, place.forge, place.project, err);
    return forge ? rfsm_forge_job_log(forge, job, tail, err) : NULL;
}
