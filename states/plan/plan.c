#include "states/plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/base.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"
#include "engine/base/text.h"
#include "engine/prover/check.h"
#include "states/plan/config.h"
#include "states/plan/draft.h"
#include "states/plan/lookup.h"
#include "states/plan/omissions.h"
#include "states/plan/order.h"
#include "states/plan/policy.h"
#include "states/plan/rules.h"
#include "states/plan/trust.h"

static void draft_clear(RfsmDraft *draft)
{
    cJSON_Delete(draft->order);
    cJSON_Delete(draft->policy);
    cJSON_Delete(draft->rules);
    cJSON_Delete(draft->defaults);
    cJSON_Delete(draft->plan);
    rfsm_workflow_free(draft->workflow);
    rfsm_basis_free(draft->basis);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmDraft, draft_clear)

static bool check_request(const RfsmRequest *request, RfsmError **err)
{
    int orders = !!request->order_path + !!request->order_text + !!request->message;
    if (orders != 1)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "name an order's file, or give the job with -m",
                         orders ? "both an order and a message were given" : "no order was given");
    if (!request->message && request->accept && *request->accept)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "add the criterion to the order's own list",
                         "--accept goes with -m");
    if (request->base && (request->with_uncommitted || request->in_place))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "leave out one of them",
                         "--base cannot go with --%s, whose base is the working folder",
                         request->in_place ? "in-place" : "with-uncommitted");
    if (request->rounds < 0 || request->rounds > RFSM_CONFIG_MAX_ROUNDS)
        return rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "--rounds must be from 1 to %d",
                         RFSM_CONFIG_MAX_ROUNDS);
    return true;
}

/* A plan is journaled, exported and sent to agents as it is, so it cannot be masked. A text
 * that is `typed` has lines that its author knows. */
static bool refuse_secrets(const char *text, const char *name, bool typed, const cJSON *allowed,
                           RfsmError **err)
{
    g_autoptr(cJSON) findings = cJSON_CreateArray();
    g_autofree char *plain = rfsm_text_clean(text, -1); /* a colour code can split one */
    if (!rfsm_secrets_scan(plain, strlen(plain), NULL, 0, findings, err))
        return false;
    g_auto(GStrv) known = rfsm_json_to_strv(allowed);
    RFSM_JSON_EACH (finding, findings) {
        const char *fingerprint = rfsm_json_text(finding, "fingerprint");
        if (g_strv_contains((const char *const *)known, fingerprint))
            continue;
        const char *rule = rfsm_json_text(finding, "rule");
        if (typed)
            rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "%s:%d: this holds a secret (%s)", name,
                      (int)rfsm_json_int(finding, "line", 0), rule);
        else
            rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                      "`%s` holds a secret (%s), which would go into the run's log", name, rule);
        return rfsm_error_hint(
            err,
            "%s; if it is no secret, add %s to secrets.fingerprints "
            "in " RFSM_CONFIG_PATH,
            typed ? "take it out" : "pass it in a variable that `pass_env` names", fingerprint);
    }
    return true;
}

static const char *order_name(const RfsmRequest *request)
{
    return request->order_path ? request->order_path
           : request->message  ? "the message"
                               : "the order";
}

/* Gives the order's whole text, for the scan that has to wait for the rules. */
static char *read_order(RfsmDraft *draft, RfsmError **err)
{
    const RfsmRequest *request = draft->request;
    g_autofree char *text = g_strdup(request->order_text);
    if (request->order_path) {
        g_autoptr(RfsmError) cause = NULL;
        text = rfsm_file_read_text(request->order_path, RFSM_ORDER_MAX_BYTES, &cause);
        if (!text) {
            if (cause->code == RFSM_ERROR_NOT_FOUND)
                rfsm_error_hint(&cause, "start an order with `rfsm new`, or give the job with -m");
            rfsm_error_pass(err, &cause);
            return NULL;
        }
    }
    draft->order = text ? rfsm_order_parse(text, order_name(request), err)
                        : rfsm_order_from_message(request->message, request->accept, err);
    if (!draft->order)
        return NULL;
    draft->front = rfsm_json_get(draft->order, "front");
    return text ? g_steal_pointer(&text) : g_strdup(rfsm_json_text(draft->order, "text"));
}

