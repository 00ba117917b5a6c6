/* rfsm_web_act() of tools/web/routes.h. It answers with the run to show next, and what to say. */

#include "tools/ops/control.h"
#include "tools/ops/drive.h"
#include "tools/ops/land.h"
#include "tools/ops/publish.h"
#include "tools/ops/revise.h"
#include "tools/ops/runs.h"
#include "tools/web/routes.h"

static const char channel[] = "web";

typedef struct Form {
    enum { APPROVE, DECLINE, STEER, ANSWER, RESUME, STOP, PUBLISH, REVISE, RECHECK, LAND } action;
    const char *run;
    const char *digest; /* of what the person has seen: a decision, a question, a step of landing */
    const char *text, *base, *from_ci;
} Form;

static const RfsmField RFSM_TABLE(Form)[] = {
    RFSM_KEY(Form, action,
             ENUM(RFSM_STRINGS("approve", "decline", "steer", "answer", "resume", "stop", "publish",
                               "revise", "recheck", "land")),
             NULL),
    RFSM_KEY(Form, run, TEXT, NULL),
    RFSM_OPTIONAL(Form, digest, TEXT, NULL),
    RFSM_OPTIONAL(Form, text, TEXT, NULL),
    RFSM_OPTIONAL(Form, base, TEXT, NULL),
    RFSM_OPTIONAL(Form, from_ci, TEXT, NULL),
    {0},
};

typedef struct Done {
    const char *run, *said;
    const char *ask, *digest; /* to go on, the person agrees to this, and the form comes again */
} Done;

static const RfsmField RFSM_TABLE(Done)[] = {
    RFSM_KEY(Done, run, TEXT, NULL),
    RFSM_OPTIONAL(Done, said, TEXT, NULL),
    RFSM_OPTIONAL(Done, ask, TEXT, NULL),
    RFSM_OPTIONAL(Done, digest, TEXT, NULL),
    {0},
};

static const Done *done(RfsmPool *pool, const RfsmRun *run, const char *said)
{
    return run ? RFSM_NEW(pool, Done, run->run, said) : NULL;
}

/* A run that waits on a decision is declined, so that two do not go on with one change. */
static const Done *revise(RfsmPool *pool, const RfsmRecord *record, const Form *form,
                          RfsmError **err)
{
    bool recheck = form->action == RECHECK, waits = !record->history->outcome;
    const char *digest = rfsm_or(form->digest, "");
    const RfsmRevise wish = {recheck, !recheck && *rfsm_or(form->text, "") ? form->text : NULL,
                             .from_ci = !recheck && form->from_ci, .base = form->base};
    const RfsmPlan *plan = !waits || rfsm_drive_check_question(record->history, digest, err)
                               ? rfsm_revise(pool, record, &wish, err)
                               : NULL;
    if (!plan || !rfsm_drive_check(plan, err) ||
        (waits && !rfsm_control_decide(pool, record->run, digest, false, NULL, channel, err)))
        return NULL;
    return done(pool, rfsm_control_start(pool, plan, err), "Nothing starts until you approve.");
}

static const Done *land(RfsmPool *pool, const RfsmRecord *record, const char *agreed,
                        RfsmError **err)
{
    const RfsmLanding *step = rfsm_land_next(pool, record, NULL, err);
    if (!step)
        return NULL;
    if (step->recheck)
        return done(pool,
                    step->begun ? rfsm_runs_status(pool, step->begun, err)
                                : rfsm_control_start(pool, step->recheck, err),
                    rfsm_pool_printf(pool, "%s Once that has delivered, land again.", step->text));
    if (!step->commit)
        return RFSM_NEW(pool, Done, record->run, step->text);
    const char *digest =
        rfsm_pool_printf(pool, "%s %s %s", step->tip->name, step->tip->commit, step->commit);
    if (!rfsm_same(agreed, digest))
        return RFSM_NEW(pool, Done, record->run, .ask = step->text, .digest = digest);
    return rfsm_land(step, err) ? land(pool, record, NULL, err) : NULL;
}

static const Done *obey(RfsmPool *pool, const Form *form, RfsmError **err)
{
    const RfsmRecord *record = rfsm_runs_open(pool, form->run, err);
    if (!record)
        return NULL;
    const char *run = record->run, *digest = rfsm_or(form->digest, "");
    switch (form->action) {
    case APPROVE:
        return done(pool, rfsm_control_decide(pool, run, digest, true, form->text, channel, err),
                    "Approved.");
    case DECLINE:
        return done(pool, rfsm_control_decide(pool, run, digest, false, form->text, channel, err),
                    "Declined.");
    case STEER:
    case ANSWER:
        return done(pool,
                    rfsm_control_steer(pool, run, rfsm_or(form->text, ""), digest, channel, err),
                    "Sent to the writer.");
    case RESUME:
        return done(pool, rfsm_control_resume(pool, run, err), "Resumed.");
    case STOP:
        return done(pool, rfsm_control_stop(pool, run, channel, err), "Stopped.");
    case LAND:
        return land(pool, record, form->digest, err);
    case PUBLISH:
        run = rfsm_pool_text(pool, rfsm_publish_begin(record, NULL, NULL, channel, err));
        return run ? RFSM_NEW(pool, Done, run, "Nothing is pushed until you approve.") : NULL;
    default:
        return revise(pool, record, form, err);
    }
}

cJSON *rfsm_web_act(RfsmPool *pool, RfsmHttpRequest *request, RfsmError **err)
{
    const GString *body = rfsm_http_body(request);
    g_autoptr(cJSON) form = rfsm_json_parse(body->str, body->len, err);
    if (!form || !rfsm_fields_check(RFSM_FORM(Form), form, NULL, err))
        return NULL;
    return RFSM_WRITE(Done, obey(pool, RFSM_READ(pool, Form, form, NULL), err));
}
