/* Every part of this can be repeated after a crash: the push names a commit, and a merge request is
 * looked for before it is opened. */

#include <string.h>

#include "states/publishing/delivery.h"
#include "states/publishing/outgoing.h"
#include "states/record/traits.h"

static RfsmProposal proposal_of(const cJSON *preview)
{
    return (RfsmProposal){.branch = rfsm_json_text(preview, "branch"),
                          .target = rfsm_json_text(preview, "target"),
                          .title = rfsm_json_text(preview, "request.title"),
                          .description = rfsm_json_text(preview, "request.description"),
                          .draft = rfsm_json_true(preview, "request.draft")};
}

/* Before the branch, whose CI will look for it. */
static bool push_attestation(RfsmCall *call, const RfsmOutgoing *outgoing, RfsmError **err)
{
    g_autofree char *ref =
        g_strconcat("refs/rfsm/attestations/", rfsm_json_text(outgoing->preview, "commit"), NULL);
    if (!rfsm_json_true(outgoing->preview, "attest") || g_hash_table_contains(outgoing->refs, ref))
        return true;
    const char *inherited = rfsm_json_text(rfsm_call_plan(call), "delivery.attestation");
    g_autofree char *commit =
        inherited ? g_strdup(inherited) : rfsm_delivery_attest(rfsm_call_history(call), err);
    g_autofree char *said =
        commit ? rfsm_upstream_push(outgoing->remote, commit, ref, NULL, err) : NULL;
    return said != NULL;
}

/* Gives what the remote said. */
static char *push_branch(const RfsmOutgoing *outgoing, RfsmError **err)
{
    RfsmProposal proposal = proposal_of(outgoing->preview);
    g_autofree char *ref = g_strconcat("refs/heads/", proposal.branch, NULL);
    /* On a later push they would undo what people have edited, or follow a closed request with a
     * second one. */
    bool with_options = rfsm_json_is(outgoing->preview, "request.way", "push_options") &&
                        !g_hash_table_contains(outgoing->refs, ref);
    g_auto(GStrv) options =
        with_options ? rfsm_forge_push_options(outgoing->remote->forge, &proposal) : NULL;
    return rfsm_upstream_push(outgoing->remote, rfsm_json_text(outgoing->preview, "commit"), ref,
                              (const char *const *)options, err);
}

/* Puts the request's `url` and `number` into `note`, or tells the person why there is none. */
static bool propose(RfsmCall *call, const RfsmOutgoing *outgoing, const char *said, cJSON *note,
                    RfsmError **err)
{
    const cJSON *preview = outgoing->preview;
    RfsmForge *forge = outgoing->remote->forge;
    if (!rfsm_json_text(preview, "request.way"))
        return rfsm_call_notice(call, err,
                                "The branch is pushed, but no merge request was opened: %s.",
                                rfsm_json_text(preview, "request.obstacle"));

    if (rfsm_json_is(preview, "request.way", "push_options")) {
        g_autofree char *url = rfsm_forge_pushed_request(forge, said);
        if (!url)
            return rfsm_call_notice(call, err,
                                    "The branch is pushed, but the forge named no merge request: "
                                    "look for it there.");
        rfsm_json_put_text(note, "url", url);
        rfsm_json_put_int(note, "number", g_ascii_strtoll(strrchr(url, '/') + 1, NULL, 10));
        return true;
    }

    RfsmProposal proposal = proposal_of(preview);
    g_autoptr(cJSON) request = rfsm_forge_propose(forge, &proposal, err);
    if (!request)
        return rfsm_error_prefix(err, "the branch is pushed, but its merge request is not done: ");
    rfsm_json_put_copy(note, "url", rfsm_json_get(request, "url"));
    rfsm_json_put_copy(note, "number", rfsm_json_get(request, "number"));
    return rfsm_json_is(request, "state", "open") ||
           rfsm_call_notice(call, err,
                            "The branch's merge request is %s, and no second was opened.",
                            rfsm_json_text(request, "state"));
}

static bool send_out(RfsmCall *call, const RfsmOutgoing *outgoing, RfsmError **err)
{
    rfsm_call_progress(call, "pushing to %s", outgoing->remote->url);
    g_autofree char *said =
        push_attestation(call, outgoing, err) ? push_branch(outgoing, err) : NULL;
    if (!said)
        return false;

    cJSON *note = cJSON_CreateObject();
    static const char *const keys[] = {"commit", "branch", "remote", "push_url", "target"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        rfsm_json_put_copy(note, keys[i], rfsm_json_get(outgoing->preview, keys[i]));
    rfsm_json_put_text(note, "url", NULL);
    /* The push has happened, whatever becomes of the request. */
    bool proposed = propose(call, outgoing, said, note, err);
    return rfsm_call_note(call, "publication", note, err) && proposed;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmOutgoing) outgoing = rfsm_outgoing_of_call(call, &cause);
    if (!outgoing)
        return rfsm_outgoing_setback(call, &cause, err);

    const cJSON *decision = rfsm_call_latest(call, "authorization", RFSM_SPAN_RUN);
    bool same = rfsm_json_true(decision, "granted") &&
                rfsm_json_is(decision, "digest", rfsm_json_text(outgoing->preview, "digest"));
    bool done = same ? send_out(call, outgoing, &cause)
                     : rfsm_call_notice(call, &cause,
                                        "Nothing was pushed: what would go out, or where to, has "
                                        "changed since it was authorized.");
    if (!done)
        return rfsm_outgoing_setback(call, &cause, err);
    rfsm_json_put_bool(facts, "ok", same);
    return RFSM_REPORTED;
}

const RfsmAction rfsm_action_publish = {
    .name = "publish",
    .summary = "Check the authorized digest again, push that commit, and open its merge request.",
    .prefix = "publish",
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "Nothing had changed, and the commit was pushed."}),
    .shape = {.alone = true, .evidence = true},
    .traits = RFSM_TRAIT_USES_REMOTE | RFSM_TRAIT_PUSHES,
    .run = run,
};
