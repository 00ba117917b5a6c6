#include "engine/workflow/source.h"

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "engine/workflow/syntax.h"

typedef struct Loader {
    RfsmPool *pool;
    const RfsmFinder *finder;
    RfsmCatalog catalog;
    RfsmSource *source;
    RfsmTexts built_ins;
    RfsmTexts chain; /* the files read so far, the one asked for first */
    size_t prompt_bytes;
} Loader;

static bool in_chain(const Loader *loader, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    RFSM_EACH (file, loader->chain) {
        g_autofree char *other = g_canonicalize_filename(file, NULL);
        if (g_str_equal(whole, other))
            return true;
    }
    return false;
}

/* The files that `name` can mean in the file `from` (NULL for the user), best first. */
static RfsmTexts candidates(const Loader *loader, const char *name, const char *from)
{
    RfsmPool *pool = loader->pool;
    RfsmTexts paths = NULL;
    if (rfsm_workflow_is_path(name)) {
        char *path = from ? rfsm_source_beside(from, name) : g_strdup(name);
        return RFSM_APPEND(pool, paths, rfsm_pool_text(pool, path));
    }
    /* A built-in workflow means the same everywhere, so it extends only built-in ones. */
    bool searches = loader->finder && !rfsm_source_is_built_in(from);
    RFSM_EACH (folder, searches ? loader->finder->folders : NULL) {
        RFSM_APPEND(pool, paths, rfsm_pool_printf(pool, "%s/%s.yaml", folder, name));
        RFSM_APPEND(pool, paths, rfsm_pool_printf(pool, "%s/%s.yml", folder, name));
    }
    if (rfsm_texts_have(loader->built_ins, name))
        RFSM_APPEND(pool, paths, rfsm_pool_printf(pool, RFSM_BUILT_IN "%s.yaml", name));
    return paths;
}

/* Reads the workflow `name`, and adds its file to the chain. Files in the chain are passed over,
 * so a team's own `standard` can extend the built-in one. */
static char *find(Loader *loader, const char *name, const char *from, RfsmError **err)
{
    bool circular = false;
    RFSM_EACH (path, candidates(loader, name, from)) {
        if (in_chain(loader, path)) {
            circular = true;
            continue;
        }
        g_autoptr(RfsmError) cause = NULL;
        char *text = rfsm_source_read(loader->finder, path, &cause);
        if (text) {
            RFSM_APPEND(loader->pool, loader->chain, path);
            return text;
        }
        if (cause->code != RFSM_ERROR_NOT_FOUND || rfsm_workflow_is_path(name))
            return RFSM_NULL(rfsm_error_pass(err, &cause));
    }
    g_autofree char *nearest = rfsm_text_suggest(name, loader->built_ins);
    g_autofree char *hint = g_strdup_printf("%s (`rfsm workflows` lists all)", nearest);
    if (circular)
        rfsm_fail(err, RFSM_ERROR_INVALID, "remove one `extends`", "'%s' extends itself", name);
    else
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, hint, "there is no workflow named '%.100s'", name);
    return NULL;
}

static bool blame_document(const RfsmDocument *document, const cJSON *node, RfsmError **err)
{
    /* What a file names and cannot be found is a fault of that file. */
    if (err && (*err)->code == RFSM_ERROR_NOT_FOUND)
        (*err)->code = RFSM_ERROR_INVALID;
    return rfsm_error_prefix(err, "%s:%d: ", document->file, rfsm_document_line(document, node));
}

/* A repository's workflow must not be able to put any file of this machine into a prompt. */
static char *read_prompt(Loader *loader, const char *from, const char *path, RfsmError **err)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    if (g_path_is_absolute(path) || g_strv_contains((const char *const *)parts, ".."))
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_INVALID, "keep prompts beside the workflow, or in a folder there",
            "the prompt file '%s' lies outside the workflow's folder", path));
    g_autofree char *whole = rfsm_source_beside(from, path);
    return rfsm_source_read(loader->finder, whole, err);
}

