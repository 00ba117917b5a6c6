#pragma once
/* Whether runs can work here, with a remedy for each thing that stands in the way. */

#include "engine/base/table.h"

/* The tables in doctor.c say what each member of these two means. */
typedef struct RfsmDoctorCheck {
    const char *name, *status, *detail, *hint, *output;
} RfsmDoctorCheck;

typedef struct RfsmDoctorReport {
    bool ok;
    const RfsmDoctorCheck *const *checks;
} RfsmDoctorReport;
extern const RfsmField RFSM_TABLE(RfsmDoctorReport)[];

typedef struct RfsmDoctor {
    const char *folder; /* in the project; NULL is the working folder */
    const char *target; /* check only this target, and try the tests there; NULL checks all */
    bool tests;         /* also run the project's set-up and tests, which executes its code */
    /* Optional: told of each check as it ends, and of each command as it starts. */
    void (*checked)(const RfsmDoctorCheck *check);
    void (*started)(const char *purpose, const char *command);
} RfsmDoctor;

/* Calls no model. Fails only if interrupted. */
const RfsmDoctorReport *rfsm_doctor_examine(RfsmPool *pool, const RfsmDoctor *doctor,
                                            RfsmError **err);
