#include "engine/workflow/guard.h"

#include <string.h>

#include "engine/base/text.h"

/* guard   = all {"or" all}
 * all     = term {"and" term}
 * term    = "not" term | "(" guard ")" | operand [operator operand]
 * operand = fact | integer | word | "touches" "(" string ")" */

typedef struct Parser {
    const char *at;
    RfsmFactTable *facts;
    bool lenient;
    int depth;
    GArray *chain;
    RfsmError **err;
} Parser;

/* A fact, a bare word or else a number. */
typedef struct Operand {
    const RfsmFact *fact;
    const char *word;
    int64_t number;
} Operand;

typedef struct Operator {
    const char *text;
    bool holds[RFSM_ORDERS];
} Operator;

static const Operator operators[] = {
    {"==", {false, true, false}}, {"!=", {true, false, true}}, {"<=", {true, true, false}},
    {">=", {false, true, true}},  {"<", {true, false, false}}, {">", {false, false, true}},
};

/* What people type from habit in other languages. */
static const char *const habits[][2] = {
    {"&", "write `and`"},
    {"|", "write `or`"},
    {"!", "write `not`"},
    {"=", "write `==`"},
    {"AND", "write `and`"},
    {"OR", "write `or`"},
    {"\"", "write enum values without quotes"},
    {"'", "write enum values without quotes"},
};

static size_t name_length(const char *text)
{
    return g_ascii_isalpha(*text) ? strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.") : 0;
}

static void skip_space(Parser *parser)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
}

static bool take(Parser *parser, const char *token)
{
    skip_space(parser);
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0 ||
        (g_ascii_isalpha(*token) && name_length(parser->at) != length))
        return false;
    parser->at += length;
    return true;
}

static bool expected(Parser *parser, const char *what)
{
    skip_space(parser);
    const char *hint = "a guard looks like: tests.status != failed and not (change.files > 20)";
    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++)
        if (g_str_has_prefix(parser->at, habits[i][0]))
            hint = habits[i][1];
    if (!*parser->at)
        return rfsm_fail(parser->err, RFSM_ERROR_INVALID, hint, "the guard ends where %s is due",
                         what);
    g_autofree char *rest = rfsm_text_line(parser->at, 30);
    return rfsm_fail(parser->err, RFSM_ERROR_INVALID, hint, "expected %s at '%s'", what, rest);
}

static bool parse_touches(Parser *parser, Operand *operand)
{
    if (!take(parser, "("))
        return expected(parser, "'(' after touches");
    skip_space(parser);
    char quote = *parser->at;
    const char *end = quote == '"' || quote == '\'' ? strchr(parser->at + 1, quote) : NULL;
    const char *glob =
        end ? rfsm_pool_text(parser->facts->pool, g_strndup(parser->at + 1, end - parser->at - 1))
            : NULL;
    if (!glob || !*glob || *glob == '!')
        return rfsm_fail(parser->err, RFSM_ERROR_INVALID, "write touches(\"db/**\")",
                         "touches() takes one pattern in quotes, without a leading '!'");
    parser->at = end + 1;
    if (!take(parser, ")"))
        return expected(parser, "')'");
    if (!parser->facts->paths)
        return rfsm_fail(parser->err, RFSM_ERROR_INVALID, NULL,
                         "no action reports the paths that touches() reads");
    return (operand->fact = rfsm_facts_touches(parser->facts, glob, parser->err)) != NULL;
}

static bool parse_fact(Parser *parser, const char *name, Operand *operand)
{
    g_autofree char *prefix = g_strndup(name, strcspn(name, "."));
    const RfsmFact *fact = rfsm_facts_find(parser->facts, name);
    if (!fact && parser->lenient &&
        (g_str_equal(prefix, "plan") || !g_hash_table_contains(parser->facts->prefixes, prefix)))
        return (operand->fact = rfsm_facts_unknown(parser->facts, name, parser->err)) != NULL;
    if (!fact) {
        g_autofree char *hint = rfsm_facts_suggest(parser->facts, name);
        return rfsm_fail(parser->err, RFSM_ERROR_INVALID, hint, "unknown fact '%.100s'", name);
    }
    if (fact->type == RFSM_TYPE_TEXT || fact->type == RFSM_TYPE_LIST)
        return rfsm_fail(parser->err, RFSM_ERROR_INVALID,
                         fact == parser->facts->paths ? "use touches(\"pattern\")"
                                                      : "route on a bool, an int or an enum",
                         "a guard cannot read %s: it is free text", name);
    operand->fact = fact;
    return true;
}

static bool parse_number(Parser *parser, Operand *operand)
{
    char *end = NULL;
    operand->number = g_ascii_strtoll(parser->at, &end, 10);
    if (g_ascii_isalpha(*end) || *end == '.' || operand->number > RFSM_FACT_MAX ||
        operand->number < -RFSM_FACT_MAX)
        return expected(parser, "an integer of up to 15 digits");
    parser->at = end;
    return true;
}

