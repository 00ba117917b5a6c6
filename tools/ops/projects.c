#include "tools/ops/projects.h"

#include <cmark.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/process/sandbox.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/plan/policy.h"
#include "states/publishing/upstream.h"

/* What an item of a list says, without the lists below it, on one line. g_free it. */
static char *item_text(cmark_node *item, char **lines, int count)
{
    cmark_node *first = cmark_node_first_child(item);
    GString *text = g_string_new(NULL);
    if (cmark_node_get_type(first) != CMARK_NODE_PARAGRAPH)
        return g_string_free(text, false);
    int start = cmark_node_get_start_line(first);
    for (int at = start; at <= MIN(cmark_node_get_end_line(first), count); at++) {
        const char *line = lines[at - 1];
        size_t skip = at == start ? (size_t)cmark_node_get_start_column(first) - 1 : 0;
        line += MIN(skip, strlen(line));
        g_string_append_printf(text, " %s", line + strspn(line, " \t>"));
    }
    return g_strstrip(g_string_free(text, false));
}

static bool names_acceptance(cmark_node *heading, char **lines)
{
    return strcasestr(lines[cmark_node_get_start_line(heading) - 1], "acceptance") != NULL;
}

/* The list under a heading about acceptance if there is one, since templates put boxes such as "I
 * have searched for duplicates" elsewhere. Otherwise the whole checklist. */
static void append_criteria(GString *out, const char *text, char **lines)
{
    g_autoptr(GString) headed = g_string_new(NULL);
    g_autoptr(GString) boxed = g_string_new(NULL);
    int count = (int)g_strv_length(lines), level = 0;
    cmark_node *document = cmark_parse_document(text, strlen(text), CMARK_OPT_DEFAULT);
    cmark_iter *walk = cmark_iter_new(document);
    while (cmark_iter_next(walk) != CMARK_EVENT_DONE) {
        cmark_node *node = cmark_iter_get_node(walk);
        if (cmark_iter_get_event_type(walk) != CMARK_EVENT_ENTER)
            continue;
        int depth = cmark_node_get_heading_level(node);
        if (depth && (!level || depth <= level))
            level = names_acceptance(node, lines) ? depth : 0;
        if (cmark_node_get_type(node) != CMARK_NODE_ITEM)
            continue;
        g_autofree char *item = item_text(node, lines, count);
        bool has_box = g_regex_match_simple("^\\[[ xX]\\]( |$)", item, G_REGEX_RAW, 0);
        const char *words = g_strchug(item + (has_box ? strlen("[ ]") : 0));
        if (*words && level)
            g_string_append_printf(headed, "- %s\n", words);
        if (*words && has_box)
            g_string_append_printf(boxed, "- %s\n", words);
    }
    cmark_iter_free(walk);
    cmark_node_free(document);
    g_string_append(out, headed->len ? headed->str : boxed->str);
}

char *rfsm_projects_draft(const char *url, char **title, RfsmError **err)
{
    int64_t number = 0;
    g_autofree char *address = g_strstrip(g_strndup(url, strcspn(url, "?#")));
    g_autoptr(cJSON) policy = rfsm_policy_load(err);
    g_autoptr(RfsmForge) forge =
        policy ? rfsm_forge_locate_issue(rfsm_json_get(policy, "forges"), address, &number, err)
               : NULL;
    g_autoptr(cJSON) issue = forge ? rfsm_forge_issue(forge, number, err) : NULL;
    if (!issue)
        return NULL;

    g_autoptr(cJSON) front = cJSON_CreateObject();
    rfsm_json_put_text(front, "source_id", address);
    g_autofree char *matter = rfsm_yaml_print(front);
    g_autofree char *text = g_strchomp(g_strdup(rfsm_json_text(issue, "text")));
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    *title = rfsm_text_line(rfsm_json_text(issue, "title"), 240);

    /* As a quotation, the issue's own headings and fences cannot reshape the order. */
    GString *order = g_string_new(NULL);
    g_string_append_printf(order, "---\n%s---\n# %s\n\n", matter, *title);
    for (char **line = lines; *line; line++)
        g_string_append_printf(order, ">%s%s\n", **line ? " " : "", *line);
    g_string_append(order, "\n## Acceptance\n\n");
    append_criteria(order, text, lines);
    return g_string_free(order, false);
}

