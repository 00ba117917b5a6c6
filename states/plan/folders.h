#pragma once
/* Where commands run. A folder is a path from the root with no slash at either end. The root is "",
 * but "." as a command's own `folder`. `usual` is the folder of the commands that name none. */

#include "states/plan/config.h"

/* The folder that a person means by `typed`. NULL if that is none of the repository's; *remedy
 * then says what to write. */
const char *rfsm_folder_parse(RfsmPool *pool, const char *typed, const char **remedy);

/* Cuts the last part off; false at the root. */
bool rfsm_folder_climb(char *folder);

/* `path` from `folder`; NULL unless it is that folder or lies in it. Borrowed from `path`. */
const char *rfsm_folder_below(const char *folder, const char *path);

const char *rfsm_folder_of(const RfsmPlanCommand *command, const char *usual);

/* The project's folder and those of its commands, with no repeats. */
RfsmTexts rfsm_folders_of_plan(RfsmPool *pool, const RfsmPlan *plan);

/* Copies in which only the commands that run elsewhere have a `folder`. Their `name` and `run` then
 * say where, as in `cd web/ && npm test`. So cards, grants, prompts and notes tell one project's
 * command from the same one of another. What is started is `argv`, which stays as it is. */
RfsmPlanCommands rfsm_folders_place(RfsmPool *pool, RfsmPlanCommands commands, const char *usual);

/* The `run` of such a command as it was given. Borrowed. */
const char *rfsm_folders_bare(const RfsmPlanCommand *command, const char *usual);