static bool parse_operand(Parser *parser, Operand *operand)
{
    if (take(parser, "touches"))
        return parse_touches(parser, operand);
    if (g_ascii_isdigit(parser->at[*parser->at == '-']))
        return parse_number(parser, operand);
    size_t length = name_length(parser->at);
    if (!length)
        return expected(parser, "a fact or a value");
    const char *name = rfsm_pool_text(parser->facts->pool, g_strndup(parser->at, length));
    parser->at += length;
    if (strchr(name, '.'))
        return parse_fact(parser, name, operand);
    operand->word = name;
    return true;
}

static const char *kind_of(const RfsmFact *fact)
{
    return fact->type == RFSM_TYPE_BOOL  ? "true or false"
           : fact->type == RFSM_TYPE_INT ? "an integer"
                                         : "an enum";
}

/* Checks that `value` is something that `fact` can be, and turns a word into its number. */
static bool match_types(Parser *parser, const RfsmFact *fact, Operand *value)
{
    const RfsmFact *other = value->fact;
    if (fact->type == RFSM_TYPE_ANY || (other && other->type == RFSM_TYPE_ANY))
        return true;
    if (other) {
        if (other->type == fact->type &&
            (!fact->values || g_strv_equal(fact->values, other->values)))
            return true;
        return rfsm_fail(parser->err, RFSM_ERROR_INVALID, "compare each of them with a value",
                         "%s and %s are of different types", fact->name, other->name);
    }
    if (fact->type == RFSM_TYPE_INT)
        return !value->word ||
               rfsm_fail(parser->err, RFSM_ERROR_INVALID, "compare it with a number",
                         "%s is an integer", fact->name);
    RfsmTexts words = fact->values ? fact->values : RFSM_STRINGS("false", "true");
    for (value->number = 0; words[value->number]; value->number++)
        if (rfsm_same(value->word, words[value->number]))
            return true;
    g_autofree char *hint = rfsm_text_suggest(rfsm_or(value->word, ""), words);
    return rfsm_fail(parser->err, RFSM_ERROR_INVALID, hint, "%s is %s, and is never %.100s",
                     fact->name, kind_of(fact), rfsm_or(value->word, "a number"));
}

static bool no_fact(Parser *parser, const Operand *operand)
{
    if (!operand->word)
        return rfsm_fail(parser->err, RFSM_ERROR_INVALID, NULL,
                         "a number is compared with no fact");
    g_autofree char *hint = rfsm_facts_suggest(parser->facts, operand->word);
    return rfsm_fail(parser->err, RFSM_ERROR_INVALID, hint,
                     "'%.100s' is not a fact: a fact has a dot in its name", operand->word);
}

static bool emit(Parser *parser, const RfsmFact *left, const Operand *right, const bool *holds)
{
    RfsmComparison comparison = {.left = left, .right = right->fact, .constant = right->number};
    for (int order = 0; order < RFSM_ORDERS; order++)
        comparison.next[order] = holds[order] ? RFSM_GUARD_TRUE : RFSM_GUARD_FALSE;
    g_array_append_val(parser->chain, comparison);
    return true;
}

static bool emit_alone(Parser *parser, const Operand *operand)
{
    const RfsmFact *fact = operand->fact;
    bool truth = rfsm_same(operand->word, "true");
    if (truth || rfsm_same(operand->word, "false"))
        return emit(parser, NULL, &(Operand){0}, (bool[]){truth, truth, truth});
    if (!fact)
        return no_fact(parser, operand);
    if (fact->type == RFSM_TYPE_BOOL || fact->type == RFSM_TYPE_ANY)
        return emit(parser, fact, &(Operand){0}, (bool[]){true, false, true});
    if (*parser->at == '=')
        return expected(parser, "a comparison");
    g_autofree char *hint = g_strdup_printf("compare it, as in `%s == %s`", fact->name,
                                            fact->values ? fact->values[0] : "0");
    return rfsm_fail(parser->err, RFSM_ERROR_INVALID, hint, "%s is %s, not true or false",
                     fact->name, kind_of(fact));
}

static bool parse_comparison(Parser *parser)
{
    Operand left = {0}, right = {0};
    if (!parse_operand(parser, &left))
        return false;
    const Operator *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(operators); i++)
        if (take(parser, operators[i].text))
            found = &operators[i];
    if (!found)
        return emit_alone(parser, &left);
    if (!parse_operand(parser, &right))
        return false;
    if (!left.fact && !right.fact)
        return no_fact(parser, left.word ? &left : &right);

    const bool *holds = found->holds;
    const bool mirrored[] = {holds[RFSM_GREATER], holds[RFSM_EQUAL], holds[RFSM_LESS]};
    const RfsmFact *fact = left.fact ? left.fact : right.fact;
    Operand *value = left.fact ? &right : &left;
    bool ordered = fact->type == RFSM_TYPE_INT || fact->type == RFSM_TYPE_ANY;
    if (!ordered && holds[RFSM_LESS] != holds[RFSM_GREATER])
        return rfsm_fail(parser->err, RFSM_ERROR_INVALID,
                         "use == or !=", "%s is %s, and has no order", fact->name, kind_of(fact));
    return match_types(parser, fact, value) &&
           emit(parser, fact, value, left.fact ? holds : mirrored);
}

