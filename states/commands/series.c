#include "states/commands/series.h"

#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/commands/executor.h"
#include "states/commands/needs.h"

enum { NOTE_OUTPUT = 12 << 10 };

bool rfsm_series_is_failure(const cJSON *note)
{
    return rfsm_json_true(note, "required") && !rfsm_json_true(note, "ok");
}

static const cJSON *find_note(const RfsmSeries *series, int index, RfsmSpan span)
{
    g_autoptr(GPtrArray) notes = rfsm_call_notes(series->call, "command", span);
    for (unsigned i = notes->len; i-- > 0;) {
        const cJSON *note = notes->pdata[i];
        if (rfsm_json_is(note, "purpose", series->purpose) &&
            rfsm_json_int(note, "index", -1) == index &&
            g_strcmp0(rfsm_json_text(note, "tree"), series->tree) == 0)
            return note;
    }
    return NULL;
}

GPtrArray *rfsm_series_recall(const RfsmSeries *series, RfsmSpan span)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new();
    for (int i = 0, count = cJSON_GetArraySize(series->commands); i < count; i++) {
        const cJSON *note = find_note(series, i, span);
        if (!note)
            return NULL;
        g_ptr_array_add(notes, (void *)note);
    }
    return g_steal_pointer(&notes);
}

/* Takes `record`, and gives the note. */
static const cJSON *journal(const RfsmSeries *series, int index, cJSON *taken, RfsmError **err)
{
    g_autoptr(cJSON) record = taken;
    const char *output = rfsm_json_text(record, "output");
    /* One step can run set-up in several checkouts. */
    const char *place = series->tree ? series->tree : "writer";
    g_autofree char *log = g_strdup_printf(
        "%s/logs/%s.%s%s%.8s.%d.log", rfsm_call_folder(series->call), rfsm_call_key(series->call),
        series->purpose, series->setup ? "-" : "", series->setup ? place : "", index + 1);
    if (!rfsm_file_write(log, output, -1, 0600, err))
        return NULL;
    const cJSON *earlier = find_note(series, index, RFSM_SPAN_STEP);
    if (earlier && rfsm_json_int(earlier, "exit", -1) == rfsm_json_int(record, "exit", -1) &&
        (!series->setup || rfsm_json_true(record, "ok")))
        return earlier;

    g_autofree char *excerpt = rfsm_text_excerpt(output, -1, NOTE_OUTPUT);
    rfsm_json_put_text(record, "output", excerpt);
    rfsm_json_put_text(record, "log", log);
    rfsm_json_put_text(record, "purpose", series->purpose);
    rfsm_json_put_int(record, "index", index);
    rfsm_json_put_text(record, "tree", series->tree);
    if (series->detour)
        rfsm_json_put_bool(record, "on_base", true);
    if (!rfsm_call_note(series->call, "command", g_steal_pointer(&record), err))
        return NULL;
    return find_note(series, index, RFSM_SPAN_STEP);
}

const cJSON *rfsm_series_spoiled(RfsmCall *call, const char *tree, const char *words,
                                 RfsmError **err)
{
    g_autofree char *hint =
        g_strdup_printf("set-up changed %s. Commit what it writes there, or use a command that "
                        "leaves it alone, such as `npm ci` for `npm install`",
                        words);
    cJSON *record = cJSON_CreateObject();
    rfsm_json_put_text(record, "label", "tracked files");
    rfsm_json_put_text(record, "run", "git diff");
    rfsm_json_put_bool(record, "required", true);
    rfsm_json_put_bool(record, "ok", false);
    rfsm_json_put_int(record, "exit", 1);
    rfsm_json_put_text(record, "hint", hint);
    *hint = g_ascii_toupper(*hint);
    rfsm_json_put_text(record, "output", hint);
    return journal(&(RfsmSeries){call, "setup", NULL, tree, .setup = true},
                   rfsm_json_count(rfsm_call_plan(call), "setup"), record, err);
}

/* A failure that the machine has caused says nothing of the candidate, and must cost no round. */
static bool check_machine(const RfsmSeries *series, const cJSON *record, RfsmError **err)
{
    if (rfsm_json_true(record, "ok"))
        return true;
    const char *folder = rfsm_call_folder(series->call);
    /* What it printed is only a guess, which may hold a step up once. */
    g_autofree char *mark = g_strdup_printf("%s/logs/%s.full", folder, rfsm_call_key(series->call));
    const char *said =
        g_file_test(mark, G_FILE_TEST_EXISTS) ? NULL : rfsm_json_text(record, "output");
    if (!rfsm_file_check_room(folder, said, err)) {
        rfsm_file_write(mark, "", 0, 0600, NULL);
        return false;
    }
    return !rfsm_series_is_failure(record) || rfsm_needs_excuse(folder, record, err);
}

