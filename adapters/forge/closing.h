#pragma once
/* Words such as "Fixes #7", in a commit or a merge request, make a forge close that issue at the
 * merge. Inline code is no protection: GitLab reads the raw text, and the others do once a
 * description has become a commit's message. */

#include "adapters/forge/forge.h"

/* The reference, "group/name#7", by which a request on `forge` closes the issue at `url`. NULL if
 * that is not the address of an issue of an allowed project on the same forge. */
const char *rfsm_closing_reference(const RfsmForge *forge, RfsmForges forges, const char *url);

/* `text` with "Fixes #7" turned into "Fixes (#7)", which still links and closes nothing. With
 * `keys`, also what looks like another tracker's key, as SHOP-42 and UTF-8 do. g_free it. */
char *rfsm_closing_disarm(const char *text, bool keys);