/* Among the comparisons from `first` on, sends the ways out that are true or false elsewhere. */
static void redirect(Parser *parser, guint first, int if_true, int if_false)
{
    for (guint i = first; i < parser->chain->len; i++) {
        int *next = g_array_index(parser->chain, RfsmComparison, i).next;
        for (int order = 0; order < RFSM_ORDERS; order++)
            if (next[order] < 0)
                next[order] = next[order] == RFSM_GUARD_TRUE ? if_true : if_false;
    }
}

static bool parse_any(Parser *parser);

static bool parse_term(Parser *parser)
{
    if (++parser->depth > RFSM_GUARD_MAX_DEPTH)
        return rfsm_fail(parser->err, RFSM_ERROR_LIMIT, "split it over several rows",
                         "the guard is nested more than %d deep", RFSM_GUARD_MAX_DEPTH);
    guint first = parser->chain->len;
    bool ok;
    if (take(parser, "not")) {
        ok = parse_term(parser);
        redirect(parser, first, RFSM_GUARD_FALSE, RFSM_GUARD_TRUE);
    } else if (take(parser, "(")) {
        ok = parse_any(parser) && (take(parser, ")") || expected(parser, "')'"));
    } else {
        ok = parse_comparison(parser);
    }
    parser->depth--;
    return ok;
}

static bool parse_all(Parser *parser)
{
    for (;;) {
        guint first = parser->chain->len;
        if (!parse_term(parser))
            return false;
        if (!take(parser, "and"))
            return true;
        redirect(parser, first, parser->chain->len, RFSM_GUARD_FALSE);
    }
}

static bool parse_any(Parser *parser)
{
    for (;;) {
        guint first = parser->chain->len;
        if (!parse_all(parser))
            return false;
        if (!take(parser, "or"))
            return true;
        redirect(parser, first, RFSM_GUARD_TRUE, parser->chain->len);
    }
}

RfsmGuard *rfsm_guard_parse(const char *text, RfsmFactTable *facts, bool lenient, RfsmError **err)
{
    if (strlen(text) > RFSM_GUARD_MAX_BYTES)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "split it over several rows",
                                   "the guard is longer than %d bytes", RFSM_GUARD_MAX_BYTES));
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(RfsmComparison));
    Parser parser = {.at = text, .facts = facts, .lenient = lenient, .chain = chain, .err = err};
    if (!parse_any(&parser) || (*parser.at && !expected(&parser, "`and`, `or` or the end")))
        return NULL;
    RfsmGuard *guard = RFSM_NEW(facts->pool, RfsmGuard, .length = chain->len);
    guard->text = rfsm_pool_text(facts->pool, g_strstrip(g_strdup(text)));
    guard->chain = rfsm_pool_keep(facts->pool, g_array_steal(chain, NULL), g_free);
    return guard;
}

RfsmGuard *rfsm_guard_presence(RfsmPool *pool, const RfsmFact *fact)
{
    const RfsmComparison any = {fact, .next = {RFSM_GUARD_TRUE, RFSM_GUARD_TRUE, RFSM_GUARD_TRUE}};
    return RFSM_NEW(pool, RfsmGuard, (char *)fact->name, RFSM_COPY(pool, RfsmComparison, &any), 1);
}

static bool read_fact(const RfsmFact *fact, const RfsmValue *values, GPtrArray *read,
                      int64_t *number)
{
    if (!fact)
        return true;
    if (read)
        g_ptr_array_add(read, (void *)fact);
    *number = values[fact->id].number;
    return values[fact->id].present;
}

int rfsm_guard_evaluate(const RfsmGuard *guard, const RfsmValue *values, GPtrArray *read)
{
    int at = 0;
    while (at >= 0) {
        const RfsmComparison *comparison = &guard->chain[at];
        int64_t left = 0, right = comparison->constant;
        if (!read_fact(comparison->left, values, read, &left) ||
            !read_fact(comparison->right, values, read, &right))
            return RFSM_GUARD_ABSENT;
        at = comparison->next[rfsm_compare(left, right)];
    }
    return at;
}

bool rfsm_guard_reads(const RfsmGuard *guard, const RfsmFact *fact)
{
    for (int i = 0; guard && i < guard->length; i++)
        if (guard->chain[i].left == fact || guard->chain[i].right == fact)
            return true;
    return false;
}