static bool seal_prompt(Loader *loader, const RfsmDocument *document, const RfsmAction *action,
                        cJSON *step, RfsmError **err)
{
    const cJSON *file = rfsm_json_get(step, "prompt_file");
    bool given = rfsm_json_get(step, "prompt") != NULL;
    if (file && given)
        return rfsm_document_fail(document, file, err, "remove one of them",
                                  "the step has both `prompt` and `prompt_file`");
    if (file) {
        g_autofree char *text = read_prompt(loader, document->file, file->valuestring, err);
        if (!text)
            return blame_document(document, file, err);
        rfsm_json_put_text(step, "prompt", text);
    } else if (!given && action->prompt) {
        rfsm_json_put_text(step, "prompt", rfsm_asset_text(action->prompt));
    }
    loader->prompt_bytes += strlen(rfsm_json_text_or(step, "prompt", ""));
    if (loader->prompt_bytes <= RFSM_WORKFLOW_MAX_PROMPT_BYTES)
        return true;
    rfsm_fail(err, RFSM_ERROR_LIMIT, "shorten them", "the prompts add up to more than %d MiB",
              RFSM_WORKFLOW_MAX_PROMPT_BYTES >> 20);
    return blame_document(document, step, err);
}

/* Turns a bare name into a map in place, so that the node keeps its line. */
static void spell_out(cJSON *step)
{
    g_autofree char *name = g_strdup(step->valuestring);
    g_clear_pointer(&step->valuestring, cJSON_free);
    step->type = cJSON_Object;
    rfsm_json_put_text(step, "action", name);
}

static bool check_step(Loader *loader, const RfsmDocument *document, cJSON *step, RfsmError **err)
{
    if (cJSON_IsString(step))
        spell_out(step);
    const char *name = rfsm_json_text(step, "action");
    if (!name)
        return rfsm_document_fail(
            document, step, err, "write `test`, or `{ action: command, as: lint, run: make lint }`",
            "a step is the name of an action, or a map with `action`");
    const RfsmAction *action = rfsm_catalog_find(loader->catalog, name, err);
    if (!action)
        return blame_document(document, step, err);
    g_autofree RfsmField *fields = rfsm_syntax_step_fields(action);
    RfsmField field = {action->name, RFSM_TYPE_OBJECT, .fields = fields};
    return rfsm_fields_check(&field, step, document, err) &&
           seal_prompt(loader, document, action, step, err);
}

static bool check_steps(Loader *loader, const RfsmDocument *document, RfsmError **err)
{
    RFSM_JSON_EACH (state, rfsm_json_get(document->root, "states")) {
        RFSM_JSON_EACH (entry, rfsm_json_get(state, "do")) {
            const cJSON *group = rfsm_json_get(entry, "parallel");
            if (!group && !check_step(loader, document, (cJSON *)entry, err))
                return false;
            if (group && (!cJSON_IsArray(group) || !group->child || cJSON_GetArraySize(entry) > 1))
                return rfsm_document_fail(document, entry, err, "write { parallel: [step, step] }",
                                          "`parallel` takes a list of steps, and nothing else");
            RFSM_JSON_EACH (step, group)
                if (!check_step(loader, document, (cJSON *)step, err))
                    return false;
        }
    }
    return true;
}

typedef struct Layer {
    RfsmSource *source;
    const RfsmDocument *document;
    RfsmOrigin origin;
} Layer;

static void note_origin(const Layer *layer, const cJSON *node, const cJSON *copy)
{
    RfsmOrigin origin = layer->origin;
    origin.line = MAX(rfsm_document_line(layer->document, node), 1);
    g_hash_table_insert(layer->source->origins, (void *)copy, g_memdup2(&origin, sizeof origin));
}

static cJSON *copy_node(const Layer *layer, const cJSON *node)
{
    cJSON *copy = cJSON_Duplicate(node, false);
    note_origin(layer, node, copy);
    RFSM_JSON_EACH (child, node)
        /* The path of a prompt would make the digest depend on where the file lies. */
        if (!rfsm_json_get(node, "action") || g_strcmp0(child->string, "prompt_file") != 0)
            cJSON_AddItemToArray(copy, copy_node(layer, child));
    return copy;
}

static void merge_key(const Layer *layer, cJSON *into, const cJSON *node)
{
    cJSON_DeleteItemFromObjectCaseSensitive(into, node->string);
    if (!cJSON_IsNull(node))
        cJSON_AddItemToArray(into, copy_node(layer, node));
}

