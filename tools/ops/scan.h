#pragma once
/* Looking for secrets in any file, with the rules of the secret gate and no allowance. */

#include "adapters/secrets/secrets.h"

/* Appends each to *found, with its path. A path of `-` is standard input. */
bool rfsm_scan_file(RfsmPool *pool, const char *path, RfsmSecrets *found, RfsmError **err);
