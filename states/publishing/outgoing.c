#include "states/publishing/outgoing.h"

#include <string.h>

#include "adapters/secrets/secrets.h"
#include "states/publishing/delivery.h"
#include "states/publishing/unpushed.h"

enum { MAX_SHOWN = 20 };

/* Only what was judged goes out, and only while the user still has it as it was delivered. */
static bool check_branch(const RfsmUpstream *remote, const cJSON *delivered, RfsmError **err)
{
    const char *branch = rfsm_json_text(delivered, "branch"),
               *commit = rfsm_json_text(delivered, "commit");
    g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *found = rfsm_git_text(
        &remote->git, RFSM_STRINGS("for-each-ref", "--format=%(objectname) %(tree)", ref), err);
    g_autofree char *wanted = g_strconcat(commit, " ", rfsm_json_text(delivered, "tree"), NULL);
    if (!found || g_str_equal(found, wanted))
        return found != NULL;
    rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL,
              "the branch %s %s, and rfsm publishes only what it judged", branch,
              *found ? "has changed since it was delivered" : "is gone");
    return rfsm_error_hint(err, "push it yourself, or put it back: git branch -f %s %.12s", branch,
                           commit);
}

static bool has_branch(const RfsmOutgoing *outgoing, const char *name)
{
    g_autofree char *ref = g_strconcat("refs/heads/", name ? name : "", NULL);
    return g_hash_table_contains(outgoing->refs, ref);
}

/* The configured branch, else the base's if the remote has it, else the remote's default. */
static bool choose_target(RfsmOutgoing *outgoing, const cJSON *plan, const cJSON *delivered,
                          RfsmError **err)
{
    const char *target = rfsm_json_text(delivered, "target");
    if (target && !has_branch(outgoing, target))
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "push it first, or name another with --target",
                         "%s has no branch '%s' to merge into", outgoing->remote->url, target);
    const char *base = rfsm_json_text_or(plan, "base.ref", "");
    g_autofree char *prefix = g_strconcat(outgoing->remote->name, "/", NULL);
    const char *wishes[] = {target, base,
                            g_str_has_prefix(base, prefix) ? base + strlen(prefix) : NULL,
                            g_hash_table_lookup(outgoing->refs, "HEAD")};
    for (size_t i = 0; i < G_N_ELEMENTS(wishes) && !target; i++)
        if (has_branch(outgoing, wishes[i]))
            target = wishes[i];
    rfsm_json_put_text(outgoing->preview, "target", target);
    return true;
}

/* How the merge request will be opened: by `api` or `push_options`, or NULL if it cannot be. */
static bool add_request(RfsmOutgoing *outgoing, const cJSON *plan, const cJSON *delivered,
                        RfsmError **err)
{
    RfsmForge *forge = outgoing->remote->forge;
    bool has_token = false;
    if (forge && !rfsm_forge_has_token(forge, &has_token, err))
        return false;
    const char *way = NULL, *obstacle = NULL;
    if (!forge)
        obstacle = "the remote is on no forge of your policy";
    else if (!rfsm_json_text(outgoing->preview, "target"))
        obstacle = "the remote has no branch to merge into";
    else if (has_token || rfsm_forge_has_push_options(forge))
        way = has_token ? "api" : "push_options";
    else
        obstacle = "there is no token for its forge";

    cJSON *request = rfsm_json_put(outgoing->preview, "request", cJSON_CreateObject());
    rfsm_json_put_text(request, "way", way);
    rfsm_json_put_text(request, "obstacle", obstacle);
    rfsm_json_put_text(request, "title", rfsm_json_text(delivered, "title"));
    rfsm_json_put_text(request, "description", rfsm_json_text(delivered, "description"));
    rfsm_json_put_bool(request, "draft", rfsm_json_true(plan, "merge_request.draft"));
    return true;
}

bool rfsm_outgoing_is_clean(const cJSON *preview)
{
    return rfsm_json_count(preview, "secrets") == 0 && rfsm_json_count(preview, "incomplete") == 0;
}

