#pragma once
/* What an action says of itself in `traits`, so that nothing else needs to know its name. */

typedef enum RfsmTrait {
    /* Its step's `agent`, or else the role's, is sealed, shown on the card and probed. */
    RFSM_TRAIT_CALLS_WRITER = 1 << 0, /* each such step is a round */
    RFSM_TRAIT_CALLS_REVIEWER = 1 << 1,
    RFSM_TRAIT_JUDGES_CRITERIA = 1 << 2,
    RFSM_TRAIT_RUNS_TESTS = 1 << 3,
    RFSM_TRAIT_RUNS_COMMAND = 1 << 4, /* the one in its parameters, which the card shows */
    RFSM_TRAIT_APPROVES_PLAN = 1 << 5,
    RFSM_TRAIT_RUNS_GATES = 1 << 6, /* on a candidate that it notes */
    RFSM_TRAIT_DELIVERS = 1 << 7,
    RFSM_TRAIT_INHERITS_DELIVERY = 1 << 8,
    RFSM_TRAIT_USES_REMOTE = 1 << 9, /* so it cannot be packed for a runner */
    RFSM_TRAIT_PUSHES = 1 << 10,
    RFSM_TRAIT_TAKES_STEERING = 1 << 11,
    RFSM_TRAIT_STARTS_CHILDREN = 1 << 12, /* as many as states/record/cast.h says; one round */
    RFSM_TRAIT_COMMENTS = 1 << 13,
    RFSM_TRAIT_MERGES = 1 << 14,
} RfsmTrait;
