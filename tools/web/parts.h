#pragma once
/* What the page has beyond the report. Each function appends HTML, or nothing. `run` is what
 * rfsm_runs_describe() gives. */

#include "engine/run/history.h"

/* Links to `runs`, those that need a person first. `chosen` is a run's id, or NULL. */
void rfsm_web_list(GString *out, const cJSON *runs, const char *chosen);

/* What the run waits for, with the buttons that answer it. */
void rfsm_web_question(GString *out, const RfsmHistory *history, const cJSON *run);

void rfsm_web_activity(GString *out, const cJSON *run);

/* Steer, stop and publish. */
void rfsm_web_controls(GString *out, const cJSON *run);

/* `report` is what rfsm_doctor_examine() gives. */
void rfsm_web_setup(GString *out, const cJSON *report);
