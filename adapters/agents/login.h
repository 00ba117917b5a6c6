#pragma once
/* An agent's login, lent as a copy and kept in step with the user's own file.
 *
 * The programs renew their tokens as they work, and the old one then stops working. A bind mount of
 * the file would lose a renewal made by rename, and one of its folder would lay the user's hooks
 * and rules open. So the agent gets a copy, and changes travel both ways. */

#include "engine/base/json.h"

typedef struct RfsmLogin RfsmLogin;

/* Copies the top-level keys of the JSON file `own` that match `keys` (as in glob.h) to `lent`.
 * No other key ever travels, either way. A missing file is no error. */
RfsmLogin *rfsm_login_lend(const char *own, const char *lent, const char *const *keys,
                           RfsmError **err);

/* Carries over a change on either side. Cheap when there is none. */
bool rfsm_login_sync(RfsmLogin *login, RfsmError **err);

/* The keys that were lent. Borrowed. */
const cJSON *rfsm_login_keys(const RfsmLogin *login);

/* Removes the copy. */
void rfsm_login_free(RfsmLogin *login);

/* A JSON object from one of the user's settings files; an empty one if the file is missing. */
cJSON *rfsm_settings_read(const char *path, RfsmError **err);

/* Has the keys and tokens in such an object masked from now on. */
void rfsm_settings_remember_secrets(const cJSON *settings);

/* The "mcpServers" of such a file. */
cJSON *rfsm_settings_servers(const char *path, RfsmError **err);

/* An object from a folder that an agent can write in, where a link or a pipe may lie in wait. NULL
 * unless it is a plain file that holds an object. */
cJSON *rfsm_settings_read_back(const char *path);
