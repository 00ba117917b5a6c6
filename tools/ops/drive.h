#pragma once
/* Starting and steering runs. Every `run` is a full id. A `channel` is how the person was reached,
 * for the journal: "terminal", "flag", "command", "web", "mcp-elicitation", ... */

#include "engine/run/runner.h"
#include "tools/view/card.h"

/* Fails, with the remedy, if the plan cannot start here: a missing agent, login or sandbox. */
bool rfsm_drive_check(const RfsmPlan *plan, RfsmError **err);

/* The card of a plan whose digest is `digest`, which it borrows, as does the plan. */
RfsmCard rfsm_drive_card(const RfsmPlan *plan, const char *digest);

/* Journals a new run of `plan` and takes it as far as its first question, doing no work. `parent`
 * is an ended run that this one continues, or NULL. Gives the id; g_free it. */
char *rfsm_drive_seal(const RfsmPlan *plan, const RfsmHistory *parent, RfsmError **err);

/* The same under a given id. `parent` may be NULL. */
bool rfsm_drive_seal_as(const char *run, const RfsmPlan *plan, const RfsmLink *parent,
                        RfsmError **err);

/* rfsm_drive_check(), and then the same for a run with no parent. */
char *rfsm_drive_start(const RfsmPlan *plan, RfsmError **err);

/* Journals the run `run` of the plan `sealed`, which `signer` approved on another machine. While
 * the run's file RFSM_LOCAL_PLAN is there, its steps see `local` in place of the plan. */
#define RFSM_LOCAL_PLAN "local-plan.json"
bool rfsm_drive_seal_packed(const char *run, const cJSON *sealed, const RfsmPlan *local,
                            const char *signer, RfsmError **err);

/* Fails unless the run waits for a decision, on `digest` if that is not NULL. */
bool rfsm_drive_check_question(const RfsmHistory *history, const char *digest, RfsmError **err);

/* Records a decision on what the run is waiting for, and does not continue it. With a `digest`
 * (or its first twelve or more digits), only if that is what it is waiting for. `words` may be
 * NULL. */
bool rfsm_drive_answer(const char *run, const char *digest, bool granted, const char *words,
                       const char *channel, RfsmError **err);

/* The same for the question that `seen` waits on, whoever has answered it. */
bool rfsm_drive_hand_answer(const RfsmHistory *seen, RfsmAnswered answer, RfsmError **err);

/* A run shows as waiting a moment before the process that paused it lets go. */
bool rfsm_drive_await_release(const char *run, RfsmError **err);

/* Drives the run in this process until it ends or waits for a person. Fails if it is interrupted or
 * cannot be journaled; it can then be resumed. */
bool rfsm_drive_resume(const char *run, const RfsmWatcher *watcher, RfsmError **err);

/* The same in a process of its own. Returns once that has taken the run. */
bool rfsm_drive_detach(const char *run, RfsmError **err);

/* Starts rfsm with these arguments, as rfsm_drive_detach() does, for `run` and others. */
bool rfsm_drive_detach_with(const char *run, const char *const *args, RfsmError **err);

/* Ends the run, live or not, and waits for that. */
bool rfsm_drive_stop(const char *run, const char *channel, RfsmError **err);

/* Whether a step that takes steering is under way, or must come before the run can succeed. */
bool rfsm_drive_takes_steering(const RfsmHistory *history);

/* Names the writer's question that the run waits on; "" if there is none. g_free it. */
char *rfsm_drive_question(const RfsmHistory *history);

/* Sends text to the agents, or refuses if the run could succeed with no step that takes it. Sets
 * *answered if the run was waiting for it and can be resumed. With a `question`, only if the run
 * still stands so. */
bool rfsm_drive_steer(const char *run, const char *text, const char *question, const char *channel,
                      bool *answered, RfsmError **err);
