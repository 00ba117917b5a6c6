#include "tools/ops/browse.h"

#include "adapters/git/diff.h"
#include "adapters/secrets/secrets.h"
#include "tools/ops/changes.h"

enum { MAX_TEXT = 16 << 20, MAX_ARTIFACT = 3 << 20 };

struct RfsmBrowser {
    RfsmStore *store;
    const char *base, *tree;
    const char *notice; /* or NULL */
};

/* Takes `store`, which is NULL after a failure. */
static RfsmBrowser *browser_new(RfsmPool *pool, RfsmStore *store, const char *base,
                                const char *tree)
{
    rfsm_pool_keep(pool, store, (GDestroyNotify)rfsm_store_free);
    return store ? RFSM_NEW(pool, RfsmBrowser, store, base, tree) : NULL;
}

RfsmBrowser *rfsm_browse_run(RfsmPool *pool, const RfsmRecord *record, bool base, RfsmError **err)
{
    const char *commit = record->plan->base.commit;
    const char *tree = base ? commit : rfsm_pool_text(pool, rfsm_changes_newest(record, err));
    RfsmBrowser *browser =
        tree ? browser_new(pool, rfsm_store_of_plan(record->plan, err), commit, tree) : NULL;
    if (browser && !base)
        browser->notice = rfsm_changes_caveat(pool, record);
    return browser;
}

RfsmBrowser *rfsm_browse_project(RfsmPool *pool, const char *folder, RfsmError **err)
{
    const RfsmProject *project = rfsm_project_find(pool, folder, err);
    char *head =
        project ? rfsm_pool_text(pool, rfsm_project_resolve(project, NULL, NULL, err)) : NULL;
    return head ? browser_new(pool, rfsm_store_open(project, err), head, head) : NULL;
}

/* The path as the tree spells it; "" is the root. g_free it. */
static char *tidy(const char *path, RfsmError **err)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", 0);
    if (g_path_is_absolute(path) || g_strv_contains((const char *const *)parts, ".."))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_REFUSED,
                                   "give a path from the project's root, without '..'",
                                   "%.200s is outside the project's files", path));
    g_autofree char *rooted = g_canonicalize_filename(path, "/");
    return g_strdup(rooted + 1);
}

static cJSON *answer_new(const RfsmBrowser *browser)
{
    cJSON *answer = cJSON_CreateObject();
    rfsm_json_put_text(answer, "tree", browser->tree);
    if (browser->notice)
        rfsm_json_put_text(answer, "notice", browser->notice);
    return answer;
}

cJSON *rfsm_browse_list(RfsmBrowser *browser, const char *folder, bool recursive, int64_t offset,
                        int64_t limit, RfsmError **err)
{
    g_autofree char *path = tidy(folder, err);
    g_auto(GStrv) names =
        path ? rfsm_store_list(browser->store, browser->tree, path, recursive, err) : NULL;
    if (!names)
        return NULL;
    int64_t total = g_strv_length(names);
    if (total == 0 && *path)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "list the folder above it",
                                   "there is no folder %.200s", path));
    cJSON *answer = answer_new(browser);
    cJSON *entries = cJSON_AddArrayToObject(answer, "entries");
    for (int64_t i = offset; i < MIN(total, offset + limit); i++) {
        g_autofree char *name = rfsm_secrets_mask_name(names[i]);
        rfsm_json_add_text(entries, name);
    }
    rfsm_json_put_int(answer, "total", total);
    return answer;
}

