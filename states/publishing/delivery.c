#include "states/publishing/delivery.h"

#include "adapters/forge/closing.h"
#include "engine/base/markdown.h"
#include "engine/base/text.h"

enum { MAX_TITLE = 240, MAX_LINE = 600, MAX_ITEMS = 15, MAX_DESCRIPTION = 24000 };

/* One line of inline code. There an agent's words cannot mention anyone, be markup, or start a
 * line as a command to the forge. */
static void append_code(GString *out, const char *text)
{
    g_autofree char *line = rfsm_text_line(text, MAX_LINE);
    rfsm_markdown_code(out, line);
}

static void append_item(GString *out, const char *lead, const char *text)
{
    append_code(g_string_append(out, lead), text);
    g_string_append_c(out, '\n');
}

static void append_list(GString *out, const char *title, RfsmTexts lines)
{
    size_t count = RFSM_COUNT(lines);
    if (count)
        g_string_append_printf(out, "\n### %s\n\n", title);
    for (size_t i = 0; i < MIN(count, MAX_ITEMS); i++)
        append_item(out, "- ", lines[i]);
    if (count > MAX_ITEMS)
        g_string_append(out, "- The rest are only in the run's result.\n");
}

static void append_criteria(RfsmPool *pool, GString *out, const RfsmRecord *record,
                            const char *tree)
{
    g_string_append(out, "### Acceptance criteria\n\n");
    RFSM_EACH (criterion, record->plan->order.criteria) {
        const char *id = criterion->id;
        if (out->len > MAX_DESCRIPTION) {
            g_string_append_printf(out, "- From %s on, they are only in the run's result.\n", id);
            return;
        }
        g_autofree char *text = rfsm_text_line(criterion->text, MAX_LINE);
        g_string_append_printf(out, "- **%s** %s\n", id, text);
        size_t before = out->len;
        RFSM_EACH (verdict, record->verdicts) {
            RFSM_EACH (judged, verdict->criteria) {
                if (!rfsm_same(verdict->tree, tree) || verdict->recalled ||
                    !rfsm_same(judged->id, id))
                    continue;
                g_string_append_printf(out, "  - %s: ", rfsm_decision_names[judged->decision]);
                append_item(out, "", judged->evidence);
                if (judged->tests)
                    append_item(out, "  - backed by ", rfsm_words_of_backing(pool, judged));
            }
        }
        if (out->len == before)
            g_string_append(out, "  - not reviewed\n");
    }
}

static void append_tests(RfsmPool *pool, GString *out, const RfsmRecord *record, const char *tree)
{
    g_string_append(out, "\n### Tests\n\n");
    size_t before = out->len;
    RFSM_EACH (command, record->commands) {
        if (out->len >= before + MAX_DESCRIPTION / 2)
            break;
        if (command->purpose != RFSM_PURPOSE_TEST || !rfsm_same(command->tree, tree) ||
            rfsm_record_is_detour(record, command))
            continue;
        g_string_append(out, command->ok         ? "- passed: "
                             : command->required ? "- failed: "
                                                 : "- failed, not required: ");
        append_item(out, "", command->run);
        if (command->tests)
            append_item(out, "  - ", rfsm_words_of_tally(pool, command->tests));
    }
    if (out->len == before)
        g_string_append(out, "No tests ran.\n");
}

char *rfsm_delivery_describe(const RfsmRecord *record, const char *tree, bool all_findings)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *source = record->plan->order.source_id;
    if (source) {
        g_autofree char *line = rfsm_text_line(source, MAX_LINE);
        g_string_append_printf(out, "Source: %s\n\n", line);
    }
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    append_criteria(pool, out, record, tree);
    append_list(out, "Serious findings", rfsm_words_of_findings(pool, record->current.serious));
    const RfsmFinding *const *lesser = NULL;
    RFSM_EACH (verdict, all_findings ? record->current.verdicts : NULL)
        RFSM_EXTEND(pool, lesser,
                    verdict->findings +
                        MIN((size_t)verdict->serious, RFSM_COUNT(verdict->findings)));
    append_list(out, "Other findings", rfsm_words_of_findings(pool, lesser));
    if (RFSM_OR(record->gates.confirmed, false))
        g_string_append(out, "\nA person confirmed what the review left open.\n");
    append_tests(pool, out, record, tree);
    append_list(out, "Tests that did not simply pass",
                rfsm_words_of_tests(pool, record->current.tested, false));
    g_string_append_printf(out, "\nMade by rfsm, run `%s`, tree `%s`.", record->run, tree);
    g_autofree char *masked = rfsm_secrets_mask(out->str, out->len);
    return rfsm_closing_disarm(masked, true);
}

RfsmDelivery *rfsm_delivery_of(RfsmPool *pool, const RfsmRecord *record, RfsmError **err)
{
    const RfsmPlan *plan = record->plan;
    if (plan->delivery)
        return RFSM_COPY(pool, RfsmDelivery, plan->delivery);

    const RfsmDeliveryNote *note = record->delivery;
    if (!rfsm_plan_stands_alone(plan, err))
        return NULL;
    if (!record->delivered || !note) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL,
                  "run %s has not delivered, so it cannot be published", record->run);
        return RFSM_NULL(rfsm_error_hint(err, "see why: rfsm status %s", record->run));
    }
    if (!note->commit || !note->branch)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_REFUSED, "commit and push the change yourself",
                                   "run %s delivered in place, and made no commit to publish",
                                   record->run));
    g_autofree char *whole =
        g_strconcat(rfsm_or(plan->merge_request.title_prefix, ""), plan->order.title, NULL);
    g_autofree char *title = rfsm_text_line(whole, MAX_TITLE);
    RfsmDelivery delivery = {
        .run = record->run,
        .commit = note->commit,
        .tree = note->tree,
        .branch = note->branch,
        .gates = record->gates,
        .title = rfsm_pool_text(pool, rfsm_closing_disarm(title, false)),
        .description = rfsm_pool_text(pool, rfsm_delivery_describe(record, note->tree, false)),
        .remote = plan->merge_request.remote,
        .target = plan->merge_request.target_branch,
    };
    rfsm_delivery_follow(&delivery, plan->revision ? plan->revision->published : NULL);
    rfsm_delivery_follow(&delivery, record->publication);
    return RFSM_COPY(pool, RfsmDelivery, &delivery);
}

void rfsm_delivery_follow(RfsmDelivery *delivery, const RfsmPublicationNote *publication)
{
    if (!publication)
        return;
    delivery->remote = publication->remote;
    delivery->remote_branch = publication->branch;
    delivery->target = publication->target;
}
