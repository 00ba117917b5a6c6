#pragma once
/* Replays as text, to g_free. `workflow` names what stood in for the logs' own, or is NULL. */

#include "engine/run/replay.h"

/* As `replay --json` prints them. */
typedef struct RfsmReplayed {
    const RfsmHistory *history; /* NULL in RfsmReplays */
    bool ok;
    const char *run, *title, *state, *outcome, *hash;
    int64_t events, transitions, candidates, recomputed;
    const RfsmDivergence *diverged;
    int64_t children;
    RfsmTexts versions;
    RfsmMaybeInt first_at, last_at;
} RfsmReplayed;

typedef struct RfsmReplays {
    bool ok;
    const RfsmReplayed *const *runs;
} RfsmReplays;
extern const RfsmField RFSM_TABLE(RfsmReplayed)[], RFSM_TABLE(RfsmReplays)[];

/* What was approved, the story up to the first event that disagrees, and the conclusion. */
char *rfsm_view_replay(const RfsmReplayed *result, const char *workflow);

/* The conclusion alone. */
char *rfsm_view_replay_conclusion(const RfsmReplayed *result, const char *workflow);

/* The runs that disagree, and a count. */
char *rfsm_view_replays(const RfsmReplays *results, const char *workflow);