static bool read_rules(RfsmDraft *draft, RfsmError **err)
{
    const RfsmRequest *request = draft->request;
    draft->policy = request->policy ? rfsm_json_copy(request->policy) : rfsm_policy_load(err);
    draft->basis = draft->policy ? rfsm_basis_open(request->folder, err) : NULL;
    if (!draft->basis)
        return false;
    const char *base = request->base ? request->base : rfsm_json_text(draft->front, "base");
    if (!request->in_place && !(request->with_uncommitted && draft->basis->project->git))
        draft->rules = rfsm_rules_at(draft->basis, base, err);
    else if (rfsm_basis_snapshot(draft->basis, err))
        draft->rules = rfsm_rules_read(draft->basis, err);
    return draft->rules != NULL;
}

static bool read_workflow(RfsmDraft *draft, RfsmCatalog catalog, RfsmError **err)
{
    RfsmChoice choice = {draft->request->workflow, draft->request->folder, draft->front,
                         draft->policy, draft->rules};
    int before = cJSON_GetArraySize(draft->basis->consulted);
    draft->workflow = rfsm_lookup_choose(draft->basis, &choice, catalog, err);
    const cJSON *file = cJSON_GetArrayItem(draft->basis->consulted, before);
    if (file)
        rfsm_config_notice(draft->rules, "The workflow uses the repository's %s.",
                           file->valuestring);
    return draft->workflow != NULL;
}

static void put_order(RfsmDraft *draft)
{
    const char *given = draft->request->order_path;
    g_autofree char *real = given ? realpath(given, NULL) : NULL;
    const char *inside = real ? rfsm_basis_relative(draft->basis, real) : NULL;
    cJSON *order = rfsm_json_put(draft->plan, "order", cJSON_CreateObject());
    for (const char *const *key = RFSM_STRINGS("title", "text", "criteria"); *key; key++)
        rfsm_json_put_copy(order, *key, rfsm_json_get(draft->order, *key));
    rfsm_json_put_text(order, "path", inside ? inside : real);
    rfsm_json_put_text(order, "source_id", rfsm_json_text(draft->front, "source_id"));
    rfsm_json_put_text(
        order, "priority",
        rfsm_json_text_or(draft->front, "priority", rfsm_json_text(draft->rules, "priority")));
}

static bool put_start(RfsmDraft *draft, RfsmError **err)
{
    const RfsmBasis *basis = draft->basis;
    const char *change = draft->request->change;
    g_autofree char *commit =
        change ? rfsm_project_resolve(basis->project, change, NULL, err) : NULL;
    RfsmKinship kinship = RFSM_KIN_AHEAD;
    g_autofree char *tree =
        commit ? rfsm_base_carry(basis->store, basis->commit, commit, &kinship, err) : NULL;
    if (change && !tree)
        return false;
    rfsm_json_put_text(draft->plan, "start", tree);
    if (kinship == RFSM_KIN_FORKED)
        rfsm_config_notice(
            draft->plan,
            "The base has moved on since %s left it, so the run starts from their merge.", change);
    if (kinship == RFSM_KIN_BEHIND)
        rfsm_config_notice(draft->plan,
                           "%s does not build on the base, so the change undoes all that it lacks; "
                           "--base names another.",
                           change);
    return true;
}

static bool put_base(RfsmDraft *draft, RfsmError **err)
{
    const RfsmRequest *request = draft->request;
    RfsmBasis *basis = draft->basis;
    cJSON *project = rfsm_json_put(draft->plan, "project", cJSON_CreateObject());
    rfsm_json_put_text(project, "root", basis->project->root);
    rfsm_json_put_text(project, "folder", rfsm_json_text(draft->rules, "folder"));
    rfsm_json_put_bool(project, "git", basis->project->git);

    bool snapshot = request->in_place || request->with_uncommitted;
    cJSON *base = rfsm_json_put(draft->plan, "base", cJSON_CreateObject());
    rfsm_json_put_text(base, "commit", basis->commit);
    rfsm_json_put_text(base, "ref", basis->ref);
    rfsm_json_put_text(base, "mode",
                       request->in_place ? "in_place"
                       : snapshot        ? "uncommitted"
                                         : "commit");
    rfsm_json_put(base, "uncommitted",
                  rfsm_json_from_strv(snapshot ? (const char *const *)basis->uncommitted : NULL));
    rfsm_omissions_mention(draft);
    rfsm_json_put(draft->plan, "revision", NULL);
    return put_start(draft, err);
}

