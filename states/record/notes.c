#include "states/record/notes.h"

const char *const rfsm_purpose_names[] = {"setup", "baseline", "test",  "command", "validation",
                                          "held",  "holdout",  "cited", NULL};
const char *const rfsm_test_status_names[] = {"passed", "failed", "none", NULL};
const char *const rfsm_backing_names[] = {"reading", "passing_test", "red_then_green", NULL};
const char *const rfsm_agent_role_names[] = {"reviewer", "writer", NULL};
const char *const rfsm_decision_names[] = {"invalid", "failed", "unknown", "proven", NULL};

const RfsmField RFSM_TABLE(RfsmChangedFile)[] = {
    RFSM_KEY(RfsmChangedFile, path, TEXT, "From the root."),
    RFSM_KEY(RfsmChangedFile, status, TEXT, "What happened to it."),
    RFSM_OPTIONAL(RfsmChangedFile, added, INT, "Lines."),
    RFSM_OPTIONAL(RfsmChangedFile, removed, INT, "Lines."),
    RFSM_OPTIONAL(RfsmChangedFile, moved_from, TEXT,
                  "In a rename, the old path. Lines count from it."),
    RFSM_OPTIONAL(RfsmChangedFile, moved_to, TEXT,
                  "In a rename, the new path, which has the lines."),
    {0},
};

RFSM_DEFINE_NOTE(
    RfsmCandidateNote, "candidate", "A tree that the gates have judged.",
    RFSM_KEY(RfsmCandidateNote, round, INT, "The writer's rounds so far."),
    RFSM_KEY(RfsmCandidateNote, tree, TEXT, "The tree."),
    RFSM_KEY(RfsmCandidateNote, files, LIST(RfsmChangedFile), "What differs from the base."),
    RFSM_KEY(RfsmCandidateNote, tests_touched, LIST(RfsmChangedFile), "Existing tests among them."),
    RFSM_KEY(RfsmCandidateNote, secrets, LIST(RfsmSecret), "The first secrets that it adds."),
    RFSM_KEY(RfsmCandidateNote, protected, TEXTS, "The protected paths that it changes."),
    RFSM_KEY(RfsmCandidateNote, out_of_scope, TEXTS, "Those outside the scope."),
    RFSM_KEY(RfsmCandidateNote, incomplete, TEXTS, "Why it cannot be reviewed whole."),
    RFSM_KEY(RfsmCandidateNote, problems, TEXTS, "Those of the reasons that no tree shows."),
    RFSM_KEY(RfsmCandidateNote, lfs, BOOL, "Lines were counted in files under Git LFS."),
    RFSM_OPTIONAL(RfsmCandidateNote, rough, BOOL, "A file had too many lines to count exactly."),
    RFSM_NULLABLE(RfsmCandidateNote, left_out, TEXT, "New files that are not in it."));

static const RfsmField RFSM_TABLE(RfsmTally)[] = {
    RFSM_KEY(RfsmTally, passed, INT, "How many passed."),
    RFSM_KEY(RfsmTally, failed, INT, "How many failed, but for known failures."),
    RFSM_KEY(RfsmTally, skipped, INT, "How many were skipped."),
    RFSM_KEY(RfsmTally, known, INT, "How many known failures failed."),
    RFSM_OPTIONAL(RfsmTally, problem, FREE_TEXT, "Why the report is not complete."),
    {0},
};

