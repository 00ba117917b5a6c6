#include "engine/base/file.h"
#include "tools/cli/batch.h"

static RfsmExit run(char **args, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *text = rfsm_file_read(args[0], G_MAXINT, &length, err);
    g_autoptr(cJSON) chain = text ? rfsm_json_parse(text, length, err) : NULL;
    return chain ? rfsm_cli_drive_chain(chain, err) : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_chain = {
    .name = "chain",
    .group = RFSM_GROUP_HIDDEN,
    .usage = "FILE",
    .summary = "Drive the in-place queue that `rfsm run --detach` has left in a file.",
    .min_args = 1,
    .max_args = 1,
    .run = run,
};
