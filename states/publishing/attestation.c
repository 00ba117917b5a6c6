#include "states/publishing/attestation.h"

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/signing/signing.h"
#include "engine/run/replay.h"

static void put_digest(cJSON *object, const char *algorithm, const char *digest)
{
    rfsm_json_put_text(cJSON_AddObjectToObject(object, "digest"), algorithm, digest);
}

cJSON *rfsm_attestation_statement(const RfsmRecord *record, RfsmError **err)
{
    const RfsmHistory *history = record->history;
    const RfsmDeliveryNote *delivery = record->delivery;
    if (!rfsm_plan_stands_alone(record->plan, err))
        return NULL;
    if (!record->delivered_at || !delivery)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT,
                                   "only a delivered change has an attestation",
                                   "run %s has delivered nothing", history->run));
    if (history->outcome && !g_str_equal(history->outcome, "success"))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL,
                                   "run %s was %s after its delivery", history->run,
                                   history->outcome));
    cJSON *statement = cJSON_CreateObject();
    rfsm_json_put_text(statement, "_type", "https://in-toto.io/Statement/v1");
    cJSON *subject = rfsm_json_add_object(cJSON_AddArrayToObject(statement, "subject"));
    rfsm_json_put_text(subject, "name", rfsm_or(delivery->branch, "_"));
    put_digest(subject, "gitTree", delivery->tree);
    rfsm_json_put_text(statement, "predicateType", "urn:rfsm:run:v1");

    g_autofree char *workflow = rfsm_workflow_digest(history->workflow);
    g_autofree char *log = rfsm_replay_export(history);
    cJSON *predicate = cJSON_AddObjectToObject(statement, "predicate");
    rfsm_json_put_text(predicate, "run", history->run);
    put_digest(cJSON_AddObjectToObject(predicate, "base"), "gitCommit", record->plan->base.commit);
    put_digest(cJSON_AddObjectToObject(predicate, "plan"), "sha256", history->digest);
    put_digest(cJSON_AddObjectToObject(predicate, "workflow"), "sha256", workflow);
    rfsm_json_put_text(predicate, "log", log);
    return statement;
}

char *rfsm_attestation_key(const char *root, RfsmError **err)
{
    g_autoptr(GHashTable) config =
        rfsm_git_config(root && g_file_test(root, G_FILE_TEST_IS_DIR) ? root : ".",
                        "^(user\\.signingkey|gpg\\.format)$", err);
    if (!config)
        return NULL;
    const char *key = g_hash_table_lookup(config, "user.signingkey");
    if (key && rfsm_same(g_hash_table_lookup(config, "gpg.format"), "ssh"))
        return g_strdup(key);
    return RFSM_NULL(
        rfsm_fail(err, RFSM_ERROR_USAGE,
                  "give a --key, or set git's gpg.format to ssh and its user.signingKey "
                  "to an SSH key",
                  "git has no SSH signing key"));
}

cJSON *rfsm_attest(const RfsmRecord *record, const char *key, RfsmError **err)
{
    g_autoptr(cJSON) statement = rfsm_attestation_statement(record, err);
    if (!statement)
        return NULL;
    g_autofree char *chosen =
        key ? g_strdup(key) : rfsm_attestation_key(record->plan->project.root, err);
    g_autofree char *payload = rfsm_json_canonical(statement);
    return chosen ? rfsm_signing_sign(RFSM_ATTESTATION_TYPE, payload, strlen(payload), chosen, err)
                  : NULL;
}

char *rfsm_attestation_commit(const char *root, const cJSON *envelope, const char *parent,
                              RfsmError **err)
{
    g_autofree char *text = rfsm_json_canonical(envelope);
    g_autoptr(GString) input = g_string_new(text);
    RfsmGit git = {.folder = root,
                   .config = RFSM_STRINGS("user.name=rfsm", "user.email=rfsm@localhost"),
                   .input = input};
    g_autofree char *blob = rfsm_git_text(&git, RFSM_STRINGS("hash-object", "-w", "--stdin"), err);
    if (!blob)
        return NULL;
    g_string_printf(input, "100644 blob %s\t" RFSM_ATTESTATION_FILE "\n", blob);
    g_autofree char *tree = rfsm_git_text(&git, RFSM_STRINGS("mktree"), err);
    g_string_assign(input, "Attestation\n");
    return tree ? rfsm_git_text(
                      &git, RFSM_STRINGS("commit-tree", tree, parent ? "-p" : NULL, parent), err)
                : NULL;
}

char *rfsm_attestation_store(const RfsmRecord *record, RfsmError **err)
{
    g_autoptr(cJSON) envelope = rfsm_attest(record, NULL, err);
    return envelope ? rfsm_attestation_commit(record->plan->project.root, envelope, NULL, err)
                    : NULL;
}