RFSM_DEFINE_NOTE(
    RfsmCommandNote, "command", "A command that has run.",
    RFSM_KEY(RfsmCommandNote, purpose, ENUM(rfsm_purpose_names), "Why."),
    RFSM_KEY(RfsmCommandNote, index, INT, "Its place in its list, from 0."),
    RFSM_NULLABLE(RfsmCommandNote, tree, TEXT, "What it ran on; null in the writer's checkout."),
    RFSM_KEY(RfsmCommandNote, label, TEXT, "Its name."),
    RFSM_KEY(RfsmCommandNote, run, TEXT, "Its command line."),
    RFSM_KEY(RfsmCommandNote, required, BOOL, "Whether its failure counts."),
    RFSM_KEY(RfsmCommandNote, ok, BOOL, "It passed, by its exit status and its tests."),
    RFSM_KEY(RfsmCommandNote, exit, INT, "Its exit status; 124 if it timed out."),
    RFSM_OPTIONAL(RfsmCommandNote, timed_out, BOOL, "Its time ran out.", .always = true),
    RFSM_OPTIONAL(RfsmCommandNote, ms, INT, "How long it took.", .always = true),
    RFSM_KEY(RfsmCommandNote, output, FREE_TEXT, "An excerpt of what it printed."),
    RFSM_KEY(RfsmCommandNote, log, TEXT, "The file that has more."),
    RFSM_OPTIONAL(RfsmCommandNote, hint, FREE_TEXT, "A guess at the remedy."),
    RFSM_OPTIONAL(RfsmCommandNote, unstarted, BOOL,
                  "A program that it names, or a service, could not start."),
    RFSM_OPTIONAL(RfsmCommandNote, hidden, BOOL, "It lacked what the sandbox hides: see `hint`."),
    RFSM_OPTIONAL(RfsmCommandNote, service, FREE_TEXT, "How a service beside it has failed."),
    RFSM_OPTIONAL(RfsmCommandNote, on_base, BOOL,
                  "Set-up on the base once more, to get by without credentials."),
    RFSM_OPTIONAL(RfsmCommandNote, image, TEXT, "The digest of its container's image."),
    RFSM_OPTIONAL(RfsmCommandNote, target, TEXT, "The SSH target that it ran on."),
    RFSM_OPTIONAL(RfsmCommandNote, tests, OBJECT(RfsmTally),
                  "Its tests, if a runner told of them."),
    RFSM_OPTIONAL(RfsmCommandNote, results, TEXT, "The file that has the result of each."),
    RFSM_OPTIONAL(RfsmCommandNote, warm, BOOL, "It started from the base's build."),
    RFSM_OPTIONAL(RfsmCommandNote, cold, TEXT,
                  "The path that kept it from doing so; `.` if it was the warm result."),
    RFSM_OPTIONAL(RfsmCommandNote, hosts, OBJECT(RfsmContacts),
                  "The hosts that it tried, if its network was filtered."));

static const char *const fates[RFSM_FATES + 1] = {
    "fails",       "unreported",  "held_out_fails", "red_already", "held_out_skipped", "old_fails",
    "old_skipped", "old_missing", "flaky",          "removed",     "skipped",          "allowed"};

const RfsmField RFSM_TABLE(RfsmTestFate)[] = {
    RFSM_KEY(RfsmTestFate, name, TEXT, "The test; or the command, where its runner names none."),
    RFSM_KEY(RfsmTestFate, fate, ENUM(fates), "What happened to it."),
    RFSM_OPTIONAL(RfsmTestFate, output, FREE_TEXT, "An excerpt of its own output."),
    {0},
};

RFSM_DEFINE_NOTE(RfsmTestedNote, "tested", "What the tests say of one tree.",
                 RFSM_KEY(RfsmTestedNote, round, INT, "The writer's rounds so far."),
                 RFSM_KEY(RfsmTestedNote, tree, TEXT, "The tree."),
                 RFSM_KEY(RfsmTestedNote, status, ENUM(rfsm_test_status_names), "As tests.status."),
                 RFSM_KEY(RfsmTestedNote, weakened, INT, "As tests.weakened."),
                 RFSM_KEY(RfsmTestedNote, flaky, INT, "As tests.flaky."),
                 RFSM_KEY(RfsmTestedNote, tests, LIST(RfsmTestFate),
                          "The first that did not simply pass."),
                 RFSM_OPTIONAL(RfsmTestedNote, more_tests, INT, "How many more there are."),
                 RFSM_KEY(RfsmTestedNote, restored, TEXTS,
                          "The first files put back to run the base's tests."),

                 RFSM_OPTIONAL(RfsmTestedNote, refused_before, BOOL,
                               "It passes now, but failed in an earlier round."));

#define POLICY "By setting: its `value`, and the `level` to which that is known to hold."

