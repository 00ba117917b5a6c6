/* The part of a CI job's log that is worth reading. */

#include <string.h>

#include "adapters/forge/kind.h"
#include "adapters/secrets/secrets.h"

enum {
    /* Far more is masked than is kept, so that no secret is cut in two before it is seen. */
    MASK_MARGIN = 256 << 10,
    SEARCHED = 16 << 20,
    KEPT = 12000,
    ENDING = 2000,
};

#define GAP "[...]\n"

static bool fetch(RfsmForge *forge, int64_t job, size_t tail, RfsmHttpReply *reply, RfsmError **err)
{
    g_autoptr(cJSON) args = cJSON_CreateObject();
    rfsm_json_put_int(args, "job_id", job);
    g_autofree char *path = rfsm_api_route(forge, RFSM_READ_LOG, args, err);
    return path && rfsm_api_fetch(forge, path, tail + MASK_MARGIN, reply, err);
}

static char *masked_tail(const char *bytes, size_t size, size_t tail)
{
    size_t seen = MIN(size, tail + MASK_MARGIN);
    g_autofree char *text = rfsm_secrets_mask(bytes + size - seen, seen);
    size_t length = strlen(text);
    if (length <= tail)
        return g_steal_pointer(&text);
    const char *start = g_utf8_find_next_char(text + length - tail - 1, NULL);
    const char *line = strchr(start, '\n');
    return g_strdup(line && (size_t)(line - start) < tail / 2 ? line + 1 : start);
}

char *rfsm_forge_job_log(RfsmForge *forge, int64_t job, size_t tail, RfsmError **err)
{
    g_auto(RfsmHttpReply) reply = {0};
    return fetch(forge, job, tail, &reply, err)
               ? masked_tail(reply.body->str, reply.body->len, tail)
               : NULL;
}

/* The bytes up to the end of the last line that matches; all, if none does. */
static size_t up_to_failure(const GString *log, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int last = (int)log->len;
    g_regex_match_full(regex, log->str, (gssize)log->len, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        g_match_info_fetch_pos(match, 0, &last, NULL);
    const char *line_end = memchr(log->str + last, '\n', log->len - last);
    return line_end ? (size_t)(line_end + 1 - log->str) : log->len;
}

char *rfsm_forge_failure_log(RfsmForge *forge, int64_t job, RfsmError **err)
{
    g_auto(RfsmHttpReply) reply = {0};
    if (!fetch(forge, job, SEARCHED, &reply, err))
        return NULL;
    const GString *log = reply.body;
    size_t cut = up_to_failure(log, forge->kind->failure_line);
    if (log->len <= KEPT || log->len - cut <= ENDING)
        return masked_tail(log->str, log->len, KEPT);
    g_autofree char *failure = masked_tail(log->str, cut, KEPT - ENDING - strlen(GAP));
    g_autofree char *ending = masked_tail(log->str + cut, log->len - cut, ENDING);
    return g_strconcat(failure, GAP, ending, NULL);
}
