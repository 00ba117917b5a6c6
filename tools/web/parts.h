#pragma once
/* What the page has beyond the report. Each function appends HTML, or nothing. */

#include "tools/ops/doctor.h"
#include "tools/view/run.h"

/* Links to `runs`, those that need a person first. `chosen` is a run's id, or NULL. */
void rfsm_web_list(GString *out, const RfsmRun *const *runs, const char *chosen);

/* What the run waits for, with the buttons that answer it. */
void rfsm_web_question(GString *out, const RfsmRun *run);

void rfsm_web_activity(GString *out, const RfsmRun *run);

/* Steer, stop and publish. */
void rfsm_web_controls(GString *out, const RfsmRun *run);

void rfsm_web_setup(GString *out, const RfsmDoctorReport *report);
