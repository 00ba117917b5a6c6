#include "states/plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/base.h"
#include "adapters/git/hooks.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/prover/check.h"
#include "states/plan/draft.h"
#include "states/plan/lookup.h"
#include "states/plan/naming.h"
#include "states/plan/rules.h"
#include "states/plan/trust.h"
#include "states/record/traits.h"

enum { MAX_PROJECTS = 20 };

bool rfsm_draft_check_rounds(const RfsmRequest *request, RfsmError **err)
{
    return (request->rounds >= 0 && request->rounds <= RFSM_MAX_ROUNDS) ||
           rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "--rounds must be from 1 to %d", RFSM_MAX_ROUNDS);
}

static bool check_request(const RfsmRequest *request, RfsmError **err)
{
    int orders = !!request->order_path + !!request->order_text + !!request->message;
    if (orders != 1)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "name an order's file, or give the job with -m",
                         orders ? "both an order and a message were given" : "no order was given");
    if (request->base && (request->with_uncommitted || request->in_place))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "leave out one of them",
                         "--base cannot go with --%s, whose base is the working folder",
                         request->in_place ? "in-place" : "with-uncommitted");
    return rfsm_draft_check_rounds(request, err);
}

/* A plan is journaled, exported and sent to agents as it is, so it cannot be masked. A text
 * that is `typed` has lines that its author knows. */
static bool refuse_secrets(const char *text, const char *name, bool typed, RfsmTexts allowed,
                           RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSecrets findings = NULL;
    g_autofree char *plain = rfsm_text_clean(text, -1); /* a colour code can split one */
    if (!rfsm_secrets_scan(pool, plain, strlen(plain), NULL, 0, &findings, err))
        return false;
    RFSM_EACH (finding, findings) {
        if (rfsm_texts_have(allowed, finding->fingerprint))
            continue;
        if (typed)
            rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "%s:%d: this holds a secret (%s)", name,
                      (int)finding->line, finding->rule);
        else
            rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                      "`%s` holds a secret (%s), which would go into the run's log", name,
                      finding->rule);
        return rfsm_error_hint(err,
                               "%s; if it is no secret, add %s to secrets.fingerprints "
                               "in " RFSM_CONFIG_PATH,
                               typed ? "take it out"
                                     : "pass it in a variable that `pass_env` names",
                               finding->fingerprint);
    }
    return true;
}

bool rfsm_draft_refuse_secrets(const char *text, const char *name, RfsmTexts allowed,
                               RfsmError **err)
{
    return refuse_secrets(text, name, true, allowed, err);
}

static const char *order_name(const RfsmRequest *request)
{
    return request->order_path ? request->order_path
           : request->message  ? "the message"
                               : "the order";
}

/* Gives the order's whole text, for the scan that has to wait for the rules. */
static const char *read_order(RfsmDraft *draft, RfsmError **err)
{
    const RfsmRequest *request = draft->request;
    const char *text = request->order_text;
    if (request->order_path) {
        g_autoptr(RfsmError) cause = NULL;
        text = rfsm_pool_text(
            draft->pool, rfsm_file_read_text(request->order_path, RFSM_ORDER_MAX_BYTES, &cause));
        if (!text) {
            if (cause->code == RFSM_ERROR_NOT_FOUND)
                rfsm_error_hint(&cause, "start an order with `rfsm new`, or give the job with -m");
            return RFSM_NULL(rfsm_error_pass(err, &cause));
        }
    }
    RfsmParsedOrder *parsed =
        text ? rfsm_order_parse(draft->pool, text, order_name(request), err)
             : rfsm_order_from_message(draft->pool, request->message, request->accept, err);
    if (!parsed || (text && !rfsm_order_accept(draft->pool, &parsed->order, request->accept, err)))
        return NULL;
    draft->parsed = parsed;
    return rfsm_or(text, parsed->order.text);
}

/* To test only some would be to deliver changes to the rest untested. */
static bool check_projects(const RfsmRules *rules, RfsmError **err)
{
    return rules->projects <= MAX_PROJECTS ||
           rfsm_fail(err, RFSM_ERROR_INVALID,
                     "give the order a `scope`, start in one project's folder, or have `rfsm init` "
                     "write their commands into a config",
                     "%zu projects were detected, and a run with no config takes at most %d: %s",
                     rules->projects, MAX_PROJECTS, rules->detected);
}

