#include "states/agents/verdict.h"

#include <string.h>

#include "adapters/agents/reply.h"

enum { TEXT_BYTES = 2000, MAX_FINDINGS = 100, MAX_CITED = 20, MAX_DRAFTS = 100 };

#define SERIOUS "(very )?(high|critical|blocker|blocking|severe|major)\\b"

static const char *const words[] = {"pass", "fail", "cannot_verify", NULL};
static const RfsmDecision decisions[] = {RFSM_DECIDED_PROVEN, RFSM_DECIDED_FAILED,
                                         RFSM_DECIDED_UNKNOWN};

typedef struct Judged {
    const char *id, *evidence;
    unsigned verdict; /* an index into `words` and `decisions` */
    RfsmTexts tests;
} Judged;

static const RfsmField RFSM_TABLE(Judged)[] = {
    RFSM_KEY(Judged, id, TEXT, "The criterion, such as AC1."),
    RFSM_KEY(Judged, verdict, ENUM(words), "Whether the change meets it."),
    RFSM_KEY(Judged, evidence, TEXT, "What shows it: a file and line, or a test and its result."),
    RFSM_OPTIONAL(Judged, tests, TEXTS, "The names of passing tests that show it."),
    {0},
};

typedef RfsmFinding Found;
static const RfsmField RFSM_TABLE(Found)[] = {
    RFSM_OPTIONAL(Found, severity, TEXT, "high, medium or low."),
    RFSM_OPTIONAL(Found, path, TEXT, "The file, from the repository's root."),
    RFSM_OPTIONAL(Found, line, INT, "The line in that file."),
    RFSM_OPTIONAL(Found, claim, TEXT, "What is wrong."),
    RFSM_OPTIONAL(Found, fix, TEXT, "What would put it right."),
    {0},
};

static const RfsmField judged_field = {
    .type = RFSM_TYPE_OBJECT, .open = true, .fields = RFSM_TABLE(Judged)};

static const RfsmField found_field = {
    .type = RFSM_TYPE_ONE_OF,
    .fields = RFSM_FIELDS({"finding", RFSM_TYPE_OBJECT, .open = true, .fields = RFSM_TABLE(Found)},
                          {"claim", RFSM_TYPE_TEXT}),
};

const RfsmField rfsm_verdict_field = {
    .name = "verdict",
    .type = RFSM_TYPE_OBJECT,
    .doc = "A reviewer's judgement of one change.",
    .open = true,
    .fields =
        RFSM_FIELDS({"criteria", RFSM_TYPE_LIST, "Every acceptance criterion, exactly once.",
                     .required = true, .item = &judged_field},
                    {"findings", RFSM_TYPE_LIST, "Faults in the change.", .item = &found_field}),
};

static bool judges_each_once(const Judged *const *items, const RfsmCriterion *const *criteria,
                             RfsmError **err)
{
    g_autoptr(GHashTable) due = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (criterion, criteria)
        g_hash_table_add(due, (char *)criterion->id);
    RFSM_EACH (item, items) {
        if (!g_hash_table_remove(due, item->id))
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                             "'%.40s' is judged twice, or is not a criterion", item->id);
        if (!g_regex_match_simple("[\\pL\\pN]", item->evidence, 0, 0))
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s has no evidence", item->id);
    }
    RFSM_EACH (criterion, criteria)
        if (g_hash_table_contains(due, criterion->id))
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s is not judged", criterion->id);
    return true;
}

static const char *bounded(RfsmPool *pool, const char *text)
{
    return text ? rfsm_pool_text(pool, rfsm_secrets_excerpt(text, -1, TEXT_BYTES)) : NULL;
}

bool rfsm_verdict_is_serious(const char *severity)
{
    return g_regex_match_simple("^\\W*" SERIOUS, rfsm_or(severity, ""), G_REGEX_CASELESS, 0);
}

static bool is_serious(const cJSON *finding)
{
    return rfsm_verdict_is_serious(rfsm_json_text(finding, "severity"));
}

static bool has_serious(const cJSON *verdict)
{
    RFSM_JSON_EACH (finding, rfsm_json_get(verdict, "findings"))
        if (is_serious(finding))
            return true;
    return false;
}

/* Whatever its form, the writer must get to read it. */
static const RfsmFinding *read_finding(RfsmPool *pool, const cJSON *json)
{
    const Found *read = RFSM_READ(pool, Found, json, NULL);
    Found found = read ? *read : (Found){.claim = cJSON_GetStringValue(json)};
    g_autofree char *printed = found.claim ? NULL : rfsm_json_canonical(json);
    return RFSM_NEW(pool, RfsmFinding, bounded(pool, found.severity),
                    bounded(pool, rfsm_or(found.claim, printed)), bounded(pool, found.fix),
                    found.path && strlen(found.path) <= TEXT_BYTES ? found.path : NULL, found.line);
}

