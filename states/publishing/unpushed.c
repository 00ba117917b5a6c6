#include "states/publishing/unpushed.h"

#include <string.h>

#include "adapters/git/lfs.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/text.h"
#include "states/workspace/gates.h"

/* If the target has moved on, its tip is needed to tell what the remote has. This makes no ref. */
static bool fetch_target(const RfsmOutgoing *outgoing, RfsmStore *store, RfsmError **err)
{
    const RfsmGit *git = &outgoing->remote->git;
    g_autofree char *ref =
        g_strconcat("refs/heads/", rfsm_json_text_or(outgoing->preview, "target", ""), NULL);
    const char *tip = g_hash_table_lookup(outgoing->refs, ref);
    g_autofree char *tree = tip ? rfsm_store_tree(store, tip, NULL) : NULL;
    if (!tip || tree)
        return true;
    if (outgoing->remote->relay)
        return rfsm_relay_fetch(outgoing->remote->relay, ref, err);
    return rfsm_git_run(git,
                        RFSM_STRINGS("fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
                                     "--no-auto-gc", "--recurse-submodules=no", RFSM_UPSTREAM, ref),
                        err);
}

/* Each as its id and those of its parents on one line, then its message, author and committer.
 * Newest first. */
static GStrv list_commits(const RfsmOutgoing *outgoing, RfsmError **err)
{
    g_autoptr(GString) revisions = g_string_new(NULL);
    GHashTableIter each;
    void *name = NULL, *id = NULL;
    g_hash_table_iter_init(&each, outgoing->refs);
    while (g_hash_table_iter_next(&each, &name, &id))
        if (!g_str_equal(name, "HEAD"))
            g_string_append_printf(revisions, "^%s\n", (char *)id);
    RfsmGit git = outgoing->remote->git;
    git.input = revisions;
    g_autofree char *limit = g_strdup_printf("--max-count=%d", RFSM_OUTGOING_MAX_COMMITS + 1);
    return rfsm_git_list(&git,
                         RFSM_STRINGS("rev-list", limit, "--no-commit-header", "--encoding=UTF-8",
                                      "--format=%H %P%n%B%n%an <%ae>%n%cn <%ce>%x00",
                                      rfsm_json_text(outgoing->preview, "commit"),
                                      "--ignore-missing", "--stdin", "--"),
                         err);
}

static GHashTable *fingerprints_of(const cJSON *list)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_JSON_EACH (item, list)
        g_hash_table_add(set, (char *)(cJSON_IsString(item)
                                           ? item->valuestring
                                           : rfsm_json_text_or(item, "fingerprint", "")));
    return set;
}

/* Removes the findings whose fingerprint is (or is not) in `list`. */
static void drop_findings(cJSON *findings, const cJSON *list, bool listed)
{
    g_autoptr(GHashTable) set = fingerprints_of(list);
    for (cJSON *finding = findings->child, *next = NULL; finding; finding = next) {
        next = finding->next;
        if (!!g_hash_table_contains(set, rfsm_json_text_or(finding, "fingerprint", "")) == listed)
            cJSON_Delete(cJSON_DetachItemViaPointer(findings, finding));
    }
}

/* `ids` are the commit and its parents. A merge adds only what none of its parents had. */
static cJSON *scan_commit(RfsmStore *store, const cJSON *plan, char **ids, const char *message,
                          cJSON *incomplete, RfsmError **err)
{
    g_autoptr(cJSON) findings = cJSON_CreateArray();
    if (!rfsm_gates_secrets(store, plan, ids[1], ids[0], findings, incomplete, err))
        return NULL;
    for (size_t i = 2; ids[1] && ids[i] && findings->child; i++) {
        g_autoptr(cJSON) also = cJSON_CreateArray();
        if (!rfsm_gates_secrets(store, plan, ids[i], ids[0], also, incomplete, err))
            return NULL;
        drop_findings(findings, also, false);
    }
    g_autoptr(RfsmError) cause = NULL;
    if (!rfsm_secrets_scan(message, strlen(message), NULL, 0, findings, &cause))
        rfsm_json_add_text(incomplete, cause->message);
    drop_findings(findings, rfsm_json_get(plan, "secrets.fingerprints"), true);
    return g_steal_pointer(&findings);
}

