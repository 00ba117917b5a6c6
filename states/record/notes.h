#pragma once
/* The notes that actions leave. The tables in notes.c say what each member means. */

#include "adapters/agents/talk.h"
#include "adapters/forge/ci.h"
#include "adapters/secrets/secrets.h"
#include "adapters/testing/report.h"
#include "engine/run/history.h"

typedef struct RfsmChangedFile {
    const char *path, *status;
    RfsmMaybeInt added, removed;
    const char *moved_from, *moved_to;
} RfsmChangedFile;
extern const RfsmField RFSM_TABLE(RfsmChangedFile)[];

typedef struct RfsmCandidateNote {
    RfsmNote note;
    int64_t round;
    const char *tree;
    const RfsmChangedFile *const *files, *const *tests_touched;
    const RfsmSecret *const *secrets;
    RfsmTexts protected, out_of_scope, incomplete, problems;
    bool lfs, rough;
    const char *left_out;
} RfsmCandidateNote;
RFSM_DECLARE_NOTE(RfsmCandidateNote);

typedef enum RfsmPurpose {
    RFSM_PURPOSE_SETUP,
    RFSM_PURPOSE_BASELINE,
    RFSM_PURPOSE_TEST,
    RFSM_PURPOSE_COMMAND,
    RFSM_PURPOSE_VALIDATION,
    RFSM_PURPOSE_HELD,    /* the base's tests, on a candidate's code */
    RFSM_PURPOSE_HOLDOUT, /* the order's held-out tests */
    RFSM_PURPOSE_CITED,   /* a candidate's tests on the base's code, as a reviewer cites them */
} RfsmPurpose;
extern const char *const rfsm_purpose_names[];

typedef struct RfsmTally {
    int64_t passed, failed, skipped, known;
    const char *problem;
} RfsmTally;

typedef struct RfsmCommandNote {
    RfsmNote note;
    RfsmPurpose purpose;
    int64_t index;
    const char *tree, *label, *run;
    bool required, ok;
    int64_t exit;
    bool timed_out;
    int64_t ms;
    const char *output, *log, *hint;
    RfsmMaybeBool unstarted, hidden;
    const char *service;
    bool on_base;
    const char *image, *target;
    const RfsmTally *tests;
    const char *results;
    bool warm;
    const char *cold;
    const RfsmContacts *hosts;
    const RfsmTestReport *report; /* what goes into that file; never in a stored note */
} RfsmCommandNote;
RFSM_DECLARE_NOTE(RfsmCommandNote);

typedef enum RfsmTestStatus {
    RFSM_TESTS_PASSED,
    RFSM_TESTS_FAILED,
    RFSM_TESTS_NONE
} RfsmTestStatus;
extern const char *const rfsm_test_status_names[];

/* rfsm_fate_words() says what each means. */
typedef enum RfsmFate {
    RFSM_FATE_FAILS,
    RFSM_FATE_UNREPORTED,
    RFSM_FATE_HELD_OUT,
    RFSM_FATE_RED_ALREADY,
    RFSM_FATE_HELD_OUT_SKIPPED, /* this and the next three are weakened */
    RFSM_FATE_OLD_FAILS,
    RFSM_FATE_OLD_SKIPPED,
    RFSM_FATE_OLD_MISSING,
    RFSM_FATE_FLAKY,
    RFSM_FATE_REMOVED,
    RFSM_FATE_SKIPPED,
    RFSM_FATE_ALLOWED,
    RFSM_FATES
} RfsmFate;

typedef struct RfsmTestFate {
    const char *name;
    RfsmFate fate;
    const char *output;
} RfsmTestFate;
typedef const RfsmTestFate *const *RfsmTestFates;

typedef struct RfsmTestedNote {
    RfsmNote note;
    int64_t round;
    const char *tree;
    RfsmTestStatus status;
    int64_t weakened, flaky;
    RfsmTestFates tests;
    int64_t more_tests;
    RfsmTexts restored;
    bool refused_before;
} RfsmTestedNote;
RFSM_DECLARE_NOTE(RfsmTestedNote);

typedef enum RfsmAgentRole { RFSM_AGENT_REVIEWER, RFSM_AGENT_WRITER } RfsmAgentRole;
extern const char *const rfsm_agent_role_names[];

typedef struct RfsmCallNote {
    RfsmNote note;
    RfsmAgentRole role;
    const char *agent, *provider, *model, *effort;
    bool metered;
    int64_t round;
    bool ok;
    RfsmEnd end;
    const char *problem, *reply, *errors, *session, *files;
    RfsmMaybeText question;
    const char *already_met;
    RfsmMaybeInt heard;
    const cJSON *policy, *totals;
    const RfsmUsage *usage;
    RfsmSpent spent;
    const RfsmContacts *hosts;
    const char *in_place_of;
    int64_t resets_at;
} RfsmCallNote;
RFSM_DECLARE_NOTE(RfsmCallNote);

typedef struct RfsmProbeNote {
    RfsmNote note;
    RfsmAgentRole role;
    const char *agent, *version;
    bool policy_met, read_only;
    const char *problem;
    const cJSON *policy;
    bool cached;
    const RfsmContacts *hosts;
} RfsmProbeNote;
RFSM_DECLARE_NOTE(RfsmProbeNote);

