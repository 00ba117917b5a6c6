#include "tests/unit.h"

#include "states/plan/order.h"

#define BRIDGE "# T\n<!-- bridge:requested_work -->\nWork.\n"

/* `expected` is the title and each criterion, joined by |; or, after a !, part of the refusal. */
static struct Case {
    const char *name, *text, *expected;
} cases[] = {
    {"plain", "# T\n\nBody.\n\n## Acceptance\n- a\n- `b` **c**\n", "T|a|`b` **c**"},
    {"any level and case", "### T ###\n###### ACCEPTANCE CRITERIA:\n* a\n", "T|a"},
    {"underlined", "T\n===\n\nAcceptance\n---\n+ a\n\nNotes\n---\n+ b\n", "T|a"},
    {"bold", "**T**\nBody\n**Acceptance criteria:**\n1. a\n2) b\n**Later**\n- c\n", "T|a|b"},
    {"label", "T\nBody\nAcceptance criteria:\n- a\nNotes:\n- b\n", "T|a"},
    {"no space after hashes", "#T\n##Acceptance\n-a\n-b\n", "T|a|b"},
    {"decorated", "# T\n## 3. ✅ Acceptance (all must hold)\n- a\n", "T|a"},
    {"checkboxes", "# T\n## AC\n- [ ] a\n- [x] b\n[ ] c\n- [link](x) d\n", "T|a|b|c|[link](x) d"},
    {"nested", "# T\n## Acceptance\n- a\n  - x\n    - y\n- b\nlazy\n", "T|a\n- x\n  - y|b\nlazy"},
    {"loose", "# T\n## Acceptance\n\n1. a\n\n   more\n\n10. b\n\n\n", "T|a\n\nmore|b"},
    {"pasted bullets", "# T\n## Acceptance\n• a\n–\u00a0b\n-\u00a0c\nAC4: d\n", "T|a|b|c|d"},
    {"numbers in parts",
     "# T\n## AC\n1.1. a\n1.2 It ends in\n2.5 seconds\n\n1.2.1) c\n## Done when\n- d\n",
     "T|a|It ends in\n2.5 seconds|c|d"},
    {"bold numbers", "# T\n## AC\n**AC1:** a\n**AC-2**: b\n", "T|a|b"},
    {"no-break spaces", "#\u00a0T\n##\u00a0Done\u00a0when\n1.\u00a0a\u00a0b\n", "T|a\u00a0b"},
    {"indented list", "# T\n## Acceptance\n\n    - a\n    - b\n", "T|a|b"},
    {"indented whole", "    # T\n    ## Acceptance\n    - a\n", "T|a"},
    {"sub-headings", "# T\n## Acceptance\n### API\n- a\n### UI\n- b\n## Later\n- c\n", "T|a|b"},
    {"numbered sub-headings",
     "# T\n## AC\n### AC1: a\n### AC2: group\n- b\n### AC3: group\n#### UI\n- c\n### AC4: "
     "d\nmore\n",
     "T|AC1: a|b|c|AC4: d\nmore"},
    {"two sections", "# T\n## Acceptance\n- a\n## X\n- x\n## Done when\n- b\n", "T|a|b"},
    {"longer headings",
     "# Acceptance criteria are lost\n- x\n## AC\n- a\n### Out of scope for now\n- x\n## 2. "
     "Questions page\n- x\n## Acceptance criteria for v2\n- b\n",
     "Acceptance criteria are lost|a|b"},
    {"cross references",
     "# T\n## AC\n- a\n## Acceptance criteria mapping\n- no\n\n**Acceptance tests -> functional "
     "requirements**\n- no\n",
     "T|a"},
    {"colour codes", "\033[1m# T\033[0m\nBody\n\033[1m## AC\033[0m\n- a\n\033[32m- b\033[0m\n",
     "T|a|b"},
    {"known heading ends it", "# T\n# Acceptance\n- a\n## Out of scope\n- b\n", "T|a"},
    {"CRLF and a mark", "\xef\xbb\xbf---\r\ntitle: U\r\n---\r\n## Acceptance\r\n- a\r\n", "U|a"},
    {"CR", "# T\r## Acceptance\r- a\r- b", "T|a|b"},
    {"Chinese", "# 拒絕空標籤\n## 驗收條件：\n1、甲\n2、乙\n## 待確認問題\n無\n",
     "拒絕空標籤|甲|乙"},
    {"French without accents", "# T\n## Criteres d’acceptation\n- à\n", "T|à"},
    {"Russian", "# Т\n## КРИТЕРИИ ПРИЕМКИ\n- да\n", "Т|да"},
    {"fences are text",
     "```\n# no\n## Acceptance\n- no\n<!-- bridge:x -->\n```\n# T\n## Acceptance\n- a\n  ~~~\n  ## "
     "Open "
     "questions\n  - b\n  ~~~\n- c\n",
     "T|a\n~~~\n## Open questions\n- b\n~~~|c"},
    {"comments are passed over",
     "# T\n## Acceptance\n<!--\n- no\n## Notes\n-->\n- a\n- <!-- x --> b\n", "T|a|<!-- x --> b"},
    {"wrapped word", "# T\n## Acceptance\n- the release\nnotes\n- b\n", "T|the release\nnotes|b"},
    {"shell and format text", "# $(touch x) %s%n {{title}}\n## Acceptance\n- {{a}} b\n",
     "$(touch x) %s%n {{title}}|{{a}} b"},
    {"comment-only front matter", "---\n# nothing\n---\n# T\n## Acceptance\n- a\n", "T|a"},
    {"no question", "# T\n## Acceptance\n- a\n## Open questions\n- None.\n- [x] Why? So.\n", "T|a"},
    {"TODO as a subject", "# T\nTODO: all\n## Acceptance\n- TODO comments are gone\n",
     "T|TODO comments are gone"},

    {"empty", "", "!o.md has no acceptance criteria"},
    {"no criteria", "# T\n- a\n", "!o.md has no acceptance criteria"},
    {"prose only", "# T\n## Acceptance\nIt works.\n",
     "!o.md:2: no acceptance criteria: there is no"},
    {"open fence", "# T\n```\nx\n## Acceptance\n- a\n",
     "!o.md:4: no acceptance criteria: this head"},
    {"question", "---\n---\n# T\n## Acceptance\n- a\n## Open Questions\n- Why?\n",
     "!o.md:7: the order has an open"},
    {"question for someone", "# T\n## AC\n- a\n## Open questions for QA\n- Why?\n",
     "!o.md:5: the order has an open"},
    {"bold question", "# T\n## Acceptance\n- a\n**Open questions**\nWhy\n",
     "!o.md:5: the order has an open"},
    {"question in a line", "# T\n**Open question:** why?\n## Acceptance\n- a\n",
     "!o.md:2: the order has an open"},
    {"question as a heading", "# T\n## Acceptance\n- a\n## Open questions\n### Why?\n", "!o.md:5"},
    {"blank", "# T\n## Acceptance\n- a\n- [Result]\n", "!o.md:4: this is an unfilled blank"},
    {"empty item", "# T\n## Acceptance\n- [ ]\n", "!o.md:3: this is an unfilled blank"},
    {"blank title", "# <title>\n## Acceptance\n- a\n", "!o.md:1: this is an unfilled blank"},
    {"open front matter", "---\nscope: [a]\n# T\n", "!o.md:1: the front matter is never closed"},
    {"unknown key", "---\n\nscpe: [a]\n---\n# T\n## AC\n- a\n", "!o.md:3: unknown key 'scpe'"},
    {"bare duration", "---\nbudget: {call_timeout: 60000}\n---\n## AC\n- a\n", "!with a unit"},
    {"two efforts", "---\neffort: low\nwriter: {effort: low}\n---\n## AC\n- a\n", "!same setting"},
    {"braces", "---\nscope: ['*.{c,h}']\n---\n## AC\n- a\n", "!o.md:2: '*.{c,h}' in 'scope'"},
    {"commas", "---\nscope: src/, tests/\n---\n## AC\n- a\n", "!would match no file"},

    /* Scenarios */
    {"steps under a heading",
     "# T\n## AC\n### Scenario 1: x\n- **Given** a\n- **Then** b\n### Scenario 2: y\n- When c\n- "
     "Then d\n- And e\n",
     "T|Scenario 1: x\n- **Given** a\n- **Then** b|Scenario 2: y\n- When c\n- Then d\n- And e"},
    {"steps with no head",
     "# T\n## AC\n- Given a\n- When b\n- Then c\n- When d\n- Then e\n- Given f\n- Then g\n- h\n",
     "T|- Given a\n- When b\n- Then c\n- When d\n- Then e|- Given f\n- Then g|h"},
    {"whole scenarios stay items",
     "# T\n## AC\n### Scenario: x\n- Given a, then b\n- When c, then d\n- When e, f\n- And g\n",
     "T|Given a, then b|When c, then d|When e, f|And g"},
    {"an everyday then in a step",
     "# T\n## AC\n- Given a\n- When b, then c\n- And d\n- Then e\n- f\n",
     "T|- Given a\n- When b, then c\n- And d\n- Then e|f"},
    {"a scenario with no steps only groups",
     "# T\n## AC\n### Scenario 1: x\n- a\n- b\n## Scenario: y\n- When c\n", "T|a|b"},
    {"scenarios as sentences",
     "# T\n## AC\nGiven a, then b.\nGiven c, then d.\n\nGiven this, then:\n- f\n\nWhen done, then "
     "tell me.\n",
     "T|Given a, then b.|Given c, then d.|f"},
    {"bold scenarios under a label",
     "T\n**Acceptance criteria**\n**Scenario: x**\nGiven a\nThen b\n\n**Scenario: y**\n\nGiven "
     "c\n\nThen d\n**Later**\n- e\n",
     "T|Scenario: x\nGiven a\nThen b|Scenario: y\n\nGiven c\n\nThen d"},
    {"Gherkin with no fence",
     "# T\n## AC\nBackground:\nGiven z\n\nScenario Outline: x\nWhen <a>\nThen b\n\nExamples:\n| a "
     "|\n| 1 |\n\nScenario: y\n- When c\n- Then d\nScenario: z\n- When e\n- Then f\n\nExamples:\n- "
     "no\n",
     "T|Scenario Outline: x\nWhen <a>\nThen b\n\nExamples:\n| a |\n| 1 ||Scenario: y\n- When c\n- "
     "Then d|Scenario: z\n- When e\n- Then f"},
    {"an ordinary background", "# T\n## AC\n- a\n\nBackground:\nGiven the date, hurry.\n- no\n",
     "T|a"},
    {"fenced Gherkin",
     "# T\n## AC\n```gherkin\nScenario: x\n Then a\nScenario: y\n Then b\n```\n- c\n```\nGiven "
     "d\nThen e\n```\n```sh\nGiven f\nThen g\n```\n",
     "T|Scenario: x\n Then a|Scenario: y\n Then b|c|Given d\nThen e"},
    {"scenarios alone",
     "# T\n## Scenario: x\nWhen a\nThen b\n## Out of scope\n### Scenario: y\nWhen c\nThen d\n",
     "T|Scenario: x\nWhen a\nThen b"},
    {"steps that show a bug", "# T\nGiven a\nThen it crashes\n", "!has no acceptance criteria"},
    {"feature file",
     "# note\n@a\nFeature: T\n  Acceptance criteria:\n  - a\n\n  Background:\n    Given z\n  Rule: "
     "r\n    Example: x\n      * b\n        \"\"\"\n        Scenario: no\n        \"\"\"\n    # "
     "Scenario: off\n    @b\n    Scenario: y\n      Then c\n",
     "T|a|Example: x\n  * b\n    \"\"\"\n    Scenario: no\n    \"\"\"|Scenario: y\n  Then c"},
    {"feature file in German",
     "# language: de\nFunktionalität: T\nSzenario: x\nDann a\nSzenario: y\nDann b\n",
     "T|Szenario: x\nDann a|Szenario: y\nDann b"},
    {"feature file from a web page", "Feature:\u00a0T\nScenario\u00a0Outline: x\nThen a\n",
     "T|Scenario\u00a0Outline: x\nThen a"},
    {"Chinese steps", "# T\n## 验收标准\n- 假如甲\n- 那么乙\n", "T|- 假如甲\n- 那么乙"},
    {"unknown language", "# language: bg\nСценарий: x\n",
     "!o.md:1: Gherkin's keywords in the language 'bg'"},
    {"a feature in Markdown", "Feature: T\n\nAcceptance criteria:\n- a\n", "Feature: T|a"},
    {"blank steps", "# T\n## AC\n1. **Given** [a state], **Then** [a result]\n",
     "!o.md:3: this is an unfilled blank"},

    /* Tables */
    {"table",
     "# T\n## AC\n| ID | Criterion | By |\n|---|:-:|--|\n| AC-1 | a \\| b | test |\n| 2 | c | |\n",
     "T|a \\| b; By: test|c"},
    {"table of cases", "# T\n## AC\nAll of:\nIn | Out\n-|-\n1 | 2\n", "T|In: 1; Out: 2"},
    {"table beside a list",
     "# T\n## AC\n- a\n\n| In | Out |\n|-|-|\n| 1 | 2 |\n\n| Requirement |\n|-|\n| b |\n", "T|a|b"},

    /* Other tools' files */
    {"Spec Kit",
     "# Feature Specification: T\n### Story\n**Acceptance Scenarios**:\n1. Given a, then b\n### "
     "More\n1. Given c, then d\n### Edge Cases\n- no?\n## Requirements\n- **NFR-001**: e\n### "
     "Functional Requirements\n- f\n### Key Entities\n- no\n## Success Criteria\n- g\n## "
     "Checklist\n- [ ] No [NEEDS CLARIFICATION] markers\n",
     "T|Given a, then b|Given c, then d|**NFR-001**: e|f|g"},
    {"Spec Kit in an unknown language", "# T\n## Krav\n- **FR-001**: a\n## Mål\n- **SC-001**: b\n",
     "T|**FR-001**: a|**SC-001**: b"},
    {"Spec Kit's question", "# T\nKeep [NEEDS CLARIFICATION: how long?]\n## AC\n- a\n",
     "!o.md:2: the order has an open"},
    {"Spec Kit's marker as a subject", "# T\n## AC\n- `a [NEEDS CLARIFICATION: b]` shows\n",
     "T|`a [NEEDS CLARIFICATION: b]` shows"},
    {"requirements outside a spec",
     "# T\n## Functional requirements\n- FR-1: no\n## Expected\nno\n## AC\n### Expected results\n- "
     "a\n### UI\n- c\n",
     "T|a|c"},
    {"scenarios as a group", "# T\n## AC\n### Acceptance scenarios\n- a\n### UI\n- b\n", "T|a|b"},
    {"Kiro",
     "# T\n## Requirements\n### Requirement 1\n**User Story:** no\n#### Acceptance Criteria\n1. "
     "WHEN a THEN b\n2. WHEN c THE d SHALL e\n### Requirement 2\n#### Acceptance Criteria\n1. IF "
     "f\n   THEN g\n",
     "T|WHEN a THEN b|WHEN c THE d SHALL e|IF f\nTHEN g"},
    {"Kiro's bug fix",
     "# T\n### Current behavior\n1.1 WHEN a THEN no\n### Expected behavior\n2.1 WHEN a THEN "
     "b\n\n2.2 WHEN c THEN d\n### Unchanged behavior (for now)\n3.1 WHEN e THEN f\n",
     "T|WHEN a THEN b|WHEN c THEN d|WHEN e THEN f"},
    {"OpenSpec",
     "## ADDED Requirements\n### Requirement: T\nIt SHALL.\n#### Scenario: x\n- **WHEN** "
     "a\n\n**Note**\n- b\n## REMOVED Requirements\n### Requirement: U\n#### Scenario: no\n- "
     "**WHEN** c\n- **THEN** d\n## RENAMED Requirements\n- FROM: e\n- TO: f\n",
     "T|Requirement: T\nIt SHALL.|Scenario: x\n- **WHEN** a\n\n**Note**\n- b|REMOVED Requirement: "
     "U|RENAMED Requirements\n- FROM: e\n- TO: f"},
    {"Backlog.md",
     "---\ntitle: T\nassignee: @me\n---\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 "
     "a\n<!-- AC:END -->\n## Implementation Plan\n<!-- SECTION:PLAN:BEGIN -->\n## Acceptance "
     "Criteria Mapping\n- no\n<!-- SECTION:PLAN:END -->\n## Definition of Done\n<!-- DOD:BEGIN "
     "-->\n- [x] #1 b\n<!-- DOD:END -->\n",
     "T|a|b"},
    {"an issue's number stays", "# T\n## AC\n- [ ] #1 is fixed\n", "T|#1 is fixed"},
    {"Jira",
     "h1. T\nh2. Acceptance Criteria\n * a\n ** b\n{code:sh}\n# c\n{code}\n# d {code}e{code}\n## "
     "f\n(/) g\nh2. Later\n* no\n",
     "T|a\n- b\n\n  # c|d {code}e{code}\n- f|g"},
    {"Jira's numbers", "T\n\nAcceptance criteria:\n# a\n# b\n", "T|a|b"},
    {"Jira's bold", "T\n*Acceptance criteria:*\n* a\n*Later*\n* no\n", "T|a"},
    {"Jira's underline", "h1. T\nh2. AC\n* a\n+Notes+\n* no\n", "T|a"},
    {"Jira's panel",
     "T\n{panel:title=Acceptance criteria|bgColor=#fff}\n* {color:red}a{color}\n* b{panel}\n* no\n",
     "T|a|b"},
    {"Jira's table", "h1. T\nh2. AC\n||#||Criterion||\n|1|a|\n|2|b|\n", "T|a|b"},
    {"Jira's steps", "h1. T\nh2. AC\n*Scenario 1: x*\n*Given* a\n*Then* b\n",
     "T|Scenario 1: x\n*Given* a\n*Then* b"},
    {"Jira's line numbers", "h1. T\nh2. AC\n||Criterion||\n|a|\nh2. Questions\n* Why?\n",
     "!o.md:6: the order has an open"},
    {"Markdown that quotes Jira", "# T\nh2. AC\n* no\n## AC\n- a\n# Later\n", "T|a"},
    {"an empty label before a heading", "T\n\nAcceptance:\n\n# Design\nWords.\n",
     "!o.md:3: no acceptance"},
    {"empty field", "# T\n### AC\n- a\n### Open questions\n\n_No response_\n", "T|a"},
    {"bug report",
     "# T\n### Steps to reproduce\n1. no\n### What did you expect?\nTwo:\n- a\n- b\n### Checks\n- "
     "[x] no\n",
     "T|Two:\n- a\n- b"},
    {"bug report with a list", "# T\n**Expected behaviour**\n- a\n- b\n\n**Browser:** no\n",
     "T|a|b"},
    {"bug report in lines", "T\nExpected: 4\nActual: 5\n", "T|Expected: 4"},
    {"bug report that expects nothing", "# T\n### Expected behavior\n_No response_\n",
     "!has no acceptance criteria"},
    {"bug report left blank", "# T\nExpected: TBD\n", "!o.md:2: this is an unfilled blank"},
    {"prose is not passed over for a report", "# T\n## Expected\na\n## AC\nb\n",
     "!o.md:4: no acceptance"},

    /* Front matter */
    {"near miss among foreign keys", "---\nstatus: open\nsourceId: 1\n---\n## AC\n- a\n",
     "!o.md:3: unknown key 'sourceId'"},
    {"swapped letters", "---\nbsae: x\n---\n## AC\n- a\n", "!unknown key 'bsae'"},
    {"near miss by chance", "---\ndate: 1\nreviewers: [a]\nscore: 2\n---\n# T\n## AC\n- a\n",
     "T|a"},
    {"no chance alone", "---\nreviewers: [a]\n---\n## AC\n- a\n", "!unknown key 'reviewers'"},
    {"a limit out of place", "---\nrounds: 2\n---\n## AC\n- a\n", "!unknown key 'rounds'"},
    {"own priority", "---\npriority: P1\n---\n## AC\n- a\n", "!priority"},

    /* Review Bridge */
    {"markers",
     BRIDGE "<!--bridge:acceptance-->\n## 完成\n1. a\n   - b\n2. c\n"
            "<!-- bridge:open_questions -->\nNONE\n",
     "T|a\n- b|c"},
    {"markers in a fence",
     BRIDGE "```\n<!-- bridge:acceptance -->\n```\n<!-- bridge:acceptance -->\n- a\n", "T|a"},
    {"run plan",
     "<!-- bridge:run_plan -->\n### one\nDo.\n- effort: low\n- acceptance:\n  - b\n  - c\n### two\n"
     "Do.\n- acceptance:\n    1. d\n- depends_on: one\n<!-- bridge:acceptance -->\n- a\n",
     "untitled|a|b|c|d"},
    {"unknown marker", BRIDGE "<!-- bridge:acceptence -->\n- a\n", "!o.md:4: unknown marker"},
    {"malformed marker", BRIDGE "<!-- bridge: acceptance -->\n- a\n", "!o.md:4: malformed marker"},
    {"repeated marker", BRIDGE "<!-- bridge:requested_work -->\n", "!o.md:4: the marker"},
    {"prose among markers", BRIDGE "<!-- bridge:acceptance -->\nProse\n- a\n",
     "!o.md:5: this line"},
    {"no work", "<!-- bridge:requested_work -->\n[Work]\n<!-- bridge:acceptance -->\n- a\n",
     "!what work"},
    {"marked question",
     BRIDGE "<!-- bridge:acceptance -->\n- a\n<!-- bridge:open_questions -->\nWhy?\n",
     "!o.md:7: the order has an open"},
};

