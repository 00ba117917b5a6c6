/* Every part of this can be repeated after a crash: the push names a commit, and a merge request is
 * looked for before it is opened. */

#include <string.h>

#include "states/publishing/attestation.h"
#include "states/publishing/outgoing.h"
#include "states/record/trail.h"

static RfsmProposal proposal_of(const RfsmOutgoingNote *preview)
{
    const RfsmOutgoingRequest *request = &preview->request;
    return (RfsmProposal){preview->branch,      preview->target, request->title,
                          request->description, request->draft,  request->closes};
}

/* Before the branch, whose CI will look for it. */
static bool push_attestation(RfsmCall *call, const RfsmOutgoing *outgoing, RfsmError **err)
{
    g_autofree char *ref = g_strconcat(RFSM_ATTESTATION_REFS, outgoing->preview->commit, NULL);
    if (!outgoing->preview->attest || g_hash_table_contains(outgoing->refs, ref))
        return true;
    const RfsmDelivery *delivery = rfsm_call_plan(call)->delivery;
    const char *inherited = delivery ? delivery->attestation : NULL;
    g_autofree char *commit =
        inherited ? g_strdup(inherited) : rfsm_attestation_store(rfsm_call_record(call), err);
    return commit && rfsm_upstream_push(outgoing->remote, commit, ref, NULL, err);
}

/* Gives what the remote said. */
static const char *push_branch(const RfsmOutgoing *outgoing, RfsmError **err)
{
    RfsmProposal proposal = proposal_of(outgoing->preview);
    g_autofree char *ref = g_strconcat("refs/heads/", proposal.branch, NULL);
    /* On a later push they would undo what people have edited, or follow a closed request with a
     * second one. */
    bool with_options = rfsm_same(outgoing->preview->request.way, "push_options") &&
                        !g_hash_table_contains(outgoing->refs, ref);
    g_auto(GStrv) options =
        with_options ? rfsm_forge_push_options(outgoing->remote->forge, &proposal) : NULL;
    return rfsm_upstream_push(outgoing->remote, outgoing->preview->commit, ref, (RfsmTexts)options,
                              err);
}

/* Puts the request's `url` and `number` into `note`, or tells the person why there is none. */
static bool propose(RfsmCall *call, const RfsmOutgoing *outgoing, const char *said,
                    RfsmPublicationNote *note, RfsmError **err)
{
    const RfsmOutgoingNote *preview = outgoing->preview;
    RfsmForge *forge = outgoing->remote->forge;
    if (!preview->request.way)
        return rfsm_call_notice(call, err,
                                "The branch is pushed, but no merge request was opened: %s.",
                                preview->request.obstacle);

    if (rfsm_same(preview->request.way, "push_options")) {
        note->url = rfsm_pool_text(rfsm_call_pool(call), rfsm_forge_pushed_request(forge, said));
        if (!note->url)
            return rfsm_call_notice(call, err,
                                    "The branch is pushed, but the forge named no merge request: "
                                    "look for it there.");
        note->number = (RfsmMaybeInt){true, g_ascii_strtoll(strrchr(note->url, '/') + 1, NULL, 10)};
        return true;
    }

    RfsmProposal proposal = proposal_of(preview);
    const cJSON *request =
        rfsm_pool_json(rfsm_call_pool(call), rfsm_forge_propose(forge, &proposal, err));
    if (!request)
        return rfsm_error_prefix(err, "the branch is pushed, but its merge request is not done: ");
    note->url = rfsm_json_text(request, "url");
    note->number = (RfsmMaybeInt){true, rfsm_json_int(request, "number", 0)};
    const char *state = rfsm_json_text(request, "state");
    return rfsm_same(state, "open") ||
           rfsm_call_notice(call, err,
                            "The branch's merge request is %s, and no second was opened.", state);
}

static bool send_out(RfsmCall *call, const RfsmOutgoing *outgoing, RfsmError **err)
{
    rfsm_call_progress(call, "pushing to %s", outgoing->remote->url);
    /* A push would bring back the branch that the merge has deleted. */
    const char *said = outgoing->done                          ? ""
                       : push_attestation(call, outgoing, err) ? push_branch(outgoing, err)
                                                               : NULL;
    if (!said)
        return false;

    const RfsmOutgoingNote *sent = outgoing->preview;
    RfsmPublicationNote note = {.commit = sent->commit,
                                .branch = sent->branch,
                                .remote = sent->remote,
                                .push_url = sent->push_url,
                                .target = sent->target};
    /* The push has happened, whatever becomes of the request. */
    bool proposed = propose(call, outgoing, said, &note, err);
    return RFSM_CALL_NOTE(call, RfsmPublicationNote, &note, err) && proposed;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmOutgoing *outgoing = rfsm_outgoing_of_call(call, err);
    if (!outgoing)
        return rfsm_outgoing_setback(call, err);

    const RfsmAuthorizationNote *decision = rfsm_call_record(call)->authorization;
    bool same =
        decision && decision->granted && g_str_equal(decision->digest, outgoing->preview->digest);
    bool done = same ? send_out(call, outgoing, err)
                     : rfsm_call_notice(call, err,
                                        "Nothing was pushed: what would go out, or where to, has "
                                        "changed since it was authorized.");
    if (!done)
        return rfsm_outgoing_setback(call, err);
    rfsm_json_put_bool(facts, "ok", same);
    return RFSM_REPORTED;
}

/* A note alone does not make it true: it may be of a try before the preview changed. */
static void derive(const RfsmTrail *trail, cJSON *facts)
{
    if (!RFSM_TRAIL_LAST(trail, RfsmPublicationNote))
        rfsm_json_put_bool(facts, "ok", false);
}

const RfsmAction rfsm_action_publish = {
    .name = "publish",
    .summary = "Check the authorized digest again, push that commit, and open its merge request.",
    .prefix = "publish",
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "Nothing had changed, and the commit was pushed."}),
    .shape = {.alone = true, .evidence = true},
    .traits = RFSM_TRAIT_USES_REMOTE | RFSM_TRAIT_PUSHES,
    .run = run,
    .derive = derive,
};
