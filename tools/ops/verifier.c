/* Nothing in an attestation is believed before its signature holds, and its own workflow and floor
 * never are. */

#include "tools/ops/verifier.h"

#include <string.h>

#include "adapters/git/kin.h"
#include "adapters/signing/signing.h"
#include "engine/base/file.h"
#include "states/actions/catalog.h"
#include "states/plan/shared.h"
#include "states/publishing/attestation.h"
#include "tools/ops/audit.h"
#include "tools/ops/rerun.h"

#define SIGNERS "allowed_signers"

RfsmVerifier *rfsm_verifier_open(RfsmPool *pool, const RfsmDemand *demand, RfsmError **err)
{
    RfsmVerifier *verifier =
        RFSM_NEW(pool, RfsmVerifier, pool, demand, rfsm_project_find(pool, NULL, err));
    if (!verifier->project || (demand->target && !(verifier->target = rfsm_verifier_resolve(
                                                       verifier, demand->target, err))))
        return NULL;
    verifier->store = RFSM_KEEP(pool, rfsm_store_open(verifier->project, err), rfsm_store_free);
    return verifier->store ? verifier : NULL;
}

const char *rfsm_verifier_resolve(RfsmVerifier *verifier, const char *revision, RfsmError **err)
{
    return rfsm_pool_text(verifier->pool,
                          rfsm_project_resolve(verifier->project, revision, NULL, err));
}

const RfsmBranchRules *rfsm_verifier_rules(RfsmPool *pool, const RfsmVerifier *verifier,
                                           const char *commit, RfsmError **err)
{
    return rfsm_branch_rules(pool, verifier->project, commit, verifier->demand->workflow,
                             rfsm_catalog, err);
}

RfsmTexts rfsm_verifier_find(RfsmVerifier *verifier, const char *commit, RfsmError **err)
{
    const char *root = verifier->project->root;
    const RfsmUpstream *remote = NULL;
    RfsmTexts holders = verifier->demand->no_fetch ||
                                rfsm_attestations_remote(verifier->pool, root,
                                                         verifier->demand->remote, &remote, err)
                            ? rfsm_attestations_find(verifier->pool, root, remote, commit, err)
                            : NULL;
    if (!holders && remote)
        rfsm_error_hint(err, "--no-fetch takes those that this clone has");
    return holders;
}

static RfsmReplay *replay_of(RfsmPool *pool, const cJSON *statement, RfsmError **err)
{
    const char *log = rfsm_json_text_or(statement, "predicate.log", "");
    return RFSM_KEEP(pool, rfsm_replay_text(log, strlen(log), &rfsm_vocabulary, err),
                     rfsm_replay_free);
}

const RfsmRecord *rfsm_verifier_peek(RfsmPool *pool, const cJSON *envelope)
{
    const RfsmReplay *replay = replay_of(pool, rfsm_attestations_peek(pool, envelope), NULL);
    const RfsmRecord *record =
        replay && replay->history->last ? rfsm_record_fold(pool, replay->history) : NULL;
    return record && record->delivery ? record : NULL;
}

/* The repository's own list, and that beside the rules which it includes. */
static const char *read_team(RfsmPool *pool, const RfsmBranchRules *branch, RfsmError **err)
{
    const RfsmShared *shared = branch->rules->shared;
    g_autofree char *own = NULL;
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *more =
        shared ? rfsm_shared_read(shared, rfsm_pool_printf(pool, "%s/" SIGNERS, shared->folder),
                                  &cause)
               : NULL;
    if (cause && cause->code != RFSM_ERROR_NOT_FOUND)
        return RFSM_NULL(rfsm_error_pass(err, &cause));
    if (!rfsm_basis_rule(branch->basis, ".rfsm/" SIGNERS, &own, err))
        return NULL;
    if (!own && !more)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_REFUSED, "commit one, or give --signers",
                                   "%.12s has no .rfsm/" SIGNERS, branch->basis->commit));
    return rfsm_pool_printf(pool, "%s\n%s", rfsm_or(own, ""), rfsm_or(more, ""));
}

/* A file that git tracks in the working folder may be a merge request's, so it is the target's. */
static const char *read_named(RfsmPool *pool, RfsmVerifier *verifier, const RfsmBranchRules *branch,
                              RfsmError **err)
{
    const char *path = verifier->demand->signers;
    g_autofree char *here =
        g_build_filename(verifier->project->root, verifier->project->folder, NULL);
    g_autofree char *whole = g_canonicalize_filename(path, here);
    const char *inside =
        branch->basis->committed ? rfsm_basis_relative(branch->basis, whole) : NULL;
    char *text = NULL;
    if (inside && !rfsm_basis_rule(branch->basis, inside, &text, err))
        return NULL;
    if (text)
        return rfsm_pool_text(pool, text);
    if (inside && rfsm_git_run(&(RfsmGit){verifier->project->root},
                               RFSM_STRINGS("ls-files", "--error-unmatch", "--", inside), NULL))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_REFUSED, "merge that file first",
                                   "%.12s has no %s", branch->basis->commit, inside));
    /* Once, for it may be a pipe. */
    if (!verifier->signers)
        verifier->signers = rfsm_pool_text(verifier->pool, rfsm_signing_read_signers(path, err));
    return verifier->signers;
}

