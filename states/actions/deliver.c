#include "adapters/forge/closing.h"
#include "adapters/git/apply.h"
#include "adapters/git/branch.h"
#include "adapters/git/kin.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/plan/naming.h"
#include "states/record/shifts.h"
#include "states/record/trail.h"
#include "states/workspace/workspace.h"

enum { MAX_SOURCE_LENGTH = 100 };

static const char *compose_message(RfsmPool *pool, const RfsmRecord *record)
{
    g_autofree char *line = rfsm_text_line(record->plan->order.source_id, MAX_SOURCE_LENGTH);
    g_autofree char *source = rfsm_closing_disarm(line, true);
    return rfsm_pool_printf(pool, "%s\n\n%sRfsm-Run: %s\nRfsm-Plan: %s\n%s",
                            rfsm_naming_subject(pool, record->plan, record->run),
                            *source ? rfsm_pool_printf(pool, "Refs: %s\n", source) : "",
                            record->run, record->history->digest,
                            rfsm_shifts_trailers(pool, record));
}

/* What has been pushed is built upon, so that the next push needs no force; and so is what the
 * person has committed. Where the base is newer than those, the commit is a merge. */
static RfsmTexts choose_parents(RfsmPool *pool, RfsmStore *store, const RfsmRecord *record,
                                RfsmError **err)
{
    const RfsmRevision *revision =
        record->plan->revision ? record->plan->revision : &(RfsmRevision){0};
    const char *kept[] = {record->publication ? record->publication->commit : revision->onto,
                          revision->own, record->plan->base.commit};
    RfsmTexts parents = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        if (kept[i])
            RFSM_APPEND(pool, parents, kept[i]);
    return rfsm_kin_heads(pool, store, parents, err);
}

/* The person's branch, if it needs no new commit. */
static const RfsmSeenBranch *find_as_it_stands(RfsmStore *store, const RfsmRecord *record,
                                               const RfsmCommit *wanted)
{
    const RfsmRevision *revision = record->plan->revision;
    const RfsmSeenBranch *seen = revision && !record->delivery ? revision->branch : NULL;
    if (!seen || !(revision->recheck || rfsm_same(revision->own, seen->commit)))
        return NULL;
    RFSM_EACH (parent, wanted->parents)
        if (!rfsm_kin_contains(store, seen->commit, parent))
            return NULL;
    g_autofree char *tree = rfsm_store_tree(store, seen->commit, NULL);
    return rfsm_same(tree, wanted->tree) ? seen : NULL;
}

static bool commit(RfsmCall *call, RfsmStore *store, RfsmDeliveryNote *note, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmRecord *record = rfsm_call_record(call);
    const RfsmPlan *plan = rfsm_call_plan(call);
    const RfsmDeliveryNote *last = record->delivery;
    RfsmBranch branch = {
        .name = last ? last->branch : rfsm_naming_branch(pool, plan, record->run),
        .commit = {.tree = note->tree,
                   .parents = choose_parents(pool, store, record, err),
                   .message = compose_message(pool, record),
                   .signoff = rfsm_plan_signs_off(plan),
                   .date_ms = rfsm_call_sealed(call)->at,
                   .sign_timeout_ms = MIN(RFSM_OR(plan->budget.call_timeout, RFSM_SIGN_TIMEOUT_MS),
                                          RFSM_SIGN_TIMEOUT_MS)},
        .replaces = last ? last->commit : NULL,
    };
    if (!branch.commit.parents)
        return false;
    const RfsmSeenBranch *seen = find_as_it_stands(store, record, &branch.commit);
    branch.id = seen ? seen->commit : NULL;
    if (seen && seen->name)
        branch.name = seen->name;
    else if (!rfsm_branch_deliver(pool, store, &branch, err))
        return false;
    note->branch = branch.name;
    note->commit = branch.id;
    return true;
}

/* `mark` names the run that last delivered into the folder, and says when. One that did so after
 * this run took its base has made a combination that nobody has tested. */
static bool check_alone(const RfsmCall *call, const char *mark, RfsmError **err)
{
    g_autofree char *text = rfsm_file_read(mark, 100, NULL, NULL);
    char *other = NULL;
    if (!text || g_ascii_strtoll(text, &other, 10) <= rfsm_call_sealed(call)->at ||
        g_str_equal(g_strstrip(other), rfsm_call_run(call)))
        return true;
    rfsm_fail(
        err, RFSM_ERROR_CONFLICT, NULL,
        "run %s has changed the folder since this one began, and the two were not tested together",
        other);
    return rfsm_error_hint(err,
                           "stop this run and give its order again; or take it untested with "
                           "`rfsm apply %s --undelivered`",
                           rfsm_call_run(call));
}

static bool apply(RfsmCall *call, RfsmStore *store, const char *tree, RfsmError **err)
{
    const RfsmDeliveryNote *last = rfsm_call_record(call)->delivery;
    const RfsmPlan *plan = rfsm_call_plan(call);
    /* The folder may hold what an earlier delivery put there, of this run or the one it revises. */
    const char *earlier[] = {last ? last->tree : plan->start, NULL};
    g_autofree char *mark = rfsm_store_file(store, "in-place");
    g_autofree char *lock_path = g_strconcat(mark, ".lock", NULL);
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    const RfsmApply change = {plan->base.commit, tree, earlier};
    RfsmDiff changes = lock && check_alone(call, mark, err)
                           ? rfsm_apply(rfsm_call_pool(call), store, &change, err)
                           : NULL;
    g_autofree char *text =
        g_strdup_printf("%" G_GINT64_FORMAT " %s", g_get_real_time() / 1000, rfsm_call_run(call));
    return changes && rfsm_file_write(mark, text, -1, 0600, err);
}

static RfsmEnding run(RfsmCall *call, cJSON *facts G_GNUC_UNUSED, RfsmError **err)
{
    if (RFSM_CALL_NOTES(call, RfsmDeliveryNote))
        return RFSM_REPORTED;
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autofree char *tree = rfsm_workspace_candidate(call, err);
    g_autoptr(RfsmStore) store = tree ? rfsm_store_of_plan(plan, err) : NULL;
    if (!store)
        return RFSM_FAILED;

    RfsmDeliveryNote note = {.tree = tree, .to_parent = plan->parent != NULL};
    g_autoptr(RfsmError) cause = NULL;
    if (note.to_parent ||
        (plan->base.mode == RFSM_BASE_IN_PLACE ? apply(call, store, tree, &cause)
                                               : commit(call, store, &note, &cause)))
        return RFSM_CALL_NOTE(call, RfsmDeliveryNote, &note, err) ? RFSM_REPORTED : RFSM_FAILED;
    /* The person can clear whatever is in the way, and finished work must not go over it. */
    if (cause->code != RFSM_ERROR_INTERRUPTED && cause->code != RFSM_ERROR_STORAGE)
        return rfsm_call_pause(call, "delivery", cause->message, cause->hint);
    rfsm_error_pass(err, &cause);
    return RFSM_FAILED;
}

const RfsmAction rfsm_action_deliver = {
    .name = "deliver",
    .summary = "Commit the candidate on the base, as a new branch; in place, apply it to the "
               "folder; in a child, hand it to the parent.",
    .prefix = "deliver",
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "The candidate was delivered."}),
    .shape = {.evidence = true},
    .traits = RFSM_TRAIT_DELIVERS,
    .run = run,
    .derive = rfsm_trail_derive_delivery,
};
