#include "tools/cli/cli.h"
#include "tools/ops/evidence.h"
#include "tools/ops/runs.h"

static int max_bytes = RFSM_EVIDENCE_DEFAULT_BYTES;

static RfsmExit run(char **args, RfsmError **err)
{
    if (max_bytes < RFSM_EVIDENCE_MIN_BYTES) {
        rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "--max-bytes must be at least %d",
                  RFSM_EVIDENCE_MIN_BYTES);
        return RFSM_EXIT_BAD_INPUT;
    }
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRecord *record = rfsm_runs_open(pool, args[0], err);
    g_autoptr(cJSON) pack = record ? rfsm_evidence_pack(record, max_bytes, err) : NULL;
    if (!pack)
        return RFSM_EXIT_BAD_INPUT;
    rfsm_cli_print_json(pack);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_evidence = {
    .name = "evidence",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN]",
    .summary = "Print what a run did as one bounded JSON pack, with secrets masked.",
    .details = "It runs nothing. `cut` lists what was shortened to fit, and `complete` says that\n"
               "nothing was.",
    .max_args = 1,
    .options = (const GOptionEntry[]){{"max-bytes", 0, 0, G_OPTION_ARG_INT, &max_bytes,
                                       "The most to print; by default 262144", "N"},
                                      {0}},
    .run = run,
};
