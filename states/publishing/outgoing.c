#include "states/publishing/outgoing.h"

#include <string.h>

#include "adapters/forge/closing.h"
#include "adapters/git/branch.h"
#include "adapters/git/hooks.h"
#include "adapters/git/kin.h"
#include "states/plan/policy.h"
#include "states/publishing/delivery.h"
#include "states/record/trail.h"

enum { MAX_SHOWN = 20, MAX_REQUESTS = 50 };

/* Only what was judged goes out, and only while the user still has it as it was delivered. */
static bool check_branch(const RfsmUpstream *remote, const RfsmDelivery *delivery, RfsmError **err)
{
    const char *branch = delivery->branch, *commit = delivery->commit;
    g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *found = rfsm_git_text(
        &remote->git, RFSM_STRINGS("for-each-ref", "--format=%(objectname) %(tree)", ref), err);
    g_autofree char *wanted = g_strconcat(commit, " ", delivery->tree, NULL);
    if (!found || g_str_equal(found, wanted))
        return found != NULL;
    rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL,
              "the branch %s %s, and rfsm publishes only what it judged", branch,
              *found ? "has changed since it was delivered" : "is gone");
    return rfsm_error_hint(err,
                           "have it judged as it stands with `rfsm recheck %s`, or put it back: "
                           "git branch -f %s %.12s",
                           delivery->run, branch, commit);
}

static bool has_branch(const RfsmOutgoing *outgoing, const char *name)
{
    g_autofree char *ref = g_strconcat("refs/heads/", name ? name : "", NULL);
    return g_hash_table_contains(outgoing->refs, ref);
}

/* The configured branch, else the base's if the remote has it, else the remote's default. */
static bool choose_target(RfsmOutgoing *outgoing, const RfsmPlan *plan,
                          const RfsmDelivery *delivery, RfsmError **err)
{
    const char *target = delivery->target;
    if (target && !has_branch(outgoing, target))
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "push it first, or name another with --target",
                         "%s has no branch '%s' to merge into", outgoing->remote->url, target);
    g_autofree char *prefix = g_strconcat(outgoing->remote->name, "/", NULL);
    const char *wishes[] = {plan->base.ref, plan->base.trunk,
                            g_hash_table_lookup(outgoing->refs, "HEAD")};
    for (size_t i = 0; i < G_N_ELEMENTS(wishes) && !target; i++) {
        if (has_branch(outgoing, wishes[i]))
            target = wishes[i];
        else if (wishes[i] && g_str_has_prefix(wishes[i], prefix) &&
                 has_branch(outgoing, wishes[i] + strlen(prefix)))
            target = wishes[i] + strlen(prefix);
    }
    outgoing->preview->target = target;
    return true;
}

/* A first push never goes to a branch that the remote has, unless that holds only this change's
 * commits: a push would move it, even if it is the main one. */
static bool is_free(const RfsmOutgoing *outgoing, RfsmStore *store, const char *tip)
{
    const RfsmOutgoingNote *preview = outgoing->preview;
    return !tip || (!rfsm_same(preview->branch, preview->target) &&
                    rfsm_kin_contains(store, preview->commit, tip) &&
                    !rfsm_kin_contains(store, preview->base, tip));
}

/* Whether the branch can go on with the request that it has had. `ours` says that it has been
 * pushed to before; if not, it may only have the name of someone's deleted branch. */
static bool suits(RfsmOutgoing *outgoing, RfsmStore *store, const cJSON *request, bool ours)
{
    RfsmOutgoingNote *preview = outgoing->preview;
    const char *url = rfsm_json_text(request, "url"), *head = rfsm_json_text(request, "head");
    if (!request || rfsm_json_is(request, "state", "open"))
        return true;
    if (rfsm_json_is(request, "state", "closed")) {
        preview->closed = ours ? url : NULL;
        return ours;
    }
    /* Others may have added commits to it. */
    outgoing->done = rfsm_json_is(request, "target", preview->target) && *head &&
                     rfsm_unpushed_fetch(outgoing, store, head, head, NULL) &&
                     rfsm_kin_contains(store, head, preview->commit);
    if (ours || outgoing->done) {
        preview->merged = url;
        outgoing->merged_head = head;
    }
    return outgoing->done;
}

/* What is pushed to the branch of a merged request would reach no one, so that gets a new name. */
static bool choose_branch(RfsmPool *pool, RfsmOutgoing *outgoing, RfsmStore *store,
                          const RfsmDelivery *delivery, RfsmError **err)
{
    RfsmOutgoingNote *preview = outgoing->preview;
    bool ask = rfsm_same(preview->request.way, "api");
    for (int number = delivery->remote_branch ? 0 : 1, asked = 0; asked < MAX_REQUESTS; number++) {
        preview->branch =
            number ? rfsm_branch_numbered(pool, delivery->branch, number) : delivery->remote_branch;
        const char *tip = g_hash_table_lookup(
            outgoing->refs, rfsm_pool_printf(pool, "refs/heads/%s", preview->branch));
        if (number &&
            (rfsm_same(preview->branch, delivery->remote_branch) || !is_free(outgoing, store, tip)))
            continue;
        cJSON *request = NULL;
        asked++;
        if (ask && !rfsm_forge_find_request(outgoing->remote->forge, preview->branch,
                                            preview->target, &request, err))
            return false;
        if (suits(outgoing, store, rfsm_pool_json(pool, request), !number || tip))
            return true;
    }
    return rfsm_fail(err, RFSM_ERROR_LIMIT, "put {{run}} into `commit.branch`",
                     "%d branches named like %s have had a merge request", MAX_REQUESTS,
                     delivery->branch);
}