static RfsmRules *read_at_base(RfsmDraft *draft, RfsmError **err)
{
    const RfsmRequest *request = draft->request;
    const char *name = rfsm_or(request->base, draft->parsed->front.base);
    RfsmTexts notices = NULL;
    if (name && request->find_base) {
        draft->named_base =
            request->find_base(draft->pool, draft->basis->project, name, &notices, err);
        if (!draft->named_base)
            return NULL;
        name = draft->named_base->commit;
    }
    RfsmRules *rules = rfsm_rules_at(draft->pool, draft->basis, name, err);
    if (rules)
        RFSM_EXTEND(draft->pool, rules->notices, notices);
    return rules;
}

static bool read_rules(RfsmDraft *draft, RfsmError **err)
{
    const RfsmRequest *request = draft->request;
    RfsmPool *pool = draft->pool;
    draft->policy = request->policy ? request->policy : rfsm_policy_load(pool, err);
    RfsmBasis *basis = draft->policy ? rfsm_basis_open(pool, request->folder, err) : NULL;
    if (!basis)
        return false;
    draft->basis = basis;
    if (!request->in_place && !(request->with_uncommitted && basis->project->git))
        draft->rules = read_at_base(draft, err);
    else if (rfsm_basis_snapshot(basis, err))
        draft->rules = rfsm_rules_read(pool, basis, err);
    RfsmTexts tests = RFSM_COUNT(request->tests) ? request->tests : NULL;
    return draft->rules &&
           rfsm_rules_settle(pool, draft->rules, basis, tests, draft->parsed->front.scope, err) &&
           check_projects(draft->rules, err) &&
           rfsm_trust_require(rfsm_trust_requests(pool, basis->project, draft->rules),
                              request->network, err);
}

bool rfsm_draft_read_workflow(RfsmDraft *draft, RfsmCatalog catalog, RfsmError **err)
{
    RfsmChoice choice = {draft->request->workflow, draft->request->folder,
                         draft->parsed->front.workflow, draft->policy, draft->rules};
    size_t before = RFSM_COUNT(draft->basis->consulted);
    draft->workflow = draft->request->built_in
                          ? rfsm_workflow_load(choice.flag, NULL,
                                               rfsm_floor_join(draft->pool, draft->policy->floor,
                                                               draft->rules->floor),
                                               catalog, err)
                          : rfsm_lookup_choose(draft->basis, &choice, catalog, err);
    RFSM_KEEP(draft->pool, draft->workflow, rfsm_workflow_free);
    if (RFSM_COUNT(draft->basis->consulted) > before)
        RFSM_NOTICE(draft->pool, draft->rules->notices, "The workflow uses the repository's %s.",
                    draft->basis->consulted[before]);
    return draft->workflow != NULL;
}

/* From the root, if it lies inside; NULL if there is no such file. */
static const char *locate(const RfsmDraft *draft, const char *path)
{
    const char *real = path ? rfsm_pool_keep(draft->pool, realpath(path, NULL), free) : NULL;
    return real ? rfsm_or(rfsm_basis_relative(draft->basis, real), real) : NULL;
}

static bool put_order(RfsmDraft *draft, RfsmError **err)
{
    const RfsmRequest *request = draft->request;
    RfsmOrder *order = &draft->plan.order;
    *order = draft->parsed->order;
    order->path = locate(draft, request->order_path);
    order->priority = rfsm_or(order->priority, draft->rules->priority);
    g_autofree char *given = g_path_get_dirname(rfsm_or(request->order_path, "."));
    g_autofree char *folder = g_canonicalize_filename(given, NULL);
    RFSM_EACH (name, draft->parsed->front.after) {
        if (!request->queued)
            return rfsm_fail(err, RFSM_ERROR_USAGE,
                             "leave it out, and give the earlier run as `base`",
                             "an order cannot have `after` here");
        g_autofree char *path = g_canonicalize_filename(name, folder);
        const char *found = locate(draft, path);
        if (!found)
            return rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                             "`after` has paths from the order's own folder",
                             "%s comes after %s, which is not there", order_name(request), path);
        RFSM_APPEND(draft->pool, order->after, found);
    }
    return true;
}

static bool put_start(RfsmDraft *draft, RfsmError **err)
{
    const RfsmBasis *basis = draft->basis;
    const char *change = draft->request->change;
    char *ref = NULL;
    const char *commit =
        rfsm_pool_text(draft->pool, rfsm_project_resolve(basis->project, change, &ref, err));
    const RfsmGivenChange given = {commit, rfsm_pool_text(draft->pool, ref)};
    if (rfsm_workflow_has_step(draft->workflow, RFSM_TRAIT_COMMENTS))
        draft->plan.change = RFSM_COPY(draft->pool, RfsmGivenChange, &given);
    RfsmKinship kinship = RFSM_KIN_AHEAD;
    char *tree =
        commit ? rfsm_base_carry(basis->store, basis->commit, commit, &kinship, err) : NULL;
    if (!tree)
        return false;
    draft->plan.start = rfsm_pool_text(draft->pool, tree);
    if (kinship == RFSM_KIN_FORKED)
        RFSM_DRAFT_NOTICE(
            draft, "The base has moved on since %s left it, so the run starts from their merge.",
            change);
    if (kinship == RFSM_KIN_BEHIND)
        RFSM_DRAFT_NOTICE(draft,
                          "%s does not build on the base, so the change undoes all that it lacks; "
                          "--base names another.",
                          change);
    return true;
}

