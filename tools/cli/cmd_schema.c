#include "tools/cli/cli.h"
#include "tools/ops/schemas.h"

static char *out;
static gboolean reference;

static RfsmExit print_reference(void)
{
    g_autofree char *text = rfsm_schemas_reference();
    g_autoptr(cJSON) json = cJSON_CreateString(text);
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(json);
    else
        rfsm_cli_print("%s", text);
    return RFSM_EXIT_OK;
}

static RfsmExit run(char **args, RfsmError **err)
{
    if (reference && !args[0] && !out)
        return print_reference();
    if (reference) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "give it alone", "--reference takes no NAME and no --out");
        return RFSM_EXIT_BAD_INPUT;
    }
    if (args[0] && out) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "leave out the name", "--out writes every schema");
        return RFSM_EXIT_BAD_INPUT;
    }
    if (out && !rfsm_schemas_write(out, err))
        return RFSM_EXIT_BAD_INPUT;
    g_auto(GStrv) names = rfsm_schemas_names();
    g_autoptr(cJSON) result =
        args[0] ? rfsm_schemas_get(args[0], err) : rfsm_json_from_strv((const char *const *)names);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (args[0] || rfsm_cli_wants_json())
        rfsm_cli_print_json(result);
    else
        for (char **name = names; *name; name++)
            rfsm_cli_print("%s\n", *name);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_schema = {
    .name = "schema",
    .group = RFSM_GROUP_WORKFLOWS,
    .usage = "[NAME]",
    .summary = "Print the JSON Schema of a file format, for editors and validators.",
    .details = "Without NAME, lists the formats.",
    .max_args = 1,
    .options =
        (const GOptionEntry[]){{"out", 0, 0, G_OPTION_ARG_FILENAME, &out,
                                "Write every schema into this folder", "DIR"},
                               {"reference", 0, 0, G_OPTION_ARG_NONE, &reference,
                                "Describe the plan, events, notes and run in Markdown", NULL},
                               {0}},
    .run = run,
};
