/* The questions that a graph answers. */
#include "adapters/graph/index.h"

#include "engine/base/fields.h"
#include "engine/base/text.h"

enum { LINE_WIDTH = 200, MAX_LISTED = 200, IMPACT_REFERENCES = 10, MAX_SKIPPED = 20 };

/* The name that ctags makes up for an unnamed struct tells a reader nothing. */
#define DEFINITION                                                                                 \
    "path, name, kind, line, end_line, signature,"                                                 \
    " iif(instr(scope, '__anon'), NULL, scope) AS scope"
#define TAGS " FROM files JOIN tags USING (blob) "

static const char by_name[] = "References are matched by name: those in comments and strings, and "
                              "those to something else with the same name, are included.";
static const char by_spelling[] = "Imports are matched by spelling; no search path is read.";

/* The values that every paged statement takes. One row more than the page shows if more follow. */
static cJSON *values_of(const char *key, const char *text, RfsmPage page)
{
    cJSON *values = cJSON_CreateObject();
    rfsm_json_put_text(values, key, text);
    rfsm_json_put_int(values, "offset", page.offset);
    rfsm_json_put_int(values, "limit", page.limit + 1);
    return values;
}

/* Takes `rows`, which start at the page's offset, and makes the answer. */
static cJSON *paged(const char *key, cJSON *rows, RfsmPage page, const char *note)
{
    if (!rows)
        return NULL;
    cJSON *answer = cJSON_CreateObject();
    bool more = cJSON_GetArraySize(rows) > page.limit;
    cJSON_DeleteItemFromArray(rows, (int)page.limit);
    rfsm_json_put(answer, key, rows);
    g_autofree char *next = g_strdup_printf("%" G_GINT64_FORMAT, page.offset + page.limit);
    rfsm_json_put_text(answer, "next_cursor", more ? next : NULL);
    if (note)
        rfsm_json_put_text(answer, "note", note);
    return answer;
}

/* Agents give paths as they see them: absolute, or starting with "./". g_free it. */
static char *from_root(const RfsmGraph *graph, const char *path, RfsmError **err)
{
    g_autofree char *full = g_canonicalize_filename(path, graph->root);
    size_t length = strlen(graph->root);
    if (g_str_has_prefix(full, graph->root) && full[length] == '/')
        return g_strdup(full + length + 1);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "give a file's path from the project's root",
                               "%.200s is not in the project", path));
}

cJSON *rfsm_graph_state(RfsmGraph *graph, RfsmError **err)
{
    g_autoptr(cJSON) totals = rfsm_graph_select(
        graph,
        "SELECT count(*) FILTER (WHERE NOT import) AS definitions,"
        " count(*) FILTER (WHERE import) AS imports, (SELECT count(*) FROM files) AS files" TAGS,
        NULL, err);
    g_autoptr(cJSON) languages =
        rfsm_graph_select(graph,
                          "SELECT language, count(*) AS files FROM files JOIN blobs ON id = blob"
                          " WHERE language NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1",
                          NULL, err);
    if (!totals || !languages)
        return NULL;
    cJSON *state = cJSON_DetachItemFromArray(totals, 0);
    rfsm_json_put(state, "languages", g_steal_pointer(&languages));
    rfsm_json_put_int(state, "parsed", graph->parsed);
    rfsm_json_put_text(state, "note", by_name);
    cJSON *large = cJSON_AddArrayToObject(state, "too_large");
    int count = 0;
    for (GTreeNode *node = g_tree_node_first(graph->sources); node; node = g_tree_node_next(node)) {
        const RfsmGraphFile *source = g_tree_node_value(node);
        if (source->seen.st_size > RFSM_GRAPH_MAX_FILE && count++ < MAX_SKIPPED)
            rfsm_json_add_text(large, source->path);
    }
    rfsm_json_put_int(state, "skipped",
                      g_tree_nnodes(graph->sources) - rfsm_json_int(state, "files", 0));
    return state;
}

cJSON *rfsm_graph_definitions(RfsmGraph *graph, const char *symbol, RfsmPage page, RfsmError **err)
{
    g_autoptr(cJSON) values = values_of("name", symbol, page);
    static const char sql[] =
        "SELECT " DEFINITION TAGS "WHERE name = :name AND NOT import"
        " ORDER BY kind = 'prototype', path, line LIMIT :limit OFFSET :offset";
    return paged("definitions", rfsm_graph_select(graph, sql, values, err), page, NULL);
}