/* From a state's name to its node. */
static GHashTable *index_states(const cJSON *states)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_JSON_EACH (state, states)
        g_hash_table_insert(index, state->string, (void *)state);
    return index;
}

char *rfsm_source_suggest_state(const RfsmSource *source, const char *name)
{
    return rfsm_text_suggest_key(name, rfsm_json_get(source->root, "states"));
}

static bool merge_states(const Layer *layer, const cJSON *states, RfsmError **err)
{
    cJSON *into = rfsm_json_get(layer->source->root, "states");
    g_autoptr(GHashTable) index = index_states(into);
    RFSM_JSON_EACH (state, states) {
        cJSON *merged = g_hash_table_lookup(index, state->string);
        if (cJSON_IsNull(state) && !merged) {
            g_autofree char *hint = into->child
                                        ? rfsm_source_suggest_state(layer->source, state->string)
                                        : g_strdup("give it `next` or `end`");
            return rfsm_document_fail(layer->document, state, err, hint,
                                      "the state '%.100s' is empty, and none of that name is "
                                      "inherited that this could remove",
                                      state->string);
        }
        if (cJSON_IsNull(state)) {
            g_hash_table_remove(index, state->string);
            cJSON_Delete(cJSON_DetachItemViaPointer(into, merged));
            continue;
        }
        if (!merged)
            merged = cJSON_AddObjectToObject(into, state->string);
        note_origin(layer, state, merged);
        RFSM_JSON_EACH (key, state)
            merge_key(layer, merged, key);
    }
    return true;
}

static bool load_layer(Loader *loader, const char *text, RfsmError **err)
{
    const char *file = RFSM_LAST(loader->chain);
    bool own = RFSM_COUNT(loader->chain) == 1;
    g_autoptr(RfsmDocument) document =
        rfsm_fields_parse(&rfsm_workflow_field, text, strlen(text), file, err);
    if (!document || !check_steps(loader, document, err))
        return false;

    const cJSON *parent = rfsm_json_get(document->root, "extends");
    if (parent && RFSM_COUNT(loader->chain) >= RFSM_WORKFLOW_MAX_FILES)
        return rfsm_document_fail(document, parent, err, "merge some of them",
                                  "more than %d workflows extend one another",
                                  RFSM_WORKFLOW_MAX_FILES);
    if (parent) {
        g_autofree char *inherited = find(loader, parent->valuestring, file, err);
        if (!inherited)
            return blame_document(document, parent, err);
        if (!load_layer(loader, inherited, err))
            return false;
    }

    Layer layer = {loader->source, document, {.file = file, .own = own}};
    note_origin(&layer, document->root, loader->source->root);
    RFSM_JSON_EACH (key, document->root) {
        cJSON *root = loader->source->root, *table = rfsm_json_get(root, key->string);
        if (g_strv_contains(RFSM_STRINGS("version", "extends", "states"), key->string) ||
            (!own && g_strv_contains(RFSM_STRINGS("name", "description"), key->string)))
            continue;
        if (!cJSON_IsObject(key)) {
            merge_key(&layer, root, key);
            continue;
        }
        table = table ? table : cJSON_AddObjectToObject(root, key->string);
        RFSM_JSON_EACH (entry, key)
            merge_key(&layer, table, entry);
    }
    return merge_states(&layer, rfsm_json_get(document->root, "states"), err);
}

/* Moves the state `name` from `unreached` to the end of `queue`. */
static void reach(GHashTable *unreached, GPtrArray *queue, const char *name)
{
    void *state = NULL;
    if (name && g_hash_table_steal_extended(unreached, name, NULL, &state))
        g_ptr_array_add(queue, state);
}

