#include "tools/ops/orders.h"

#include <cmark.h>
#include <string.h>

#include "adapters/forge/forge.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/actions/catalog.h"
#include "states/plan/order.h"
#include "states/plan/rules.h"
#include "states/workspace/gates.h"
#include "tools/ops/family.h"

/* What an item of a list says, without the lists below it, on one line. g_free it. */
static char *item_text(cmark_node *item, char **lines, int count)
{
    cmark_node *first = cmark_node_first_child(item);
    GString *text = g_string_new(NULL);
    if (cmark_node_get_type(first) != CMARK_NODE_PARAGRAPH)
        return g_string_free(text, false);
    int start = cmark_node_get_start_line(first);
    for (int at = start; at <= MIN(cmark_node_get_end_line(first), count); at++) {
        const char *line = lines[at - 1];
        size_t skip = at == start ? (size_t)cmark_node_get_start_column(first) - 1 : 0;
        line += MIN(skip, strlen(line));
        g_string_append_printf(text, " %s", line + strspn(line, " \t>"));
    }
    return g_strstrip(g_string_free(text, false));
}

/* The list under a heading about acceptance if there is one, since templates put boxes such as "I
 * have searched for duplicates" elsewhere. Otherwise the whole checklist. */
static void append_criteria(GString *out, const char *text, char **lines)
{
    g_autoptr(GString) headed = g_string_new(NULL);
    g_autoptr(GString) boxed = g_string_new(NULL);
    int count = (int)g_strv_length(lines), level = 0;
    cmark_node *document = cmark_parse_document(text, strlen(text), CMARK_OPT_DEFAULT);
    cmark_iter *walk = cmark_iter_new(document);
    while (cmark_iter_next(walk) != CMARK_EVENT_DONE) {
        cmark_node *node = cmark_iter_get_node(walk);
        if (cmark_iter_get_event_type(walk) != CMARK_EVENT_ENTER)
            continue;
        int depth = cmark_node_get_heading_level(node);
        if (depth && (!level || depth <= level))
            level =
                strcasestr(lines[cmark_node_get_start_line(node) - 1], "acceptance") ? depth : 0;
        if (cmark_node_get_type(node) != CMARK_NODE_ITEM)
            continue;
        g_autofree char *item = item_text(node, lines, count);
        bool has_box = g_regex_match_simple("^\\[[ xX]\\]( |$)", item, G_REGEX_RAW, 0);
        const char *words = g_strchug(item + (has_box ? strlen("[ ]") : 0));
        if (*words && level)
            g_string_append_printf(headed, "- %s\n", words);
        if (*words && has_box)
            g_string_append_printf(boxed, "- %s\n", words);
    }
    cmark_iter_free(walk);
    cmark_node_free(document);
    g_string_append(out, headed->len ? headed->str : boxed->str);
}

const char *rfsm_orders_from_issue(RfsmPool *pool, const char *url, const char **title,
                                   RfsmError **err)
{
    int64_t number = 0;
    g_autofree char *address = g_strstrip(g_strndup(url, strcspn(url, "?#")));
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    RfsmForge *forge =
        policy ? rfsm_forge_locate_issue(pool, policy->forges, address, &number, err) : NULL;
    g_autoptr(cJSON) issue = forge ? rfsm_forge_issue(forge, number, err) : NULL;
    if (!issue)
        return NULL;

    g_autoptr(cJSON) front = cJSON_CreateObject();
    rfsm_json_put_text(front, "source_id", address);
    g_autofree char *matter = rfsm_yaml_print(front);
    g_autofree char *text = g_strchomp(g_strdup(rfsm_json_text(issue, "text")));
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    *title = rfsm_pool_text(pool, rfsm_text_line(rfsm_json_text(issue, "title"), 240));

    /* As a quotation, the issue's own headings and fences cannot reshape the order. */
    GString *order = g_string_new(NULL);
    g_string_append_printf(order, "---\n%s---\n# %s\n\n", matter, *title);
    RFSM_EACH (line, lines)
        g_string_append_printf(order, ">%s%s\n", *line ? " " : "", line);
    g_string_append(order, "\n## Acceptance\n\n");
    append_criteria(order, text, lines);
    return rfsm_pool_text(pool, g_string_free(order, false));
}

const RfsmOrder *rfsm_orders_read(RfsmPool *pool, const char *text, RfsmError **err)
{
    const RfsmParsedOrder *parsed = rfsm_order_parse(pool, text, "the order", err);
    return parsed ? &parsed->order : NULL;
}

const char *rfsm_orders_from_input(RfsmPool *pool, RfsmError **err)
{
    /* One byte past the limit is enough to refuse it. */
    g_autofree char *bytes = g_malloc(RFSM_ORDER_MAX_BYTES + 1);
    size_t length = fread(bytes, 1, RFSM_ORDER_MAX_BYTES + 1, stdin);
    if (ferror(stdin))
        return RFSM_NULL(rfsm_fail_errno(err, "cannot read standard input"));
    if (!length || length > RFSM_ORDER_MAX_BYTES)
        return RFSM_NULL(rfsm_fail(err, length ? RFSM_ERROR_LIMIT : RFSM_ERROR_USAGE, NULL,
                                   "standard input must hold an order of at most %d bytes",
                                   RFSM_ORDER_MAX_BYTES));
    return rfsm_pool_text(pool, rfsm_file_decode(bytes, length, "standard input", err));
}

RfsmPlan *rfsm_orders_seal(RfsmPool *pool, const RfsmRequest *request, RfsmError **err)
{
    RfsmRequest whole = *request;
    whole.find_base = rfsm_family_base;
    RfsmPlan *plan = rfsm_plan_seal(pool, &whole, rfsm_catalog, err);
    return plan && rfsm_gates_admit_base(plan, err) ? plan : NULL;
}

RfsmTrustRequests rfsm_orders_trust(RfsmPool *pool, const char *base,
                                    bool (*agree)(RfsmTrustRequests requests), RfsmError **err)
{
    RfsmBasis *basis = rfsm_basis_open(pool, NULL, err);
    if (!basis)
        return NULL;
    g_autofree char *head = rfsm_project_resolve(basis->project, NULL, NULL, NULL);
    const RfsmRules *rules =
        head || base ? rfsm_rules_at(pool, basis, base, err) : rfsm_rules_read(pool, basis, err);
    RfsmTrustRequests requests = rules ? rfsm_trust_requests(pool, basis->project, rules) : NULL;
    if (!rules || (agree(requests) && !rfsm_trust_grant(basis->project, requests, err)))
        return NULL;
    return requests ? rfsm_trust_requests(pool, basis->project, rules) : RFSM_EMPTY;
}

char *rfsm_orders_distrust(RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmBasis *basis = rfsm_basis_open(pool, NULL, err);
    return basis && rfsm_trust_revoke(basis->project, err) ? g_strdup(basis->project->root) : NULL;
}