/* Its branches mirror the forge's, so that any can be a base, and its working folder the default
 * one. The branches that runs deliver are left alone. */
static bool update_clone(const RfsmUpstream *remote, RfsmError **err)
{
    g_autoptr(GHashTable) refs = rfsm_upstream_refs(remote, err);
    if (!refs)
        return false;
    const char *branch = g_hash_table_lookup(refs, "HEAD");
    if (!branch)
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "push a first commit to it",
                         "%s has no default branch", remote->url);
    g_autofree char *head = g_strconcat("refs/heads/", branch, NULL);
    const char *const *steps[] = {
        RFSM_STRINGS("init", "--quiet"),
        RFSM_STRINGS("config", "remote.origin.url", remote->url),
        RFSM_STRINGS("fetch", "--quiet", "--prune", "--update-head-ok", "--recurse-submodules=no",
                     RFSM_UPSTREAM, "+refs/heads/*:refs/heads/*", "^refs/heads/rfsm/*"),
        RFSM_STRINGS("symbolic-ref", "HEAD", head),
        RFSM_STRINGS("reset", "--quiet", "--hard"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (!rfsm_git_run(&remote->git, steps[i], err))
            return false;
    return true;
}

char *rfsm_projects_checkout(const char *name, RfsmError **err)
{
    const char *colon = strchr(name, ':');
    g_autofree char *forge_name = colon ? g_strndup(name, colon - name) : NULL;
    g_autoptr(cJSON) policy = rfsm_policy_load(err);
    const cJSON *forges = rfsm_json_get(policy, "forges");
    g_autoptr(RfsmForge) forge =
        policy ? rfsm_forge_open(forges, forge_name, colon ? colon + 1 : name, err) : NULL;
    if (!forge)
        return NULL;
    if (!rfsm_json_get(rfsm_forge_settings(forge), "projects")) {
        rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                  "rfsm clones only projects that are on an allowlist");
        rfsm_error_hint(err, "add `projects: [%s]` to forges.%s in your policy",
                        rfsm_forge_project(forge), rfsm_forge_name(forge));
        return NULL;
    }

    g_autofree char *url = rfsm_forge_clone_url(forge);
    g_autofree char *digest = rfsm_text_sha256(url, strlen(url));
    g_autofree char *leaf = g_path_get_basename(rfsm_forge_project(forge));
    g_autofree char *folder =
        g_strdup_printf("%s/clones/%s-%.12s", rfsm_state_folder(), leaf, digest);
    g_autofree char *lock_path = g_strconcat(folder, ".lock", NULL);
    g_autoptr(RfsmLock) lock =
        rfsm_file_make_folder(folder, err) ? rfsm_lock_take(lock_path, true, err) : NULL;
    g_autoptr(RfsmUpstream) remote = lock ? rfsm_upstream_at(folder, url, err) : NULL;
    return remote && update_clone(remote, err) ? g_steal_pointer(&folder) : NULL;
}

bool rfsm_projects_is_open(const cJSON *forges, const char *folder)
{
    g_autofree char *clones = g_build_filename(rfsm_state_folder(), "clones", NULL);
    g_autofree char *above = realpath(clones, NULL);
    g_autofree char *real = above ? realpath(folder, NULL) : NULL;
    if (!real || g_str_equal(real, above) || !rfsm_path_is_within(real, above))
        return false;
    g_autofree char *url = rfsm_git_text(
        &(RfsmGit){real}, RFSM_STRINGS("config", "--local", "remote.origin.url"), NULL);
    g_autoptr(RfsmForge) forge = NULL;
    return url && rfsm_forge_locate(forges, url, &forge, NULL) && forge &&
           rfsm_json_get(rfsm_forge_settings(forge), "projects");
}
