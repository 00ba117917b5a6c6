#include "tools/ops/publish.h"

#include <string.h>

#include "states/actions/catalog.h"
#include "states/plan/policy.h"
#include "states/publishing/delivery.h"
#include "states/publishing/outgoing.h"
#include "tools/ops/runs.h"

enum { SHORTEST_DIGEST = 12 };

/* The runs that publish `run`, newest first. */
static GPtrArray *load_children(const char *run, RfsmError **err)
{
    RfsmJournal *journal = rfsm_runs_journal(err);
    g_auto(GStrv) ids =
        journal ? rfsm_journal_find(journal, &(RfsmQuery){.parent = run}, err) : NULL;
    if (!ids)
        return NULL;
    g_autoptr(GPtrArray) children =
        g_ptr_array_new_with_free_func((GDestroyNotify)rfsm_history_free);
    for (char **id = ids; *id; id++) {
        g_autoptr(RfsmHistory) child = rfsm_runs_replay(*id, err);
        if (!child)
            return NULL;
        if (rfsm_json_is(child->plan, "delivery.run", run))
            g_ptr_array_add(children, g_steal_pointer(&child));
    }
    return g_steal_pointer(&children);
}

cJSON *rfsm_publish_latest(const RfsmHistory *history, RfsmError **err)
{
    g_autoptr(GPtrArray) children = load_children(history->run, err);
    if (!children)
        return NULL;
    for (guint i = 0; i <= children->len; i++) {
        const cJSON *note =
            rfsm_history_latest(i < children->len ? children->pdata[i] : history, "publication");
        if (note)
            return rfsm_json_copy(note);
    }
    rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "run %s has not been published", history->run);
    rfsm_error_hint(err, "rfsm publish %s",
                    rfsm_json_text_or(history->plan, "delivery.run", history->run));
    return NULL;
}

static cJSON *delivery_for(const RfsmHistory *delivered, const RfsmDestination *destination,
                           RfsmError **err)
{
    const char *parent = rfsm_json_text(delivered->plan, "delivery.run");
    if (parent || !delivered->outcome) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "run %s %s", delivered->run,
                  parent ? "is itself a publication" : "has not ended, so it cannot be published");
        rfsm_error_hint(err, "rfsm %s %s", parent ? "publish" : "status",
                        parent ? parent : delivered->run);
        return NULL;
    }
    g_autoptr(cJSON) delivery = rfsm_delivery_of(delivered, err);
    if (!delivery)
        return NULL;
    g_autoptr(cJSON) earlier = rfsm_publish_latest(delivered, NULL);
    rfsm_delivery_follow(delivery, earlier);
    if (destination && destination->remote)
        rfsm_json_put_text(delivery, "remote", destination->remote);
    if (destination && destination->target)
        rfsm_json_put_text(delivery, "target", destination->target);

    cJSON *link = rfsm_json_put(delivery, "parent", cJSON_CreateObject());
    rfsm_json_put_text(link, "run", delivered->run);
    rfsm_json_put_text(link, "hash", rfsm_json_text(rfsm_history_last(delivered, NULL), "hash"));
    return g_steal_pointer(&delivery);
}

/* The parent's plan with no agents, and with the target and the floor that the user has now. */
static cJSON *child_plan(const RfsmHistory *delivered, const RfsmDestination *destination,
                         RfsmError **err)
{
    g_autoptr(cJSON) delivery = delivery_for(delivered, destination, err);
    g_autoptr(cJSON) policy = delivery ? rfsm_policy_load(err) : NULL;
    g_autoptr(RfsmWorkflow) workflow =
        policy
            ? rfsm_workflow_load("publish", NULL, rfsm_json_get(policy, "floor"), rfsm_catalog, err)
            : NULL;
    if (!workflow)
        return NULL;
    cJSON *plan = rfsm_json_copy(delivered->plan);
    static const char *const unused[] = {"writer", "reviewer", "until", "target", "container"};
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
        rfsm_json_put(plan, unused[i], NULL);
    const char *name = rfsm_json_text(delivered->plan, "target.name");
    const cJSON *target = cJSON_GetObjectItemCaseSensitive(rfsm_json_get(policy, "targets"), name);
    if (rfsm_json_text(target, "publish"))
        rfsm_json_put_text(rfsm_json_put(plan, "target", rfsm_json_copy(target)), "name", name);
    rfsm_json_put(plan, "agents", cJSON_CreateObject());
    rfsm_json_put_copy(plan, "workflow", rfsm_workflow_sealed(workflow));
    rfsm_json_put(plan, "delivery", g_steal_pointer(&delivery));
    return plan;
}

static cJSON *preview_of(const cJSON *plan, RfsmError **err)
{
    g_autoptr(RfsmOutgoing) outgoing =
        rfsm_outgoing_new(plan, rfsm_json_get(plan, "delivery"), err);
    return outgoing ? g_steal_pointer(&outgoing->preview) : NULL;
}

cJSON *rfsm_publish_preview(const RfsmHistory *delivered, const RfsmDestination *destination,
                            RfsmError **err)
{
    g_autoptr(cJSON) plan = child_plan(delivered, destination, err);
    return plan ? preview_of(plan, err) : NULL;
}

/* So that an old question cannot be answered later, and two processes never open two requests. */
static bool retire_children(const char *run, const char *channel, RfsmError **err)
{
    g_autoptr(GPtrArray) children = load_children(run, err);
    for (guint i = 0; children && i < children->len; i++) {
        const RfsmHistory *child = children->pdata[i];
        if (!child->outcome && rfsm_runs_is_live(child->run))
            return rfsm_fail(err, RFSM_ERROR_CONFLICT, "wait for it to end",
                             "run %s is being published now, as run %s", run, child->run);
        if (!child->outcome && !rfsm_drive_stop(child->run, channel, err))
            return false;
    }
    return children != NULL;
}

char *rfsm_publish_begin(const RfsmHistory *delivered, const RfsmDestination *destination,
                         const char *digest, const char *channel, RfsmError **err)
{
    /* A preview of our own, so that a wrong digest or a missing remote starts nothing. */
    g_autoptr(cJSON) plan = child_plan(delivered, destination, err);
    g_autoptr(cJSON) preview = plan ? preview_of(plan, err) : NULL;
    if (!preview)
        return NULL;
    if (digest && rfsm_outgoing_is_clean(preview) &&
        (strlen(digest) < SHORTEST_DIGEST ||
         g_ascii_strncasecmp(rfsm_json_text(preview, "digest"), digest, strlen(digest)) != 0)) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL,
                  "that is not the digest of what would go out now; nothing was pushed");
        rfsm_error_hint(err, "look again: rfsm publish %s --dry-run", delivered->run);
        return NULL;
    }

    if (rfsm_json_true(preview, "attest")) {
        g_autofree char *attestation = rfsm_delivery_attest(delivered, err);
        if (!attestation)
            return NULL;
        rfsm_json_put_text(rfsm_json_get(plan, "delivery"), "attestation", attestation);
    }
    g_autofree char *run = retire_children(delivered->run, channel, err)
                               ? rfsm_drive_seal(plan, delivered, err)
                               : NULL;
    g_autoptr(RfsmHistory) child = run ? rfsm_runs_load(run, err) : NULL;
    if (!child)
        return NULL;
    if (digest && rfsm_json_text(child->pending, "digest") &&
        !rfsm_drive_answer(run, digest, true, channel, err))
        return NULL;
    return g_steal_pointer(&run);
}
