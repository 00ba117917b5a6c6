#pragma once
/* --wait-for-limits, for every command that sets runs going. */

#include "tools/cli/cli.h"

/* Unknown unless the option was given. */
extern RfsmMaybeInt rfsm_cli_patience;

/* Has these runs remember it. */
bool rfsm_cli_give_patience(RfsmTexts runs, RfsmError **err);

gboolean rfsm_cli_read_patience(const char *name, const char *value, void *user, GError **error);

#define RFSM_PATIENCE_OPTION                                                                       \
    RFSM_OPTION("wait-for-limits", 0, CALLBACK, __extension__(void *) rfsm_cli_read_patience,      \
                "DUR", "Sleep through limits and outages for up to this long")
