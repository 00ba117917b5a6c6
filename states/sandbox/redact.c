#include "states/sandbox/redact.h"

#include <string.h>

#include "engine/base/yaml.h"

/* In ssh://git@host there is only a user's name, by which tools find their caches. */
#define LOGIN "(?<=://)(?!(?<=ssh://)[\\w.-]+@)[^/\\s]*@"

#define STRING "\"(?:[^\"\\\\\\n]|\\\\.)*+\"|'[^'\\n]*+'"
#define TOML_KEY "(?:[\\w-]++|" STRING ")(?:[ \\t]*\\.[ \\t]*(?:[\\w-]++|" STRING "))*+"
#define TOML_SCALAR "\"\"\"(?s:[^\\\\]|\\\\.)*?\"{3,5}|'''(?s:.)*?'{3,5}|" STRING "|[\\w+.:-]++"
#define TOML_GAP "(?:\\s|#.*)*+"

enum { MAX_DEPTH = 32 };

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static char *without(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

char *rfsm_redact_logins(const char *text)
{
    return without(LOGIN, text);
}

bool rfsm_redact_is_private(const char *value)
{
    return strpbrk(value, "@=") &&
           matches(LOGIN "|://[^/\\s:]+:(?!\\d+/)\\S*@|"
                         "(token|secret|passw(or)?d|pwd|key|sig(nature)?|auth|credential)=",
                   value);
}

/* What stays of one setting's value, or NULL. */
static const char *sift(RfsmPool *pool, const GRegex *keep, const char *name, const char *value)
{
    const char *rest = rfsm_pool_text(pool, rfsm_redact_logins(value));
    return g_regex_match(keep, name, 0, NULL) && !rfsm_redact_is_private(rest) ? rest : NULL;
}

static const char *join(RfsmPool *pool, const char *parent, const char *key)
{
    g_autofree char *plain = without("[\"'\\s]", key);
    return rfsm_pool_printf(pool, "%s%s%s", parent, *parent ? "." : "", plain);
}

typedef struct Reader {
    RfsmPool *pool;
    const GRegex *keep;
    const char *at;
    GHashTable *patterns; /* compiled */
    GString *out;
    const char *heading; /* is written once a setting below it stays */
    bool failed;
} Reader;

static Reader start(RfsmPool *pool, const char *text, const GRegex *keep)
{
    return (Reader){pool, keep, text, rfsm_pool_index(pool), g_string_new(NULL)};
}

static char *finish(const Reader *reader)
{
    return g_string_free(reader->out, reader->failed);
}

/* Moves past `pattern` if that comes next, and gives its first group, or else all of it. */
static const char *take(Reader *reader, const char *pattern)
{
    GRegex *regex = g_hash_table_lookup(reader->patterns, pattern);
    if (!regex) {
        regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
        g_hash_table_insert(reader->patterns, (char *)pattern,
                            RFSM_KEEP(reader->pool, regex, g_regex_unref));
    }
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (reader->failed || !g_regex_match(regex, reader->at, 0, &match))
        return NULL;
    g_match_info_fetch_pos(match, 0, NULL, &end);
    reader->at += end;
    return rfsm_pool_text(reader->pool,
                          g_match_info_fetch(match, g_match_info_get_match_count(match) > 1));
}

static const char *need(Reader *reader, const char *pattern)
{
    const char *text = take(reader, pattern);
    reader->failed |= !text;
    return rfsm_or(text, "");
}

static void put(Reader *reader, const char *key, const char *value)
{
    if (value && reader->heading)
        g_string_append_printf(reader->out, "%s\n", g_steal_pointer(&reader->heading));
    if (value)
        g_string_append_printf(reader->out, "%s%s\n", key, value);
}

/* A value goes on after a backslash, and in a section over lines that are indented further. */
static const char *read_ini_value(Reader *reader, size_t indent, bool in_section)
{
    const char *line = "(?:\\\\\\n|.)*+";
    const char *value = need(reader, line);
    while (in_section && *reader->at && strspn(reader->at + 1, " \t") > indent)
        if (!take(reader, "\\n\\s*[#;].*"))
            value = rfsm_pool_printf(reader->pool, "%s%s", value, need(reader, "\\n.*"));
    return rfsm_pool_text(reader->pool, without("[ \\t][#;].*", value));
}

char *rfsm_redact_ini(const char *text, const GRegex *keep)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Reader reader = start(pool, text, keep);
    const char *section = "";
    while (take(&reader, "(?:\\s*[#;].*|\\s*\\n)*+") && !take(&reader, "\\s*\\z")) {
        size_t indent = strlen(need(&reader, "[ \\t]*"));
        const char *title = take(&reader, "\\[([\\w.:-]+)\\]");
        if (title) {
            section = title;
            reader.heading = rfsm_pool_printf(pool, "[%s]", title);
            continue;
        }
        const char *key = need(&reader, "(?:" STRING "|[^\\s=]+?(?=[\\s=]|:\\s|\\z))");
        const char *sign = need(&reader, "[ \\t]*[=:]?[ \\t]*");
        const char *value = read_ini_value(&reader, indent, *section);
        put(&reader, rfsm_pool_printf(pool, "%s%s", key, sign),
            sift(pool, keep, join(pool, section, key), value));
    }
    return finish(&reader);
}

