#pragma once
/* What a run's agents say and do, as it happens, for other processes to follow. It is no evidence,
 * so it is not in the journal, and nothing here can fail a run. `folder` is the run's own. */

#include "engine/base/table.h"

typedef struct RfsmRemark {
    int64_t at;       /* milliseconds since 1970 */
    const char *step; /* its name */
    const char *text; /* masked */
    int64_t next;     /* the offset of the one after it */
} RfsmRemark;

void rfsm_remarks_add(const char *folder, const char *step, const char *text);

/* The first few from `offset` on. */
const RfsmRemark *const *rfsm_remarks_read(RfsmPool *pool, const char *folder, int64_t offset);
