#pragma once
/* The files that a plan's commands lead to, by way of the base's scripts and config. */

#include "states/record/plan.h"

typedef enum RfsmMention {
    RFSM_UNMENTIONED,
    RFSM_MENTIONED,         /* it may as well be the code under test */
    RFSM_MENTIONED_AS_TEST, /* its name says so, or it is a whole test command */
} RfsmMention;

/* `configs` are the paths of the runner config and the build files to start from. */
GHashTable *rfsm_mentions_find(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan,
                               RfsmTexts configs);

RfsmMention rfsm_mentions_of(GHashTable *mentions, const char *path);