static char *summarise(const RfsmParsedOrder *parsed)
{
    GString *text = g_string_new(parsed->order.title);
    RFSM_EACH (criterion, parsed->order.criteria)
        g_string_append_printf(text, "|%s", criterion->text);
    return g_string_free(text, false);
}

static void test_case(void **state)
{
    const struct Case *c = *state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(RfsmError) error = NULL;
    const RfsmParsedOrder *parsed = rfsm_order_parse(pool, c->text, "o.md", &error);
    g_autofree char *got = parsed ? summarise(parsed) : g_strdup(error->message);
    if (*c->expected == '!')
        assert_contains(got, c->expected + 1);
    else
        assert_string_equal(got, c->expected);
}

static void test_bare_milliseconds_go_with_markers(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmParsedOrder *parsed = rfsm_order_parse(
        pool,
        "---\nsource_id: 007\neffort: low\nreviewer: {model: null}\nscope: ./src\n"
        "budget: { call_timeout: 60000 }\n---\n" BRIDGE "<!-- bridge:acceptance -->\n- a\n",
        "o.md", NULL);
    assert_int_equal(parsed->front.budget.call_timeout.value, 60000);
    assert_string_equal(parsed->order.source_id, "007");
    assert_string_equal(parsed->front.writer.settings->effort, "low");
    assert_string_equal(parsed->front.scope[0], "/src");
}

