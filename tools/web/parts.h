#pragma once
/* What the page has beyond the report. Each function appends HTML, or nothing. */

#include "tools/ops/doctor.h"
#include "tools/ops/family.h"
#include "tools/view/page.h"
#include "tools/view/stats.h"

/* In forms.c. What the run waits for, with the buttons that answer it; steer and stop; and for a
 * run that has ended, what has become of it and what can follow. `ci` and `unread` may be NULL. */
RfsmPagePart rfsm_web_question, rfsm_web_controls;
void rfsm_web_next(GString *out, const RfsmPage *page, const RfsmCiNote *ci,
                   const RfsmError *unread);

void rfsm_web_activity(GString *out, const RfsmRun *run);
void rfsm_web_family(GString *out, const RfsmRun *run, RfsmRelatives family);

/* `project` is the root that they are of, or NULL. */
void rfsm_web_figures(GString *out, const RfsmStats *stats, const char *project);
void rfsm_web_checks(GString *out, const RfsmDoctorReport *report);
