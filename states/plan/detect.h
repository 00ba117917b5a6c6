#pragma once
/* Set-up and test commands for one folder, from data/ecosystems.yaml. */

#include "states/plan/basis.h"
#include "states/plan/config.h"

/* A project. Each of its commands has a `folder`. */
typedef struct RfsmDetected {
    const char *name, *folder;
    RfsmPlanCommands setup, tests;
    RfsmTexts manifests;
    const char *family; /* or NULL */
    bool covers;        /* its tests are also those of its family's projects below it */
} RfsmDetected;

typedef const RfsmDetected *const *RfsmDetections;

typedef struct RfsmDetector {
    RfsmPool *pool;
    RfsmBasis *basis;
    const struct RfsmEcosystem *const *table;
    RfsmError *failure; /* a file could not be read; after that nothing is found */
} RfsmDetector;

RfsmDetector rfsm_detector(RfsmPool *pool, RfsmBasis *basis);

typedef struct RfsmDetecting {
    const char *folder;
    RfsmTexts tests;      /* if any, only a project whose set-up serves one of these lines fits */
    RfsmDetections above; /* the projects in the folders above it */
    bool searched;        /* nobody pointed at this folder */
    bool shared;          /* other folders' commands may run too */
} RfsmDetecting;

/* The projects in one folder, at most one of each family; NULL for none. */
RfsmDetections rfsm_detect(RfsmDetector *detector, RfsmDetecting how);

/* The manifests and lockfiles that a set-up written by hand may read. */
RfsmTexts rfsm_detect_manifests(const RfsmDetector *detector, RfsmPlanCommands setup);