char *rfsm_outgoing_digest(const cJSON *preview)
{
    /* Not `commits`: the commit names them all, and a retry after half a push must still match. */
    static const char *const keys[] = {"project",  "base",   "commit", "tree",    "branch",
                                       "push_url", "target", "gates",  "secrets", "incomplete",
                                       "request",  "attest", "via"};
    g_autoptr(cJSON) bound = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        rfsm_json_put_copy(bound, keys[i], rfsm_json_get(preview, keys[i]));
    return rfsm_json_digest(bound);
}

G_GNUC_PRINTF(3, 4)
static void add_item(cJSON *items, const char *label, const char *format, ...)
{
    g_autofree char *value = RFSM_VFORMAT(format);
    g_autofree char *line = g_strdup_printf("%-10s %s", label, value);
    g_autofree char *masked = rfsm_secrets_mask(line, -1);
    rfsm_json_add_text(items, g_strdelimit(masked, "\n", ' '));
}

static void add_scan_items(cJSON *items, const cJSON *preview)
{
    int count = rfsm_json_count(preview, "commits"), shown = 0;
    RFSM_JSON_EACH (commit, rfsm_json_get(preview, "commits"))
        if (shown++ < MAX_SHOWN)
            add_item(items, "Sends", "%.12s %s", rfsm_json_text(commit, "commit"),
                     rfsm_json_text(commit, "subject"));
    if (count > MAX_SHOWN)
        add_item(items, "Sends", "%d older commits too", count - MAX_SHOWN);

    if (rfsm_outgoing_is_clean(preview))
        add_item(items, "Scan", "no secret in the %d commit%s that the remote lacks", count,
                 count == 1 ? "" : "s");
    shown = 0;
    RFSM_JSON_EACH (finding, rfsm_json_get(preview, "secrets"))
        if (shown++ < MAX_SHOWN)
            add_item(items, "Found", "%s in commit %.12s, %s, line %d (fingerprint %s)",
                     rfsm_json_text_or(finding, "rule", ""), rfsm_json_text(finding, "commit"),
                     rfsm_json_text_or(finding, "path", "its message"),
                     (int)rfsm_json_int(finding, "line", 0),
                     rfsm_json_text_or(finding, "fingerprint", ""));
    shown = 0;
    RFSM_JSON_EACH (problem, rfsm_json_get(preview, "incomplete"))
        if (shown++ < MAX_SHOWN)
            add_item(items, "Unscanned", "%s", problem->valuestring);
}

static cJSON *items_of(const cJSON *preview)
{
    const cJSON *gates = rfsm_json_get(preview, "gates");
    const char *tests =
        cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(gates, "tests.status"));
    const char *review =
        cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(gates, "review.status"));
    bool confirmed = cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(gates, "confirm.granted"));

    cJSON *items = cJSON_CreateArray();
    add_item(items, "Project", "%s", rfsm_json_text(preview, "project"));
    add_item(items, "Push to", "%s (%s)", rfsm_json_text(preview, "push_url"),
             rfsm_json_text(preview, "remote"));
    if (rfsm_json_get(preview, "via"))
        add_item(items, "From", "%s:%s (target %s), whose origin is %s",
                 rfsm_json_text(preview, "via.host"), rfsm_json_text(preview, "via.repository"),
                 rfsm_json_text(preview, "via.name"), rfsm_json_text(preview, "via.origin_url"));
    add_item(items, "Branch", "%s", rfsm_json_text(preview, "branch"));
    add_item(items, "Commit", "%.12s, tree %.12s, base %.12s", rfsm_json_text(preview, "commit"),
             rfsm_json_text(preview, "tree"), rfsm_json_text_or(preview, "base", ""));
    add_item(items, "Gates", "tests %s, review %s%s", tests ? tests : "none",
             review ? review : "none", confirmed ? ", confirmed by a person" : "");
    add_scan_items(items, preview);
    if (rfsm_json_true(preview, "attest"))
        add_item(items, "Attests", "sends the run's signed log as well");
    if (rfsm_json_text(preview, "request.way"))
        add_item(items, "Request", "%sinto %s: %s",
                 rfsm_json_true(preview, "request.draft") ? "a draft " : "",
                 rfsm_json_text(preview, "target"), rfsm_json_text(preview, "request.title"));
    else
        add_item(items, "Request", "none, as %s", rfsm_json_text(preview, "request.obstacle"));
    return items;
}

