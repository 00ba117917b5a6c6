#include "tools/ops/publish.h"

#include <string.h>

#include "states/actions/catalog.h"
#include "states/plan/policy.h"
#include "states/publishing/attestation.h"
#include "states/publishing/delivery.h"
#include "states/publishing/outgoing.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

enum { SHORTEST_DIGEST = 12 };

const char *rfsm_publish_origin(const RfsmRecord *record)
{
    return record->plan->delivery ? record->plan->delivery->run : record->run;
}

/* The runs that publish `run`, newest first; NULL on failure. */
static const RfsmHistory *const *load_children(RfsmPool *pool, const char *run, RfsmError **err)
{
    RfsmTexts ids = rfsm_runs_find(pool, &(RfsmQuery){.parent = run}, err);
    const RfsmHistory *const *children = ids ? RFSM_EMPTY : NULL;
    RFSM_EACH (id, ids) {
        const RfsmHistory *child = RFSM_KEEP(pool, rfsm_runs_replay(id, err), rfsm_history_free);
        if (!child)
            return NULL;
        if (child->plan->delivery && g_str_equal(child->plan->delivery->run, run))
            RFSM_APPEND(pool, children, child);
    }
    return children;
}

const RfsmPublicationNote *rfsm_publish_latest(RfsmPool *pool, const RfsmRecord *record,
                                               RfsmError **err)
{
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    const RfsmHistory *const *children = load_children(scratch, record->run, err);
    if (!children)
        return NULL;
    RFSM_EACH (child, children) {
        const RfsmPublicationNote *note = rfsm_record_fold(scratch, child)->publication;
        if (note)
            return RFSM_CLONE(pool, RfsmPublicationNote, note);
    }
    if (!record->publication) {
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "run %s has not been published", record->run);
        rfsm_error_hint(err, "rfsm publish %s", rfsm_publish_origin(record));
    }
    return record->publication;
}

static RfsmDelivery *delivery_for(RfsmPool *pool, const RfsmRecord *delivered,
                                  const RfsmDestination *destination, RfsmError **err)
{
    bool child = delivered->plan->delivery;
    if (child || !delivered->history->outcome) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "run %s %s", delivered->run,
                  child ? "is itself a publication" : "has not ended, so it cannot be published");
        return RFSM_NULL(rfsm_error_hint(err, "rfsm %s %s", child ? "publish" : "status",
                                         rfsm_publish_origin(delivered)));
    }
    RfsmDelivery *delivery = rfsm_delivery_of(pool, delivered, err);
    if (!delivery)
        return NULL;
    rfsm_delivery_follow(delivery, rfsm_publish_latest(pool, delivered, NULL));
    if (destination) {
        delivery->remote = rfsm_or(destination->remote, delivery->remote);
        delivery->target = rfsm_or(destination->target, delivery->target);
    }
    delivery->parent = RFSM_NEW(pool, RfsmLink, delivered->run, delivered->history->last->hash);
    return delivery;
}

/* The parent's plan with no agents, and with the target and the floor that the user has now. */
static const RfsmPlan *child_plan(RfsmPool *pool, const RfsmPlan *parent,
                                  const RfsmDelivery *delivery, RfsmError **err)
{
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    const cJSON *floor = policy ? rfsm_floor_join(pool, policy->floor, parent->floor) : NULL;
    RfsmWorkflow *workflow =
        policy ? rfsm_workflow_load("publish", NULL, floor, rfsm_catalog, err) : NULL;
    if (!workflow)
        return NULL;
    RFSM_KEEP(pool, workflow, rfsm_workflow_free);
    const RfsmTargetSettings *target =
        parent->target ? RFSM_LOOKUP(policy->targets, parent->target->name) : NULL;
    RfsmPlan *plan = RFSM_COPY(pool, RfsmPlan, parent);
    plan->writer = plan->reviewer = NULL;
    plan->agents = plan->fallbacks = NULL;
    plan->until = NULL;
    plan->container = NULL;
    plan->target = target && target->publish ? target : NULL;
    plan->workflow = rfsm_workflow_sealed(workflow);
    plan->delivery = delivery;
    return plan;
}

/* Fails if there is nothing left to publish. */
static const RfsmOutgoing *look(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err)
{
    const RfsmOutgoing *outgoing = rfsm_outgoing_new(pool, plan, plan->delivery, err);
    if (!outgoing || !outgoing->done)
        return outgoing;
    const RfsmOutgoingNote *preview = outgoing->preview;
    rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "the request of run %s was merged into %s: %s",
              preview->run, preview->target, preview->merged);
    return RFSM_NULL(rfsm_error_hint(err,
                                     "more work gets a new request: rfsm revise %s TEXT, then "
                                     "rfsm publish",
                                     preview->run));
}

const RfsmOutgoingNote *rfsm_publish_preview(RfsmPool *pool, const RfsmRecord *delivered,
                                             const RfsmDestination *destination, RfsmError **err)
{
    const RfsmDelivery *delivery = delivery_for(pool, delivered, destination, err);
    const RfsmPlan *plan = delivery ? child_plan(pool, delivered->plan, delivery, err) : NULL;
    const RfsmOutgoing *outgoing = plan ? look(pool, plan, err) : NULL;
    return outgoing ? outgoing->preview : NULL;
}

/* So that an old question cannot be answered later, and two processes never open two requests. */
static bool retire_children(RfsmPool *pool, const char *run, const char *channel, RfsmError **err)
{
    const RfsmHistory *const *children = load_children(pool, run, err);
    RFSM_EACH (child, children) {
        if (!child->outcome && rfsm_runs_is_live(child->run))
            return rfsm_fail(err, RFSM_ERROR_CONFLICT, "wait for it to end",
                             "run %s is being published now, as run %s", run, child->run);
        if (!child->outcome && !rfsm_drive_stop(child->run, channel, err))
            return false;
    }
    return children != NULL;
}

char *rfsm_publish_begin(const RfsmRecord *delivered, const RfsmDestination *destination,
                         const char *digest, const char *channel, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmDelivery *delivery = delivery_for(pool, delivered, destination, err);
    const RfsmPlan *plan = delivery ? child_plan(pool, delivered->plan, delivery, err) : NULL;
    /* A preview of our own, so that a wrong digest or a missing remote starts nothing. */
    const RfsmOutgoing *outgoing = plan ? look(pool, plan, err) : NULL;
    if (!outgoing)
        return NULL;
    if (digest && outgoing->preview->clean &&
        (strlen(digest) < SHORTEST_DIGEST ||
         g_ascii_strncasecmp(outgoing->preview->digest, digest, strlen(digest)) != 0)) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL,
                  "that is not the digest of what would go out now; nothing was pushed");
        return RFSM_NULL(
            rfsm_error_hint(err, "look again: rfsm publish %s --dry-run", delivered->run));
    }

    if (outgoing->preview->attest &&
        !(delivery->attestation = rfsm_pool_text(pool, rfsm_attestation_store(delivered, err))))
        return NULL;
    g_autofree char *run = retire_children(pool, delivered->run, channel, err)
                               ? rfsm_drive_seal(plan, delivered->history, err)
                               : NULL;
    g_autoptr(RfsmHistory) child = run ? rfsm_runs_load(run, err) : NULL;
    if (!child || (digest && child->pending && child->pending->digest &&
                   !rfsm_drive_answer(run, digest, true, NULL, channel, err)))
        return NULL;
    return g_steal_pointer(&run);
}
