#include "adapters/forge/read.h"

#include <string.h>

#include "adapters/forge/kind.h"
#include "adapters/secrets/secrets.h"

enum { DEFAULT_PAGE = 50 };

static char *escaped(const cJSON *value)
{
    if (cJSON_IsString(value))
        return g_uri_escape_string(value->valuestring, NULL, false);
    return value && !cJSON_IsFalse(value) ? rfsm_json_canonical(value) : g_strdup("");
}

static gboolean fill_argument(const GMatchInfo *match, GString *path, void *args)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *value = escaped(rfsm_json_get(args, name));
    g_string_append(path, value);
    return false;
}

static char *without_empty_parameters(const char *path)
{
    g_auto(GStrv) parts = g_strsplit_set(path, "?&", -1);
    GString *kept = g_string_new(parts[0] ? parts[0] : "");
    for (size_t i = 1, count = 0; parts[0] && parts[i]; i++)
        if (!g_str_has_suffix(parts[i], "="))
            g_string_append_printf(kept, "%c%s", count++ ? '&' : '?', parts[i]);
    return g_string_free(kept, false);
}

char *rfsm_api_route(const RfsmForge *forge, RfsmRead what, const cJSON *args, RfsmError **err)
{
    const char *pattern = forge->kind->routes[what].path;
    if (!pattern)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "read the tree and its files instead",
                                   "the API of %s does not offer this", forge->kind->name));
    g_autoptr(cJSON) values = args ? rfsm_json_copy(args) : cJSON_CreateObject();
    rfsm_json_put_text(values, "project", forge->project);
    rfsm_json_put_text(values, "revision", rfsm_json_text_or(args, "ref", "HEAD"));
    g_autoptr(GRegex) hole = g_regex_new("\\{\\{(\\w+)\\}\\}", 0, 0, NULL);
    g_autofree char *path =
        g_regex_replace_eval(hole, pattern, -1, 0, 0, fill_argument, values, NULL);

    /* Servers and proxies resolve dot segments, some after decoding the slashes. */
    if (g_regex_match_simple("^[^?]*(/|%2F|%5C)\\.\\.?(/|%2F|%5C|\\?|$)", path, 0, 0))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "write it from the project's root",
                                   "a path or a ref cannot have '.' or '..' as a part"));
    return without_empty_parameters(path);
}

/* Masked text within what is left of the bound. */
static cJSON *bounded_text(const char *bytes, gssize length, int64_t *room)
{
    g_autofree char *text = rfsm_secrets_mask(bytes, length);
    int64_t size = strlen(text), fits = MAX(*room, 0);
    if (size > fits)
        *g_utf8_find_prev_char(text, text + fits + 1) = '\0';
    *room -= size;
    return cJSON_CreateString(text);
}

/* The scalar fields of `source` that `keep` names. */
static cJSON *pick(const cJSON *source, const char *keep, int64_t *room)
{
    cJSON *picked = cJSON_CreateObject();
    g_auto(GStrv) names = g_strsplit(keep, " ", -1);
    for (char **name = names; *name; name++) {
        const cJSON *value = rfsm_json_get(source, *name);
        g_strdelimit(*name, ".", '_');
        if (cJSON_IsString(value))
            rfsm_json_put(picked, *name, bounded_text(value->valuestring, -1, room));
        else if (value && !value->child)
            rfsm_json_put_copy(picked, *name, value);
    }
    return picked;
}

/* The forge's own filters are not trusted with the allowlist, nor has every forge all of them. */
static bool belongs(const RfsmForge *forge, RfsmRead what, const cJSON *args, const cJSON *item)
{
    if (what == RFSM_READ_PROJECTS) {
        const char *name = rfsm_json_text_or(item, forge->kind->project_key, "");
        g_autofree char *id = escaped(rfsm_json_get(item, "id"));
        return strcasestr(name, rfsm_json_text_or(args, "search", "")) &&
               (rfsm_forge_admits(forge->settings, name) ||
                (forge->kind->nested_groups && rfsm_forge_admits(forge->settings, id)));
    }
    if (what == RFSM_READ_SEARCH) {
        const char *owner = rfsm_json_text_or(item, "repository.full_name", forge->project);
        return g_ascii_strcasecmp(owner, forge->project) == 0;
    }
    const char *folder = what == RFSM_READ_TREE ? rfsm_json_text_or(args, "path", "") : "";
    g_autofree char *prefix = g_strconcat(folder, g_str_has_suffix(folder, "/") ? "" : "/", NULL);
    return !*folder || g_str_has_prefix(rfsm_json_text_or(item, "path", ""), prefix);
}

