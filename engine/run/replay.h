#pragma once
/* A run's log outside the journal, and its replay. docs/formats.md describes the file. */

#include "engine/run/history.h"

enum { RFSM_EXPORT_FORMAT = 1, RFSM_EXPORT_MAX_BYTES = 512 << 20 };

/* The first event that disagrees, and how. */
typedef struct RfsmDivergence {
    const char *kind;
    int64_t event;
    const char *message;
} RfsmDivergence;
extern const RfsmField RFSM_TABLE(RfsmDivergence)[];

/* A log, as far as it holds. */
typedef struct RfsmReplay {
    RfsmHistory *history;           /* the events before the first that disagrees */
    const RfsmDivergence *diverged; /* NULL if all agree */
    int recomputed; /* how many reports a caller has worked out again from their sources */
} RfsmReplay;

/* JSON Lines: each event, then a closing line. g_free it. */
char *rfsm_replay_export(const RfsmHistory *history);

/* Replays an export, which has a NUL after it. A log that does not hold is an answer and no error:
 * this fails only for a newer format, and for text that is no log at all. */
RfsmReplay *rfsm_replay_text(const char *text, size_t length, const RfsmVocabulary *vocabulary,
                             RfsmError **err);

/* The same for a list of events from the journal, which it takes. */
RfsmReplay *rfsm_replay_events(cJSON *events, const RfsmVocabulary *vocabulary, RfsmError **err);

/* Sets `diverged`, unless an earlier event disagrees already. Returns false. */
bool rfsm_replay_diverge(RfsmReplay *replay, const char *kind, int64_t event, const char *format,
                         ...) G_GNUC_PRINTF(4, 5);

/* Puts the recorded facts through another workflow, and sets `diverged` where that would have gone
 * another way (kind `decision`) or needs what no step recorded (`unrecorded`). Recorded steps that
 * it does not have are passed over. */
bool rfsm_replay_what_if(RfsmReplay *replay, const RfsmWorkflow *workflow);

/* The same for the events up to number `last`, but the run must have taken exactly the steps of
 * `workflow`, in their order. */
bool rfsm_replay_hold_to(RfsmReplay *replay, const RfsmWorkflow *workflow, int64_t last);

void rfsm_replay_free(RfsmReplay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmReplay, rfsm_replay_free)