cJSON *rfsm_graph_outline(RfsmGraph *graph, const char *path, RfsmPage page, RfsmError **err)
{
    g_autofree char *file = from_root(graph, path, err);
    const RfsmGraphFile *source = file ? g_tree_lookup(graph->sources, file) : NULL;
    if (!source || !source->key)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                                   "it holds text files up to 2 MiB that git does not ignore",
                                   "%.200s is not in the graph", path));
    g_autoptr(cJSON) values = values_of("path", file, page);
    rfsm_json_put_int(values, "most", MAX_LISTED);
    g_autoptr(cJSON) imports = rfsm_graph_select(
        graph, "SELECT name, line" TAGS "WHERE path = :path AND import ORDER BY line LIMIT :most",
        values, err);
    static const char sql[] = "SELECT " DEFINITION TAGS "WHERE path = :path AND NOT import"
                              " ORDER BY line, tags.rowid LIMIT :limit OFFSET :offset";
    cJSON *answer =
        imports ? paged("definitions", rfsm_graph_select(graph, sql, values, err), page, NULL)
                : NULL;
    if (answer)
        rfsm_json_put(answer, "imports", g_steal_pointer(&imports));
    return answer;
}

/* The imports that can mean one of `targets`, a list of paths. */
static cJSON *find_importers(RfsmGraph *graph, const cJSON *targets, RfsmPage page, RfsmError **err)
{
    /* Whatever the language, an import names the file or its folder, or is all dots. */
    static const char sql[] =
        "SELECT path, line, name, language" TAGS "JOIN blobs ON id = blob WHERE import AND"
        " (instr(name, :stem) OR instr(name, :folder) OR trim(name, './') = '') ORDER BY path, "
        "line";
    g_autoptr(cJSON) found = cJSON_CreateArray();
    int64_t count = 0;
    RFSM_JSON_EACH (target, targets) {
        g_autofree char *stem = g_path_get_basename(target->valuestring);
        g_autofree char *above = g_path_get_dirname(target->valuestring);
        g_autofree char *folder = g_path_get_basename(above);
        stem[strcspn(stem, ".")] = '\0';
        g_autoptr(cJSON) values = values_of("stem", stem, page);
        rfsm_json_put_text(values, "folder", g_str_equal(folder, ".") ? stem : folder);
        g_autoptr(cJSON) rows = rfsm_graph_select(graph, sql, values, err);
        if (!rows)
            return NULL;
        const char *last = NULL;
        RFSM_JSON_EACH (row, rows) {
            if (count > page.offset + page.limit || rfsm_json_is(row, "path", last ? last : "") ||
                !rfsm_import_means(graph, row, target->valuestring))
                continue;
            last = rfsm_json_text(row, "path");
            if (count++ >= page.offset)
                cJSON_AddItemToArray(found, rfsm_json_copy(row));
        }
    }
    return g_steal_pointer(&found);
}

cJSON *rfsm_graph_importers(RfsmGraph *graph, const char *path, RfsmPage page, RfsmError **err)
{
    /* The file need not be there: who still imports one that was deleted is worth knowing. */
    g_autofree char *file = from_root(graph, path, err);
    if (!file)
        return NULL;
    g_autoptr(cJSON) targets = rfsm_json_from_strv(RFSM_STRINGS(file));
    return paged("importers", find_importers(graph, targets, page, err), page, by_spelling);
}

/* One name being looked for. */
typedef struct Search {
    const char *name;
    int64_t skip, wanted;
    cJSON *found;
} Search;

static bool is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

/* Adds what the line is: the definition itself, or a use inside the innermost definition. */
static bool place(RfsmGraph *graph, const char *name, cJSON *reference, RfsmError **err)
{
    static const char sql[] =
        "SELECT name, line" TAGS "WHERE path = :path AND import = 0 AND line <= :line"
        " AND ifnull(end_line, :line) >= :line ORDER BY line DESC, tags.rowid LIMIT 20";
    g_autoptr(cJSON) around = rfsm_graph_select(graph, sql, reference, err);
    RFSM_JSON_EACH (row, around) {
        if (rfsm_json_is(row, "name", name) &&
            rfsm_json_int(row, "line", 0) == rfsm_json_int(reference, "line", 0)) {
            rfsm_json_put_bool(reference, "definition", true);
            return true;
        }
    }
    if (rfsm_json_first(around))
        rfsm_json_put_text(reference, "in", rfsm_json_text(around->child, "name"));
    return around != NULL;
}

static bool search_text(RfsmGraph *graph, const char *path, const char *text, Search *search,
                        RfsmError **err)
{
    size_t length = strlen(search->name);
    const char *start = text; /* of line number `line` */
    int64_t line = 1;
    for (const char *at = text; search->wanted > 0 && (at = strstr(at, search->name));) {
        if ((at > text && is_word(at[-1])) || is_word(at[length])) {
            at++;
            continue;
        }
        for (const char *feed; (feed = memchr(start, '\n', at - start)); line++)
            start = feed + 1;
        const char *shown = at - start > LINE_WIDTH / 2 ? at - LINE_WIDTH / 2 : start;
        at = strchrnul(at, '\n');
        if (search->skip-- > 0)
            continue;
        g_autofree char *raw = g_strndup(shown, MIN(at - shown, LINE_WIDTH));
        g_autofree char *clean = rfsm_text_line(g_strstrip(raw), LINE_WIDTH);
        cJSON *reference = rfsm_json_add_object(search->found);
        rfsm_json_put_text(reference, "path", path);
        rfsm_json_put_int(reference, "line", line);
        rfsm_json_put_text(reference, "text", clean);
        search->wanted--;
        if (!place(graph, search->name, reference, err))
            return false;
    }
    return true;
}