static cJSON *run_command(const RfsmSeries *series, RfsmExecutor *executor, const cJSON *command,
                          RfsmError **err)
{
    for (bool again = true;; again = false) {
        g_autoptr(cJSON) record =
            rfsm_executor_run(executor, command, rfsm_call_allowance(series->call).time_ms, err);
        if (!record || !check_machine(series, record, err))
            return NULL;
        /* It may have missed a program without a word, so it gets one try with the first PATH. */
        const char *path =
            again && rfsm_series_is_failure(record) ? rfsm_executor_path(executor) : NULL;
        g_autofree char *first =
            path ? rfsm_needs_lost_path(rfsm_call_folder(series->call), path) : NULL;
        if (!first)
            return g_steal_pointer(&record);
        rfsm_executor_set_path(executor, first);
    }
}

GPtrArray *rfsm_series_run(const RfsmSeries *series, const RfsmSandboxSpec *spec, RfsmError **err)
{
    RfsmExecutorUse use = {*spec, series->setup, series->copies, series->stop};
    g_autoptr(RfsmExecutor) executor = rfsm_needs_check(rfsm_call_folder(series->call), err)
                                           ? rfsm_executor_open(&use, err)
                                           : NULL;
    if (!executor)
        return NULL;
    g_autoptr(GPtrArray) notes = g_ptr_array_new();
    if (series->credentials && rfsm_executor_is_set_up(executor))
        return g_steal_pointer(&notes);
    RFSM_JSON_EACH (command, series->commands) {
        rfsm_call_progress(series->call, "%s: %s", series->purpose, rfsm_json_text(command, "run"));
        cJSON *record = run_command(series, executor, command, err);
        const cJSON *note =
            record ? journal(series, series->first + (int)notes->len, record, err) : NULL;
        if (!note)
            return NULL;
        g_ptr_array_add(notes, (void *)note);
        if (series->setup && rfsm_series_is_failure(note))
            return g_steal_pointer(&notes);
    }
    g_autofree char *changed = NULL;
    if (!rfsm_executor_finish(executor, &changed, err))
        return NULL;
    if (changed) {
        const cJSON *note =
            rfsm_series_spoiled(series->call, series->tree, g_strchomp(changed), err);
        if (!note)
            return NULL;
        g_ptr_array_add(notes, (void *)note);
    }
    return g_steal_pointer(&notes);
}

const cJSON *rfsm_series_failure(const GPtrArray *notes)
{
    for (unsigned i = 0; i < notes->len; i++)
        if (rfsm_series_is_failure(notes->pdata[i]))
            return notes->pdata[i];
    return NULL;
}

bool rfsm_series_is_detour(const GPtrArray *notes, unsigned at)
{
    const cJSON *note = notes->pdata[at];
    for (unsigned i = at + 1; rfsm_json_is(note, "purpose", "setup") && i < notes->len; i++)
        if (rfsm_json_is(notes->pdata[i], "kind", "command") &&
            rfsm_json_is(notes->pdata[i], "step", rfsm_json_text(note, "step")) &&
            rfsm_json_is(notes->pdata[i], "tree", rfsm_json_text(note, "tree")))
            return true;
    return false;
}

bool rfsm_series_has_told(const RfsmCall *call, const char *start)
{
    g_autoptr(GPtrArray) notices = rfsm_call_notes(call, "notice", RFSM_SPAN_RUN);
    for (unsigned i = 0; i < notices->len; i++)
        if (g_str_has_prefix(rfsm_json_text(notices->pdata[i], "text"), start))
            return true;
    return false;
}

bool rfsm_series_tell(RfsmCall *call, const char *lead, const cJSON *note, const char *hint,
                      RfsmError **err)
{
    g_autofree char *what = rfsm_executor_describe(note);
    g_autofree char *start = g_strdup_printf("%s: %s.", lead, what);
    return rfsm_series_has_told(call, start) ||
           rfsm_call_notice(call, err, "%s\nHint: %s.\nLog: %s", start,
                            rfsm_json_text_or(note, "hint", hint), rfsm_json_text(note, "log"));
}