RfsmOutgoing *rfsm_outgoing_new(const cJSON *plan, const cJSON *delivered, RfsmError **err)
{
    g_autoptr(RfsmOutgoing) outgoing = g_new0(RfsmOutgoing, 1);
    RfsmUpstream *remote = rfsm_upstream_of_plan(plan, rfsm_json_text(delivered, "remote"), err);
    outgoing->remote = remote;
    if (!remote || !check_branch(remote, delivered, err))
        return NULL;
    outgoing->refs = rfsm_upstream_refs(remote, err);
    if (!outgoing->refs)
        return NULL;

    cJSON *preview = outgoing->preview = cJSON_CreateObject();
    rfsm_json_put_text(preview, "run", rfsm_json_text(delivered, "run"));
    rfsm_json_put_text(preview, "project",
                       remote->forge ? rfsm_forge_project(remote->forge) : remote->git.folder);
    rfsm_json_put_text(preview, "base", rfsm_json_text(plan, "base.commit"));
    rfsm_json_put_text(preview, "commit", rfsm_json_text(delivered, "commit"));
    rfsm_json_put_text(preview, "tree", rfsm_json_text(delivered, "tree"));
    rfsm_json_put_text(
        preview, "branch",
        rfsm_json_text_or(delivered, "remote_branch", rfsm_json_text(delivered, "branch")));
    rfsm_json_put_text(preview, "remote", remote->name);
    rfsm_json_put_text(preview, "push_url", remote->url);
    rfsm_json_put_copy(preview, "via", remote->relay ? rfsm_relay_describe(remote->relay) : NULL);
    rfsm_json_put_copy(preview, "gates", rfsm_json_get(delivered, "gates"));
    rfsm_json_put_bool(preview, "attest",
                       remote->forge &&
                           rfsm_json_true(rfsm_forge_settings(remote->forge), "attest"));
    if (!choose_target(outgoing, plan, delivered, err) ||
        !add_request(outgoing, plan, delivered, err) || !rfsm_unpushed_scan(outgoing, plan, err))
        return NULL;

    g_autofree char *digest = rfsm_outgoing_digest(preview);
    rfsm_json_put_text(preview, "digest", digest);
    rfsm_json_put_bool(preview, "clean", rfsm_outgoing_is_clean(preview));
    rfsm_json_put(preview, "items", items_of(preview));
    return g_steal_pointer(&outgoing);
}

RfsmOutgoing *rfsm_outgoing_of_call(RfsmCall *call, RfsmError **err)
{
    g_autoptr(cJSON) delivered = rfsm_delivery_of(rfsm_call_history(call), err);
    return delivered ? rfsm_outgoing_new(rfsm_call_plan(call), delivered, err) : NULL;
}

RfsmEnding rfsm_outgoing_setback(RfsmCall *call, RfsmError **cause, RfsmError **err)
{
    RfsmErrorCode code = (*cause)->code;
    if (code == RFSM_ERROR_INTERRUPTED || code == RFSM_ERROR_STORAGE ||
        code == RFSM_ERROR_REFUSED || code == RFSM_ERROR_INTERNAL) {
        rfsm_error_pass(err, cause);
        return RFSM_FAILED;
    }
    g_autoptr(RfsmError) setback = g_steal_pointer(cause);
    return rfsm_call_pause(call, "remote", setback->message, setback->hint);
}

void rfsm_outgoing_free(RfsmOutgoing *outgoing)
{
    if (!outgoing)
        return;
    cJSON_Delete(outgoing->preview);
    rfsm_upstream_free(outgoing->remote);
    g_clear_pointer(&outgoing->refs, g_hash_table_unref);
    g_free(outgoing);
}
