#include "states/commands/series.h"

#include "adapters/sandbox/ssh.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/commands/executor.h"
#include "states/commands/needs.h"
#include "states/plan/holdout.h"
#include "states/sandbox/toolchains.h"

enum { NOTE_OUTPUT = 12 << 10 };

static const RfsmCommandNote *find_note(RfsmCommandNotes notes, const RfsmSeries *series,
                                        int64_t index)
{
    const RfsmCommandNote *latest = NULL;
    RFSM_EACH (note, notes)
        if (note->purpose == series->purpose && note->index == index &&
            rfsm_same(note->tree, series->tree))
            latest = note;
    return latest;
}

bool rfsm_series_is_whole(const RfsmCommandNote *note)
{
    return note && (!note->results || g_file_test(note->results, G_FILE_TEST_EXISTS));
}

RfsmCommandNotes rfsm_series_recall(const RfsmSeries *series)
{
    RfsmCommandNotes earlier = series->purpose == RFSM_PURPOSE_BASELINE
                                   ? rfsm_call_record(series->call)->commands
                                   : RFSM_CALL_NOTES(series->call, RfsmCommandNote);
    RfsmCommandNotes notes = RFSM_EMPTY;
    for (int i = 0, count = (int)RFSM_COUNT(series->commands); i < count; i++) {
        const RfsmCommandNote *note = find_note(earlier, series, series->first + i);
        if (!rfsm_series_is_whole(note))
            return NULL;
        RFSM_APPEND(rfsm_call_pool(series->call), notes, note);
    }
    return notes;
}

/* Completes `note`, and gives it as it is stored. */
static const RfsmCommandNote *journal(const RfsmSeries *series, int index, RfsmCommandNote note,
                                      RfsmError **err)
{
    RfsmCall *call = series->call;
    bool setup = series->purpose == RFSM_PURPOSE_SETUP;
    /* One step can run these in several checkouts. */
    bool placed = setup || series->purpose == RFSM_PURPOSE_HELD;
    g_autofree char *stem =
        g_strdup_printf("%s/logs/%s.%s%s%.8s.%d", rfsm_call_folder(call), rfsm_call_key(call),
                        rfsm_purpose_names[series->purpose], placed ? "-" : "",
                        placed ? rfsm_or(series->tree, "writer") : "", index + 1);
    g_autofree char *log = g_strconcat(stem, ".log", NULL);
    g_autofree char *results = note.report ? g_strconcat(stem, ".json", NULL) : NULL;
    if (!rfsm_file_write(log, note.output, -1, 0600, err) ||
        (results && !RFSM_SAVE(results, RfsmTestReport, note.report, err)))
        return NULL;
    const RfsmCommandNote *earlier =
        find_note(RFSM_CALL_NOTES(call, RfsmCommandNote), series, index);
    if (earlier && earlier->exit == note.exit && earlier->ok == note.ok &&
        rfsm_same(earlier->results, results) && (!setup || note.ok))
        return earlier;

    g_autofree char *excerpt = rfsm_text_excerpt(note.output, -1, NOTE_OUTPUT);
    note.output = excerpt;
    /* Notes go into prompts and exports. What held-out tests print stays in the log. */
    if (series->purpose == RFSM_PURPOSE_HOLDOUT) {
        note.output = "";
        note.hint = NULL;
    }
    note.log = log;
    note.results = results;
    note.purpose = series->purpose;
    note.index = index;
    note.tree = series->tree;
    note.on_base = series->setup.detour;
    note.warm = series->warm;
    note.cold = series->cold;
    return RFSM_CALL_NOTE(call, RfsmCommandNote, &note, err);
}

RfsmCommandNotes rfsm_series_note(const RfsmSeries *series, RfsmCommandNotes notes, RfsmError **err)
{
    RfsmCommandNotes stored = RFSM_EMPTY;
    for (int i = 0; notes[i]; i++) {
        const RfsmCommandNote *note = journal(series, series->first + i, *notes[i], err);
        if (!note)
            return NULL;
        RFSM_APPEND(rfsm_call_pool(series->call), stored, note);
    }
    return stored;
}

const RfsmCommandNote *rfsm_series_spoiled(RfsmCall *call, const char *tree, const char *words,
                                           RfsmError **err)
{
    g_autofree char *hint =
        g_strdup_printf("set-up changed %s. Commit what it writes there, or use a command that "
                        "leaves it alone, such as `npm ci` for `npm install`",
                        words);
    g_autofree char *output = g_strdup_printf("%c%s", g_ascii_toupper(*hint), hint + 1);
    RfsmCommandNote note = {.label = "tracked files",
                            .run = "git diff",
                            .required = true,
                            .exit = 1,
                            .output = output,
                            .hint = hint};
    return journal(&(RfsmSeries){call, RFSM_PURPOSE_SETUP, .tree = tree},
                   (int)RFSM_COUNT(rfsm_call_plan(call)->setup), note, err);
}