static void read_findings(RfsmPool *pool, const cJSON *findings, RfsmVerdictNote *note)
{
    int count = 0;
    for (int serious = 1; serious >= 0; serious--)
        RFSM_JSON_EACH (found, findings) {
            if (is_serious(found) != serious)
                continue;
            note->serious += serious;
            if (++count <= MAX_FINDINGS)
                RFSM_APPEND(pool, note->findings, read_finding(pool, found));
        }
    note->more_findings = MAX(count - MAX_FINDINGS, 0);
}

static bool disagree(const cJSON *verdict, const cJSON *other, GHashTable *decided)
{
    bool judges = false;
    RFSM_JSON_EACH (item, rfsm_json_get(other, "criteria")) {
        const char *word = g_hash_table_lookup(decided, rfsm_json_text_or(item, "id", ""));
        if (word && !rfsm_json_is(item, "verdict", word))
            return true;
        judges |= word != NULL;
    }
    return judges && has_serious(other) != has_serious(verdict);
}

/* Which of two verdicts was meant is a guess, and one of them may be quoted from the change. */
static bool stands_alone(const char *reply, const cJSON *verdict, const Judged *const *items,
                         RfsmError **err)
{
    g_autoptr(GHashTable) decided = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (item, items)
        g_hash_table_insert(decided, (void *)item->id, (void *)words[item->verdict]);
    const char *end = reply + strlen(reply);
    int drafts = 0;
    for (const char *at = reply; (at = strchr(at, '{'));) {
        const char *start = at++;
        if (at[strspn(at, " \t\r\n")] != '"')
            continue;
        g_autoptr(cJSON) other = cJSON_ParseWithLengthOpts(start, end - start, &at, false);
        if (!other)
            at = start + 1;
        if (other ? disagree(verdict, other, decided) : ++drafts > MAX_DRAFTS)
            return rfsm_fail(err, RFSM_ERROR_INVALID, "give one verdict, and no other JSON",
                             other ? "the reply holds two verdicts that disagree"
                                   : "the reply holds too much broken JSON");
    }
    return true;
}

static bool has_pair(const char *reply, const char *key, const char *value)
{
    g_autofree char *pattern = g_strdup_printf("\"%s\"\\s*:\\s*\"[^\\w\"]*+%s", key, value);
    return g_regex_match_simple(pattern, reply, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* An objection must not be lost because it is in broken JSON, or under a key that nothing reads. */
static bool hides_nothing(const char *reply, const RfsmVerdictNote *note, RfsmError **err)
{
    bool lost =
        (note->status == RFSM_DECIDED_PROVEN && has_pair(reply, "verdict", "(fail|cannot)")) ||
        (!note->serious && has_pair(reply, "severity", SERIOUS));
    return !lost ||
           rfsm_fail(err, RFSM_ERROR_INVALID,
                     "put each objection under `criteria` or `findings`, and give no other JSON",
                     "parts of the reply disagree with its verdict");
}

RfsmVerdictNote *rfsm_verdict_read(RfsmPool *pool, const char *reply,
                                   const RfsmCriterion *const *criteria, RfsmError **err)
{
    const cJSON *json = rfsm_pool_json(pool, rfsm_reply_read(reply, &rfsm_verdict_field, err));
    const Judged *const *items =
        json ? RFSM_READ_LIST(pool, Judged, rfsm_json_get(json, "criteria"), err) : NULL;
    if (!items || !judges_each_once(items, criteria, err) || !stands_alone(reply, json, items, err))
        return NULL;

    RfsmVerdictNote *note = RFSM_NEW(pool, RfsmVerdictNote, .status = RFSM_DECIDED_PROVEN);
    RFSM_EACH (item, items) {
        RfsmJudgement judged = {item->id, decisions[item->verdict], bounded(pool, item->evidence)};
        for (size_t i = 0; i < MIN(RFSM_COUNT(item->tests), MAX_CITED); i++)
            RFSM_APPEND(pool, judged.tests, bounded(pool, item->tests[i]));
        RFSM_APPEND(pool, note->criteria, RFSM_COPY(pool, RfsmJudgement, &judged));
        note->status = MIN(note->status, judged.decision);
    }
    read_findings(pool, rfsm_json_get(json, "findings"), note);
    return hides_nothing(reply, note, err) ? note : NULL;
}
