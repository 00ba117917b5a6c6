#include "tools/cli/live.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/base/text.h"
#include "tools/cli/cli.h"
#include "tools/ops/drive.h"
#include "tools/view/story.h"
#include "tools/view/summary.h"

typedef struct Live {
    char *activity;
    char *asked;    /* the digest of the live question that has been shown */
    bool answering; /* the person's reply to it is still to come */
    bool drawn;
    unsigned frame;
    int64_t round, folded; /* as of this many events */
} Live;

bool rfsm_live_can_draw(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void put_styled(const char *style, const char *text)
{
    const char *no_colour = g_getenv("NO_COLOR");
    if (rfsm_live_can_draw(STDERR_FILENO) && !(no_colour && *no_colour))
        fprintf(stderr, "\033[%sm%s\033[m", style, text);
    else
        fputs(text, stderr);
}

static void wipe(Live *live)
{
    if (live->drawn)
        fputs("\r\033[K", stderr);
    live->drawn = false;
}

static void on_event(const RfsmHistory *history G_GNUC_UNUSED, const RfsmEvent *event, void *user)
{
    Live *live = user;
    g_autofree char *line = rfsm_story_line(event, RFSM_TELL_BRIEFLY);
    if (!line)
        return;
    wipe(live);
    const RfsmCommandNote *command = RFSM_NOTE_AS(RfsmCommandNote, event->note);
    const RfsmCallNote *call = RFSM_NOTE_AS(RfsmCallNote, event->note);
    bool bad = event->failed || (command && !command->ok) || (call && !call->ok);
    put_styled(*line != ' ' ? "1" : bad ? "31" : "0", line);
    fputc('\n', stderr);
}

static void on_progress(const char *line, void *user)
{
    Live *live = user;
    g_free(live->activity);
    live->activity = g_strdup(line);
}

static void on_warning(const RfsmError *error, void *user)
{
    wipe(user);
    rfsm_cli_say("rfsm: warning: %s", error->message);
}

/* The action is blocked, and another front end may answer first, so this never waits. */
static void put_question(Live *live, const RfsmHistory *history)
{
    const char *digest = history->pending->digest;
    if (!rfsm_same(live->asked, digest)) {
        g_autofree char *request = rfsm_summary_request(history->pending);
        wipe(live);
        g_free(live->asked);
        live->asked = g_strdup(digest);
        live->answering = rfsm_cli_is_interactive();
        if (live->answering) {
            rfsm_cli_forget_typing();
            fprintf(stderr, "\n%sAllow it? [y/N] ", request);
        } else {
            rfsm_cli_say("%s  rfsm approve %s --digest %s\n  rfsm decline %s", request,
                         history->run, digest, history->run);
        }
    }
    if (live->answering && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0) {
        live->answering = false;
        rfsm_drive_answer(history->run, digest, rfsm_cli_read_reply() == RFSM_REPLY_YES, NULL,
                          "terminal", NULL);
    }
}

static void draw(Live *live, const RfsmHistory *history)
{
    static const char *const frames[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    if (live->folded != history->count) {
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        live->round = rfsm_record_fold(pool, history)->rounds;
        live->folded = history->count;
    }
    int64_t now = g_get_real_time() / 1000;
    int64_t wakes_at = history->pending ? history->pending->wakes_at : 0;
    int64_t since_ms = wakes_at ? 0 : now - history->last->at;
    g_autofree char *left = rfsm_duration_format(MAX(wakes_at - now, 1000));
    g_autofree char *elapsed = rfsm_duration_format(MAX(history->worked_ms + since_ms, 1000));
    g_autoptr(GString) text = g_string_new(frames[live->frame++ % G_N_ELEMENTS(frames)]);
    g_string_append_printf(text, " %s", rfsm_machine_state(history->machine));
    if (live->round)
        g_string_append_printf(text, " · round %d of %d", (int)live->round,
                               (int)history->terms->budget.rounds);
    g_string_append_printf(text, " · %s · %s%s", elapsed, wakes_at ? "sleeping for " : "",
                           wakes_at ? left : rfsm_or(live->activity, ""));

    /* With wrapping off, the terminal cuts the line, whatever the width of its characters. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autofree char *line = rfsm_text_line(text->str, size.ws_col ? size.ws_col - 1 : 79);
    fputs("\r\033[?7l", stderr);
    put_styled("2", line);
    fputs("\033[K\033[?7h", stderr);
    live->drawn = true;
}

static void on_tick(const RfsmHistory *history, void *user)
{
    if (history->pending && history->pending->live)
        put_question(user, history);
    else if (rfsm_live_can_draw(STDERR_FILENO) && rfsm_machine_state(history->machine))
        draw(user, history);
}

bool rfsm_live_resume(const char *run, RfsmError **err)
{
    Live live = {0};
    RfsmWatcher watcher = {on_event, on_progress, on_tick, on_warning, &live};
    bool ok = rfsm_drive_resume(run, &watcher, err);
    wipe(&live);
    g_free(live.activity);
    g_free(live.asked);
    return ok;
}
