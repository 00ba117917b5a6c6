#pragma once
/* A run, folded from its log. Whatever shows a run or asks about one starts here. */

#include "states/record/plan.h"
#include "states/record/traits.h"
#include "states/record/words.h"

/* Tokens add up over the calls that were metered. A cost that one call lacks stays unknown. */
typedef struct RfsmSpending {
    const char *key; /* the role */
    int64_t calls;
    RfsmMaybeInt tokens;
    RfsmMaybeNumber cost;
} RfsmSpending;

/* A criterion of the order, with the worst that a reviewer said of it for the last candidate. */
typedef struct RfsmStanding {
    const char *id, *text;
    const char *decision, *evidence; /* NULL if no reviewer has judged it */
    const RfsmJudgement *judged;     /* the same */
    const char *backing;             /* NULL unless it is proven */
    RfsmTexts tests;
} RfsmStanding;

/* Lists are oldest first. A single note is the latest of its kind, or NULL. */
struct RfsmRecord {
    const RfsmHistory *history; /* for the events, the state and the outcome */
    const char *run;
    const RfsmPlan *plan;
    const RfsmPaused *pending; /* what it waits for, or NULL */
    int64_t rounds;            /* steps that call the writer or start children, and have begun */
    int64_t inspections;       /* steps that run the gates, and have begun */
    int64_t deliveries;        /* steps that deliver, and have begun */

    const RfsmNote *const *notes; /* of every kind */
    const RfsmCandidateNote *const *candidates, *candidate;
    const RfsmCommandNote *const *commands;
    const RfsmTestedNote *const *tested;
    const RfsmCallNote *const *calls, *writer_call;
    const RfsmVerdictNote *const *verdicts;
    const RfsmAnswerNote *const *answers;
    const RfsmSteer *const *steers;
    const RfsmChildNote *const *children; /* the latest note of each */
    const RfsmForgeNote *const *forged;
    RfsmTexts notices;
    const RfsmDeliveryNote *delivery;
    const RfsmOutgoingNote *outgoing;
    const RfsmAuthorizationNote *authorization;
    const RfsmPublicationNote *publication;
    const RfsmCiNote *ci;

    /* What has come since the last candidate. Nothing earlier says anything of that. */
    struct {
        const RfsmCommandNote *const *commands;
        const RfsmTestedNote *tested;
        const RfsmVerdictNote *const *verdicts;
        const RfsmFinding *const *findings, *const *serious;
    } current;
    const RfsmStanding *const *criteria;

    RfsmGates gates;      /* of the facts that hold now */
    bool delivered;       /* and that still holds */
    int64_t delivered_at; /* the event that reported the run's own latest delivery, or 0 */

    const char *answer; /* the `result` of the state that it has ended in, or NULL */

    RfsmSpending spent;                       /* by its children too */
    const RfsmSpending *const *spent_by_role; /* a map */
};

/* `history` has its first event, and must outlive the result. Events that it gets later do not
 * change the result. */
const RfsmRecord *rfsm_record_fold(RfsmPool *pool, const RfsmHistory *history);

/* As git counts them: a file that is renamed is one. */
typedef struct RfsmLines {
    size_t files;
    unsigned long long added, removed;
} RfsmLines;
RfsmLines rfsm_record_lines(const RfsmCandidateNote *candidate);

/* Whether a required command has failed. */
bool rfsm_record_is_failure(const RfsmCommandNote *command);

/* Whether a failure of this command says nothing against the candidate: its step went on to run the
 * same tree again, or it ran for the sake of a comparison, or an agent asked for it. */
bool rfsm_record_is_detour(const RfsmRecord *record, const RfsmCommandNote *command);

/* Whether it is a test that ran on another tree than the candidate of its time, as with `on: base`.
 */
bool rfsm_record_ran_on_base(const RfsmRecord *record, const RfsmCommandNote *command);

/* How many earlier rounds the writer finished with the tree that it has given in `round`. */
int64_t rfsm_record_repeats(const RfsmRecord *record, const char *tree, int64_t round);

/* Whether the run has a notice that begins with these words. */
bool rfsm_record_has_told(const RfsmRecord *record, const char *start);
