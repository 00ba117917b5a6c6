#include "adapters/agents/cloud.h"

#include <string.h>

#include "engine/base/file.h"
#include "engine/base/text.h"

enum { ASK_TIMEOUT_MS = 120 * 1000, MAX_BYTES = 1 << 20 };

/* A variable as the program would find it if the user started it. */
static const char *users(const RfsmTalk *talk, const char *name)
{
    const char *value = rfsm_json_text_or(rfsm_json_get(talk->own, "env"), name, g_getenv(name));
    return value && *value ? value : NULL;
}

static void give_all(RfsmTalk *talk, RfsmTexts names)
{
    RFSM_EACH (name, names)
        rfsm_talk_give(talk, name, users(talk, name));
}

static bool has_any(const RfsmTalk *talk, RfsmTexts names)
{
    RFSM_EACH (name, names)
        if (rfsm_sandbox_getenv(talk->place.sandbox, name))
            return true;
    return false;
}

/* The JSON that one of the user's own commands prints, outside the sandbox; or NULL. */
static const cJSON *ask(const RfsmTalk *talk, const char *command)
{
    if (!command)
        return NULL;
    g_auto(GStrv) env = g_get_environ();
    RFSM_JSON_EACH (item, rfsm_json_get(talk->own, "env"))
        if (item->string && cJSON_IsString(item) && !strchr(item->string, '='))
            env = g_environ_setenv(env, item->string, item->valuestring, true);
    RfsmExec exec = {.argv = RFSM_STRINGS("/bin/sh", "-c", command),
                     .env = (RfsmTexts)env,
                     .folder = g_get_home_dir(),
                     .timeout_ms = ASK_TIMEOUT_MS,
                     .keep = MAX_BYTES};
    g_auto(RfsmResult) result = {0};
    if (!rfsm_process_run(&exec, &result, NULL) || result.status != 0)
        return NULL;
    return rfsm_pool_json(talk->pool, rfsm_json_parse(result.out->str, result.out->len, NULL));
}

/* A key of one section of a file in ~/.aws, which `variable` can move. */
static const char *aws_file_value(const RfsmTalk *talk, const char *variable, const char *name,
                                  const char *section, const char *key)
{
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".aws", name, NULL);
    g_autofree char *path = rfsm_agent_expand(rfsm_or(users(talk, variable), usual));
    g_autofree char *text = rfsm_file_read_text(path, MAX_BYTES, NULL);
    g_autofree char *quoted = g_regex_escape_string(section, -1);
    g_autofree char *pattern =
        g_strdup_printf("^\\[%s\\].*\\n(?:(?!\\[).*\\n)*?\\h*%s\\h*=\\h*(\\S+)", quoted, key);
    return rfsm_pool_texts(talk->pool,
                           rfsm_text_captures(rfsm_or(text, ""), pattern, G_REGEX_MULTILINE))[0];
}

/* AWS's own program knows every kind of profile. Keys that are written down need no program. */
static bool give_aws_profile(RfsmTalk *talk, const char *profile)
{
    static const struct {
        const char *variable, *printed, *stored;
    } parts[] = {{"AWS_ACCESS_KEY_ID", "AccessKeyId", "aws_access_key_id"},
                 {"AWS_SECRET_ACCESS_KEY", "SecretAccessKey", "aws_secret_access_key"},
                 {"AWS_SESSION_TOKEN", "SessionToken", "aws_session_token"}};
    const char *own = rfsm_json_text(talk->own, "awsCredentialExport");
    const cJSON *printed = ask(talk, rfsm_or(own, "aws configure export-credentials"));
    if (rfsm_json_get(printed, "Credentials"))
        printed = rfsm_json_get(printed, "Credentials");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        rfsm_talk_give(talk, parts[i].variable,
                       printed || own ? rfsm_json_text(printed, parts[i].printed)
                                      : aws_file_value(talk, "AWS_SHARED_CREDENTIALS_FILE",
                                                       "credentials", profile, parts[i].stored));
    return has_any(talk, RFSM_STRINGS("AWS_SECRET_ACCESS_KEY"));
}

