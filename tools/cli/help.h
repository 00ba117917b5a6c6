#pragma once
/* Help text, made from the table of commands. */

#include "tools/cli/cli.h"

/* The title of each group but the hidden one. */
extern const char *const rfsm_group_titles[RFSM_GROUP_HIDDEN];

void rfsm_help_print_overview(void);
void rfsm_help_print_command(const RfsmCommand *command);

/* The options that a command shows, then those of `more`, which may be NULL. */
const GOptionEntry *const *rfsm_help_options(RfsmPool *pool, const RfsmCommand *command,
                                             const GOptionEntry *more);
