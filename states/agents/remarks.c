/* The file has one remark to a line, each added by one write. */

#include "states/agents/remarks.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/file.h"

enum { MAX_FILE_BYTES = 64 << 20, READ_BYTES = 256 << 10 };

static const RfsmField RFSM_TABLE(RfsmRemark)[] = {
    RFSM_KEY(RfsmRemark, at, INT, NULL),
    RFSM_KEY(RfsmRemark, step, TEXT, NULL),
    RFSM_KEY(RfsmRemark, text, FREE_TEXT, NULL),
    {0},
};

static int open_file(const char *folder, int flags)
{
    g_autofree char *path = g_build_filename(folder, "remarks.jsonl", NULL);
    return open(path, flags | O_CLOEXEC, 0600);
}

void rfsm_remarks_add(const char *folder, const char *step, const char *text)
{
    const RfsmRemark remark = {g_get_real_time() / 1000, step, text};
    g_autoptr(cJSON) json = RFSM_WRITE(RfsmRemark, &remark);
    g_autofree char *bare = rfsm_json_canonical(json);
    g_autofree char *line = g_strconcat(bare, "\n", NULL);
    RFSM_AUTO_FD fd = open_file(folder, O_WRONLY | O_CREAT | O_APPEND);
    if (fd >= 0 && lseek(fd, 0, SEEK_END) < MAX_FILE_BYTES)
        (void)!write(fd, line, strlen(line));
}

const RfsmRemark *const *rfsm_remarks_read(RfsmPool *pool, const char *folder, int64_t offset)
{
    RFSM_AUTO_FD fd = open_file(folder, O_RDONLY);
    g_autofree char *bytes = g_malloc(READ_BYTES);
    ssize_t length = fd < 0 ? 0 : pread(fd, bytes, READ_BYTES, offset);
    const RfsmRemark *const *remarks = RFSM_EMPTY;
    for (const char *line = bytes, *end;
         length > 0 && (end = memchr(line, '\n', bytes + length - line)); line = end + 1) {
        /* A full disk may have cut one short. */
        const cJSON *json = rfsm_pool_json(pool, rfsm_json_parse(line, end - line, NULL));
        RfsmRemark *remark = json ? RFSM_READ(pool, RfsmRemark, json, NULL) : NULL;
        if (!remark)
            continue;
        remark->next = offset + (end + 1 - bytes);
        RFSM_APPEND(pool, remarks, remark);
    }
    return remarks;
}
