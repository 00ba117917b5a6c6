#pragma once
/* A run as HTML, for the report and the live page. Each part appends one element, or nothing if it
 * has nothing to show; put them inside <main>. */

#include "tools/view/change.h"
#include "tools/view/run.h"

typedef struct RfsmPage {
    const RfsmRun *run;
    const RfsmRun *work;           /* what it publishes, a child that it asks for, or itself */
    const RfsmShownChange *change; /* all of it; NULL if there is none */
    /* One for each candidate, from the one before it. NULL on the live page, which asks. */
    const RfsmShownChange *const *rounds;
    bool live;
} RfsmPage;

typedef void RfsmPagePart(GString *out, const RfsmPage *page);

/* The title, the outcome, the main figures, and what has gone wrong. */
RfsmPagePart rfsm_page_summary;

/* The state diagram as inline SVG, with the path taken and the present state marked. */
RfsmPagePart rfsm_page_diagram;

/* What each round has brought, what was said of that, and why it went back. */
RfsmPagePart rfsm_page_rounds;

RfsmPagePart rfsm_page_criteria, rfsm_page_tests, rfsm_page_spending, rfsm_page_timeline;

/* What was approved: the order's text and the plan's main settings. */
RfsmPagePart rfsm_page_plan;

/* All of them as one document that loads nothing else. g_free it. */
char *rfsm_page_report(const RfsmPage *page);

/* What the candidate at `place` is compared with in its round. NULL if there is no such candidate,
 * or its round would only repeat the whole change. */
const char *rfsm_page_tree_before(const RfsmRecord *record, size_t place);

/* Pieces that those parts share. */
void rfsm_page_card(GString *out, const RfsmHistory *history, bool open);
void rfsm_page_judgement(GString *out, const RfsmJudgement *judged, const char *lead);
void rfsm_page_command(GString *out, const RfsmRecord *record, const RfsmCommandNote *command,
                       bool open);
void rfsm_page_fates(GString *out, const RfsmTestedNote *tested);
void rfsm_page_jobs(GString *out, const RfsmCiJob *const *jobs);
void rfsm_page_hosts(GString *out, const RfsmContacts *hosts);
