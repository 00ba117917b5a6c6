#include "adapters/testing/testing.h"

#include <string.h>

#include "adapters/process/capture.h"
#include "adapters/testing/sheet.h"
#include "engine/base/asset.h"
#include "engine/base/text.h"

#define DATA "adapters/testing/data/"

enum { LIMIT_MB = 64, LIMIT = LIMIT_MB << 20 };

typedef struct Console {
    const RfsmExec *exec;
    RfsmCapture shown;
    GString *text;                 /* from the first cue on */
    RfsmTexts cues[UCHAR_MAX + 1]; /* by their first byte */
    bool overflowed;
} Console;

/* A file that wrap.sh sent. */
typedef struct Sent {
    const char *runner, *path;
    char *text;
    size_t length;
} Sent;

static bool on_tick(RfsmChild *child, void *user)
{
    const RfsmExec *exec = ((Console *)user)->exec;
    return !exec->on_tick || exec->on_tick(child, exec->user);
}

static bool has_cue(const Console *console, const char *line)
{
    while (*line == ' ')
        line++;
    RFSM_EACH (cue, console->cues[(guchar)*line])
        if (g_str_has_prefix(line, cue))
            return true;
    return *line == '\033'; /* colours may hide one */
}

static bool on_line(RfsmChild *child G_GNUC_UNUSED, const char *line, size_t length, void *user)
{
    Console *console = user;
    rfsm_capture_add(&console->shown, line, length);
    rfsm_capture_add(&console->shown, "\n", 1);
    console->overflowed |= console->text->len + length >= LIMIT;
    if (!console->overflowed && (console->text->len || has_cue(console, line)))
        g_string_append_c(g_string_append_len(console->text, line, (gssize)length), '\n');
    return true;
}

static void add_call(GString *script, const char *function, RfsmTexts words)
{
    g_string_append(script, function);
    RFSM_EACH (word, words) {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append_printf(script, " %s", quoted);
    }
    g_string_append_c(script, '\n');
}

static char *make_script(const char *token, const char *glob)
{
    GString *script = g_string_new(NULL);
    g_string_printf(script, "rfsm_token=%s\nrfsm_hooks() {\n", token);
    for (const RfsmAsset *asset = rfsm_assets; asset->path; asset++)
        if (g_str_has_prefix(asset->path, DATA "hooks/"))
            add_call(script, "rfsm_put",
                     RFSM_STRINGS(asset->path + strlen(DATA "hooks/"), asset->text));
    g_string_append(script, "}\nrfsm_reports() {\n");
    RFSM_EACH (runner, rfsm_test_runners())
        RFSM_EACH (reports, runner->reports)
            add_call(script, "rfsm_each \"$1\"",
                     RFSM_STRINGS(runner->key, reports, runner->beside));
    if (glob)
        add_call(script, "rfsm_each \"$1\"", RFSM_STRINGS("report", glob));
    g_string_append_printf(script, "}\n%s", rfsm_asset_text(DATA "wrap.sh"));
    return g_string_free(script, false);
}

static int by_path(const void *one, const void *other)
{
    return strcmp(((const Sent *)one)->path, ((const Sent *)other)->path);
}

/* Each file is the token, its runner and its path, each with a NUL after it, and then its bytes. */
static GArray *split_files(GString *stream, const char *token)
{
    GArray *files = g_array_new(false, false, sizeof(Sent));
    size_t width = strlen(token) + 1;
    char *end = stream->str + stream->len;
    for (char *at = memmem(stream->str, stream->len, token, width), *next = NULL; at; at = next) {
        next = memmem(at + width, end - at - width, token, width);
        char *stop = next ? next : end;
        *at = *stop = '\0';
        Sent file = {at + width};
        file.path = MIN(strchr(file.runner, '\0') + 1, stop);
        file.text = MIN(strchr(file.path, '\0') + 1, stop);
        file.length = stop - file.text;
        g_array_append_val(files, file);
    }
    g_array_sort(files, by_path);
    return files;
}

static void read_file(RfsmSheet *sheet, const Sent *file)
{
    const RfsmTestRunner *runner = RFSM_LOOKUP(rfsm_test_runners(), file->runner);
    bool hooked = !g_str_equal(file->runner, "report") && runner && !runner->reports;
    const char *source =
        hooked ? rfsm_pool_printf(sheet->pool, "what %s wrote", runner->key) : file->path;
    char first = file->text[strspn(file->text, " \t\r\n\xef\xbb\xbf")];
    if (!runner) {
        rfsm_sheet_problem(sheet, "the old report %s cannot be removed", file->path);
    } else if (first == '<' || first == '\xff') {
        rfsm_read_xml(sheet, runner, source, file->text, file->length);
    } else if (hooked) {
        rfsm_read_hook(sheet, runner, file->text);
    } else {
        bool shown = sheet->shown;
        sheet->shown = false;
        rfsm_read_tap(
            sheet, source,
            rfsm_pool_text(sheet->pool, rfsm_text_clean(file->text, (gssize)file->length)));
        if (!sheet->shown)
            rfsm_sheet_problem(sheet, "%s is %s", source,
                               first ? "neither JUnit XML nor TAP" : "empty");
        sheet->shown |= shown;
    }
}