/* A commit with no parent may only be where a shallow clone ends. */
static bool check_root(const RfsmOutgoing *outgoing, cJSON *incomplete, RfsmError **err)
{
    g_autofree char *shallow = rfsm_git_text(
        &outgoing->remote->git, RFSM_STRINGS("rev-parse", "--is-shallow-repository"), err);
    if (shallow && !g_str_equal(shallow, "false"))
        rfsm_json_add_text(incomplete, "the clone is shallow, and the remote lacks its first "
                                       "commit: git fetch --unshallow");
    return shallow != NULL;
}

/* A file's name can be the secret. */
static void mask(cJSON *text)
{
    g_autofree char *masked = text ? rfsm_secrets_mask_name(text->valuestring) : NULL;
    if (masked)
        cJSON_SetValuestring(text, masked);
}

static bool add_commit(RfsmOutgoing *outgoing, RfsmStore *store, const cJSON *plan,
                       const char *record, RfsmError **err)
{
    cJSON *preview = outgoing->preview;
    const char *message = record + strcspn(record, "\n");
    g_autofree char *head = g_strndup(record, message - record);
    g_auto(GStrv) ids = g_strsplit(g_strchomp(head), " ", -1);
    message += *message != '\0';

    g_autofree char *masked = rfsm_secrets_mask(message, -1);
    masked[strcspn(masked, "\n")] = '\0';
    g_autofree char *subject = rfsm_text_line(masked, 80);
    cJSON *commit = rfsm_json_add_object(rfsm_json_get(preview, "commits"));
    rfsm_json_put_text(commit, "commit", ids[0]);
    rfsm_json_put_text(commit, "subject", subject);

    cJSON *incomplete = rfsm_json_get(preview, "incomplete");
    if (!ids[1] && !check_root(outgoing, incomplete, err))
        return false;
    g_autoptr(cJSON) findings = scan_commit(store, plan, ids, message, incomplete, err);
    while (findings && findings->child) {
        cJSON *finding = cJSON_DetachItemViaPointer(findings, findings->child);
        rfsm_json_put_text(finding, "commit", ids[0]);
        mask(rfsm_json_get(finding, "path"));
        cJSON_AddItemToArray(rfsm_json_get(preview, "secrets"), finding);
    }
    return findings != NULL;
}

bool rfsm_unpushed_scan(RfsmOutgoing *outgoing, const cJSON *plan, RfsmError **err)
{
    cJSON *preview = outgoing->preview;
    rfsm_json_put(preview, "commits", cJSON_CreateArray());
    rfsm_json_put(preview, "secrets", cJSON_CreateArray());
    cJSON *incomplete = rfsm_json_put(preview, "incomplete", cJSON_CreateArray());

    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    g_auto(GStrv) records =
        store && rfsm_lfs_include_users(store, err) && fetch_target(outgoing, store, err)
            ? list_commits(outgoing, err)
            : NULL;
    if (!records)
        return false;

    /* git ends each record with a newline, after the NUL. */
    guint count = 0;
    while (records[count] && *g_strchug(records[count]))
        count++;
    if (count > RFSM_OUTGOING_MAX_COMMITS) {
        g_autofree char *text =
            g_strdup_printf("the remote lacks more than %d commits: push the base yourself first",
                            RFSM_OUTGOING_MAX_COMMITS);
        rfsm_json_add_text(incomplete, text);
        return true;
    }
    for (guint i = 0; i < count; i++)
        if (!add_commit(outgoing, store, plan, records[i], err))
            return false;
    for (cJSON *problem = incomplete->child; problem; problem = problem->next)
        mask(problem);
    return true;
}