static void test_prose_beside_the_list_is_mentioned(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmParsedOrder *parsed =
        rfsm_order_parse(pool, "## AC\nAll of:\n- a\n\nAlso fast.\n", "o.md", NULL);
    assert_int_equal(RFSM_COUNT(parsed->order.criteria), 1);
    assert_contains(parsed->notices[0], "Line 5");
}

static void test_a_scenario_outside_the_criteria_is_mentioned(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmParsedOrder *parsed =
        rfsm_order_parse(pool, "# T\nScenario: x\nWhen a\nThen b\n## AC\n- a\n", "o.md", NULL);
    assert_int_equal(RFSM_COUNT(parsed->order.criteria), 1);
    assert_contains(parsed->notices[0], "scenario in line 2");
}

static void test_a_list_that_may_be_criteria_is_mentioned(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    static const char *const orders[][2] = {
        {"## AC\n- a\n## Speed\n- It SHALL be fast\n", "requirement in line 4"},
        {"## Needs\n- **FR-1.2**: b\n## AC\n- a\n", "requirement in line 2"},
        {"## AC\n- a\n### Links\nWords.\n### API\n- b\n", "heading in line 3"},
        {"**AC**\n- a\n\n**Errors**\n- b\n", "heading in line 4"},
        {"## AC\n- a\n### Notes\nWords.\n## Links\n- b\n", NULL},
        {"## AC\n- a\n### Out of scope\n- It SHALL fly\n", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        const RfsmParsedOrder *parsed = rfsm_order_parse(pool, orders[i][0], "o.md", NULL);
        assert_int_equal(RFSM_COUNT(parsed->order.criteria), 1);
        assert_int_equal(RFSM_COUNT(parsed->notices), orders[i][1] != NULL);
        if (orders[i][1])
            assert_contains(parsed->notices[0], orders[i][1]);
    }
}

static void test_front_matter_shared_with_another_tool(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmParsedOrder *parsed =
        rfsm_order_parse(pool,
                         "---\nid: task-7\nstatus: open\npriority: P1\nreviewer: ann\neffort: 3d\n"
                         "writer: {agent: codex}\nscope: [./src]\n---\n## AC\n- a\n",
                         "o.md", NULL);
    assert_string_equal(parsed->order.source_id, "task-7");
    assert_string_equal(parsed->front.scope[0], "/src");
    assert_null(parsed->order.priority);
    g_autofree char *notices = rfsm_texts_join(parsed->notices, "\n");
    RFSM_EACH (words, RFSM_STRINGS("'priority' stands", "'reviewer' stands", "'effort' stands",
                                   ": status."))
        assert_contains(notices, words);
    assert_int_equal(RFSM_COUNT(parsed->notices), 4);
}

static void test_criteria_for_a_draft(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    static const char *const drafts[][2] = {
        {"- [x] I searched\r\n## Done when\r\n- a\r\n## Questions\r\nWhy?", "a"},
        {"### Expected behavior\na\n### Checks\n- [x] I searched", "a"},
        {"- no\n- [ ] a\n- b\n  - [ ] c\n- [ ]", "a|b\n- [ ] c"},
        {"Only words.", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(drafts); i++) {
        g_autofree char *got = rfsm_texts_join(rfsm_order_find_criteria(pool, drafts[i][0]), "|");
        assert_string_equal(got, drafts[i][1]);
    }
}

static void test_template_is_refused_until_every_blank_is_filled(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *template = rfsm_order_template(NULL);
    g_autoptr(GString) text = g_string_new(template);
    for (int blank = 0; blank < 3; blank++) {
        g_autoptr(RfsmError) error = NULL;
        assert_null(rfsm_order_parse(pool, text->str, "o.md", &error));
        assert_contains(error->message, "unfilled");
        assert_int_equal(g_string_replace(text, "TODO: ", "Now ", 1), 1);
    }
    const RfsmParsedOrder *parsed = rfsm_order_parse(pool, text->str, "o.md", NULL);
    assert_int_equal(RFSM_COUNT(parsed->order.criteria), 1);
}

static void test_message(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmParsedOrder *alone = rfsm_order_from_message(pool, " Fix it\nwell ", NULL, NULL);
    g_autofree char *first = summarise(alone);
    assert_string_equal(first, "Fix it|Fix it\nwell");
    const RfsmParsedOrder *judged =
        rfsm_order_from_message(pool, "Fix it", RFSM_STRINGS("a", "b"), NULL);
    g_autofree char *second = summarise(judged);
    assert_string_equal(second, "Fix it|a|b");
    assert_null(rfsm_order_from_message(pool, " \n", NULL, NULL));
    assert_null(rfsm_order_from_message(pool, "Fix it", RFSM_STRINGS(" "), NULL));
}

static void test_limit_of_criteria(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(GString) text = g_string_new("## Acceptance\n");
    for (int i = 0; i < RFSM_ORDER_MAX_CRITERIA; i++)
        g_string_append(text, "- a\n");
    const RfsmParsedOrder *parsed = rfsm_order_parse(pool, text->str, "o.md", NULL);
    assert_int_equal(RFSM_COUNT(parsed->order.criteria), RFSM_ORDER_MAX_CRITERIA);
    g_autoptr(RfsmError) error = NULL;
    assert_null(rfsm_order_parse(pool, g_string_append(text, "- a\n")->str, "o.md", &error));
    assert_int_equal(error->code, RFSM_ERROR_LIMIT);
}

/* Any mixture of what orders are made of gives criteria that say something, or a refusal. */
static void test_mixtures(void **state)
{
    (void)state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    static const char *const pieces[] = {"\n",
                                         "\n",
                                         "\n",
                                         "- ",
                                         "1. ",
                                         "  ",
                                         "\t",
                                         "a",
                                         "é",
                                         "## Acceptance\n",
                                         "**",
                                         "```",
                                         "<!--",
                                         "-->",
                                         "---",
                                         "===",
                                         "> ",
                                         "[ ] ",
                                         "#",
                                         "•",
                                         "[a]: b",
                                         "<!-- bridge:acceptance -->\n",
                                         ":",
                                         "<div>",
                                         "Given ",
                                         "Then ",
                                         "Scenario: ",
                                         "Feature: ",
                                         "Background:",
                                         "Examples:",
                                         "|",
                                         "|-|\n",
                                         "h2. ",
                                         "{code}",
                                         "{panel}",
                                         "Expected:",
                                         "## ADDED Requirements\n",
                                         "### Requirement: "};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new(round % 2 ? "## Acceptance\n- " : "");
        for (int i = g_rand_int_range(dice, 0, 24); i > 0; i--)
            g_string_append(text, pieces[g_rand_int_range(dice, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(RfsmError) error = NULL;
        const RfsmParsedOrder *parsed = rfsm_order_parse(pool, text->str, "o.md", &error);
        assert_true(parsed ? !error && RFSM_COUNT(parsed->order.criteria) : error != NULL);
        RFSM_EACH (criterion, parsed ? parsed->order.criteria : NULL) {
            const char *words = criterion->text;
            assert_true(*words && g_utf8_validate(words, -1, NULL));
        }
    }
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    struct CMUnitTest table[G_N_ELEMENTS(cases)];
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        table[i] = (struct CMUnitTest){
            .name = cases[i].name, .test_func = test_case, .initial_state = &cases[i]};
    const struct CMUnitTest others[] = {
        cmocka_unit_test(test_bare_milliseconds_go_with_markers),
        cmocka_unit_test(test_prose_beside_the_list_is_mentioned),
        cmocka_unit_test(test_template_is_refused_until_every_blank_is_filled),
        cmocka_unit_test(test_a_scenario_outside_the_criteria_is_mentioned),
        cmocka_unit_test(test_a_list_that_may_be_criteria_is_mentioned),
        cmocka_unit_test(test_front_matter_shared_with_another_tool),
        cmocka_unit_test(test_criteria_for_a_draft),
        cmocka_unit_test(test_message),
        cmocka_unit_test(test_limit_of_criteria),
        cmocka_unit_test(test_mixtures),
    };
    return cmocka_run_group_tests(table, NULL, NULL) + cmocka_run_group_tests(others, NULL, NULL);
}
