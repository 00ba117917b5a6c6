#pragma once
/* Set-up and test commands for a project that names none, from data/ecosystems.yaml. */

#include "states/plan/basis.h"

/* {"name", "folder", "setup", "tests", "manifests"} for the first ecosystem that fits
 * `folder`, or with `climb` the nearest folder above it that one fits; an empty object if there is
 * none. With `tests`, only an ecosystem whose set-up serves those commands fits. */
cJSON *rfsm_detect(RfsmBasis *basis, const char *folder, bool climb, const cJSON *tests,
                   RfsmError **err);

/* The manifests and lockfiles of every ecosystem. The caller owns the list. */
cJSON *rfsm_detect_manifests(void);

/* Sets *holds to whether one condition of that table holds in `folder`. */
bool rfsm_detect_holds(RfsmBasis *basis, const char *folder, const cJSON *condition, bool *holds,
                       RfsmError **err);
