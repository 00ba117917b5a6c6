/* The commits that a remote does not have yet, and the secrets in them. */

#include <string.h>

#include "adapters/git/lfs.h"
#include "engine/base/text.h"
#include "states/publishing/outgoing.h"
#include "states/workspace/gates.h"

enum { MAX_COMMITS = 1000 };

bool rfsm_unpushed_fetch(const RfsmOutgoing *outgoing, RfsmStore *store, const char *ref,
                         const char *commit, RfsmError **err)
{
    const RfsmGit *git = &outgoing->remote->git;
    g_autofree char *tree = rfsm_store_tree(store, commit, NULL);
    if (tree)
        return true;
    if (outgoing->remote->relay)
        return rfsm_relay_fetch(outgoing->remote->relay, ref, err);
    return rfsm_git_run(git,
                        RFSM_STRINGS("fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
                                     "--no-auto-gc", "--recurse-submodules=no", RFSM_UPSTREAM, ref),
                        err);
}

/* If the target has moved on, its tip is needed to tell what the remote has. */
static bool fetch_target(const RfsmOutgoing *outgoing, RfsmStore *store, RfsmError **err)
{
    g_autofree char *ref = g_strconcat("refs/heads/", rfsm_or(outgoing->preview->target, ""), NULL);
    const char *tip = g_hash_table_lookup(outgoing->refs, ref);
    return !tip || rfsm_unpushed_fetch(outgoing, store, ref, tip, err);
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
    g_autofree char *limit = g_strdup_printf("--max-count=%d", MAX_COMMITS + 1);
    return rfsm_git_list(&git,
                         RFSM_STRINGS("rev-list", limit, "--no-commit-header", "--encoding=UTF-8",
                                      "--format=%H %P%n%B%n%an <%ae>%n%cn <%ce>%x00",
                                      outgoing->preview->commit, "--ignore-missing", "--stdin",
                                      "--"),
                         err);
}

/* Those of `findings` that are also among `others`. */
static RfsmSecrets shared(RfsmPool *pool, RfsmSecrets findings, RfsmSecrets others)
{
    g_autoptr(GHashTable) set = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (other, others)
        g_hash_table_add(set, (char *)other->fingerprint);
    RfsmSecrets kept = NULL;
    RFSM_EACH (finding, findings)
        if (g_hash_table_contains(set, finding->fingerprint))
            RFSM_APPEND(pool, kept, finding);
    return kept;
}

/* A file's name can be the secret. */
static const char *mask(RfsmPool *pool, const char *text)
{
    return text ? rfsm_pool_text(pool, rfsm_secrets_mask_name(text)) : NULL;
}

/* `ids` are the commit and its parents. A merge adds only what none of its parents had. */
static bool scan_commit(RfsmPool *pool, RfsmOutgoingNote *preview, RfsmStore *store,
                        const RfsmPlan *plan, RfsmTexts ids, const char *message, RfsmError **err)
{
    RfsmSecrets findings = NULL;
    if (!rfsm_gates_secrets(pool, store, plan, ids[1], ids[0], &findings, &preview->incomplete,
                            err))
        return false;
    for (size_t i = 2; ids[1] && ids[i] && findings; i++) {
        RfsmSecrets also = NULL;
        if (!rfsm_gates_secrets(pool, store, plan, ids[i], ids[0], &also, &preview->incomplete,
                                err))
            return false;
        findings = shared(pool, findings, also);
    }
    g_autoptr(RfsmError) cause = NULL;
    if (!rfsm_secrets_scan(pool, message, strlen(message), NULL, 0, &findings, &cause))
        RFSM_APPEND(pool, preview->incomplete, rfsm_pool_text(pool, g_strdup(cause->message)));
    RFSM_EACH (found, findings)
        if (!rfsm_texts_have(plan->secrets.fingerprints, found->fingerprint))
            RFSM_APPEND(pool, preview->secrets,
                        RFSM_NEW(pool, RfsmSecret, found->rule, found->line, found->fingerprint,
                                 mask(pool, found->path), ids[0]));
    return true;
}

/* A commit with no parent may only be where a shallow clone ends. */
static bool check_root(RfsmPool *pool, const RfsmOutgoing *outgoing, RfsmError **err)
{
    g_autofree char *shallow = rfsm_git_text(
        &outgoing->remote->git, RFSM_STRINGS("rev-parse", "--is-shallow-repository"), err);
    if (shallow && !g_str_equal(shallow, "false"))
        RFSM_APPEND(pool, outgoing->preview->incomplete,
                    "the clone is shallow, and the remote lacks its first "
                    "commit: git fetch --unshallow");
    return shallow != NULL;
}

static bool add_commit(RfsmPool *pool, RfsmOutgoing *outgoing, RfsmStore *store,
                       const RfsmPlan *plan, const char *record, RfsmError **err)
{
    RfsmOutgoingNote *preview = outgoing->preview;
    const char *message = record + strcspn(record, "\n");
    g_autofree char *head = g_strndup(record, message - record);
    RfsmTexts ids = rfsm_pool_texts(pool, g_strsplit(g_strchomp(head), " ", -1));
    message += *message != '\0';

    g_autofree char *masked = rfsm_secrets_mask(message, -1);
    masked[strcspn(masked, "\n")] = '\0';
    const char *subject = rfsm_pool_text(pool, rfsm_text_line(masked, 80));
    RFSM_APPEND(pool, preview->commits, RFSM_NEW(pool, RfsmOutgoingCommit, ids[0], subject));
    return (ids[1] || check_root(pool, outgoing, err)) &&
           scan_commit(pool, preview, store, plan, ids, message, err);
}

bool rfsm_unpushed_scan(RfsmPool *pool, RfsmOutgoing *outgoing, const RfsmPlan *plan,
                        RfsmError **err)
{
    RfsmOutgoingNote *preview = outgoing->preview;
    preview->commits = RFSM_EMPTY;
    preview->secrets = RFSM_EMPTY;
    preview->incomplete = RFSM_EMPTY;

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
    if (count > MAX_COMMITS) {
        const char *text = rfsm_pool_printf(
            pool, "the remote lacks more than %d commits: push the base yourself first",
            MAX_COMMITS);
        RFSM_APPEND(pool, preview->incomplete, text);
        return true;
    }
    for (guint i = 0; i < count; i++)
        if (!add_commit(pool, outgoing, store, plan, records[i], err))
            return false;
    RfsmTexts masked = RFSM_EMPTY;
    RFSM_EACH (problem, preview->incomplete)
        RFSM_APPEND(pool, masked, mask(pool, problem));
    preview->incomplete = masked;
    return true;
}
