#include "tools/cli/cli.h"
#include "tools/ops/evidence.h"
#include "tools/ops/runs.h"

static int max_bytes = RFSM_EVIDENCE_DEFAULT_BYTES;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    if (max_bytes < RFSM_EVIDENCE_MIN_BYTES)
        return rfsm_cli_misuse(err, NULL, "--max-bytes must be at least %d",
                               RFSM_EVIDENCE_MIN_BYTES);
    const RfsmRecord *record = rfsm_runs_open(pool, args[0], err);
    cJSON *pack = record ? rfsm_evidence_pack(record, max_bytes, err) : NULL;
    return rfsm_cli_print_json(pack) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_evidence = {
    .name = "evidence",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN]",
    .summary = "Print what a run did as one bounded JSON pack, with secrets masked.",
    .details = "It runs nothing. `cut` lists what was shortened to fit, and `complete` says that\n"
               "nothing was.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_OPTION("max-bytes", 0, INT, &max_bytes, "N", "The most to print; by default 262144")),
    .run = run,
};
