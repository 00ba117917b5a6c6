#include "states/publishing/delivery.h"

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/markdown.h"
#include "engine/base/text.h"
#include "states/publishing/attestation.h"

enum { MAX_TITLE = 240, MAX_LINE = 600, MAX_DESCRIPTION = 24000 };

/* One line of inline code. There an agent's words cannot mention anyone, be markup, or start a
 * line as a command to the forge. */
static void append_code(GString *out, const char *text)
{
    g_autofree char *line = rfsm_text_line(text, MAX_LINE);
    rfsm_markdown_code(out, line);
}

static void append_criteria(GString *out, const RfsmHistory *history, const char *tree)
{
    g_autoptr(GPtrArray) verdicts = rfsm_history_notes(history, "verdict", NULL);
    g_string_append(out, "### Acceptance criteria\n\n");
    RFSM_JSON_EACH (criterion, rfsm_json_get(history->plan, "order.criteria")) {
        const char *id = rfsm_json_text_or(criterion, "id", "");
        if (out->len > MAX_DESCRIPTION) {
            g_string_append_printf(out, "- From %s on, they are only in the run's result.\n", id);
            return;
        }
        g_autofree char *text = rfsm_text_line(rfsm_json_text(criterion, "text"), MAX_LINE);
        g_string_append_printf(out, "- **%s** %s\n", id, text);
        size_t before = out->len;
        for (guint i = 0; i < verdicts->len; i++) {
            const cJSON *verdict = verdicts->pdata[i];
            RFSM_JSON_EACH (judged, rfsm_json_get(verdict, "criteria")) {
                if (!rfsm_json_is(verdict, "tree", tree) || !rfsm_json_is(judged, "id", id))
                    continue;
                g_string_append_printf(out, "  - %s: ", rfsm_json_text_or(judged, "decision", ""));
                append_code(out, rfsm_json_text(judged, "evidence"));
                g_string_append_c(out, '\n');
            }
        }
        if (out->len == before)
            g_string_append(out, "  - not reviewed\n");
    }
}

static void append_tests(GString *out, const RfsmHistory *history, const char *tree)
{
    g_autoptr(GPtrArray) commands = rfsm_history_notes(history, "command", NULL);
    g_string_append(out, "\n### Tests\n\n");
    size_t before = out->len;
    for (guint i = 0; i < commands->len && out->len < before + MAX_DESCRIPTION / 2; i++) {
        const cJSON *command = commands->pdata[i];
        if (!rfsm_json_is(command, "purpose", "test") || !rfsm_json_is(command, "tree", tree))
            continue;
        g_string_append(out, rfsm_json_true(command, "ok")         ? "- passed: "
                             : rfsm_json_true(command, "required") ? "- failed: "
                                                                   : "- failed, not required: ");
        append_code(out, rfsm_json_text(command, "run"));
        g_string_append_c(out, '\n');
    }
    if (out->len == before)
        g_string_append(out, "No tests ran.\n");
}

static char *describe(const RfsmHistory *history, const char *tree, const cJSON *facts)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *source = rfsm_json_text(history->plan, "order.source_id");
    if (source) {
        g_autofree char *line = rfsm_text_line(source, MAX_LINE);
        g_string_append_printf(out, "Source: %s\n\n", line);
    }
    append_criteria(out, history, tree);
    if (rfsm_json_true(facts, "confirm.granted"))
        g_string_append(out, "\nA person confirmed what the review left open.\n");
    append_tests(out, history, tree);
    g_string_append_printf(out, "\nMade by rfsm, run `%s`, tree `%s`.", history->run, tree);
    return rfsm_secrets_mask(out->str, out->len);
}

/* The facts that the delivery rests on. */
static cJSON *gates_of(const cJSON *facts)
{
    static const char *const names[] = {"change.complete",  "change.secrets", "change.out_of_scope",
                                        "change.protected", "tests.status",   "review.status",
                                        "confirm.granted"};
    cJSON *gates = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (rfsm_json_get(facts, names[i]))
            rfsm_json_put_copy(gates, names[i], rfsm_json_get(facts, names[i]));
    return gates;
}