static void read_console(RfsmSheet *sheet, const Console *console)
{
    const char *earlier = sheet->problem;
    size_t known = RFSM_COUNT(sheet->cases);
    char *text = rfsm_pool_text(sheet->pool,
                                rfsm_text_clean(console->text->str, (gssize)console->text->len));
    RFSM_EACH (runner, rfsm_test_runners()) {
        bool cued = false;
        RFSM_EACH (cue, runner->cues)
            cued = cued || strstr(text, cue);
        if (cued && runner->lines) {
            rfsm_read_lines(sheet, runner, text);
        } else if (cued) {
            size_t first = RFSM_COUNT(sheet->cases);
            rfsm_read_tap(sheet, NULL, text);
            rfsm_sheet_drop_copies(sheet, first);
        }
    }
    if (console->overflowed && (sheet->problem != earlier || RFSM_COUNT(sheet->cases) > known)) {
        sheet->problem = earlier;
        rfsm_sheet_problem(sheet, "the tests printed more than %d MB", LIMIT_MB);
    }
}

static void read_all(RfsmSheet *sheet, const Console *console, const GArray *files,
                     const char *glob)
{
    GHashTable *seen = rfsm_pool_index(sheet->pool);
    const Sent *const *named = NULL;
    for (unsigned i = 0; i < files->len; i++) {
        const Sent *file = &g_array_index(files, Sent, i);
        if (g_str_equal(file->runner, "report"))
            RFSM_APPEND(sheet->pool, named, file);
        else if (*file->path && g_hash_table_add(seen, (char *)file->path))
            read_file(sheet, file);
    }
    read_console(sheet, console);
    size_t known = RFSM_COUNT(sheet->cases);
    RFSM_EACH (file, named)
        if (g_hash_table_add(seen, (char *)file->path))
            read_file(sheet, file);
    if (named)
        rfsm_sheet_drop_copies(sheet, known);
    else if (glob)
        rfsm_sheet_problem(sheet, "the command wrote no file that matches `%s`", glob);
}

bool rfsm_testing_run(RfsmPool *pool, const RfsmSandbox *sandbox, const RfsmExec *exec,
                      const char *glob, RfsmResult *result, const RfsmTestReport **report,
                      RfsmError **err)
{
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    RfsmSheet sheet = {scratch, sandbox->root, rfsm_or(exec->folder, sandbox->folder)};
    const char *own = rfsm_sandbox_own_folder(sandbox, exec);
    sheet.place = own ? rfsm_pool_text(scratch, rfsm_text_line(own, RFSM_SHEET_SCOPE)) : NULL;
    Console console = {exec, {rfsm_sheet_text(&sheet), exec->keep}, rfsm_sheet_text(&sheet)};
    RFSM_EACH (runner, rfsm_test_runners()) {
        RFSM_EACH (cue, runner->cues)
            RFSM_APPEND(scratch, console.cues[(guchar)*cue], cue);
        RFSM_EACH (lead, runner->leads)
            RFSM_APPEND(scratch, console.cues[(guchar)*lead], lead);
    }
    const char *token = rfsm_pool_text(scratch, g_uuid_string_random());
    RfsmExec wrapped = *exec;
    wrapped.argv =
        RFSM_STRINGS("/bin/sh", "-c", rfsm_pool_text(scratch, make_script(token, glob)), "sh");
    RFSM_EXTEND(scratch, wrapped.argv, exec->argv);
    wrapped.merge = false;
    wrapped.keep = LIMIT;
    wrapped.on_line = on_line;
    wrapped.on_tick = on_tick;
    wrapped.user = &console;

    *report = NULL;
    g_autoptr(RfsmError) cause = NULL;
    if (!rfsm_sandbox_run(sandbox, &wrapped, result, &cause)) {
        if (cause->code != RFSM_ERROR_NOT_FOUND)
            return rfsm_error_pass(err, &cause);
        rfsm_result_clear(result);
        if (glob)
            *report = RFSM_NEW(pool, RfsmTestReport,
                               .problem = "there is no /bin/sh to fetch the report with");
        return rfsm_sandbox_run(sandbox, exec, result, err);
    }
    if (result->err->len > LIMIT - LIMIT / 64)
        rfsm_sheet_problem(&sheet, "the reports are larger than %d MB", LIMIT_MB - 1);
    g_autoptr(GArray) files = split_files(result->err, token);
    read_all(&sheet, &console, files, glob);
    if (sheet.shown && (result->timed_out || result->ended))
        rfsm_sheet_problem(&sheet, "the command was stopped before it had finished");
    const RfsmTestReport *made = rfsm_sheet_finish(&sheet);
    *report = made ? RFSM_CLONE(pool, RfsmTestReport, made) : NULL;

    /* wrap.sh ends the output with a newline of its own. What comes before its files on the other
     * stream is from the sandbox. */
    GString *shown = console.shown.text;
    g_string_truncate(shown, shown->len - (files->len && shown->len));
    rfsm_capture_add(&console.shown, result->err->str, strlen(result->err->str));
    result->cut |= rfsm_capture_finish(&console.shown);
    g_string_append_len(result->out, shown->str, (gssize)shown->len);
    g_string_truncate(result->err, 0);
    return true;
}