/* The file's own states stay even if nothing leads to them, for the checker to report. */
static void drop_unreachable(RfsmSource *source)
{
    cJSON *states = rfsm_json_get(source->root, "states");
    g_autoptr(GHashTable) unreached = index_states(states);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    reach(unreached, queue, rfsm_json_text(source->root, "initial"));
    if (!queue->len)
        return;
    reach(unreached, queue, rfsm_json_text(source->root, "on_error"));
    reach(unreached, queue, rfsm_json_text(source->root, "on_stop"));
    RFSM_JSON_EACH (row, rfsm_json_get(source->root, "always"))
        reach(unreached, queue, rfsm_json_text(row, "to"));
    RFSM_JSON_EACH (state, states)
        if (rfsm_source_origin(source, state).own)
            reach(unreached, queue, state->string);
    g_autoptr(GHashTable) all = index_states(states);
    for (guint i = 0; i < queue->len; i++) {
        RFSM_JSON_EACH (row, rfsm_json_get(queue->pdata[i], "next")) {
            /* A misspelt name is about to be reported, with the state that was meant. */
            if (!g_hash_table_contains(all, rfsm_json_text(row, "to")))
                return;
            reach(unreached, queue, rfsm_json_text(row, "to"));
        }
    }
    for (cJSON *state = states->child, *next; state; state = next) {
        next = state->next;
        if (g_hash_table_remove(unreached, state->string))
            cJSON_Delete(cJSON_DetachItemViaPointer(states, state));
    }
}

/* In the order that people write. */
static void arrange(cJSON *object, const char *const *keys)
{
    for (; *keys; keys++)
        cJSON_AddItemToArray(object, cJSON_DetachItemFromObjectCaseSensitive(object, *keys));
}

RfsmSource *rfsm_source_wrap(RfsmPool *pool, const cJSON *root)
{
    cJSON *copy = cJSON_IsObject(root) ? rfsm_json_copy(root) : cJSON_CreateObject();
    GHashTable *origins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    rfsm_pool_keep(pool, origins, (GDestroyNotify)g_hash_table_unref);
    return RFSM_NEW(pool, RfsmSource, rfsm_pool_json(pool, copy), .origins = origins);
}

RfsmSource *rfsm_source_load(RfsmPool *pool, const char *name, const char *from,
                             const RfsmFinder *finder, RfsmCatalog catalog, RfsmError **err)
{
    RfsmSource *source = rfsm_source_wrap(pool, NULL);
    Loader loader = {pool, finder, catalog, source, rfsm_pool_texts(pool, rfsm_source_built_ins())};
    g_autofree char *text = find(&loader, name, from, err);
    if (!text)
        return NULL;
    source->file = loader.chain[0];
    g_autofree char *stem = g_path_get_basename(
        source->file + (rfsm_source_is_built_in(source->file) ? strlen(RFSM_BUILT_IN) : 0));
    stem[strcspn(stem, ".")] = '\0';
    rfsm_json_put_int(source->root, "version", 1);
    rfsm_json_put_text(source->root, "name", stem);
    cJSON *states = cJSON_AddObjectToObject(source->root, "states");
    if (!load_layer(&loader, text, err))
        return NULL;
    drop_unreachable(source);
    arrange(source->root,
            RFSM_STRINGS("name", "description", "initial", "on_error", "on_stop", "approval_lasts",
                         "failures", "reasons", "always", "states"));
    RFSM_JSON_EACH (state, states)
        arrange((cJSON *)state, RFSM_STRINGS("requires", "do", "next", "end", "result"));
    return source;
}

RfsmOrigin rfsm_source_origin(const RfsmSource *source, const cJSON *node)
{
    const RfsmOrigin *origin = g_hash_table_lookup(source->origins, node);
    return origin ? *origin : (RfsmOrigin){.file = source->file, .line = source->file ? 1 : 0};
}

bool rfsm_source_blame(const RfsmSource *source, const cJSON *node, RfsmError **err)
{
    RfsmOrigin origin = rfsm_source_origin(source, node);
    return origin.file ? rfsm_error_prefix(err, "%s:%d: ", origin.file, origin.line)
                       : rfsm_error_prefix(err, "the sealed workflow: ");
}

bool rfsm_source_fail(const RfsmSource *source, const cJSON *node, RfsmError **err,
                      const char *hint, const char *format, ...)
{
    g_autofree char *message = RFSM_VFORMAT(format);
    rfsm_fail(err, RFSM_ERROR_INVALID, hint, "%s", message);
    return rfsm_source_blame(source, node, err);
}