static bool put_base(RfsmDraft *draft, RfsmError **err)
{
    const RfsmBasis *basis = draft->basis;
    RfsmBaseMode mode = draft->request->in_place           ? RFSM_BASE_IN_PLACE
                        : draft->request->with_uncommitted ? RFSM_BASE_UNCOMMITTED
                                                           : RFSM_BASE_COMMIT;
    draft->plan.base = (RfsmBase){basis->commit, basis->ref, mode,
                                  mode == RFSM_BASE_COMMIT ? NULL : basis->uncommitted};
    if (draft->named_base)
        draft->plan.base = *draft->named_base;
    rfsm_draft_omissions(draft);
    const char *hooks = rfsm_hooks_notice(draft->pool, basis->store);
    if (hooks && mode != RFSM_BASE_IN_PLACE &&
        rfsm_workflow_has_step(draft->workflow, RFSM_TRAIT_DELIVERS))
        RFSM_DRAFT_NOTICE(draft, "%s", hooks);
    return !draft->request->change || put_start(draft, err);
}

static bool refuse_unknown(const char *what, const char *name, RfsmTexts known, RfsmError **err)
{
    g_autofree char *hint = known
                                ? rfsm_text_suggest(name, known)
                                : g_strdup_printf("define it under `%ss` in your own config", what);
    return rfsm_fail(err, RFSM_ERROR_USAGE, hint, "there is no %s named '%s'", what, name);
}

/* All that only the user can say. */
static bool put_places(RfsmDraft *draft, RfsmError **err)
{
    const RfsmPolicy *policy = draft->policy;
    RfsmPlan *plan = &draft->plan;
    rfsm_policy_apply(draft->pool, policy, plan);
    const char *name = draft->request->target;
    if (!name || (plan->target = RFSM_LOOKUP(policy->targets, name)))
        return true;
    RfsmTexts known = NULL;
    RFSM_EACH (target, policy->targets)
        RFSM_APPEND(draft->pool, known, target->key);
    return refuse_unknown("target", name, known, err);
}

static bool put_workflow(RfsmDraft *draft, RfsmError **err)
{
    const char *until = draft->plan.until = draft->request->until;
    if (!until || rfsm_workflow_has_state(draft->workflow, until))
        return rfsm_check_require(draft->workflow, err);
    RfsmTexts known = NULL;
    RFSM_JSON_EACH (state, rfsm_json_get(draft->plan.workflow, "states"))
        RFSM_APPEND(draft->pool, known, state->string);
    return refuse_unknown("state", until, known, err);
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

bool rfsm_draft_check_secrets(const RfsmPlan *plan, RfsmError **err)
{
    g_autoptr(cJSON) logged = RFSM_WRITE(RfsmPlan, plan);
    RFSM_JSON_EACH (part, logged) {
        g_autoptr(GString) text = g_string_new(NULL);
        spell_out(text, part);
        if (!refuse_secrets(text->str, part->string, false, plan->secrets.fingerprints, err))
            return false;
    }
    return true;
}

RfsmPlan *rfsm_plan_seal(RfsmPool *pool, const RfsmRequest *request, RfsmCatalog catalog,
                         RfsmError **err)
{
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    RfsmDraft draft = {scratch, request};
    const char *order = check_request(request, err) ? read_order(&draft, err) : NULL;
    if (!order || !read_rules(&draft, err) || !rfsm_draft_read_workflow(&draft, catalog, err))
        return NULL;

    rfsm_draft_rules(&draft);
    if (!put_order(&draft, err) || !rfsm_naming_check(&draft.plan, err) ||
        !rfsm_draft_refuse_secrets(order, order_name(request), draft.plan.secrets.fingerprints,
                                   err) ||
        !put_base(&draft, err) || !put_places(&draft, err) || !put_workflow(&draft, err) ||
        !rfsm_draft_holdout(&draft, err) || !rfsm_draft_agents(&draft, err) ||
        !rfsm_draft_check_secrets(&draft.plan, err))
        return NULL;
    return RFSM_CLONE(pool, RfsmPlan, &draft.plan);
}