/* A failure that the machine has caused says nothing of the candidate, and must cost no round. */
static bool check_machine(const RfsmSeries *series, const RfsmCommandNote *note, RfsmError **err)
{
    if (note->ok)
        return true;
    const char *folder = rfsm_call_folder(series->call);
    /* What it printed is only a guess, which may hold a step up once. */
    g_autofree char *mark = g_strdup_printf("%s/logs/%s.full", folder, rfsm_call_key(series->call));
    const char *said = g_file_test(mark, G_FILE_TEST_EXISTS) ? NULL : note->output;
    if (!rfsm_file_check_room(folder, said, err)) {
        rfsm_file_write(mark, "", 0, 0600, NULL);
        return false;
    }
    return !rfsm_record_is_failure(note) || rfsm_needs_excuse(folder, note, err);
}

static const RfsmCommandNote *run_command(const RfsmSeries *series, RfsmExecutor *executor,
                                          int index, RfsmError **err)
{
    const RfsmPlanCommand *command = series->commands[index];
    rfsm_call_progress(series->call, "%s: %s", rfsm_purpose_names[series->purpose], command->run);
    RfsmSandbox *sandbox = executor->sandbox;
    for (bool again = true;; again = false) {
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        const RfsmCommandNote *note = rfsm_executor_run(
            pool, executor, command, rfsm_call_allowance(series->call).time_ms, err);
        if (!note || !check_machine(series, note, err))
            return NULL;
        /* It may have missed a program without a word, so it gets one try with the first PATH. */
        const char *path =
            again && rfsm_record_is_failure(note) ? rfsm_sandbox_getenv(sandbox, "PATH") : NULL;
        g_autofree char *first =
            path ? rfsm_needs_lost_path(rfsm_call_folder(series->call), path) : NULL;
        if (!first && series->unnoted)
            RFSM_KEEP(rfsm_call_pool(series->call), g_steal_pointer(&pool), rfsm_pool_free);
        if (!first)
            return series->unnoted ? note : journal(series, series->first + index, *note, err);
        rfsm_sandbox_setenv(sandbox, "PATH", first);
        rfsm_toolchains_lend(sandbox, g_get_home_dir());
    }
}

RfsmCommandNotes rfsm_series_run(const RfsmSeries *series, const RfsmSandboxSpec *spec,
                                 RfsmError **err)
{
    RfsmCall *call = series->call;
    RfsmPurpose purpose = series->purpose;
    bool setup = purpose == RFSM_PURPOSE_SETUP;
    RfsmExecutorUse use = {*spec,
                           setup,
                           .tests = !setup && series->commands == spec->plan->tests,
                           series->stop,
                           .input = series->input,
                           .printed = series->printed};
    if (purpose == RFSM_PURPOSE_HOLDOUT &&
        !rfsm_holdout_place(spec->plan->holdout, spec->checkout, err))
        return NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmExecutor *executor =
        rfsm_needs_check(rfsm_call_folder(call), err) ? rfsm_executor_open(pool, &use, err) : NULL;
    if (!executor)
        return NULL;
    RfsmCommandNotes notes = RFSM_EMPTY;
    /* The checkout on a target may stand for several here, and so be set up already. */
    const RfsmTarget *target = executor->sandbox->target;
    if (series->setup.credentials && target && target->set_up)
        return notes;
    int end = use.setup ? series->setup.to : (int)RFSM_COUNT(series->commands);
    for (int index = series->setup.from; index < end; index++) {
        const RfsmCommandNote *note = run_command(series, executor, index, err);
        if (!note)
            return NULL;
        RFSM_APPEND(rfsm_call_pool(call), notes, note);
        if (use.setup && rfsm_record_is_failure(note))
            return notes;
    }
    g_autofree char *changed = NULL;
    if (!rfsm_executor_finish(executor, &changed, err))
        return NULL;
    if (!changed)
        return notes;
    const RfsmCommandNote *note = rfsm_series_spoiled(call, series->tree, changed, err);
    return note ? RFSM_APPEND(rfsm_call_pool(call), notes, note) : NULL;
}

const RfsmCommandNote *rfsm_series_failure(RfsmCommandNotes notes)
{
    RFSM_EACH (note, notes)
        if (rfsm_record_is_failure(note))
            return note;
    return NULL;
}

bool rfsm_series_tell(RfsmCall *call, const char *lead, const RfsmCommandNote *note,
                      const char *hint, const char *more, RfsmError **err)
{
    g_autofree char *what = rfsm_executor_describe(note);
    g_autofree char *start = g_strdup_printf("%s: %s.", lead, what);
    return rfsm_record_has_told(rfsm_call_record(call), start) ||
           rfsm_call_notice(call, err, "%s\nHint: %s.\nLog: %s%s", start, rfsm_or(note->hint, hint),
                            note->log, rfsm_or(more, ""));
}