cJSON *rfsm_delivery_of(const RfsmHistory *history, RfsmError **err)
{
    const cJSON *plan = history->plan;
    if (rfsm_json_get(plan, "delivery"))
        return rfsm_json_copy(rfsm_json_get(plan, "delivery"));

    g_autoptr(cJSON) facts = rfsm_machine_facts(history->machine);
    const cJSON *delivery = rfsm_history_latest(history, "delivery");
    const char *tree = rfsm_json_text(delivery, "tree");
    if (!rfsm_json_true(facts, "deliver.ok") || !tree) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL,
                  "run %s has not delivered, so it cannot be published", history->run);
        rfsm_error_hint(err, "see why: rfsm status %s", history->run);
        return NULL;
    }
    if (!rfsm_json_text(delivery, "commit") || !rfsm_json_text(delivery, "branch")) {
        rfsm_fail(err, RFSM_ERROR_REFUSED, "commit and push the change yourself",
                  "run %s delivered in place, and made no commit to publish", history->run);
        return NULL;
    }
    g_autofree char *whole = g_strconcat(rfsm_json_text_or(plan, "merge_request.title_prefix", ""),
                                         rfsm_json_text_or(plan, "order.title", ""), NULL);
    g_autofree char *title = rfsm_text_line(whole, MAX_TITLE);
    g_autofree char *description = describe(history, tree, facts);

    cJSON *delivered = cJSON_CreateObject();
    rfsm_json_put_text(delivered, "run", history->run);
    rfsm_json_put_text(delivered, "commit", rfsm_json_text(delivery, "commit"));
    rfsm_json_put_text(delivered, "tree", tree);
    rfsm_json_put_text(delivered, "branch", rfsm_json_text(delivery, "branch"));
    rfsm_json_put(delivered, "gates", gates_of(facts));
    rfsm_json_put_text(delivered, "title", title);
    rfsm_json_put_text(delivered, "description", description);
    rfsm_json_put_text(delivered, "remote", rfsm_json_text(plan, "merge_request.remote"));
    rfsm_json_put_text(delivered, "target", rfsm_json_text(plan, "merge_request.target_branch"));
    rfsm_delivery_follow(delivered, rfsm_json_get(plan, "revision.published"));
    rfsm_delivery_follow(delivered, rfsm_history_latest(history, "publication"));
    return delivered;
}

char *rfsm_delivery_attest(const RfsmHistory *history, RfsmError **err)
{
    g_autoptr(cJSON) envelope = rfsm_attest(history, NULL, err);
    if (!envelope)
        return NULL;
    g_autofree char *text = rfsm_json_canonical(envelope);
    g_autoptr(GString) input = g_string_new(text);
    RfsmGit git = {.folder = rfsm_json_text(history->plan, "project.root"),
                   .config = RFSM_STRINGS("user.name=rfsm", "user.email=rfsm@localhost"),
                   .input = input};
    g_autofree char *blob = rfsm_git_text(&git, RFSM_STRINGS("hash-object", "-w", "--stdin"), err);
    if (!blob)
        return NULL;
    g_string_printf(input, "100644 blob %s\tattestation.json\n", blob);
    g_autofree char *tree = rfsm_git_text(&git, RFSM_STRINGS("mktree"), err);
    g_string_printf(input, "Attest run %s\n", history->run);
    return tree ? rfsm_git_text(&git, RFSM_STRINGS("commit-tree", tree), err) : NULL;
}

void rfsm_delivery_follow(cJSON *delivered, const cJSON *publication)
{
    if (!publication)
        return;
    rfsm_json_put_text(delivered, "remote", rfsm_json_text(publication, "remote"));
    rfsm_json_put_text(delivered, "remote_branch", rfsm_json_text(publication, "branch"));
    rfsm_json_put_text(delivered, "target", rfsm_json_text(publication, "target"));
}
