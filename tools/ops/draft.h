#pragma once
/* Putting an order together from its parts, and having an agent find those. */

#include "states/record/record.h"

/* Any list may be NULL, as may `priority` and `source_id`. */
typedef struct RfsmOrderParts {
    const char *title, *request, *priority, *source_id;
    RfsmTexts scope, non_goals, acceptance, questions;
} RfsmOrderParts;

const char *rfsm_draft_compose(RfsmPool *pool, const RfsmOrderParts *parts);

/* The plan of a run in which the reviewer's agent drafts an order for `wish`. That run starts none
 * of the repository's commands. `folder` may be NULL. */
const RfsmPlan *rfsm_draft_plan(RfsmPool *pool, const char *folder, const char *wish,
                                RfsmError **err);

/* The order that such a run has drafted. It may have open questions. `title` may be NULL. */
const char *rfsm_draft_of(RfsmPool *pool, const RfsmRecord *record, const char **title,
                          RfsmError **err);
