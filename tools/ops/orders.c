#include "tools/ops/orders.h"

#include <string.h>

#include "adapters/forge/forge.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/actions/catalog.h"
#include "states/plan/order.h"
#include "states/plan/rules.h"
#include "states/workspace/gates.h"
#include "tools/ops/family.h"

const char *rfsm_orders_from_issue(RfsmPool *pool, const char *url, const char **title,
                                   RfsmError **err)
{
    RfsmThread thread = {.request = true};
    g_autofree char *address = g_strstrip(g_strndup(url, strcspn(url, "?#")));
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    if (!policy)
        return NULL;
    RfsmForge *forge = rfsm_forge_locate_thread(pool, policy->forges, address, &thread, NULL);
    thread.request = forge != NULL;
    forge = forge ? forge : rfsm_forge_locate_thread(pool, policy->forges, address, &thread, err);
    g_autoptr(cJSON) issue = forge ? rfsm_forge_issue(forge, thread, err) : NULL;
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
    RFSM_EACH (criterion, rfsm_order_find_criteria(pool, text))
        rfsm_text_indent(order, "- ", "  ", criterion);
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
    basis->asking = true;
    g_autofree char *head = rfsm_project_resolve(basis->project, NULL, NULL, NULL);
    /* Shared rules are read once their address is trusted, and may then ask for more. */
    for (;;) {
        const RfsmRules *rules = head || base ? rfsm_rules_at(pool, basis, base, err)
                                              : rfsm_rules_read(pool, basis, err);
        if (!rules)
            return NULL;
        RfsmTrustRequests requests = rfsm_trust_requests(pool, basis->project, rules);
        if (!agree(requests))
            return requests;
        if (!rfsm_trust_grant(basis->project, requests, err))
            return NULL;
        if (!rules->include || rules->shared)
            return rfsm_trust_requests(pool, basis->project, rules);
    }
}

char *rfsm_orders_distrust(RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmBasis *basis = rfsm_basis_open(pool, NULL, err);
    return basis && rfsm_trust_revoke(basis->project, err) ? g_strdup(basis->project->root) : NULL;
}