static void put_lists(RfsmDraft *draft)
{
    cJSON *plan = draft->plan;
    rfsm_config_extend(plan, "scope", rfsm_json_get(draft->front, "scope"));
    for (const char *const *key =
             RFSM_STRINGS("protected", "instructions", "executables", "manifests", "copy");
         *key; key++) {
        rfsm_config_extend(plan, *key, rfsm_json_get(draft->rules, *key));
        rfsm_config_extend(plan, *key, rfsm_json_get(draft->policy, *key));
    }
    /* These come last, where no `!` can take them back. */
    RFSM_JSON_EACH (path, draft->basis->consulted) {
        g_autofree char *anchored = g_strconcat("/", path->valuestring, NULL);
        if (!rfsm_glob_match_list(rfsm_json_get(draft->defaults, "protected"), path->valuestring))
            rfsm_json_add_text(rfsm_json_get(plan, "protected"), anchored);
    }
    rfsm_config_extend(plan, "protected", rfsm_json_get(draft->defaults, "protected"));

    rfsm_rules_default(plan, "test_files", rfsm_json_get(draft->rules, "test_files"));
    rfsm_rules_default(plan, "test_files", rfsm_json_get(draft->defaults, "test_files"));
    cJSON *secrets = rfsm_json_put(plan, "secrets", cJSON_CreateObject());
    rfsm_config_extend(secrets, "allow", rfsm_json_get(draft->rules, "secrets.allow"));
    rfsm_config_extend(secrets, "fingerprints",
                       rfsm_json_get(draft->rules, "secrets.fingerprints"));
}

static bool refuse_unknown(const char *what, const char *name, const cJSON *known, RfsmError **err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    RFSM_JSON_EACH (entry, known)
        g_strv_builder_add(builder, entry->string);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *hint = *names
                                ? rfsm_text_suggest(name, (const char *const *)names)
                                : g_strdup_printf("define it under `%ss` in your own config", what);
    return rfsm_fail(err, RFSM_ERROR_USAGE, hint, "there is no %s named '%s'", what, name);
}

void rfsm_draft_machine(cJSON *plan, const cJSON *policy)
{
    cJSON *sandbox = rfsm_json_put(plan, "sandbox", cJSON_CreateObject());
    rfsm_json_put_bool(sandbox, "enabled",
                       !cJSON_IsFalse(rfsm_json_get(policy, "sandbox.enabled")));
    rfsm_config_extend(sandbox, "bind", rfsm_json_get(policy, "sandbox.bind"));
    rfsm_config_extend(sandbox, "write", rfsm_json_get(policy, "sandbox.write"));
    rfsm_config_extend(sandbox, "pass_env", rfsm_json_get(policy, "pass_env"));
    rfsm_json_put_copy(sandbox, "allow", rfsm_json_get(policy, "allow_executables"));
    rfsm_json_put_copy(plan, "container", rfsm_json_get(policy, "container"));
    /* A plan travels in logs and packs. Of a forge it needs only the variable to withhold. */
    cJSON *forges = rfsm_json_put(plan, "forges", cJSON_CreateObject());
    RFSM_JSON_EACH (forge, rfsm_json_get(policy, "forges"))
        rfsm_json_put_text(rfsm_json_put(forges, forge->string, cJSON_CreateObject()), "token_env",
                           rfsm_json_text(forge, "token_env"));
}

/* All that only the user can say. */
static bool put_places(RfsmDraft *draft, RfsmError **err)
{
    const cJSON *policy = draft->policy;
    cJSON *plan = draft->plan;
    rfsm_draft_machine(plan, policy);
    cJSON *merge_request = rfsm_json_put(plan, "merge_request", cJSON_CreateObject());
    RFSM_JSON_EACH (setting, rfsm_json_get(policy, "merge_request"))
        rfsm_rules_default(merge_request, setting->string, setting);
    RFSM_JSON_EACH (setting, rfsm_json_get(draft->rules, "merge_request"))
        rfsm_rules_default(merge_request, setting->string, setting);

    const char *name = draft->request->target;
    const cJSON *targets = rfsm_json_get(policy, "targets");
    rfsm_json_put_copy(plan, "target",
                       name ? cJSON_GetObjectItemCaseSensitive(targets, name) : NULL);
    cJSON *target = rfsm_json_get(plan, "target");
    if (target)
        rfsm_json_put_text(target, "name", name);
    return !name || target || refuse_unknown("target", name, targets, err);
}