/* From worst to best. Only a whole verdict can be invalid. */
typedef enum RfsmDecision {
    RFSM_DECIDED_INVALID,
    RFSM_DECIDED_FAILED,
    RFSM_DECIDED_UNKNOWN,
    RFSM_DECIDED_PROVEN
} RfsmDecision;
extern const char *const rfsm_decision_names[];

/* From weakest to strongest. */
typedef enum RfsmBacking {
    RFSM_BACKED_BY_READING,
    RFSM_BACKED_BY_PASSING,
    RFSM_BACKED_BY_MENDED
} RfsmBacking;
extern const char *const rfsm_backing_names[];

typedef struct RfsmJudgement {
    const char *id;
    RfsmDecision decision;
    const char *evidence;
    RfsmTexts tests;
    RfsmBacking backing;
} RfsmJudgement;

typedef struct RfsmFinding {
    const char *severity, *claim, *fix, *path;
    RfsmMaybeInt line;
} RfsmFinding;

typedef struct RfsmVerdictNote {
    RfsmNote note;
    const char *tree;
    RfsmDecision status;
    const RfsmJudgement *const *criteria;
    const RfsmFinding *const *findings;
    int64_t more_findings, serious;
    bool recalled;
} RfsmVerdictNote;
RFSM_DECLARE_NOTE(RfsmVerdictNote);

typedef struct RfsmAnswerNote {
    RfsmNote note;
    const cJSON *answers;
    bool fallback;
} RfsmAnswerNote;
RFSM_DECLARE_NOTE(RfsmAnswerNote);

typedef struct RfsmDeliveryNote {
    RfsmNote note;
    const char *tree, *commit, *branch;
    bool to_parent;
} RfsmDeliveryNote;
RFSM_DECLARE_NOTE(RfsmDeliveryNote);

typedef struct RfsmShift {
    RfsmAgentRole role;
    const char *agent, *in_place_of;
} RfsmShift;

typedef struct RfsmChildNote {
    RfsmNote note;
    const char *run, *title;
    int64_t index, heard, events;
    const char *hash, *state, *outcome, *reason, *tree;
    int64_t calls;
    RfsmSpent spent;
    bool unpriced;
    const RfsmShift *const *shifts;
} RfsmChildNote;
RFSM_DECLARE_NOTE(RfsmChildNote);

typedef struct RfsmChoiceNote {
    RfsmNote note;
    const char *run, *why;
} RfsmChoiceNote;
RFSM_DECLARE_NOTE(RfsmChoiceNote);

typedef struct RfsmForgeNote {
    RfsmNote note;
    const char *url, *merged;
} RfsmForgeNote;
RFSM_DECLARE_NOTE(RfsmForgeNote);

/* The facts that a delivery rests on. */
typedef struct RfsmGates {
    RfsmMaybeBool complete;
    RfsmMaybeInt secrets, out_of_scope, protected;
    const char *tests, *review;
    RfsmMaybeBool confirmed;
} RfsmGates;

/* A clone on an SSH target that does the push. */
typedef struct RfsmVia {
    const char *name, *host, *repository, *origin_url, *push_url;
} RfsmVia;

typedef struct RfsmOutgoingRequest {
    const char *way, *obstacle, *title, *description;
    bool draft;
    const char *closes;
} RfsmOutgoingRequest;

typedef struct RfsmOutgoingCommit {
    const char *commit, *subject;
} RfsmOutgoingCommit;

typedef struct RfsmOutgoingNote {
    RfsmNote note;
    const char *run, *project, *base, *commit, *tree, *branch, *remote, *push_url, *target;
    const RfsmVia *via;
    RfsmGates gates;
    bool attest;
    RfsmOutgoingRequest request;
    const char *merged, *closed;
    const RfsmOutgoingCommit *const *commits;
    const RfsmSecret *const *secrets;
    RfsmTexts incomplete;
    const char *digest;
    bool clean;
    RfsmTexts items;
} RfsmOutgoingNote;
RFSM_DECLARE_NOTE(RfsmOutgoingNote);

typedef struct RfsmAuthorizationNote {
    RfsmNote note;
    const char *digest;
    bool granted;
} RfsmAuthorizationNote;
RFSM_DECLARE_NOTE(RfsmAuthorizationNote);

typedef struct RfsmPublicationNote {
    RfsmNote note;
    const char *commit, *branch, *remote, *push_url, *target, *url;
    RfsmMaybeInt number;
} RfsmPublicationNote;
RFSM_DECLARE_NOTE(RfsmPublicationNote);

typedef struct RfsmCiNote {
    RfsmNote note;
    const char *commit;
    RfsmCiStatus status;
    const RfsmCiJob *const *jobs;
    const char *run;
    RfsmMaybeText url;
    int64_t read_at;
} RfsmCiNote;
RFSM_DECLARE_NOTE(RfsmCiNote);

extern const RfsmField RFSM_TABLE(RfsmGates)[], RFSM_TABLE(RfsmFinding)[],
    RFSM_TABLE(RfsmTestFate)[];

/* Every kind above, and the engine's. */
extern const RfsmField *const rfsm_note_kinds[];
