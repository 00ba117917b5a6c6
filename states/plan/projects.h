#pragma once
/* Which of a repository's projects a run tests. data/projects.yaml says where they are sought. */

#include "states/plan/detect.h"

typedef struct RfsmProjects {
    const char *folder;      /* where the run is at home */
    RfsmDetections taken;    /* in the order of their folders */
    RfsmDetections left_out; /* the run can change these too, and does not test them */
} RfsmProjects;

/* The nearest project at or above `start` and those below it; with none, all. If the user has
 * `named` the folder, only those in it. A `scope` chooses those that it lets a run change. */
RfsmProjects rfsm_projects_find(RfsmDetector *detector, const char *start, bool named,
                                RfsmTexts scope);

/* The projects whose set-up serves `tests`, each in the folder where they run. */
RfsmDetections rfsm_projects_serving(RfsmDetector *detector, RfsmPlanCommands tests,
                                     const char *usual);

/* Their names and folders, for a person; NULL for none. */
const char *rfsm_projects_describe(RfsmPool *pool, RfsmDetections projects, const char *usual);