static bool put_workflow(RfsmDraft *draft, RfsmError **err)
{
    const cJSON *sealed = rfsm_workflow_sealed(draft->workflow);
    const char *until = draft->request->until;
    if (until && !rfsm_workflow_has_state(draft->workflow, until))
        return refuse_unknown("state", until, rfsm_json_get(sealed, "states"), err);
    rfsm_json_put_copy(draft->plan, "workflow", sealed);
    rfsm_json_put_text(draft->plan, "until", until);
    return rfsm_check_require(draft->workflow, err);
}

/* Texts that follow each other in a list share a line, as the words of a command do. */
static void spell_out(GString *out, const cJSON *value)
{
    if (cJSON_IsString(value))
        g_string_append(out, value->valuestring);
    RFSM_JSON_EACH (item, value) {
        spell_out(out, item);
        g_string_append_c(out, cJSON_IsArray(value) && cJSON_IsString(item) ? ' ' : '\n');
    }
}

bool rfsm_draft_check_secrets(const cJSON *plan, RfsmError **err)
{
    const cJSON *allowed = rfsm_json_get(plan, "secrets.fingerprints");
    RFSM_JSON_EACH (part, plan) {
        g_autoptr(GString) text = g_string_new(NULL);
        spell_out(text, part);
        if (!refuse_secrets(text->str, part->string, false, allowed, err))
            return false;
    }
    return true;
}

cJSON *rfsm_plan_seal(const RfsmRequest *request, RfsmCatalog catalog, RfsmError **err)
{
    g_auto(RfsmDraft) draft = {.request = request};
    g_autofree char *order = check_request(request, err) ? read_order(&draft, err) : NULL;
    const char *const *tests = request->tests && *request->tests ? request->tests : NULL;
    if (!order || !read_rules(&draft, err) ||
        !rfsm_rules_settle(draft.rules, draft.basis, tests, err))
        return NULL;
    g_autoptr(cJSON) requests = rfsm_trust_requests(draft.basis->project, draft.rules);
    if (!rfsm_trust_require(requests, request->network, err) ||
        !read_workflow(&draft, catalog, err))
        return NULL;

    draft.defaults = rfsm_config_table("defaults");
    draft.plan = cJSON_CreateObject();
    rfsm_config_extend(draft.plan, "notices", rfsm_json_get(draft.order, "notices"));
    rfsm_config_extend(draft.plan, "notices", rfsm_json_get(draft.rules, "notices"));
    rfsm_json_put_text(draft.plan, "detected", rfsm_json_text(draft.rules, "detected"));
    put_order(&draft);
    put_lists(&draft);
    rfsm_draft_budget(&draft);
    const cJSON *allowed = rfsm_json_get(draft.plan, "secrets.fingerprints");
    if (!refuse_secrets(order, order_name(request), true, allowed, err) || !put_base(&draft, err) ||
        !put_places(&draft, err) || !put_workflow(&draft, err) || !rfsm_draft_agents(&draft, err) ||
        !rfsm_draft_check_secrets(draft.plan, err))
        return NULL;
    return g_steal_pointer(&draft.plan);
}

cJSON *rfsm_plan_revise(const cJSON *earlier, const char *run, const char *tree, const char *text,
                        RfsmError **err)
{
    g_autoptr(cJSON) words = rfsm_order_from_message(text ? text : "", NULL, err);
    if (!words || !refuse_secrets(text, "the revision", true,
                                  rfsm_json_get(earlier, "secrets.fingerprints"), err))
        return NULL;
    cJSON *plan = rfsm_json_copy(earlier);
    cJSON *revision = rfsm_json_put(plan, "revision", cJSON_CreateObject());
    rfsm_json_put_text(revision, "run", run);
    rfsm_json_put_text(revision, "text", rfsm_json_text(words, "text"));
    rfsm_config_extend(revision, "earlier", rfsm_json_get(earlier, "revision.earlier"));
    if (rfsm_json_text(earlier, "revision.text"))
        rfsm_json_add_text(rfsm_json_get(revision, "earlier"),
                           rfsm_json_text(earlier, "revision.text"));
    rfsm_json_put_text(plan, "start", tree);
    rfsm_json_put(plan, "until", NULL);
    cJSON_DeleteItemFromObjectCaseSensitive(plan, "delivery");
    return plan;
}