/* How the merge request will be opened: by `api` or `push_options`, or NULL if it cannot be. */
static bool add_request(RfsmOutgoing *outgoing, const RfsmPlan *plan, const RfsmDelivery *delivery,
                        RfsmError **err)
{
    RfsmForge *forge = outgoing->remote->forge;
    bool has_token = false;
    if (forge && !rfsm_forge_has_token(forge, &has_token, err))
        return false;
    const char *way = NULL, *obstacle = NULL;
    if (!forge)
        obstacle = "the remote is on no forge of your policy";
    else if (!outgoing->preview->target)
        obstacle = "the remote has no branch to merge into";
    else if (has_token || rfsm_forge_has_push_options(forge))
        way = has_token ? "api" : "push_options";
    else
        obstacle = "there is no token for its forge";

    const RfsmPolicy *policy = way ? rfsm_policy_load(forge->pool, err) : NULL;
    if (way && !policy)
        return false;
    outgoing->preview->request = (RfsmOutgoingRequest){
        way,
        obstacle,
        delivery->title,
        delivery->description,
        RFSM_OR(plan->merge_request.draft, false),
        way ? rfsm_closing_reference(forge, policy->forges, plan->order.source_id) : NULL};
    return true;
}

char *rfsm_outgoing_digest(const RfsmOutgoingNote *preview)
{
    /* Not `commits`: the commit names them all, and a retry after half a push must still match. */
    static const char *const keys[] = {"project",  "base",   "commit", "tree",    "branch",
                                       "push_url", "target", "gates",  "secrets", "incomplete",
                                       "request",  "attest", "via"};
    g_autoptr(cJSON) whole = RFSM_WRITE(RfsmOutgoingNote, preview);
    g_autoptr(cJSON) bound = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        rfsm_json_put_copy(bound, keys[i], rfsm_json_get(whole, keys[i]));
    return rfsm_json_digest(bound);
}

G_GNUC_PRINTF(3, 4)
static void add_item(GStrvBuilder *items, const char *label, const char *format, ...)
{
    g_autofree char *value = RFSM_VFORMAT(format);
    g_autofree char *line = g_strdup_printf("%-10s %s", label, value);
    g_autofree char *masked = rfsm_secrets_mask(line, -1);
    g_strv_builder_add(items, g_strdelimit(masked, "\n", ' '));
}

static void add_scan_items(GStrvBuilder *items, const RfsmOutgoingNote *preview)
{
    int count = (int)RFSM_COUNT(preview->commits), shown = 0;
    RFSM_EACH (commit, preview->commits)
        if (shown++ < MAX_SHOWN)
            add_item(items, "Sends", "%.12s %s", commit->commit, commit->subject);
    if (count > MAX_SHOWN)
        add_item(items, "Sends", "%d older commits too", count - MAX_SHOWN);

    if (preview->clean)
        add_item(items, "Scan", "no secret in the %d commit%s that the remote lacks", count,
                 count == 1 ? "" : "s");
    shown = 0;
    RFSM_EACH (finding, preview->secrets)
        if (shown++ < MAX_SHOWN)
            add_item(items, "Found", "%s in commit %.12s, %s, line %d (fingerprint %s)",
                     finding->rule, finding->commit, rfsm_or(finding->path, "its message"),
                     (int)finding->line, finding->fingerprint);
    shown = 0;
    RFSM_EACH (problem, preview->incomplete)
        if (shown++ < MAX_SHOWN)
            add_item(items, "Unscanned", "%s", problem);
}

/* After a squash or a rebase, the target has the merged work under other commits. */
static bool would_repeat(const RfsmOutgoing *outgoing, RfsmStore *store)
{
    const RfsmOutgoingNote *preview = outgoing->preview;
    g_autofree char *ref = g_strconcat("refs/heads/", preview->target, NULL);
    const char *tip = g_hash_table_lookup(outgoing->refs, ref);
    return !g_str_equal(outgoing->merged_head, preview->commit) &&
           !rfsm_kin_contains(store, tip, outgoing->merged_head) &&
           !rfsm_kin_contains(store, preview->commit, tip);
}