/* Reads each file once, however many names there are. An index of every word would be larger than
 * the project. */
static bool search_files(RfsmGraph *graph, Search *searches, size_t count, RfsmError **err)
{
    bool wanting = count > 0;
    for (GTreeNode *node = g_tree_node_first(graph->sources); node && wanting;
         node = g_tree_node_next(node)) {
        const RfsmGraphFile *source = g_tree_node_value(node);
        size_t length = 0;
        g_autofree char *text = source->key ? rfsm_graph_read(graph, source, &length) : NULL;
        wanting = !text;
        for (size_t i = 0; text && i < count; i++) {
            if (!search_text(graph, source->path, text, &searches[i], err))
                return false;
            wanting |= searches[i].wanted > 0;
        }
    }
    return true;
}

static bool is_searchable(const char *name)
{
    return *name && !strchr(name, '\n');
}

cJSON *rfsm_graph_references(RfsmGraph *graph, const char *symbol, RfsmPage page, RfsmError **err)
{
    if (!is_searchable(symbol))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "give one name",
                                   "the symbol is empty or has several lines"));
    g_autoptr(cJSON) found = cJSON_CreateArray();
    Search search = {symbol, page.offset, page.limit + 1, found};
    if (!search_files(graph, &search, 1, err))
        return NULL;
    return paged("references", g_steal_pointer(&found), page, by_name);
}

/* Gives each definition the first of its references. */
static bool add_references(RfsmGraph *graph, cJSON *definitions, RfsmError **err)
{
    g_autoptr(GArray) searches = g_array_new(false, false, sizeof(Search));
    for (cJSON *row = definitions->child; row; row = row->next) {
        Search search = {rfsm_json_text(row, "name"), .wanted = IMPACT_REFERENCES + 1,
                         .found = cJSON_AddArrayToObject(row, "references")};
        if (is_searchable(search.name))
            g_array_append_val(searches, search);
    }
    if (!search_files(graph, (Search *)(void *)searches->data, searches->len, err))
        return false;
    for (cJSON *row = definitions->child; row; row = row->next) {
        rfsm_json_put_bool(row, "more_references",
                           rfsm_json_count(row, "references") > IMPACT_REFERENCES);
        cJSON_DeleteItemFromArray(rfsm_json_get(row, "references"), IMPACT_REFERENCES);
    }
    return true;
}

cJSON *rfsm_graph_impact(RfsmGraph *graph, const cJSON *changes, RfsmPage page, RfsmError **err)
{
    static const char sql[] =
        "SELECT DISTINCT " DEFINITION " FROM (SELECT json_extract(value, '$.path') AS file,"
        " json_extract(value, '$.first') AS low, json_extract(value, '$.last') AS high"
        " FROM json_each(:ranges)) JOIN files ON files.path = file JOIN tags USING (blob)"
        " WHERE NOT import AND line <= high AND ifnull(end_line, low) >= low"
        " ORDER BY path, line, name LIMIT :limit OFFSET :offset";
    g_autoptr(cJSON) ranges = cJSON_CreateArray();
    g_autoptr(cJSON) targets = cJSON_CreateObject(); /* keyed by themselves, to drop repeats */
    RFSM_JSON_EACH (change, changes) {
        g_autofree char *file = from_root(graph, rfsm_json_text(change, "path"), err);
        if (!file)
            return NULL;
        int64_t first = rfsm_json_int(change, "start_line", 0);
        int64_t last = rfsm_json_int(change, "end_line", first ? first : INT32_MAX);
        cJSON *range = rfsm_json_add_object(ranges);
        rfsm_json_put_text(range, "path", file);
        rfsm_json_put_int(range, "first", MIN(first, last));
        rfsm_json_put_int(range, "last", MAX(first, last));
        rfsm_json_put_text(targets, file, file);
    }
    g_autofree char *json = rfsm_json_canonical(ranges);
    g_autoptr(cJSON) values = values_of("ranges", json, page);
    g_autoptr(cJSON) answer =
        paged("definitions", rfsm_graph_select(graph, sql, values, err), page, by_name);
    if (!answer || !add_references(graph, rfsm_json_get(answer, "definitions"), err))
        return NULL;
    cJSON *importers = find_importers(graph, targets, (RfsmPage){0, MAX_LISTED}, err);
    if (!importers)
        return NULL;
    rfsm_json_put_bool(answer, "more_importers", cJSON_GetArraySize(importers) > MAX_LISTED);
    cJSON_DeleteItemFromArray(rfsm_json_put(answer, "importers", importers), MAX_LISTED);
    return g_steal_pointer(&answer);
}
