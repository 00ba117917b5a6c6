/* rfsm_drive_revision() of tools/ops/drive.h. */

#include "states/plan/plan.h"
#include "tools/ops/changes.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

static const char *saying(RfsmPool *pool, const char *question, const RfsmSteer *steer)
{
    return question && !RFSM_OR(steer->unasked, false)
               ? rfsm_pool_printf(pool, "The writer asked: %s\nThe answer: %s", question,
                                  steer->text)
               : steer->text;
}

RfsmPlan *rfsm_drive_revision(RfsmPool *pool, const RfsmRecord *earlier, const char *text,
                              RfsmError **err)
{
    const char *tree = rfsm_pool_text(pool, rfsm_changes_newest(earlier, err));
    const RfsmSteer *const *waiting =
        tree ? RFSM_INBOX(pool, rfsm_runs_journal(NULL), earlier->run, "steer", RfsmSteer, err)
             : NULL;
    RfsmPlan *plan =
        waiting ? rfsm_plan_revise(pool, earlier->plan, earlier->run, tree, text, err) : NULL;
    if (!plan)
        return NULL;
    /* It gets all that the person has told the writer, whether or not that got to hear it. */
    RfsmRevision *revision = RFSM_COPY(pool, RfsmRevision, plan->revision);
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
    plan->revision = revision;
    return plan;
}