RFSM_DEFINE_NOTE(
    RfsmCallNote, "call", "One call to an agent.",
    RFSM_KEY(RfsmCallNote, role, ENUM(rfsm_agent_role_names), "The agent's role."),
    RFSM_KEY(RfsmCallNote, agent, TEXT, "Its name."),
    RFSM_OPTIONAL(RfsmCallNote, in_place_of, TEXT, "The agent whose fallback it is here."),
    RFSM_KEY(RfsmCallNote, provider, TEXT, "Its provider."),
    RFSM_NULLABLE(RfsmCallNote, model, TEXT, "The model asked for."),
    RFSM_NULLABLE(RfsmCallNote, effort, TEXT, "The effort asked for."),
    RFSM_KEY(RfsmCallNote, metered, BOOL, "Whether it reports what it spends."),
    RFSM_KEY(RfsmCallNote, round, INT, "The round."),
    RFSM_KEY(RfsmCallNote, ok, BOOL, "It finished."),
    RFSM_KEY(RfsmCallNote, end, ENUM(rfsm_end_names), "How it ended."),
    RFSM_NULLABLE(RfsmCallNote, problem, FREE_TEXT, "Why it did not finish."),
    RFSM_OPTIONAL(RfsmCallNote, resets_at, INT, "The stated end of its limit, in ms since 1970."),
    RFSM_NULLABLE(RfsmCallNote, reply, FREE_TEXT, "An excerpt of its reply."),
    RFSM_ROW("stderr", RfsmCallNote, errors, FREE_TEXT, "One of its errors.", .nullable = true),
    RFSM_NULLABLE(RfsmCallNote, session, TEXT, "Its conversation."),
    RFSM_KEY(RfsmCallNote, files, TEXT, "How the names of its files begin, in the run's folder."),
    RFSM_OPTIONAL(RfsmCallNote, question, FREE_TEXT, "What a writer asks the person."),
    RFSM_OPTIONAL(RfsmCallNote, already_met, FREE_TEXT, "Why a writer finds the order met."),
    RFSM_OPTIONAL(RfsmCallNote, heard, INT, "How many `steer` notes the agent has had."),
    RFSM_NULLABLE(RfsmCallNote, policy, JSON(MAP), POLICY),
    RFSM_NULLABLE(RfsmCallNote, totals, JSON(MAP), "The conversation's running totals."),
    RFSM_NULLABLE(RfsmCallNote, usage, OBJECT(RfsmUsage), "The tokens of this call."),
    RFSM_KEY(RfsmCallNote, spent, OBJECT(RfsmSpent), "What it draws on the budget."),
    RFSM_OPTIONAL(RfsmCallNote, hosts, OBJECT(RfsmContacts),
                  "The hosts that it tried, if its network was filtered."));

RFSM_DEFINE_NOTE(RfsmProbeNote, "probe", "What an agent's program has shown of itself.",
                 RFSM_KEY(RfsmProbeNote, role, ENUM(rfsm_agent_role_names), "The agent's role."),
                 RFSM_KEY(RfsmProbeNote, agent, TEXT, "Its name."),
                 RFSM_KEY(RfsmProbeNote, version, TEXT, "Its program's version."),
                 RFSM_KEY(RfsmProbeNote, policy_met, BOOL, "It can work as its policy says."),
                 RFSM_KEY(RfsmProbeNote, read_only, BOOL, "It cannot write in the checkout."),
                 RFSM_NULLABLE(RfsmProbeNote, problem, FREE_TEXT, "What is wrong."),
                 RFSM_NULLABLE(RfsmProbeNote, policy, JSON(MAP), POLICY),
                 RFSM_KEY(RfsmProbeNote, cached, BOOL,
                          "The program showed this on an earlier day or run."),
                 RFSM_OPTIONAL(RfsmProbeNote, hosts, OBJECT(RfsmContacts),
                               "The hosts that it tried, if its network was filtered."));

