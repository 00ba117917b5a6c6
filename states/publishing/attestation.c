#include "states/publishing/attestation.h"

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/signing/signing.h"
#include "engine/run/replay.h"
#include "states/record/traits.h"

int64_t rfsm_attestation_delivery(const RfsmHistory *history)
{
    for (guint i = history->events->len; i > 0; i--) {
        const cJSON *event = history->events->pdata[i - 1];
        if (rfsm_json_is(event, "type", "reported") &&
            rfsm_catalog_has(history->catalog, rfsm_json_text(event, "data.action"),
                             RFSM_TRAIT_DELIVERS) &&
            rfsm_json_true(event, "data.facts.ok"))
            return i;
    }
    return 0;
}

static void put_digest(cJSON *object, const char *algorithm, const char *digest)
{
    rfsm_json_put_text(cJSON_AddObjectToObject(object, "digest"), algorithm, digest);
}

cJSON *rfsm_attestation_statement(const RfsmHistory *history, RfsmError **err)
{
    const cJSON *delivery = rfsm_history_latest(history, "delivery");
    if (!rfsm_attestation_delivery(history) || !rfsm_json_text(delivery, "tree")) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, "only a delivered change has an attestation",
                  "run %s has delivered nothing", history->run);
        return NULL;
    }
    if (history->outcome && !g_str_equal(history->outcome, "success")) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "run %s was %s after its delivery", history->run,
                  history->outcome);
        return NULL;
    }
    cJSON *statement = cJSON_CreateObject();
    rfsm_json_put_text(statement, "_type", "https://in-toto.io/Statement/v1");
    cJSON *subject = rfsm_json_add_object(cJSON_AddArrayToObject(statement, "subject"));
    rfsm_json_put_text(subject, "name", rfsm_json_text_or(delivery, "branch", "_"));
    put_digest(subject, "gitTree", rfsm_json_text(delivery, "tree"));
    rfsm_json_put_text(statement, "predicateType", "urn:rfsm:run:v1");

    g_autofree char *workflow = rfsm_workflow_digest(history->workflow);
    g_autofree char *log = rfsm_replay_export(history);
    cJSON *predicate = cJSON_AddObjectToObject(statement, "predicate");
    rfsm_json_put_text(predicate, "run", history->run);
    put_digest(cJSON_AddObjectToObject(predicate, "base"), "gitCommit",
               rfsm_json_text(history->plan, "base.commit"));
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
    if (key && g_strcmp0(g_hash_table_lookup(config, "gpg.format"), "ssh") == 0)
        return g_strdup(key);
    rfsm_fail(err, RFSM_ERROR_USAGE,
              "give a --key, or set git's gpg.format to ssh and its user.signingKey "
              "to an SSH key",
              "git has no SSH signing key");
    return NULL;
}

cJSON *rfsm_attest(const RfsmHistory *history, const char *key, RfsmError **err)
{
    g_autoptr(cJSON) statement = rfsm_attestation_statement(history, err);
    if (!statement)
        return NULL;
    g_autofree char *chosen =
        key ? g_strdup(key)
            : rfsm_attestation_key(rfsm_json_text(history->plan, "project.root"), err);
    g_autofree char *payload = rfsm_json_canonical(statement);
    return chosen ? rfsm_signing_sign(RFSM_ATTESTATION_TYPE, payload, strlen(payload), chosen, err)
                  : NULL;
}