/* Masks the whole text first, so that no choice of lines can split a secret. */
static cJSON *excerpt(const RfsmBrowser *browser, const char *bytes, size_t length, RfsmRange lines)
{
    g_autofree char *text = rfsm_secrets_mask(bytes, (gssize)length);
    g_autoptr(GString) shown = g_string_new(NULL);
    int64_t number = 0, last = lines.first - 1;
    bool cut = false;
    for (const char *line = text, *next = NULL; *line; line = next) {
        next = strchrnul(line, '\n');
        next += *next != '\0';
        if (++number < lines.first || number > lines.last || cut)
            continue;
        cut = (int64_t)shown->len + (next - line) > lines.bytes;
        if (cut && shown->len > 0)
            continue;
        /* Of a line that is too long by itself, whole characters from its start. */
        const char *end = cut ? g_utf8_find_prev_char(line, line + lines.bytes + 1) : next;
        g_string_append_len(shown, line, end - line);
        last = number;
    }
    cJSON *answer = answer_new(browser);
    rfsm_json_put_text(answer, "text", shown->str);
    rfsm_json_put_int(answer, "start_line", lines.first);
    rfsm_json_put_int(answer, "end_line", last);
    rfsm_json_put_int(answer, "total_lines", number);
    rfsm_json_put_bool(answer, "cut", cut);
    return answer;
}

static char *read_file(RfsmBrowser *browser, const char *name, size_t limit, size_t *length,
                       RfsmError **err)
{
    g_autofree char *path = tidy(name, err);
    return path ? rfsm_store_read(browser->store, browser->tree, path, limit, length, err) : NULL;
}

cJSON *rfsm_browse_read(RfsmBrowser *browser, const char *path, RfsmRange lines, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *bytes = read_file(browser, path, MAX_TEXT, &length, err);
    if (!bytes)
        return NULL;
    if (memchr(bytes, '\0', length))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID,
                                   "an image or a document can be read as an artifact",
                                   "%.200s is not text", path));
    return excerpt(browser, bytes, length, lines);
}

cJSON *rfsm_browse_diff(RfsmBrowser *browser, const char *path, RfsmRange lines, RfsmError **err)
{
    g_autofree char *only = tidy(path ? path : "", err);
    if (!only)
        return NULL;
    const char *paths[] = {only, NULL};
    g_autoptr(GString) patch = rfsm_diff_patch(browser->store, browser->base, browser->tree,
                                               *only ? paths : NULL, RFSM_PATCH_READABLE, err);
    return patch ? excerpt(browser, patch->str, patch->len, lines) : NULL;
}

const char *rfsm_browse_media_type(const char *path)
{
    static const char *const types[][2] = {
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".jpeg", "image/jpeg"},
        {".gif", "image/gif"},
        {".webp", "image/webp"},
        {".pdf", "application/pdf"},
        {".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(types); i++)
        if (g_ascii_strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    return NULL;
}

cJSON *rfsm_browse_artifacts(RfsmBrowser *browser, int64_t limit, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmDiff changes = rfsm_diff_changes(pool, browser->store, browser->base, browser->tree, err);
    if (!changes)
        return NULL;
    cJSON *answer = answer_new(browser);
    cJSON *artifacts = cJSON_AddArrayToObject(answer, "artifacts");
    int64_t total = 0;
    RFSM_EACH (change, changes) {
        const char *type = change->new_mode ? rfsm_browse_media_type(change->path) : NULL;
        if (!type || total++ >= limit)
            continue;
        cJSON *item = rfsm_json_add_object(artifacts);
        g_autofree char *path = rfsm_secrets_mask_name(change->path);
        rfsm_json_put_text(item, "path", path);
        rfsm_json_put_text(item, "type", type);
    }
    rfsm_json_put_int(answer, "total", total);
    return answer;
}

GBytes *rfsm_browse_artifact(RfsmBrowser *browser, const char *path, RfsmError **err)
{
    if (!rfsm_browse_media_type(path))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "read it as a text file",
                                   "%.200s is not a PNG, JPEG, GIF, WebP, PDF or DOCX file", path));
    size_t length = 0;
    g_autofree char *bytes = read_file(browser, path, MAX_ARTIFACT, &length, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSecrets found = NULL;
    if (!bytes || !rfsm_secrets_scan(pool, bytes, length, NULL, 0, &found, err))
        return NULL;
    if (RFSM_COUNT(found))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_REFUSED, "open it yourself", "%.200s holds a secret", path));
    return g_bytes_new_take(g_steal_pointer(&bytes), length);
}
