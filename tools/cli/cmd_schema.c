#include "tools/cli/cli.h"
#include "tools/ops/schemas.h"

static char *out;
static gboolean reference;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    if (reference && (args[0] || out))
        return rfsm_cli_misuse(err, "give it alone", "--reference takes no NAME and no --out");
    if (reference) {
        g_autofree char *text = rfsm_schemas_reference();
        rfsm_cli_answer(cJSON_CreateString(text), "%s", text);
        return RFSM_EXIT_OK;
    }
    if (args[0] && out)
        return rfsm_cli_misuse(err, "leave out the name", "--out writes every schema");
    if (args[0])
        return rfsm_cli_print_json(rfsm_schemas_get(args[0], err)) ? RFSM_EXIT_OK
                                                                   : RFSM_EXIT_BAD_INPUT;
    if (out && !rfsm_schemas_write(out, err))
        return RFSM_EXIT_BAD_INPUT;
    RfsmTexts names = rfsm_pool_texts(pool, rfsm_schemas_names());
    if (!rfsm_cli_offer_json(rfsm_json_from_strv(names)))
        RFSM_EACH (name, names)
            rfsm_cli_print("%s\n", name);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_schema = {
    .name = "schema",
    .group = RFSM_GROUP_WORKFLOWS,
    .usage = "[NAME]",
    .summary = "Print the JSON Schema of a file format, for editors and validators.",
    .details = "Without NAME, lists the formats.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_OPTION("out", 0, FILENAME, &out, "DIR", "Write every schema into this folder"),
        RFSM_FLAG("reference", 0, &reference,
                  "Describe the plan, events, notes and run in Markdown")),
    .run = run,
};