static bool sign_in_to_aws(RfsmTalk *talk, RfsmError **err)
{
    const char *named = users(talk, "AWS_PROFILE"), *profile = rfsm_or(named, "default");
    const char *section = g_str_equal(profile, "default")
                              ? profile
                              : rfsm_pool_printf(talk->pool, "profile %s", named);
    if (!has_any(talk, RFSM_STRINGS("AWS_REGION")))
        rfsm_talk_give(
            talk, "AWS_REGION",
            rfsm_or(rfsm_or(users(talk, "AWS_REGION"), users(talk, "AWS_DEFAULT_REGION")),
                    aws_file_value(talk, "AWS_CONFIG_FILE", "config", section, "region")));
    give_all(talk, RFSM_STRINGS("AWS_BEARER_TOKEN_BEDROCK", "AWS_CA_BUNDLE"));
    bool exported = rfsm_json_text(talk->own, "awsCredentialExport") != NULL;
    if (!named && !exported)
        give_all(talk,
                 RFSM_STRINGS("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"));
    /* The profile is there only if the user passes it, with the files that it needs. */
    if (has_any(talk, RFSM_STRINGS("AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY",
                                   "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE")) ||
        give_aws_profile(talk, profile))
        return true;
    const char *refresh = rfsm_json_text(talk->own, "awsAuthRefresh");
    ask(talk, refresh);
    return (refresh && give_aws_profile(talk, profile)) || !(named || exported || refresh) ||
           rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                     "sign in, as with `aws sso login`, until `aws configure export-credentials` "
                     "or your awsCredentialExport prints keys",
                     "agent '%s' is not logged in: the AWS profile '%s' gives no keys",
                     talk->place.agent->name, profile);
}

static bool sign_in_to_google(RfsmTalk *talk, RfsmError **err)
{
    const char *variable = "GOOGLE_APPLICATION_CREDENTIALS";
    give_all(talk, RFSM_STRINGS("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GCLOUD_PROJECT",
                                "GOOGLE_CLOUD_QUOTA_PROJECT"));
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".config/gcloud", NULL);
    g_autofree char *path = g_build_filename(rfsm_or(users(talk, "CLOUDSDK_CONFIG"), usual),
                                             "application_default_credentials.json", NULL);
    g_autoptr(cJSON) login = rfsm_settings_read(rfsm_or(users(talk, variable), path), err);
    if (!login || !login->child)
        return login != NULL;
    rfsm_settings_remember_secrets(login);
    const char *copy = rfsm_talk_put_json(talk, "google.json", login, err);
    rfsm_sandbox_setenv(talk->place.sandbox, variable, copy);
    return copy != NULL;
}

static void sign_in_to_azure(RfsmTalk *talk)
{
    const char *token = "ANTHROPIC_FOUNDRY_AUTH_TOKEN";
    if (has_any(talk, RFSM_STRINGS("ANTHROPIC_FOUNDRY_API_KEY", token)))
        return;
    if (users(talk, "AZURE_CLIENT_ID"))
        give_all(talk, RFSM_STRINGS("AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_CLIENT_SECRET",
                                    "AZURE_CLIENT_CERTIFICATE_PATH"));
    if (!has_any(talk, RFSM_STRINGS("AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PATH")))
        rfsm_talk_give(talk, token,
                       rfsm_json_text(ask(talk, "az account get-access-token --output json "
                                                "--resource https://cognitiveservices.azure.com"),
                                      "accessToken"));
}

static bool uses(const RfsmTalk *talk, const char *when)
{
    return when && rfsm_talk_meets(talk, when);
}

bool rfsm_cloud_sign_in(RfsmTalk *talk, RfsmError **err)
{
    const RfsmProviderClouds *clouds = &talk->provider->clouds;
    if (uses(talk, clouds->azure))
        sign_in_to_azure(talk);
    return (!uses(talk, clouds->aws) || sign_in_to_aws(talk, err)) &&
           (!uses(talk, clouds->google) || sign_in_to_google(talk, err));
}
