#pragma once
/* Driving a run from the command line: progress, questions at the terminal, and the ending. */

#include "tools/cli/cli.h"
#include "tools/view/run.h"

/* Resumes `run`, puts its questions to the person if there is one, and gives how it then stands. */
RfsmHistory *rfsm_cli_attend(const char *run, RfsmError **err);

/* The same, and prints that. */
RfsmExit rfsm_cli_follow(const char *run, RfsmError **err);

/* Seals `plan`, shows its card, approves it if `yes`, and follows or detaches the run. */
RfsmExit rfsm_cli_launch(const RfsmPlan *plan, bool yes, bool detach, RfsmError **err);

/* Text for a person. It goes to standard error under --json, or if it is an `aside`. */
void rfsm_cli_show(const char *text, bool aside);
void rfsm_cli_show_card(const RfsmPlan *plan, const char *digest, bool aside);

RfsmExit rfsm_cli_exit_of(const RfsmRun *run);

/* Prints how the run stands, and gives the exit status that goes with that. */
RfsmExit rfsm_cli_conclude(const char *run, RfsmError **err);

/* Shows the decision that the run waits for, and records the person's answer if they give one. */
bool rfsm_cli_consult(const RfsmHistory *history, const char *words, bool *answered,
                      RfsmError **err);

/* rfsm_cli_follow() or, with `detach`, the start of a process that does so. */
RfsmExit rfsm_cli_proceed(const char *run, bool detach, RfsmError **err);

/* The exit status for *err, which kept `run` from going on; says how to resume it if it can be. */
RfsmExit rfsm_cli_break_off(const char *run, RfsmError **err);
