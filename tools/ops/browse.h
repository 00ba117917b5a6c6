#pragma once
/* Bounded, masked reading of one git tree. A tree has no way out: no path or link in it can reach
 * a file of the host, and ignored files are not in it. */

#include "states/record/record.h"

typedef struct RfsmBrowser RfsmBrowser;

/* A run's latest candidate; or its base, if `base` is set or it has no candidate yet. */
RfsmBrowser *rfsm_browse_run(RfsmPool *pool, const RfsmRecord *record, bool base, RfsmError **err);

/* The HEAD of the project around `folder`. */
RfsmBrowser *rfsm_browse_project(RfsmPool *pool, const char *folder, RfsmError **err);

/* {"tree", "entries", "total"}: at most `limit` names, from number `offset`. */
cJSON *rfsm_browse_list(RfsmBrowser *browser, const char *folder, bool recursive, int64_t offset,
                        int64_t limit, RfsmError **err);

/* Which part of a text: lines `first` to `last` (from 1), within `bytes`. */
typedef struct RfsmRange {
    int64_t first, last, bytes;
} RfsmRange;

/* Both give {"tree", "text", "start_line", "end_line", "total_lines", "cut"}, where `cut` says
 * that not all that was asked for fitted. The diff is from the base; `path` may be NULL. */
cJSON *rfsm_browse_read(RfsmBrowser *browser, const char *path, RfsmRange lines, RfsmError **err);
cJSON *rfsm_browse_diff(RfsmBrowser *browser, const char *path, RfsmRange lines, RfsmError **err);

/* The media type of an image or document, by its name, or NULL for any other file. */
const char *rfsm_browse_media_type(const char *path);

/* {"tree", "artifacts": [{"path", "type"}], "total"}: the images and documents that differ from
 * the base. */
cJSON *rfsm_browse_artifacts(RfsmBrowser *browser, int64_t limit, RfsmError **err);

/* Such a file's bytes. They cannot be masked, so one with a secret in it is refused. */
GBytes *rfsm_browse_artifact(RfsmBrowser *browser, const char *path, RfsmError **err);
