#include "adapters/sandbox/policy.h"

#include <string.h>

const RfsmField rfsm_container_fields[] = {
    {"engine", RFSM_TYPE_ENUM, "The program that runs containers; podman unless given.",
     .values = RFSM_STRINGS("podman", "docker")},
    {"image", RFSM_TYPE_TEXT, "The image. It must be there already: rfsm never pulls.",
     .required = true},
    {"allow", RFSM_TYPE_LIST, "The programs that set-up and test commands may start.",
     .required = true, .item = &rfsm_field_text},
    {"network", RFSM_TYPE_BOOL, "Give the network to set-up, and to commands that ask for it."},
    {"memory", RFSM_TYPE_TEXT, "The most memory, as the engine writes it; 4g unless given."},
    {"cpus", RFSM_TYPE_INT, "The most processors; up to 4 unless given.", .min = 1},
    {"pids", RFSM_TYPE_INT, "The most processes and threads; 1024 unless given.", .min = 1},
    {0},
};

const RfsmField rfsm_target_field = {
    .type = RFSM_TYPE_OBJECT,
    .fields = RFSM_FIELDS(
        {"host", RFSM_TYPE_TEXT, "A destination for ssh: an alias of its config, or user@host.",
         .required = true},
        {"root", RFSM_TYPE_TEXT, "The absolute path of a folder there that rfsm may fill.",
         .required = true},
        {"hosts", RFSM_TYPE_ENUM,
         "What runs there: only set-up and tests (the default), or the writer too.",
         .values = RFSM_STRINGS("tests", "workspace")},
        {"ssh_config", RFSM_TYPE_TEXT, "A config file for ssh, in place of the usual ones."},
        {"sandbox", RFSM_TYPE_ENUM, "Whether bubblewrap is used there; on unless given.",
         .values = RFSM_STRINGS("on", "off")},
        {"bind", RFSM_TYPE_LIST, "Paths there that the sandbox also shows, read-only.",
         .item = &rfsm_field_text},
        {"allow", RFSM_TYPE_LIST,
         "The programs that commands, and the writer's validation runs, may start there.",
         .item = &rfsm_field_text},
        {"publish", RFSM_TYPE_TEXT,
         "The absolute path of a clone there. Its runs are then published from it, to its origin."},
        {"container", RFSM_TYPE_OBJECT, "Run set-up and tests there in this container.",
         .fields = rfsm_container_fields}),
};

GStrv rfsm_policy_shell(const char *script)
{
    g_autofree char *text = g_strstrip(g_strdup(script));
    return g_strdupv((char **)RFSM_STRINGS("sh", strchr(text, '\n') ? "-ec" : "-c", text));
}

static bool is_shell_command(char *const *argv)
{
    return g_strv_length((char **)argv) == 3 &&
           g_strv_contains(RFSM_STRINGS("-c", "-ec"), argv[1]) &&
           g_strv_contains(RFSM_STRINGS("sh", "/bin/sh"), argv[0]);
}

/* The words of a script in which a shell would do nothing but remove quotes; or NULL. */
static GStrv plain_words(const char *script)
{
    GStrv words = NULL;
    if (g_regex_match_simple(
            "\\A *[\\w./+-]+(?: (?:[\\w ./+=:,@%-]|'[^']*+'|\"[^\"$`\\\\]*+\")*+)?\\z", script, 0,
            0))
        g_shell_parse_argv(script, NULL, &words, NULL);
    return words;
}

GStrv rfsm_policy_admit(char *const *argv, const cJSON *allow, const char *key, RfsmError **err)
{
    if (!cJSON_IsArray(allow) || !argv[0])
        return g_strdupv((char **)argv);
    g_auto(GStrv) names = rfsm_json_to_strv(allow);
    const char *const *allowed = (const char *const *)names;
    bool script = is_shell_command(argv);
    if (g_strv_contains(allowed, script ? "sh" : argv[0]) || g_strv_contains(allowed, argv[0]))
        return g_strdupv((char **)argv);
    g_auto(GStrv) words = script ? plain_words(argv[2]) : NULL;
    if (words && g_strv_contains(allowed, words[0]))
        return g_steal_pointer(&words);

    g_autofree char *list = g_strjoinv(", ", names);
    if (script && !words)
        rfsm_fail(err, RFSM_ERROR_REFUSED,
                  "write it as several plain commands, or allow `sh` in your own rfsm config.yaml",
                  "`%s` needs a shell, which is not in `%s` (%s)", argv[2], key, list);
    else
        rfsm_fail(err, RFSM_ERROR_REFUSED, "only your own rfsm config.yaml can allow it",
                  "the program %s is not in `%s` (%s)", words ? words[0] : argv[0], key, list);
    return NULL;
}
