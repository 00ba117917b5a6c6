/* What becomes of an open request: comments, and its merge. */

#include "adapters/forge/kind.h"
#include "engine/base/text.h"

static char *fill(const char *route, int64_t number, int64_t id)
{
    g_autoptr(cJSON) args = cJSON_CreateObject();
    g_autofree char *iid = g_strdup_printf("%" G_GINT64_FORMAT, number);
    g_autofree char *own = g_strdup_printf("%" G_GINT64_FORMAT, id);
    rfsm_json_put_text(args, "iid", iid);
    rfsm_json_put_text(args, "id", own);
    return rfsm_text_fill(route, args, NULL);
}

/* Anyone can copy the mark, so the author counts too. Sets *id, to 0 if there is none. */
static bool find_own(RfsmForge *forge, const char *path, const char *mark, int64_t *id,
                     RfsmError **err)
{
    g_autoptr(cJSON) all = rfsm_api_list(forge, "", err, "%s?per_page=100", path);
    g_autoptr(cJSON) user = NULL;
    *id = 0;
    RFSM_JSON_EACH (comment, all) {
        if (!g_str_has_prefix(rfsm_json_text_or(comment, "body", ""), mark))
            continue;
        if (!user && !(user = rfsm_api_get(forge, forge->kind->routes[RFSM_READ_USER].path, err)))
            return false;
        if (rfsm_json_int(comment, forge->kind->author_key, 0) == rfsm_json_int(user, "id", -1))
            *id = MAX(*id, rfsm_json_int(comment, "id", 0));
    }
    return all != NULL;
}

bool rfsm_forge_post(RfsmForge *forge, RfsmThread thread, const char *name, const char *text,
                     RfsmError **err)
{
    const RfsmForgeKind *kind = forge->kind;
    g_autofree char *mark = g_strdup_printf("<!-- rfsm: %s -->", name);
    g_autofree char *all = fill(kind->talk[thread.request], thread.number, 0);
    int64_t id = 0;
    if (!find_own(forge, all, mark, &id, err))
        return false;
    g_autofree char *one = fill(kind->remark[thread.request], thread.number, id);
    g_autofree char *marked = g_strconcat(mark, "\n\n", text, NULL);
    g_autoptr(cJSON) body = cJSON_CreateObject();
    rfsm_json_put_text(body, "body", marked);
    g_autoptr(cJSON) made =
        rfsm_api_send(forge, id ? kind->edit_method : "POST", id ? one : all, body, err);
    return made != NULL;
}

cJSON *rfsm_forge_request(RfsmForge *forge, int64_t number, RfsmError **err)
{
    const RfsmForgeKind *kind = forge->kind;
    g_autofree char *path = fill(kind->routes[RFSM_READ_REQUEST].path, number, 0);
    g_autoptr(cJSON) reply = rfsm_api_get(forge, path, err);
    return reply ? kind->to_request(forge, reply, err) : NULL;
}

const char *rfsm_forge_tip(RfsmForge *forge, const char *branch, RfsmError **err)
{
    const RfsmForgeKind *kind = forge->kind;
    g_autofree char *name = g_uri_escape_string(branch, kind->nested_groups ? NULL : "/", false);
    g_autofree char *path = g_strconcat(kind->branch_path, name, NULL);
    const cJSON *reply = rfsm_pool_json(forge->pool, rfsm_api_get(forge, path, err));
    const char *tip = rfsm_forge_commit_id(reply, kind->tip_key);
    if (reply && !tip)
        rfsm_fail(err, RFSM_ERROR_FORGE, "check its `kind` and `url`",
                  "the forge described a branch without its commit");
    return tip;
}

bool rfsm_forge_merge(RfsmForge *forge, int64_t number, const char *commit, const char *method,
                      RfsmError **err)
{
    g_autofree char *request = fill(forge->kind->routes[RFSM_READ_REQUEST].path, number, 0);
    g_autofree char *path = g_strconcat(request, "/merge", NULL);
    g_autoptr(cJSON) body = cJSON_CreateObject();
    const char *verb = forge->kind->merge(body, commit, method);
    g_autoptr(cJSON) reply = rfsm_api_send(forge, verb, path, body, err);
    return reply != NULL;
}