static const RfsmField RFSM_TABLE(RfsmJudgement)[] = {
    RFSM_KEY(RfsmJudgement, id, TEXT, "The criterion."),
    RFSM_KEY(RfsmJudgement, decision, ENUM(rfsm_decision_names), "Whether the change meets it."),
    RFSM_KEY(RfsmJudgement, evidence, FREE_TEXT, "What shows that."),
    RFSM_OPTIONAL(RfsmJudgement, tests, TEXTS, "The cited tests that back it."),
    RFSM_OPTIONAL(RfsmJudgement, backing, ENUM(rfsm_backing_names), "By default, `reading`."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmFinding)[] = {
    RFSM_NULLABLE(RfsmFinding, severity, TEXT, "As the reviewer rates it."),
    RFSM_KEY(RfsmFinding, claim, FREE_TEXT, "What is wrong."),
    RFSM_NULLABLE(RfsmFinding, fix, FREE_TEXT, "What would put it right."),
    RFSM_NULLABLE(RfsmFinding, path, TEXT, "The file."),
    RFSM_NULLABLE(RfsmFinding, line, INT, "The line in that file."),
    {0},
};

RFSM_DEFINE_NOTE(
    RfsmVerdictNote, "verdict", "A reviewer's judgement of one tree.",
    RFSM_KEY(RfsmVerdictNote, tree, TEXT, "The tree."),
    RFSM_KEY(RfsmVerdictNote, status, ENUM(rfsm_decision_names), "The worst of its decisions."),
    RFSM_KEY(RfsmVerdictNote, criteria, LIST(RfsmJudgement), "One for each criterion."),
    RFSM_KEY(RfsmVerdictNote, findings, LIST(RfsmFinding), "The first faults that it found."),
    RFSM_OPTIONAL(RfsmVerdictNote, more_findings, INT, "How many more it found."),
    RFSM_OPTIONAL(RfsmVerdictNote, serious, INT, "How many are of high severity. They come first."),
    RFSM_OPTIONAL(RfsmVerdictNote, recalled, BOOL,
                  "It was given in an earlier round, on this tree."));

RFSM_DEFINE_NOTE(RfsmAnswerNote, "answer", "What an agent or a command has answered.",
                 RFSM_KEY(RfsmAnswerNote, answers, JSON(MAP), "The step's `outputs`.",
                          .verbatim = true),
                 RFSM_OPTIONAL(RfsmAnswerNote, fallback, BOOL, "They are the workflow's own."));

RFSM_DEFINE_NOTE(RfsmDeliveryNote, "delivery", "A tree that has been delivered.",
                 RFSM_KEY(RfsmDeliveryNote, tree, TEXT, "The tree."),
                 RFSM_NULLABLE(RfsmDeliveryNote, commit, TEXT,
                               "Its commit; null in place, or in a child."),
                 RFSM_NULLABLE(RfsmDeliveryNote, branch, TEXT, "Its branch, if it has a commit."),
                 RFSM_OPTIONAL(RfsmDeliveryNote, to_parent, BOOL,
                               "It is a child's, and stays in rfsm."));

static const RfsmField RFSM_TABLE(RfsmShift)[] = {
    RFSM_KEY(RfsmShift, role, ENUM(rfsm_agent_role_names), "The agent's role."),
    RFSM_KEY(RfsmShift, agent, TEXT, "Its name."),
    RFSM_OPTIONAL(RfsmShift, in_place_of, TEXT, "The agent whose fallback it was."),
    {0},
};

RFSM_DEFINE_NOTE(
    RfsmChildNote, "child", "A child run that is about to start, or how far it has come.",
    RFSM_KEY(RfsmChildNote, run, TEXT, "Its id."),
    RFSM_KEY(RfsmChildNote, title, FREE_TEXT, "Its task, or its writer."),
    RFSM_KEY(RfsmChildNote, index, INT, "Its place among the step's children, from 0."),
    RFSM_KEY(RfsmChildNote, heard, INT, "How many `steer` notes it has been handed."),
    RFSM_OPTIONAL(RfsmChildNote, events, INT, "How many its log has."),
    RFSM_OPTIONAL(RfsmChildNote, hash, TEXT, "That of the last of them."),
    RFSM_NULLABLE(RfsmChildNote, state, TEXT, "The state that it is in."),
    RFSM_NULLABLE(RfsmChildNote, outcome, TEXT, "How it ended."),
    RFSM_NULLABLE(RfsmChildNote, reason, TEXT, "That of its last move."),
    RFSM_NULLABLE(RfsmChildNote, tree, TEXT, "The tree that it has delivered."),
    RFSM_OPTIONAL(RfsmChildNote, calls, INT, "Its calls to agents since the note before."),
    RFSM_KEY(RfsmChildNote, spent, OBJECT(RfsmSpent), "What those draw on the budget."),
    RFSM_OPTIONAL(RfsmChildNote, shifts, LIST(RfsmShift), "Who has worked, if it has fallbacks."),
    RFSM_OPTIONAL(RfsmChildNote, unpriced, BOOL, "Some of its calls gave no cost."));

RFSM_DEFINE_NOTE(RfsmChoiceNote, "choice", "The child whose tree is kept.",
                 RFSM_KEY(RfsmChoiceNote, run, TEXT, "Its id."),
                 RFSM_KEY(RfsmChoiceNote, why, FREE_TEXT, "The reviewer's reason, or rfsm's."));

RFSM_DEFINE_NOTE(RfsmForgeNote, "forge", "A comment that is posted, or a merge that is done.",
                 RFSM_KEY(RfsmForgeNote, url, TEXT, "The page of the merge request or the issue."),
                 RFSM_OPTIONAL(RfsmForgeNote, merged, TEXT, "The commit that was merged."));

const RfsmField RFSM_TABLE(RfsmGates)[] = {
    RFSM_ROW("change.complete", RfsmGates, complete, BOOL, NULL),
    RFSM_ROW("change.secrets", RfsmGates, secrets, INT, NULL),
    RFSM_ROW("change.out_of_scope", RfsmGates, out_of_scope, INT, NULL),
    RFSM_ROW("change.protected", RfsmGates, protected, INT, NULL),
    RFSM_ROW("tests.status", RfsmGates, tests, TEXT, NULL),
    RFSM_ROW("review.status", RfsmGates, review, TEXT, NULL),
    RFSM_ROW("confirm.granted", RfsmGates, confirmed, BOOL, NULL),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmVia)[] = {
    RFSM_KEY(RfsmVia, name, TEXT, "The target."),
    RFSM_KEY(RfsmVia, host, TEXT, "Its host."),
    RFSM_KEY(RfsmVia, repository, TEXT, "The clone there."),
    RFSM_KEY(RfsmVia, origin_url, TEXT, "Where that fetches."),
    RFSM_KEY(RfsmVia, push_url, TEXT, "Where it pushes."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmOutgoingRequest)[] = {
    RFSM_NULLABLE(RfsmOutgoingRequest, way, ENUM(RFSM_STRINGS("api", "push_options")),
                  "How it opens."),
    RFSM_NULLABLE(RfsmOutgoingRequest, obstacle, FREE_TEXT, "Why it cannot be opened."),
    RFSM_KEY(RfsmOutgoingRequest, title, TEXT, "Its title."),
    RFSM_KEY(RfsmOutgoingRequest, description, FREE_TEXT, "Its description."),
    RFSM_KEY(RfsmOutgoingRequest, draft, BOOL, "Whether it is a draft."),
    RFSM_OPTIONAL(RfsmOutgoingRequest, closes, TEXT, "The order's issue, which its merge closes."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmOutgoingCommit)[] = {
    RFSM_KEY(RfsmOutgoingCommit, commit, TEXT, "Its id."),
    RFSM_KEY(RfsmOutgoingCommit, subject, FREE_TEXT, "Its first line."),
    {0},
};

RFSM_DEFINE_NOTE(
    RfsmOutgoingNote, "outgoing", "What a push would send; `publish --dry-run` too.",
    RFSM_KEY(RfsmOutgoingNote, run, TEXT, "The run that delivered it."),
    RFSM_KEY(RfsmOutgoingNote, project, TEXT, "Its name on the forge, else its root."),
    RFSM_KEY(RfsmOutgoingNote, base, TEXT, "The run's base."),
    RFSM_KEY(RfsmOutgoingNote, commit, TEXT, "The commit to push."),
    RFSM_KEY(RfsmOutgoingNote, tree, TEXT, "Its tree."),
    RFSM_KEY(RfsmOutgoingNote, branch, TEXT, "The branch to push it to."),
    RFSM_KEY(RfsmOutgoingNote, remote, TEXT, "The git remote."),
    RFSM_KEY(RfsmOutgoingNote, push_url, TEXT, "Its address."),
    RFSM_NULLABLE(RfsmOutgoingNote, target, TEXT, "The branch to merge into."),
    RFSM_NULLABLE(RfsmOutgoingNote, via, OBJECT(RfsmVia), "The clone on a target that pushes."),
    RFSM_KEY(RfsmOutgoingNote, gates, OBJECT(RfsmGates), "The facts behind it.", .verbatim = true),
    RFSM_KEY(RfsmOutgoingNote, attest, BOOL, "Whether the attestation goes along."),
    RFSM_KEY(RfsmOutgoingNote, request, OBJECT(RfsmOutgoingRequest), "The merge request."),
    RFSM_OPTIONAL(RfsmOutgoingNote, merged, TEXT, "An earlier request that has been merged."),
    RFSM_OPTIONAL(RfsmOutgoingNote, closed, TEXT, "The branch's request, if that is closed."),
    RFSM_OPTIONAL(RfsmOutgoingNote, commits, LIST(RfsmOutgoingCommit), "A dry run's: all that go."),
    RFSM_OPTIONAL(RfsmOutgoingNote, secrets, LIST(RfsmSecret), "A dry run's: the secrets in them."),
    RFSM_OPTIONAL(RfsmOutgoingNote, incomplete, TEXTS, "A dry run's: what could not be scanned."),
    RFSM_KEY(RfsmOutgoingNote, digest, TEXT, "What a person decides on."),
    RFSM_KEY(RfsmOutgoingNote, clean, BOOL, "The scan was complete, and found nothing."),
    RFSM_KEY(RfsmOutgoingNote, items, TEXTS, "All that, as lines for a person."));

RFSM_DEFINE_NOTE(RfsmAuthorizationNote, "authorization", "A person's decision on that.",
                 RFSM_KEY(RfsmAuthorizationNote, digest, TEXT, "That of the `outgoing` note."),
                 RFSM_KEY(RfsmAuthorizationNote, granted, BOOL, "Their answer."));

RFSM_DEFINE_NOTE(RfsmPublicationNote, "publication", "A push that has happened.",
                 RFSM_KEY(RfsmPublicationNote, commit, TEXT, "The commit."),
                 RFSM_KEY(RfsmPublicationNote, branch, TEXT, "Its branch on the remote."),
                 RFSM_KEY(RfsmPublicationNote, remote, TEXT, "The git remote."),
                 RFSM_KEY(RfsmPublicationNote, push_url, TEXT, "Its address."),
                 RFSM_NULLABLE(RfsmPublicationNote, target, TEXT, "The branch to merge into."),
                 RFSM_NULLABLE(RfsmPublicationNote, url, TEXT, "The merge request's page."),
                 RFSM_OPTIONAL(RfsmPublicationNote, number, INT, "The merge request's number."));

RFSM_DEFINE_NOTE(RfsmCiNote, "ci", "What CI says of a commit; `rfsm ci` prints the same.",
                 RFSM_KEY(RfsmCiNote, commit, TEXT, "The commit."),
                 RFSM_KEY(RfsmCiNote, status, ENUM(rfsm_ci_statuses), "The verdict."),
                 RFSM_KEY(RfsmCiNote, jobs, LIST(RfsmCiJob),
                          "Its jobs; those that block come first."),
                 RFSM_OPTIONAL(RfsmCiNote, run, TEXT, "From `rfsm ci`: the run."),
                 RFSM_OPTIONAL(RfsmCiNote, url, TEXT, "From `rfsm ci`: the merge request's page."),
                 RFSM_OPTIONAL(RfsmCiNote, read_at, INT,
                               "From `rfsm ci`: milliseconds since 1970."));

const RfsmField *const rfsm_note_kinds[] = {
    &RFSM_KIND(RfsmCandidateNote),
    &RFSM_KIND(RfsmCommandNote),
    &RFSM_KIND(RfsmTestedNote),
    &RFSM_KIND(RfsmCallNote),
    &RFSM_KIND(RfsmProbeNote),
    &RFSM_KIND(RfsmVerdictNote),
    &RFSM_KIND(RfsmAnswerNote),
    &RFSM_KIND(RfsmDeliveryNote),
    &RFSM_KIND(RfsmChildNote),
    &RFSM_KIND(RfsmChoiceNote),
    &RFSM_KIND(RfsmForgeNote),
    &RFSM_KIND(RfsmOutgoingNote),
    &RFSM_KIND(RfsmAuthorizationNote),
    &RFSM_KIND(RfsmPublicationNote),
    &RFSM_KIND(RfsmCiNote),
    &RFSM_KIND(RfsmSteer),
    &RFSM_KIND(RfsmNotice),
    NULL,
};
