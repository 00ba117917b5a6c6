/* It can be repeated after a crash: the second time, it finds its own comment. */

#include <string.h>

#include "engine/base/markdown.h"
#include "engine/base/text.h"
#include "engine/workflow/fact.h"
#include "states/plan/policy.h"
#include "states/publishing/delivery.h"
#include "states/publishing/outgoing.h"

enum { MAX_TEXT = 60000 }; /* GitHub takes 65,536 characters */

typedef struct Place {
    RfsmForge *forge; /* NULL if there is nowhere to post */
    RfsmThread thread;
    const char *url;
} Place;

static bool find_by_source(RfsmCall *call, Place *place, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    place->url = rfsm_call_plan(call)->order.source_id;
    if (policy && place->url)
        place->forge =
            rfsm_forge_locate_thread(pool, policy->forges, place->url, &place->thread, NULL);
    return policy != NULL;
}

static bool find_by_branch(RfsmCall *call, const char *ref, Place *place, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autoptr(RfsmError) cause = NULL;
    const RfsmUpstream *remote =
        rfsm_upstream_of_plan(pool, plan, plan->merge_request.remote, &cause);
    if (!remote || !remote->forge)
        return remote || cause->code == RFSM_ERROR_NOT_FOUND || rfsm_error_pass(err, &cause);
    const char *prefix = rfsm_pool_printf(pool, "%s/", remote->name);
    cJSON *request = NULL;
    if (!rfsm_forge_find_request(remote->forge,
                                 ref + (g_str_has_prefix(ref, prefix) ? strlen(prefix) : 0), NULL,
                                 &request, err))
        return false;
    if (rfsm_pool_json(pool, request))
        *place = (Place){remote->forge,
                         {true, rfsm_json_int(request, "number", 0)},
                         rfsm_json_text(request, "url")};
    return true;
}

/* The request that the run has published to, else the order's source, else that of --change. */
static bool find_place(RfsmCall *call, Place *place, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const RfsmPublicationNote *published = rfsm_call_record(call)->publication;
    if (!published && plan->revision)
        published = plan->revision->published;
    if (place->thread.request && published && published->number.known) {
        place->thread.number = published->number.value;
        place->url = published->url;
        return rfsm_upstream_forge(rfsm_call_pool(call), published->push_url, &place->forge, err);
    }
    if (!find_by_source(call, place, err))
        return false;
    return place->forge || !place->thread.request || !plan->change || !plan->change->ref ||
           find_by_branch(call, plan->change->ref, place, err);
}

static char *summarise(const RfsmRecord *record)
{
    if (!record->candidate)
        return g_strdup("Nothing was changed.");
    const RfsmGivenChange *change = record->rounds ? NULL : record->plan->change;
    g_autofree char *lead =
        change ? g_strdup_printf("This is of commit %s.\n\n", change->commit) : g_strdup("");
    g_autofree char *rest = rfsm_delivery_describe(record, record->candidate->tree, true);
    return g_strconcat(lead, rest, NULL);
}

/* As code, an agent's words cannot mention anyone, be markup, or be a command to the forge. */
static char *quote(const char *text)
{
    GString *out = g_string_new(NULL);
    if (strchr(text, '\n'))
        rfsm_markdown_block(g_string_append(out, "\n\n"), text);
    else
        rfsm_markdown_code(out, text);
    return g_string_free(out, false);
}

static const char *template_of(const RfsmCall *call)
{
    return rfsm_json_text_or(rfsm_call_params(call), "text", "{{summary}}");
}

static char *show(const char *name, void *call, RfsmError **err G_GNUC_UNUSED)
{
    if (g_str_equal(name, "summary"))
        return summarise(rfsm_call_record(call));
    g_auto(GStrv) names = rfsm_text_placeholders(template_of(call));
    g_autofree char *raw = g_str_equal(name, "title")
                               ? g_strdup(rfsm_call_plan(call)->order.title)
                               : rfsm_fact_text(rfsm_json_get(rfsm_call_facts(call), name));
    g_autofree char *cut = rfsm_text_excerpt(raw, -1, MAX_TEXT / g_strv_length(names));
    return *cut ? quote(cut) : g_strdup("(none)");
}

static const char *compose(RfsmCall *call)
{
    g_autofree char *text = rfsm_text_fill_by(template_of(call), show, call, NULL);
    return g_strstrip(rfsm_pool_text(rfsm_call_pool(call), rfsm_secrets_mask(text, -1)));
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    Place place = {.thread.request = !rfsm_json_is(rfsm_call_params(call), "on", "issue")};
    RfsmAnswered answer = {0};
    if (!find_place(call, &place, err))
        return rfsm_outgoing_setback(call, err);
    if (place.forge) {
        const char *text = compose(call);
        const RfsmQuestion question = {
            "Post this comment?",
            .items = RFSM_STRINGS(rfsm_pool_printf(pool, "On %s", place.url), text),
            rfsm_call_run(call), rfsm_call_key(call)};
        RfsmEnding ending = rfsm_call_decide(call, "comment", NULL, &question, &answer, err);
        if (ending != RFSM_REPORTED)
            return ending;
        if (answer.granted && !RFSM_CALL_NOTES(call, RfsmForgeNote) &&
            !(rfsm_forge_post(place.forge, place.thread, rfsm_call_name(call), text, err) &&
              RFSM_CALL_NOTE(call, RfsmForgeNote, &(RfsmForgeNote){.url = place.url}, err)))
            return rfsm_outgoing_setback(call, err);
    } else if (!rfsm_call_notice(call, err, "No comment was posted: %s on a forge of your policy.",
                                 place.thread.request
                                     ? "neither the run, nor the order's `source_id`, nor the "
                                       "branch of --change has a merge request"
                                     : "the order's `source_id` is not the address of an issue")) {
        return RFSM_FAILED;
    }
    rfsm_call_report_answer(call, facts);
    return RFSM_REPORTED;
}

static bool adapt(const cJSON *params, RfsmShape *shape G_GNUC_UNUSED, RfsmError **err)
{
    const char *text = rfsm_json_text_or(params, "text", "");
    if (g_regex_match_simple("^\\s*/", text, G_REGEX_MULTILINE, 0))
        return rfsm_fail(err, RFSM_ERROR_INVALID, "begin it otherwise",
                         "a line of `text` starts with '/', which a forge may take for a command");
    return !strstr(text, "{{") || !(strstr(text, "```") || strstr(text, "~~~")) ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "leave it out: what is filled in gets its own",
                     "`text` has both a placeholder and a fence");
}

const RfsmAction rfsm_action_comment = {
    .name = "comment",
    .summary =
        "Show a person a text and, on their word, post it on the forge, in the place of this "
        "step's earlier comment.",
    .prefix = "comment",
    .nameable = true,
    .params =
        RFSM_FIELDS({"text", RFSM_TYPE_TEXT,
                     "Markdown, with {{facts}}, {{title}} and {{summary}}. By default the last."},
                    {"on", RFSM_TYPE_ENUM, "The merge request, by default, or the order's source.",
                     .values = RFSM_STRINGS("request", "issue")}),
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "It is posted."},
                         RFSM_ANSWER_FACTS("The person said yes.")),
    .shape = {.alone = true, .evidence = true},
    .placeholders = RFSM_STRINGS("title", "summary"),
    .template = "text",
    .adapt = adapt,
    .traits = RFSM_TRAIT_USES_REMOTE | RFSM_TRAIT_COMMENTS,
    .run = run,
    .derive = rfsm_outgoing_derive_forged,
};
