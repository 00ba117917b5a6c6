#include "adapters/process/capture.h"

#include <inttypes.h>
#include <string.h>

static size_t head_size(const RfsmCapture *capture)
{
    return capture->keep / 4;
}

static void drop_middle(RfsmCapture *capture)
{
    size_t excess = capture->text->len - capture->keep;
    g_string_erase(capture->text, (gssize)head_size(capture), (gssize)excess);
    capture->dropped += excess;
}

void rfsm_capture_add(RfsmCapture *capture, const char *bytes, size_t length)
{
    g_string_append_len(capture->text, bytes, (gssize)length);
    /* The slack makes each byte move at most once. */
    if (capture->keep && capture->text->len > 2 * capture->keep)
        drop_middle(capture);
}

bool rfsm_capture_finish(RfsmCapture *capture)
{
    GString *text = capture->text;
    if (capture->keep && text->len > capture->keep)
        drop_middle(capture);
    if (!capture->dropped)
        return false;

    /* Cut between lines, or else between words: half a secret would escape masking. */
    size_t head = head_size(capture), tail = text->len - head;
    const char *seam = text->str + head;
    const char *before = memrchr(text->str, '\n', head);
    const char *after = memchr(seam, '\n', tail - 1);
    if (!before)
        before = memrchr(text->str, ' ', head);
    if (!after)
        after = memchr(seam, ' ', tail);
    gssize from = before ? before + 1 - text->str : (gssize)head;
    gssize to = after ? after + 1 - text->str : (gssize)head;

    g_autofree char *mark =
        g_strdup_printf("%s[... %" PRIu64 " bytes left out ...]\n",
                        before && *before == '\n' ? "" : "\n", capture->dropped + (to - from));
    g_string_erase(text, from, to - from);
    g_string_insert(text, from, mark);
    return true;
}