RfsmTexts rfsm_verifier_signers(RfsmPool *pool, RfsmVerifier *verifier,
                                const RfsmBranchRules *branch, const cJSON *envelope,
                                RfsmError **err)
{
    const char *named = verifier->demand->signers;
    const char *allowed =
        named ? read_named(pool, verifier, branch, err) : read_team(pool, branch, err);
    return allowed ? rfsm_signing_verify(pool, envelope, RFSM_ATTESTATION_TYPE, allowed,
                                         rfsm_or(named, "the target's " SIGNERS), err)
                   : NULL;
}

/* One claim, and the answer so far. */
typedef struct Hearing {
    RfsmPool *pool;
    RfsmVerifier *verifier;
    const RfsmClaim *claim;
    const RfsmBranchRules *branch;
    RfsmVerification *result;
    const RfsmRecord *record;
    RfsmTexts paths; /* that the run has changed */
    RfsmError **err;
} Hearing;

/* Each check gives false if the hearing is over: with an error, or with this. */
G_GNUC_PRINTF(4, 5)
static bool refuse(const Hearing *hearing, const char *code, const char *hint, const char *format,
                   ...)
{
    g_autofree char *message = RFSM_VFORMAT(format);
    RfsmStoredError fault = {code, message, hint};
    hearing->result->fault = RFSM_CLONE(hearing->pool, RfsmStoredError, &fault);
    return false;
}

static bool refuse_replay(const Hearing *hearing, const char *code, const char *lead,
                          const RfsmReplay *replay)
{
    return refuse(hearing, code, NULL, "%s: event %lld: %s", lead,
                  (long long)replay->diverged->event, replay->diverged->message);
}

static bool check_signatures(const Hearing *hearing)
{
    RfsmVerification *result = hearing->result;
    if (!result->envelope)
        return refuse(hearing, "missing", "its author sends one with `rfsm attest --push`",
                      "commit %.12s has no attestation", result->commit);
    g_autoptr(RfsmError) cause = NULL;
    result->signers = rfsm_verifier_signers(hearing->pool, hearing->verifier, hearing->branch,
                                            result->envelope, &cause);
    if (!result->signers)
        return cause->code == RFSM_ERROR_REFUSED
                   ? refuse(hearing, "signature", cause->hint, "%s", cause->message)
                   : rfsm_error_pass(hearing->err, &cause);
    result->signer = *result->signers;
    int due = hearing->verifier->demand->signatures;
    g_autofree char *names = rfsm_texts_join(result->signers, " and ");
    return (int)RFSM_COUNT(result->signers) >= due ||
           refuse(hearing, "signature", "another signs with `rfsm attest --countersign`",
                  "it needs %d signers, and has only %s", due, names);
}

static bool run_gates(const Hearing *hearing, RfsmReplay *replay)
{
    RfsmHistory *history = replay->history;
    if (history->plan && hearing->claim->base_tree) {
        RfsmPlan *plan = RFSM_COPY(hearing->pool, RfsmPlan, history->plan);
        plan->base.commit = hearing->claim->base_tree;
        history->plan = plan;
    }
    bool ran = rfsm_audit_gates(replay, hearing->verifier->store, hearing->err);
    history->plan = history->sealed_plan;
    return ran;
}

static bool check_log(Hearing *hearing)
{
    RfsmPool *pool = hearing->pool;
    RfsmVerification *result = hearing->result;
    const cJSON *statement = rfsm_attestations_peek(pool, result->envelope);
    if (!rfsm_json_text(statement, "predicate.log"))
        return refuse(hearing, "statement", NULL, "the statement carries no log of a run");
    RfsmReplay *replay = replay_of(pool, statement, hearing->err);
    if (!replay || !run_gates(hearing, replay))
        return false;
    if (replay->diverged)
        return refuse_replay(hearing, "log", "the log does not replay", replay);
    const RfsmRecord *record = hearing->record = rfsm_record_fold(pool, replay->history);
    result->run = record->run;
    result->title = record->plan->order.title;
    result->plan = replay->history->digest;
    result->base = record->plan->base.commit;
    result->weakened = rfsm_words_of_tests(pool, record->current.tested, true);
    RFSM_EACH (glob, record->plan->changes_tests)
        RFSM_APPEND(pool, result->weakened,
                    rfsm_pool_printf(pool, "%s could change unasked", glob));
    result->tests = RFSM_EMPTY;
    RFSM_EACH (test, record->plan->tests)
        RFSM_APPEND(pool, result->tests, test->run);

    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(cJSON) derived = rfsm_attestation_statement(record, &cause);
    if (!derived)
        return refuse(hearing, "log", NULL, "%s", cause->message);
    if (!cJSON_Compare(derived, statement, true))
        return refuse(hearing, "statement", NULL, "the statement says what its own log does not");
    return rfsm_replay_hold_to(replay, hearing->branch->workflow, record->delivered_at) ||
           refuse_replay(hearing, "workflow", "the run did not follow the workflow", replay);
}

