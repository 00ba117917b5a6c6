#pragma once
/* Set-up and test commands for a project that names none, from data/ecosystems.yaml. */

#include "states/plan/basis.h"
#include "states/plan/config.h"

/* All zeros if no ecosystem fits. */
typedef struct RfsmDetected {
    const char *name, *folder;
    RfsmPlanCommands setup, tests;
    RfsmTexts manifests;
} RfsmDetected;

/* Finds the first ecosystem that fits `folder`, or with `climb` the nearest folder above it that
 * one fits. With `tests`, only an ecosystem whose set-up serves those commands fits. */
bool rfsm_detect(RfsmPool *pool, RfsmBasis *basis, const char *folder, bool climb,
                 RfsmPlanCommands tests, RfsmDetected *found, RfsmError **err);

/* The manifests and lockfiles of every ecosystem. */
RfsmTexts rfsm_detect_manifests(RfsmPool *pool);

/* The head of data/ecosystems.yaml says what each member means. */
typedef struct RfsmCondition {
    RfsmTexts files;
    const char *has, *venv, *program;
    bool above;
} RfsmCondition;

/* A file that cannot be read sets *failure, and after that nothing holds. */
bool rfsm_detect_holds(RfsmBasis *basis, const char *folder, const RfsmCondition *condition,
                       RfsmError **failure);