static void add_request_items(GStrvBuilder *items, const RfsmOutgoing *outgoing, RfsmStore *store)
{
    const RfsmOutgoingNote *preview = outgoing->preview;
    const RfsmOutgoingRequest *request = &preview->request;
    if (!request->way) {
        add_item(items, "Request", "none, as %s", request->obstacle);
    } else if (outgoing->done) {
        add_item(items, "Request", "none, as %s was merged with this commit", preview->merged);
    } else if (preview->closed) {
        add_item(items, "Request", "none, as %s is closed: reopen it on the forge",
                 preview->closed);
    } else {
        if (preview->merged)
            add_item(items, "Merged", "%s, so this gets a new branch and request", preview->merged);
        add_item(items, "Request", "%sinto %s: %s", request->draft ? "a draft " : "",
                 preview->target, request->title);
        if (request->closes)
            add_item(items, "Closes", "%s, when it is merged", request->closes);
        if (preview->merged && would_repeat(outgoing, store))
            add_item(items, "Note",
                     "It would show the merged work again, and may clash with it. To catch up "
                     "first: git fetch, then rfsm recheck %s --base %s/%s",
                     preview->run, preview->remote, preview->target);
    }
}

static GStrv items_of(const RfsmOutgoing *outgoing, RfsmStore *store, const char *hooks)
{
    const RfsmOutgoingNote *preview = outgoing->preview;
    const RfsmGates *gates = &preview->gates;
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    add_item(items, "Project", "%s", preview->project);
    add_item(items, "Push to", "%s (%s)", preview->push_url, preview->remote);
    if (preview->via)
        add_item(items, "From", "%s:%s (target %s), whose origin is %s", preview->via->host,
                 preview->via->repository, preview->via->name, preview->via->origin_url);
    add_item(items, "Branch", "%s", preview->branch);
    add_item(items, "Commit", "%.12s, tree %.12s, base %.12s", preview->commit, preview->tree,
             preview->base);
    add_item(items, "Gates", "tests %s, review %s%s", rfsm_or(gates->tests, "none"),
             rfsm_or(gates->review, "none"),
             RFSM_OR(gates->confirmed, false) ? ", confirmed by a person" : "");
    add_scan_items(items, preview);
    if (preview->attest)
        add_item(items, "Attests", "sends the run's signed log as well");
    add_request_items(items, outgoing, store);
    if (hooks)
        add_item(items, "Note", "%s", hooks);
    return g_strv_builder_end(items);
}

RfsmOutgoing *rfsm_outgoing_new(RfsmPool *pool, const RfsmPlan *plan, const RfsmDelivery *delivery,
                                RfsmError **err)
{
    RfsmUpstream *remote = rfsm_upstream_of_plan(pool, plan, delivery->remote, err);
    GHashTable *refs = remote ? rfsm_upstream_refs(remote, err) : NULL;
    if (!refs)
        return NULL;
    RFSM_KEEP(pool, refs, g_hash_table_unref);

    const RfsmOutgoingNote known = {
        .run = delivery->run,
        .project = remote->forge ? remote->forge->project : remote->git.folder,
        .base = plan->base.commit,
        .commit = delivery->commit,
        .tree = delivery->tree,
        .remote = remote->name,
        .push_url = remote->url,
        .via = remote->relay ? &remote->relay->via : NULL,
        .gates = delivery->gates,
        .attest = remote->forge && remote->forge->settings->attest,
    };
    RfsmOutgoingNote *preview = RFSM_COPY(pool, RfsmOutgoingNote, &known);
    RfsmOutgoing *outgoing = RFSM_NEW(pool, RfsmOutgoing, preview, remote, refs);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    if (!store || !choose_target(outgoing, plan, delivery, err))
        return NULL;
    if (!add_request(outgoing, plan, delivery, err) ||
        !choose_branch(pool, outgoing, store, delivery, err) ||
        (!outgoing->done && !check_branch(remote, delivery, err)) ||
        !rfsm_unpushed_scan(pool, outgoing, plan, err))
        return NULL;
    preview->digest = rfsm_pool_text(pool, rfsm_outgoing_digest(preview));
    preview->clean = !*preview->secrets && !*preview->incomplete;
    preview->items =
        rfsm_pool_texts(pool, items_of(outgoing, store, rfsm_hooks_notice(pool, store)));
    return outgoing;
}

RfsmOutgoing *rfsm_outgoing_of_call(RfsmCall *call, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmDelivery *delivery = rfsm_delivery_of(pool, rfsm_call_record(call), err);
    return delivery ? rfsm_outgoing_new(pool, rfsm_call_plan(call), delivery, err) : NULL;
}

RfsmEnding rfsm_outgoing_setback(RfsmCall *call, RfsmError **err)
{
    RfsmErrorCode code = (*err)->code;
    if (code == RFSM_ERROR_INTERRUPTED || code == RFSM_ERROR_STORAGE ||
        code == RFSM_ERROR_REFUSED || code == RFSM_ERROR_INTERNAL)
        return RFSM_FAILED;
    g_autoptr(RfsmError) setback = g_steal_pointer(err);
    return rfsm_call_pause(call, "remote", setback->message, setback->hint);
}

void rfsm_outgoing_derive_forged(const RfsmTrail *trail, cJSON *facts)
{
    rfsm_json_put_bool(facts, "ok", RFSM_TRAIL_LAST(trail, RfsmForgeNote) != NULL);
}