static cJSON *read_list(const RfsmForge *forge, RfsmRead what, const cJSON *args, const cJSON *body,
                        bool more, RfsmError **err)
{
    const RfsmRoute *route = &forge->kind->routes[what];
    const cJSON *list = *route->list ? cJSON_GetObjectItemCaseSensitive(body, route->list) : body;
    if (!cJSON_IsArray(list) && !cJSON_IsNull(list))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_FORGE, "check the arguments",
                                   "the forge's reply is not a list"));
    /* What the forge sends in one piece is paged here. */
    bool paged = strstr(route->path, "{{page}}") != NULL;
    bool cut = rfsm_json_true(body, "truncated");
    int64_t page = rfsm_json_int(args, "page", 1), size = rfsm_json_int(args, "per_page", 1);
    int64_t skip = paged ? 0 : (page - 1) * size, room = RFSM_FORGE_MAX_TEXT;

    cJSON *result = cJSON_CreateObject();
    cJSON *items = rfsm_json_put(result, "items", cJSON_CreateArray());
    RFSM_JSON_EACH (item, list) {
        if (!belongs(forge, what, args, item) || skip-- > 0)
            continue;
        if (size-- == 0 || room < 0) {
            more = more || size < 0;
            break;
        }
        cJSON_AddItemToArray(items, pick(item, route->keep, &room));
    }
    rfsm_json_put_int(result, "page", page);
    rfsm_json_put(result, "next_page",
                  more || (paged && cut) ? cJSON_CreateNumber(page + 1) : NULL);
    rfsm_json_put_bool(result, "truncated", room < 0 || (cut && !paged));
    return result;
}

static bool add_content(cJSON *file, const cJSON *body, int64_t *room, RfsmError **err)
{
    if (cJSON_IsArray(body))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "list it as a tree", "that is a folder");
    const char *encoded = rfsm_json_text(body, "content");
    if (!encoded || !rfsm_json_is(body, "encoding", "base64"))
        return rfsm_fail(err, RFSM_ERROR_LIMIT, "read it in a clone",
                         "the forge does not send this file: it is too large, or not a plain file");
    gsize length = 0;
    g_autofree char *bytes = (char *)g_base64_decode(encoded, &length);
    if (length && memchr(bytes, '\0', length))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, "only text is read", "that is a binary file");
    rfsm_json_put(file, "content", bounded_text(length ? bytes : "", length, room));
    return true;
}

/* Adds the same page of the pipeline's triggers to one of its jobs. */
static bool add_triggers(RfsmForge *forge, const cJSON *args, cJSON *page, RfsmError **err)
{
    g_autoptr(cJSON) more = rfsm_forge_read(forge, RFSM_READ_TRIGGERS, args, err);
    RFSM_JSON_EACH (item, rfsm_json_get(more, "items"))
        cJSON_AddItemToArray(rfsm_json_get(page, "items"), rfsm_json_copy(item));
    if (rfsm_json_int(more, "next_page", 0))
        rfsm_json_put_copy(page, "next_page", rfsm_json_get(more, "next_page"));
    if (rfsm_json_true(more, "truncated"))
        rfsm_json_put_bool(page, "truncated", true);
    return more != NULL;
}

cJSON *rfsm_forge_read(RfsmForge *forge, RfsmRead what, const cJSON *args, RfsmError **err)
{
    g_autoptr(cJSON) values = args ? rfsm_json_copy(args) : cJSON_CreateObject();
    rfsm_json_put_int(values, "page", rfsm_json_int(args, "page", 1));
    rfsm_json_put_int(values, "per_page", rfsm_json_int(args, "per_page", DEFAULT_PAGE));
    rfsm_json_put_text(values, "attempts", rfsm_json_true(args, "include_retried") ? "all" : "");
    g_autofree char *path = rfsm_api_route(forge, what, values, err);
    g_auto(RfsmHttpReply) reply = {0};
    if (!path || !rfsm_api_fetch(forge, path, 0, &reply, err))
        return NULL;

    const RfsmRoute *route = &forge->kind->routes[what];
    g_autoptr(cJSON) body = route->keep ? rfsm_api_parse(forge, &reply, err) : NULL;
    if (route->keep && !body)
        return NULL;
    if (route->list) {
        g_autoptr(cJSON) page = read_list(forge, what, values, body, reply.next != NULL, err);
        bool apart = what == RFSM_READ_JOBS && forge->kind->routes[RFSM_READ_TRIGGERS].path;
        return page && (!apart || add_triggers(forge, args, page, err)) ? g_steal_pointer(&page)
                                                                        : NULL;
    }

    int64_t room = RFSM_FORGE_MAX_TEXT;
    g_autoptr(cJSON) result = body ? pick(body, route->keep, &room) : cJSON_CreateObject();
    if (!body)
        rfsm_json_put(result, "text", bounded_text(reply.body->str, reply.body->len, &room));
    if (what == RFSM_READ_FILE && !add_content(result, body, &room, err))
        return NULL;
    rfsm_json_put_bool(result, "truncated", room < 0);
    return g_steal_pointer(&result);
}

bool rfsm_forge_has_file(RfsmForge *forge, const char *ref, const char *path, bool *found,
                         RfsmError **err)
{
    g_autoptr(cJSON) args = cJSON_CreateObject();
    rfsm_json_put_text(args, "ref", ref);
    rfsm_json_put_text(args, "file_path", path);
    g_autofree char *route = rfsm_api_route(forge, RFSM_READ_FILE, args, err);
    if (!route)
        return false;
    g_auto(RfsmHttpReply) reply = {0};
    g_autoptr(RfsmError) cause = NULL;
    *found = rfsm_api_fetch(forge, route, 0, &reply, &cause) || cause->code == RFSM_ERROR_LIMIT;
    return *found || cause->code == RFSM_ERROR_NOT_FOUND || rfsm_error_pass(err, &cause);
}
