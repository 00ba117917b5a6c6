#include "tools/ops/revise.h"

#include "engine/base/text.h"
#include "states/actions/catalog.h"
#include "states/agents/feedback.h"
#include "states/plan/plan.h"
#include "tools/ops/ci.h"
#include "tools/ops/family.h"
#include "tools/ops/publish.h"
#include "tools/ops/runs.h"

enum { MAX_FAULTS_BYTES = 64 << 10 };

static const char *saying(RfsmPool *pool, const char *question, const RfsmSteer *steer)
{
    if (!question || steer->question || RFSM_OR(steer->unasked, false))
        return steer->text;
    return rfsm_pool_printf(pool, "The writer asked: %s\nThe answer: %s", question, steer->text);
}

/* It gets all that the person has told the writer, whether or not that got to hear it. */
static bool add_steering(RfsmPool *pool, RfsmRevision *revision, const RfsmRecord *earlier,
                         RfsmError **err)
{
    const RfsmSteer *const *waiting =
        RFSM_INBOX(pool, rfsm_runs_journal(NULL), earlier->run, "steer", RfsmSteer, err);
    const char *question = NULL;
    RFSM_EACH (note, earlier->notes) {
        const RfsmCallNote *call = RFSM_NOTE_AS(RfsmCallNote, note);
        const RfsmSteer *steer = RFSM_NOTE_AS(RfsmSteer, note);
        question = call ? call->question.value : question;
        if (steer)
            RFSM_APPEND(pool, revision->earlier, saying(pool, question, steer));
    }
    const RfsmEnded *ended = earlier->history->last->ended;
    RFSM_EACH (steer, ended && ended->unheard ? ended->unheard : waiting)
        RFSM_APPEND(pool, revision->earlier, saying(pool, question, steer));
    return waiting != NULL;
}

/* A revision that was never published leaves the request where its own predecessor put it. */
static bool link_to_request(RfsmPool *pool, RfsmRevision *revision, const RfsmRecord *earlier,
                            RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    revision->published = rfsm_publish_latest(pool, earlier, &cause);
    if (cause && cause->code != RFSM_ERROR_NOT_FOUND)
        return rfsm_error_pass(err, &cause);
    if (cause && earlier->plan->revision)
        revision->published = earlier->plan->revision->published;
    revision->onto = revision->published ? revision->published->commit : NULL;
    return true;
}

/* All that the writer is told. */
static bool add_words(RfsmPool *pool, RfsmRevision *revision, const RfsmRecord *earlier,
                      const RfsmRevise *revise, RfsmError **err)
{
    const RfsmRevision *before = earlier->plan->revision;
    if (before) {
        revision->comments = before->comments;
        RFSM_EXTEND(pool, revision->earlier, before->earlier);
    }
    if (before && before->text)
        RFSM_APPEND(pool, revision->earlier, before->text);
    g_autoptr(GString) text = g_string_new(revise->text);
    g_string_append(text, text->len ? "\n\n" : "");
    if ((revise->from_ci || revise->from_comments) &&
        !rfsm_ci_feedback(pool, earlier, text, revise->from_ci,
                          revise->from_comments ? &revision->comments : NULL, err))
        return false;
    if (revise->text || text->len)
        revision->text = rfsm_pool_text(pool, g_strchomp(g_strdup(text->str)));

    g_autoptr(GString) faults = g_string_new(NULL);
    rfsm_feedback_left_open(earlier, faults);
    if (faults->len && !revise->recheck)
        revision->faults =
            rfsm_pool_text(pool, rfsm_text_excerpt(g_strstrip(faults->str), -1, MAX_FAULTS_BYTES));
    return add_steering(pool, revision, earlier, err);
}

static bool check_purpose(const RfsmPlan *plan, const RfsmRecord *earlier, const RfsmRevise *revise,
                          RfsmError **err)
{
    const RfsmRevision *revision = plan->revision;
    if (revision->recheck && revision->conflicts) {
        const RfsmConflict *first = revision->conflicts[0];
        size_t more = RFSM_COUNT(revision->conflicts) - 1;
        g_autofree char *others = g_strdup_printf(more ? ", and %zu more files clash" : "", more);
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "run %s has a conflict in %s: %s%s", earlier->run,
                  first->path, first->what, others);
        g_autofree char *base =
            revise->base ? rfsm_config_quote(rfsm_or(plan->base.ref, revise->base)) : NULL;
        return rfsm_error_hint(err, "have the writer resolve it: rfsm revise %s%s%s", earlier->run,
                               base ? " --base " : "", rfsm_or(base, ""));
    }
    return revision->recheck || !earlier->delivered || revision->text || revision->faults ||
           revision->moved_from || revision->conflicts || RFSM_COUNT(revise->accept) ||
           rfsm_fail(err, RFSM_ERROR_USAGE,
                     "say what to change, or give --accept or --base; `rfsm recheck` judges it as "
                     "it stands",
                     "run %s left nothing open, so there is nothing to tell the writer",
                     earlier->run);
}

RfsmPlan *rfsm_revise(RfsmPool *pool, const RfsmRecord *earlier, const RfsmRevise *revise,
                      RfsmError **err)
{
    if (!(earlier = rfsm_family_published(pool, earlier, err)))
        return NULL;
    RfsmRevision revision = {earlier->run, .earlier = RFSM_EMPTY, .recheck = revise->recheck};
    RfsmPlan plan = *earlier->plan;
    plan.until = NULL;
    if (plan.revision && plan.revision->rounds.known)
        plan.budget.rounds = plan.revision->rounds;
    plan.revision = &revision;
    const RfsmRequest request = {
        .accept = revise->accept, .writer = revise->writer, .rounds = revise->rounds};
    if (!add_words(pool, &revision, earlier, revise, err) ||
        !link_to_request(pool, &revision, earlier, err) ||
        !rfsm_revise_start(pool, &plan, &revision, earlier, revise, err) ||
        !check_purpose(&plan, earlier, revise, err))
        return NULL;
    return rfsm_plan_revise(pool, &plan, earlier->plan->base.commit, &request, rfsm_catalog, err);
}
