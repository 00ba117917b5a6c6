#include "states/testing/splice.h"

#include <string.h>

#define BETWEEN " \t\r\n,'\"\\"

enum { MAX_NEIGHBOURS = 50 };

typedef struct Piece {
    RfsmBytes text;
    const char *key; /* of a part; NULL for any other piece */
    bool stays, bound;
} Piece;
typedef const Piece *const *Pieces;

static bool has_group(const GMatchInfo *match, const char *name)
{
    int start = -1;
    return g_match_info_fetch_named_pos(match, name, &start, NULL) && start >= 0;
}

/* Every match. The key of a part tells it from the others of its text. */
static Pieces cut(RfsmPool *pool, RfsmBytes text, const char *part, const char *other,
                  RfsmError **err)
{
    g_autofree char *pattern = g_strdup_printf("(?<part>%s)|%s", rfsm_or(part, "(?!)"), other);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
    g_assert(regex);
    GHashTable *seen = rfsm_pool_index(pool);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GError) error = NULL;
    Pieces pieces = RFSM_EMPTY;
    for (g_regex_match_full(regex, text.bytes, (gssize)text.length, 0, 0, &match, &error);
         g_match_info_matches(match); g_match_info_next(match, &error)) {
        int start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        Piece *piece = RFSM_NEW(pool, Piece, {text.bytes + start, (size_t)(end - start)});
        if (has_group(match, "part")) {
            const char *name =
                rfsm_or(rfsm_pool_text(pool, g_match_info_fetch_named(match, "key")), "");
            int number = rfsm_index_count(seen, name, 1);
            piece->key = rfsm_pool_printf(pool, "%d %s", number, name);
            piece->stays = has_group(match, "stays");
            piece->bound = has_group(match, "bound");
        }
        RFSM_APPEND(pool, pieces, piece);
    }
    return error
               ? RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "split the file",
                                     "its tests cannot be told from the rest: %s", error->message))
               : pieces;
}

bool rfsm_splice_has(RfsmBytes text, const char *part)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Pieces pieces = cut(pool, text, part, "(?!)", NULL);
    return !pieces || *pieces;
}

static GString *append(GString *out, RfsmBytes text)
{
    return g_string_append_len(out, text.bytes, (gssize)text.length);
}

GString *rfsm_splice_hold(RfsmBytes base, RfsmBytes changed, const char *part, const char *blank,
                          RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Pieces old = cut(pool, base, part, "(?!)", err);
    Pieces new = old ? cut(pool, changed, part, "(?!)", err) : NULL;
    if (!new)
        return NULL;
    GHashTable *due = rfsm_pool_index(pool);
    RFSM_EACH (piece, old)
        g_hash_table_insert(due, (void *)piece->key, (void *)piece);

    GString *out = g_string_new(NULL);
    const char *at = changed.bytes;
    RFSM_EACH (piece, new) {
        const Piece *own = g_hash_table_lookup(due, piece->key);
        g_hash_table_remove(due, piece->key);
        g_string_append_len(out, at, piece->text.bytes - at);
        append(out, own                      ? own->text
                    : !blank || piece->stays ? piece->text
                                             : (RfsmBytes){blank, strlen(blank)});
        at = piece->text.bytes + piece->text.length;
    }
    g_string_append_len(out, at, changed.bytes + changed.length - at);
    RFSM_EACH (piece, old)
        if (g_hash_table_contains(due, piece->key) && !piece->bound)
            g_string_append_c(append(g_string_append_c(out, '\n'), piece->text), '\n');
    return out;
}

char *rfsm_splice_stem(const char *word)
{
    const char *name = rfsm_or(strrchr(word, '/'), word), *dot = strrchr(name, '.');
    name += *name == '/';
    bool source =
        dot && g_strv_contains(RFSM_STRINGS("c", "cc", "cpp", "cxx", "h", "hh", "hpp", "m", "s",
                                            "S", "cu", "f90", "vala", "fs", "cs", "o", "lo"),
                               dot + 1);
    return source ? g_strndup(name, dot - name) : NULL;
}

/* Whether these pieces are all free, or only lie between others. Counts the free ones. */
static bool are_free(Pieces pieces, size_t count, GHashTable *stems, size_t *found)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *word = g_strndup(pieces[i]->text.bytes, pieces[i]->text.length);
        g_autofree char *stem = rfsm_splice_stem(word);
        if (pieces[i]->key || (stem && g_hash_table_contains(stems, stem)))
            ++*found;
        else if (word[strspn(word, BETWEEN)])
            return false;
    }
    return true;
}

/* Whether the sources that are listed around a place are tests, and there are some. */
static bool lists_only_tests(Pieces pieces, size_t place)
{
    bool tests = false;
    for (int step = -1; step <= 1; step += 2)
        for (size_t i = place - (step < 0), seen = 0;
             i != SIZE_MAX && pieces[i] && seen++ < MAX_NEIGHBOURS; i += step) {
            g_autofree char *word =
                g_ascii_strdown(pieces[i]->text.bytes, (gssize)pieces[i]->text.length);
            g_autofree char *stem = rfsm_splice_stem(word);
            if (stem && !strstr(word, "test"))
                return false;
            if (!stem && word[strspn(word, BETWEEN)])
                break;
            tests |= stem != NULL;
        }
    return tests;
}

/* One line for each piece. */
static RfsmBytes as_lines(RfsmPool *pool, Pieces pieces)
{
    GString *lines = g_string_new(NULL);
    RFSM_EACH (piece, pieces) {
        g_autofree char *line =
            g_base64_encode((const guchar *)piece->text.bytes, piece->text.length);
        g_string_append_c(g_string_append(lines, line), '\n');
    }
    size_t length = lines->len;
    return (RfsmBytes){rfsm_pool_text(pool, g_string_free(lines, false)), length};
}

GString *rfsm_splice_carry(RfsmBytes base, RfsmBytes changed, const char *part,
                           const RfsmSources *sources, RfsmError **err)
{
    static const char word[] = "\\s++|(?:\\$[({]\\w+[)}]|[\\w./+-])++|(?s:.)";
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Pieces old = cut(pool, base, part, word, err);
    Pieces new = old ? cut(pool, changed, part, word, err) : NULL;
    const RfsmHunk *const *hunks =
        new ? rfsm_diff_hunks(pool, as_lines(pool, old), as_lines(pool, new), err) : NULL;
    if (!hunks)
        return NULL;
    GString *out = g_string_new(NULL);
    size_t at = 0;
    RFSM_EACH (hunk, hunks) {
        size_t found = 0;
        if (!are_free(old + hunk->old_start, hunk->old_count, sources->deleted, &found) ||
            !are_free(new + hunk->new_start, hunk->new_count, sources->added, &found) || !found ||
            (!hunk->old_count && lists_only_tests(old, hunk->old_start)))
            continue;
        while (at < hunk->old_start)
            append(out, old[at++]->text);
        for (size_t i = 0; i < hunk->new_count; i++)
            append(out, new[hunk->new_start + i]->text);
        at += hunk->old_count;
    }
    RFSM_EACH (piece, old + at)
        append(out, piece->text);
    return out;
}