static bool check_change(const Hearing *hearing)
{
    const RfsmClaim *claim = hearing->claim;
    const RfsmVerification *result = hearing->result;
    const char *delivered = hearing->record->delivery->tree;
    const char *base = rfsm_or(claim->base, claim->onto);
    if (!g_str_equal(delivered, rfsm_or(claim->tree, result->tree)))
        return refuse(hearing, "tree", "after any edit or rebase, the change needs a new run",
                      "commit %.12s has the tree %.12s, but the run delivered %.12s",
                      result->commit, result->tree, delivered);
    if (rfsm_same(base, result->commit))
        return refuse(hearing, "base",
                      "give the branch as it was before; --range checks a merged one",
                      "the target has commit %.12s already", result->commit);
    return !base || g_str_equal(result->base, base) ||
           refuse(hearing, "base", "run the order from a commit of the target branch",
                  "the run judged the change since %.12s, but a merge would bring in all since "
                  "%.12s",
                  result->base, base);
}

static bool check_rules(Hearing *hearing)
{
    const RfsmRecord *record = hearing->record;
    RfsmDiff changes =
        rfsm_diff_changes(hearing->pool, hearing->verifier->store,
                          rfsm_or(hearing->claim->base_tree, record->plan->base.commit),
                          record->delivery->tree, hearing->err);
    RFSM_EACH (change, changes)
        RFSM_APPEND(hearing->pool, hearing->paths, change->path);
    const char *laxity = NULL;
    return changes &&
           rfsm_branch_compare(hearing->branch, record->plan, hearing->paths, &laxity,
                               hearing->err) &&
           (!laxity || refuse(hearing, "rules",
                              "run the order again from the target, with its config as it stands",
                              "the plan is less strict than the target's rules: %s", laxity));
}

static bool check_rerun(const Hearing *hearing)
{
    const RfsmClaim *claim = hearing->claim;
    const RfsmRecord *record = hearing->record;
    RfsmPlan *plan =
        rfsm_branch_plan(hearing->branch, record->plan, claim->onto, hearing->paths, hearing->err);
    if (!plan)
        return false;
    if (!RFSM_COUNT(plan->tests))
        return refuse(hearing, "rerun", "name `tests` in its config", "the target has no tests");
    plan->start = hearing->result->tree;
    /* Only what the target itself has may be set up with the verifier's credentials. */
    if (!rfsm_kin_contains(hearing->verifier->store, hearing->branch->basis->commit, claim->onto))
        RFSM_APPEND(hearing->pool, plan->base.runs, record->run);
    const RfsmRerun *rerun =
        rfsm_rerun(hearing->pool, plan, hearing->verifier->demand->progress, hearing->err);
    if (!rerun)
        return false;
    const char *found = hearing->result->rerun = rfsm_test_status_names[rerun->status];
    hearing->result->weakened = rerun->bent;
    const char *logged = rfsm_or(record->gates.tests, "none");
    int64_t weakened = record->current.tested ? record->current.tested->weakened : 0;
    if (rerun->status == RFSM_TESTS_FAILED ||
        (rerun->status == RFSM_TESTS_NONE && !g_str_equal(found, logged)))
        return refuse(hearing, "rerun", rerun->details,
                      "the log has tests.status %s, but the target's tests give %s", logged, found);
    return rerun->weakened <= weakened || RFSM_COUNT(record->plan->changes_tests) ||
           refuse(hearing, "rerun", rerun->details,
                  "the log has tests.weakened %d, but the target's tests give %d", (int)weakened,
                  (int)rerun->weakened);
}

RfsmVerification *rfsm_verifier_judge(RfsmPool *pool, RfsmVerifier *verifier,
                                      const RfsmClaim *claim, RfsmError **err)
{
    const RfsmDemand *demand = verifier->demand;
    const char *tree = rfsm_pool_text(pool, rfsm_store_tree(verifier->store, claim->commit, err));
    const RfsmBranchRules *branch = claim->rules;
    if (!tree)
        return NULL;
    RfsmVerification *result =
        RFSM_NEW(pool, RfsmVerification, .commit = claim->commit, .tree = tree,
                 .workflow = rfsm_json_text(rfsm_workflow_sealed(branch->workflow), "name"),
                 .envelope = claim->envelope);
    Hearing hearing = {pool, verifier, claim, branch, result, .err = err};
    result->ok = check_signatures(&hearing) && check_log(&hearing) && check_change(&hearing) &&
                 (!branch->basis->committed || check_rules(&hearing)) &&
                 (!demand->rerun || check_rerun(&hearing));
    return result->ok || result->fault ? result : NULL;
}