/* What stays of the value that comes next, or NULL. A list stays whole or not at all. */
static const char *read_toml_value(Reader *reader, const char *name, int depth)
{
    RfsmPool *pool = reader->pool;
    reader->failed |= depth > MAX_DEPTH;
    const char *open = take(reader, "([[{])" TOML_GAP);
    if (!open)
        return sift(pool, reader->keep, name, need(reader, TOML_SCALAR));
    bool table = *open == '{', whole = true;
    RfsmTexts items = NULL;
    while (!reader->failed && !take(reader, table ? "}" : "]")) {
        const char *key = table ? need(reader, "(" TOML_KEY ")[ \\t]*=[ \\t]*") : NULL;
        const char *item = read_toml_value(reader, key ? join(pool, name, key) : name, depth + 1);
        if (item)
            RFSM_APPEND(pool, items, key ? rfsm_pool_printf(pool, "%s = %s", key, item) : item);
        whole &= item != NULL;
        need(reader, TOML_GAP "(?:," TOML_GAP "|(?=[]}]))");
    }
    g_autofree char *inside = rfsm_texts_join(items, ", ");
    return items && (table || whole) ? rfsm_pool_printf(pool, table ? "{%s}" : "[%s]", inside)
                                     : NULL;
}

char *rfsm_redact_toml(const char *text, const GRegex *keep)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Reader reader = start(pool, text, keep);
    const char *table = "";
    while (take(&reader, TOML_GAP) && *reader.at) {
        const char *open = take(&reader, "(\\[\\[?)[ \\t]*");
        const char *key = need(&reader, "(" TOML_KEY ")[ \\t]*");
        if (open) {
            g_autofree char *title = rfsm_redact_logins(key);
            reader.heading = rfsm_pool_printf(pool, "%s%s%s", open, title, need(&reader, "]]?"));
            table = join(pool, "", key);
        } else {
            need(&reader, "=[ \\t]*");
            put(&reader, rfsm_pool_printf(pool, "%s = ", key),
                read_toml_value(&reader, join(pool, table, key), 0));
        }
        need(&reader, "[ \\t]*(?:#.*)?(?:\\n|\\z)");
    }
    return finish(&reader);
}

/* What stays of a node, or NULL. */
static cJSON *sift_node(RfsmPool *pool, const GRegex *keep, const char *name, const cJSON *node)
{
    if (!cJSON_IsObject(node) && !cJSON_IsArray(node)) {
        const char *rest = sift(pool, keep, name, rfsm_or(cJSON_GetStringValue(node), ""));
        return !rest                  ? NULL
               : cJSON_IsString(node) ? cJSON_CreateString(rest)
                                      : rfsm_json_copy(node);
    }
    g_autoptr(cJSON) kept = cJSON_IsArray(node) ? cJSON_CreateArray() : cJSON_CreateObject();
    RFSM_JSON_EACH (child, node) {
        g_autofree char *key = cJSON_IsObject(node) ? rfsm_redact_logins(child->string) : NULL;
        cJSON *rest = sift_node(pool, keep, key ? join(pool, name, key) : name, child);
        if (rest && key)
            rfsm_json_put(kept, key, rest);
        else if (rest)
            cJSON_AddItemToArray(kept, rest);
    }
    return kept->child || !*name ? g_steal_pointer(&kept) : NULL;
}

char *rfsm_redact_yaml(const char *text, const GRegex *keep)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmDocument) document = rfsm_yaml_parse(text, strlen(text), "", 1, NULL);
    g_autoptr(cJSON) rest = document ? sift_node(pool, keep, "", document->root) : NULL;
    return rest ? rfsm_yaml_print(rest) : NULL;
}

