#include "adapters/git/apply.h"
#include "adapters/git/branch.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/workspace/workspace.h"

enum { MAX_SLUG_LENGTH = 32, MAX_SUBJECT_LENGTH = 100, SIGN_TIMEOUT_MS = 60 * 1000 };

/* The first words of the title, in ASCII; a title with none gives "change". */
static char *name_branch(const RfsmCall *call)
{
    const char *title = rfsm_call_plan(call)->order.title;
    g_autofree char *ascii = g_str_to_ascii(title, "C");
    g_autoptr(GString) slug = g_string_new(NULL);
    size_t whole = 0;
    for (const char *c = ascii; *c && slug->len <= MAX_SLUG_LENGTH; c++) {
        if (g_ascii_isalnum(*c))
            g_string_append_c(slug, g_ascii_tolower(*c));
        else if (slug->len > whole)
            whole = g_string_append_c(slug, '-')->len;
    }
    if (slug->len > MAX_SLUG_LENGTH)
        g_string_truncate(slug, whole ? whole : MAX_SLUG_LENGTH);
    return g_strdup_printf("rfsm/%s%s%s", slug->len ? slug->str : "change",
                           g_str_has_suffix(slug->str, "-") ? "" : "-", rfsm_call_run(call));
}

static char *compose_message(RfsmCall *call)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autofree char *subject = rfsm_text_line(plan->order.title, MAX_SUBJECT_LENGTH);
    g_autofree char *source = rfsm_text_line(plan->order.source_id, MAX_SUBJECT_LENGTH);
    const char *digest = rfsm_call_record(call)->history->digest;
    g_autofree char *refs = *source ? g_strdup_printf("Refs: %s\n", source) : g_strdup("");
    return g_strdup_printf("%s\n\n%sRfsm-Run: %s\nRfsm-Plan: %s\n", subject, refs,
                           rfsm_call_run(call), digest);
}

/* What has been pushed is built upon, so that the next push needs no force. */
static const char *choose_parent(const RfsmRecord *record)
{
    const RfsmRevision *revision = record->plan->revision;
    if (record->publication)
        return record->publication->commit;
    return revision && revision->onto ? revision->onto : record->plan->base.commit;
}

static bool commit(RfsmCall *call, RfsmStore *store, RfsmDeliveryNote *note, RfsmError **err)
{
    const RfsmRecord *record = rfsm_call_record(call);
    note->branch = rfsm_pool_text(rfsm_call_pool(call), name_branch(call));
    g_autofree char *message = compose_message(call);
    int64_t patience = RFSM_OR(rfsm_call_plan(call)->budget.call_timeout, SIGN_TIMEOUT_MS);
    const RfsmBranch branch = {
        .name = note->branch,
        .tree = note->tree,
        .parent = choose_parent(record),
        .message = message,
        .date_ms = rfsm_call_sealed(call)->at,
        .replaces = record->delivery ? record->delivery->commit : NULL,
        .sign_timeout_ms = MIN(patience, SIGN_TIMEOUT_MS),
    };
    note->commit = rfsm_pool_text(rfsm_call_pool(call), rfsm_branch_deliver(store, &branch, err));
    return note->commit != NULL;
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

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    rfsm_json_put_bool(facts, "ok", true);
    if (RFSM_CALL_NOTES(call, RfsmDeliveryNote))
        return RFSM_REPORTED;
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autofree char *tree = rfsm_workspace_candidate(call, err);
    g_autoptr(RfsmStore) store = tree ? rfsm_store_of_plan(plan, err) : NULL;
    if (!store)
        return RFSM_FAILED;

    RfsmDeliveryNote note = {.tree = tree};
    g_autoptr(RfsmError) cause = NULL;
    if (plan->base.mode == RFSM_BASE_IN_PLACE ? apply(call, store, tree, &cause)
                                              : commit(call, store, &note, &cause))
        return RFSM_CALL_NOTE(call, RfsmDeliveryNote, &note, err) ? RFSM_REPORTED : RFSM_FAILED;
    /* The person can clear whatever is in the way, and finished work must not go over it. */
    if (cause->code != RFSM_ERROR_INTERRUPTED && cause->code != RFSM_ERROR_STORAGE)
        return rfsm_call_pause(call, "delivery", cause->message, cause->hint);
    rfsm_error_pass(err, &cause);
    return RFSM_FAILED;
}

const RfsmAction rfsm_action_deliver = {
    .name = "deliver",
    .summary =
        "Commit the candidate on the base, as a new branch; in place, apply it to the folder.",
    .prefix = "deliver",
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "The candidate was delivered."}),
    .shape = {.evidence = true},
    .traits = RFSM_TRAIT_DELIVERS,
    .run = run,
};
