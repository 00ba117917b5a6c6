#include "tools/ops/log.h"

#include "engine/base/text.h"
#include "states/agents/remarks.h"
#include "tools/ops/runs.h"
#include "tools/view/story.h"

enum { PIECE_BYTES = 32000 };

static void tell_event(GString *out, const RfsmEvent *event)
{
    g_autofree char *time = rfsm_time_format(event->at);
    g_autofree char *line = rfsm_story_line(event, RFSM_TELL_FULLY);
    g_string_append_printf(out, "%s  %s\n", time, line);
}

/* Every line is marked, so that none can pass for rfsm's own. */
static void tell_remark(GString *out, const RfsmRemark *remark)
{
    g_autofree char *time = rfsm_time_format(remark->at);
    g_autofree char *mark = g_strdup_printf("%s      %s | ", time, remark->step);
    rfsm_text_indent(out, mark, mark, remark->text);
}

/* A run that stops has journaled all by then, so its events are read once more. */
static bool catch_up(RfsmPool *pool, RfsmLogReader *reader, RfsmError **err)
{
    reader->running = false;
    for (int look = 0; look < 2 && !reader->running; look++) {
        if (!rfsm_runs_refresh(reader->history, err))
            return false;
        reader->running = rfsm_runs_describe(pool, reader->history)->status == RFSM_RUNNING;
    }
    return true;
}

char *rfsm_log_read(RfsmLogReader *reader, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (!catch_up(pool, reader, err))
        return NULL;
    const RfsmHistory *history = reader->history;
    g_autofree char *folder = rfsm_runs_folder(history->run);
    const RfsmRemark *const *remarks =
        reader->remarks ? rfsm_remarks_read(pool, folder, reader->offset) : RFSM_EMPTY;
    GString *out = g_string_new(NULL);
    for (;;) {
        const RfsmEvent *event =
            reader->events < history->count ? history->events[reader->events] : NULL;
        reader->behind = event || *remarks;
        if (!reader->behind || out->len >= PIECE_BYTES)
            return g_string_free(out, false);
        if (event && (!*remarks || event->at < remarks[0]->at)) {
            tell_event(out, event);
            reader->events++;
            continue;
        }
        tell_remark(out, *remarks);
        reader->offset = remarks[0]->next;
        if (!*++remarks)
            remarks = rfsm_remarks_read(pool, folder, reader->offset);
    }
}