char *rfsm_redact_json(const char *text, const GRegex *keep)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(cJSON) root = rfsm_json_parse(text, strlen(text), NULL);
    g_autoptr(cJSON) rest = root ? sift_node(pool, keep, "", root) : NULL;
    return rest ? rfsm_json_pretty(rest) : NULL;
}

typedef struct Element {
    struct Element *parent;
    const char *name;
    size_t start;  /* of its tag, in the copy */
    GString *text; /* its own */
    bool holds;    /* something in it stays */
    bool spoiled;  /* one of its attributes cannot */
} Element;

typedef struct Markup {
    Reader reader;
    Element *open;
} Markup;

static void append_escaped(GString *out, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(out, escaped);
}

static void on_start(GMarkupParseContext *context G_GNUC_UNUSED, const char *tag,
                     const char **names, const char **values, void *user,
                     GError **error G_GNUC_UNUSED)
{
    Markup *markup = user;
    Reader *reader = &markup->reader;
    Element *parent = markup->open;
    Element *element = markup->open =
        RFSM_NEW(reader->pool, Element, parent, join(reader->pool, parent->name, tag),
                 reader->out->len, g_string_new(NULL));
    g_string_append_printf(reader->out, "<%s", tag);
    for (; *names; names++, values++) {
        const char *value = sift(reader->pool, reader->keep, element->name, *values);
        element->spoiled |= !value && parent->parent;
        if (!value)
            continue;
        g_string_append_printf(reader->out, " %s=\"", *names);
        append_escaped(reader->out, value);
        g_string_append_c(reader->out, '"');
    }
    g_string_append_c(reader->out, '>');
}

static void on_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *text, size_t length,
                    void *user, GError **error G_GNUC_UNUSED)
{
    g_string_append_len(((Markup *)user)->open->text, text, (gssize)length);
}

static Element *close_element(Element *element)
{
    g_string_free(element->text, true);
    return element->parent;
}

static void on_end(GMarkupParseContext *context G_GNUC_UNUSED, const char *tag, void *user,
                   GError **error G_GNUC_UNUSED)
{
    Markup *markup = user;
    Reader *reader = &markup->reader;
    Element *element = markup->open;
    const char *text =
        sift(reader->pool, reader->keep, element->name, g_strstrip(element->text->str));
    markup->open = close_element(element);
    if (markup->open->parent && (element->spoiled || !(text || element->holds))) {
        g_string_truncate(reader->out, element->start);
        return;
    }
    append_escaped(reader->out, rfsm_or(text, ""));
    g_string_append_printf(reader->out, "</%s>\n", tag);
    markup->open->holds = true;
}

char *rfsm_redact_xml(const char *text, const GRegex *keep)
{
    static const GMarkupParser parser = {on_start, on_end, on_text};
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Markup markup = {start(pool, text, keep),
                     RFSM_NEW(pool, Element, .name = "", .text = g_string_new(NULL))};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &markup, NULL);
    markup.reader.failed = !g_markup_parse_context_parse(context, text, -1, NULL) ||
                           !g_markup_parse_context_end_parse(context, NULL);
    while (markup.open)
        markup.open = close_element(markup.open);
    return finish(&markup.reader);
}

char *rfsm_redact_gradle(const char *text, const GRegex *keep G_GNUC_UNUSED)
{
    static const char dropped[] =
        "//.*|/\\*(?s:.)*?\\*/|(?:credentials|authentication)\\s*(?:\\([\\w.:]*\\)\\s*)?"
        "(\\{(?:" STRING "|//.*|[^{}\"'/]|(?1))*+\\})";
    static const char kept[] =
        "(?:name\\s*=?\\s*[\"'][\\w .-]*[\"']|[\"'](?:https?|file)://[^\\s\"'$\\\\]*[\"']|"
        "[A-Za-z_]\\w*|[\\s{}().,;:=<>!&|?-])";
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Reader reader = start(pool, text, NULL);
    while (!reader.failed && *reader.at)
        if (!take(&reader, dropped))
            g_string_append(reader.out,
                            rfsm_pool_text(pool, rfsm_redact_logins(need(&reader, kept))));
    reader.failed |= rfsm_redact_is_private(reader.out->str) ||
                     matches("\\b(password|credentials)\\b", reader.out->str);
    return finish(&reader);
}
