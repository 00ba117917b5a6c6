#include "adapters/secrets/rules.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <math.h>
#include <pcre2.h>
#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/fields.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)

static const char rules_path[] = "adapters/secrets/data/rules.yaml";

static const RfsmField rule_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS(
        {"id", RFSM_TYPE_TEXT, "Names the rule in findings and masks.", .required = true},
        {"keywords", RFSM_TYPE_LIST, "Where a match can begin, in any case.", .required = true,
         .item = &rfsm_field_text},
        {"pattern", RFSM_TYPE_TEXT, "What must match from the keyword on.", .required = true},
        {"inside", RFSM_TYPE_BOOL, "The keyword may begin in the middle of a word."},
        {"unless", RFSM_TYPE_TEXT, "A secret in which this matches is none."},
        {"random", RFSM_TYPE_BOOL, "The secret must look random."},
        {"blocks", RFSM_TYPE_BOOL, "If false, the rule only masks."}),
};

static const RfsmField rules_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields =
        RFSM_FIELDS({"placeholder", RFSM_TYPE_TEXT, "The default `unless`.", .required = true},
                    {"rules", RFSM_TYPE_LIST, "", .required = true, .item = &rule_field}),
};

/* Compiled at first use: most processes only ever mask a few short strings. */
typedef struct Pattern {
    const char *text;
    uint32_t options;
    pcre2_code *code;
} Pattern;

typedef struct Rule {
    const char *id;
    Pattern pattern, unless;
    bool inside, random, blocks;
} Rule;

typedef struct Keyword {
    const char *text;
    size_t length;
    int rule;
    uint8_t next; /* the next keyword in its slot, or 0 */
} Keyword;

/* The prefilter hashes three bytes by their low five bits, which also folds the case of letters. */
enum { GRAM = 3, SLOTS = 1 << (5 * GRAM), MAX_RULES = 128, MAX_KEYWORDS = 256 };

typedef struct RuleSet {
    RfsmDocument *document;
    Rule rules[MAX_RULES];
    Keyword keywords[MAX_KEYWORDS]; /* from 1 */
    uint8_t slots[SLOTS];           /* the first keyword that begins with each hash, or 0 */
    int rule_count, keyword_count;
} RuleSet;

static inline unsigned roll(unsigned hash, char byte)
{
    return (hash << 5) | ((unsigned char)byte & 31U);
}

static void add_keyword(RuleSet *set, const char *text)
{
    g_assert(strlen(text) >= GRAM && set->keyword_count + 1 < MAX_KEYWORDS);
    uint8_t *link = &set->slots[roll(roll(roll(0, text[0]), text[1]), text[2])];
    while (*link)
        link = &set->keywords[*link].next;
    *link = ++set->keyword_count;
    set->keywords[*link] = (Keyword){text, strlen(text), set->rule_count};
}

static void *load_rules(G_GNUC_UNUSED void *unused)
{
    static RuleSet set;
    g_autoptr(RfsmError) error = NULL;
    const char *text = rfsm_asset_text(rules_path);
    set.document = rfsm_fields_parse(&rules_field, text, strlen(text), rules_path, &error);
    if (!set.document)
        g_error("%s", error->message);
    const char *placeholder = rfsm_json_text(set.document->root, "placeholder");
    RFSM_JSON_EACH (rule, rfsm_json_get(set.document->root, "rules")) {
        g_assert(set.rule_count < MAX_RULES);
        RFSM_JSON_EACH (keyword, rfsm_json_get(rule, "keywords"))
            add_keyword(&set, keyword->valuestring);
        set.rules[set.rule_count++] = (Rule){
            .id = rfsm_json_text(rule, "id"),
            .pattern = {rfsm_json_text(rule, "pattern"), PCRE2_ANCHORED},
            .unless = {rfsm_json_text_or(rule, "unless", placeholder)},
            .inside = rfsm_json_true(rule, "inside"),
            .random = rfsm_json_true(rule, "random"),
            .blocks = !cJSON_IsFalse(rfsm_json_get(rule, "blocks")),
        };
    }
    return &set;
}

