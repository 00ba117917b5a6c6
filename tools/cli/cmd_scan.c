#include "adapters/secrets/secrets.h"
#include "tools/cli/cli.h"

static bool scan_file(const char *path, cJSON *all, RfsmError **err)
{
    FILE *stream = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");
    if (!stream)
        return rfsm_fail_errno(err, "cannot read %s", path);
    g_autoptr(cJSON) findings = cJSON_CreateArray();
    bool whole = rfsm_secrets_scan_stream(stream, findings, err);
    if (stream != stdin)
        fclose(stream);
    if (!whole)
        return rfsm_error_prefix(err, "%s: ", path);
    for (cJSON *finding; (finding = cJSON_DetachItemFromArray(findings, 0));) {
        rfsm_json_put_text(finding, "path", path);
        cJSON_AddItemToArray(all, finding);
    }
    return true;
}

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(cJSON) findings = cJSON_CreateArray();
    for (char **path = args; *path; path++)
        if (!scan_file(*path, findings, err))
            return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(findings);
    else
        RFSM_JSON_EACH (finding, findings)
            rfsm_cli_print("%s:%d: %s, fingerprint %s\n", rfsm_json_text(finding, "path"),
                           (int)rfsm_json_int(finding, "line", 0), rfsm_json_text(finding, "rule"),
                           rfsm_json_text(finding, "fingerprint"));
    return findings->child ? RFSM_EXIT_NO : RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_scan = {
    .name = "scan",
    .group = RFSM_GROUP_AUDIT,
    .usage = "FILE...",
    .summary = "Look for secrets in files, with the rules of the secret gate.",
    .details = "A FILE of - is standard input. No allowance applies. Exits 1 if it finds any.",
    .min_args = 1,
    .max_args = -1,
    .run = run,
};