static int match(Pattern *pattern, const char *bytes, size_t length, size_t at,
                 pcre2_match_data *groups)
{
    if (g_once_init_enter(&pattern->code)) {
        int fault = 0;
        size_t offset = 0;
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern->text, PCRE2_ZERO_TERMINATED,
                                         pattern->options, &fault, &offset, NULL);
        if (!code)
            g_error("%s: fault %d at %zu of %s", rules_path, fault, offset, pattern->text);
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
        g_once_init_leave(&pattern->code, code);
    }
    return pcre2_match(pattern->code, (PCRE2_SPTR)bytes, length, at, 0, groups, NULL);
}

/* What ends an escape, such as the n of \n or the 0 of %20, is not part of the next word. */
static bool starts_word(const char *bytes, size_t at)
{
    return at == 0 || !g_ascii_isalnum(bytes[at - 1]) || (at >= 2 && bytes[at - 2] == '\\') ||
           (at >= 3 && bytes[at - 3] == '%');
}

static double entropy(const char *text, size_t length)
{
    size_t counts[256] = {0};
    for (size_t i = 0; i < length; i++)
        counts[(unsigned char)text[i]]++;
    double bits = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i])
            bits -= (double)counts[i] / length * log2((double)counts[i] / length);
    return bits;
}

/* Entropy alone cannot tell a key from a long identifier. But names keep to one kind of character
 * for a whole word, where random text changes between digits, small letters and capitals. */
static bool looks_random(const char *text, size_t length)
{
    size_t changes = 0, separators = 0;
    bool digits = false;
    for (size_t i = 1; i < length; i++) {
        char last = text[i - 1], this = text[i];
        digits |= g_ascii_isdigit(this);
        separators += this == '_' || this == '-' || this == '.' || this == '/';
        if (g_ascii_isalnum(last) && g_ascii_isalnum(this))
            changes += g_ascii_isdigit(last) != g_ascii_isdigit(this) ||
                       (g_ascii_islower(last) && g_ascii_isupper(this));
    }
    double needed = (digits ? 0.2 : 0.24) * length + separators / 4.0;
    return changes >= needed && entropy(text, length) >= 3.0;
}

static bool is_plausible(Rule *rule, const char *secret, size_t length, pcre2_match_data *groups)
{
    return (!rule->random || looks_random(secret, length)) &&
           match(&rule->unless, secret, length, 0, groups) < 0;
}

bool rfsm_secret_rules_find(const char *bytes, size_t length, bool masking, GArray *spans,
                            RfsmError **err)
{
    static GOnce once = G_ONCE_INIT;
    RuleSet *set = g_once(&once, load_rules, NULL);
    g_autoptr(pcre2_match_data) groups = NULL;
    size_t tried[MAX_RULES] = {0}; /* no rule reads the same text twice */
    unsigned hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = roll(hash, bytes[i]);
        uint8_t slot = set->slots[hash % SLOTS];
        if (G_LIKELY(!slot) || i + 1 < GRAM)
            continue;
        size_t at = i + 1 - GRAM;
        for (; slot; slot = set->keywords[slot].next) {
            const Keyword *keyword = &set->keywords[slot];
            Rule *rule = &set->rules[keyword->rule];
            if (keyword->length > length - at || at < tried[keyword->rule] ||
                g_ascii_strncasecmp(bytes + at, keyword->text, keyword->length) != 0 ||
                !(rule->blocks || masking) || !(rule->inside || starts_word(bytes, at)))
                continue;
            if (!groups)
                groups = pcre2_match_data_create(2, NULL);
            int count = match(&rule->pattern, bytes, length, at, groups);
            if (count == PCRE2_ERROR_NOMATCH)
                continue;
            if (count < 0) {
                g_array_append_vals(spans, &(RfsmSecretSpan){at, length, "unscanned", -1}, 1);
                return rfsm_fail(err, RFSM_ERROR_LIMIT, NULL,
                                 "the secret rule %s gave up at byte %zu", rule->id, at);
            }
            const size_t *found = pcre2_get_ovector_pointer(groups) + (count == 1 ? 0 : 2);
            RfsmSecretSpan span = {found[0], found[1], rule->id, keyword->rule};
            tried[keyword->rule] = span.end;
            if (is_plausible(rule, bytes + span.start, span.end - span.start, groups))
                g_array_append_val(spans, span);
        }
    }
    return true;
}
