#include "adapters/sandbox/settings.h"

#include <string.h>

const RfsmField RFSM_TABLE(RfsmContainer)[] = {
    RFSM_OPTIONAL(RfsmContainer, engine, ENUM(RFSM_STRINGS("podman", "docker")),
                  "The program that runs containers; podman unless given."),
    RFSM_KEY(RfsmContainer, image, TEXT, "The image. It must be there already: rfsm never pulls."),
    RFSM_KEY(RfsmContainer, allow, TEXTS, "The programs that set-up and test commands may start."),
    RFSM_OPTIONAL(RfsmContainer, network, BOOL,
                  "Give the network to set-up, and to commands that ask for it."),
    RFSM_OPTIONAL(RfsmContainer, memory, TEXT,
                  "The most memory, as the engine writes it; 4g unless given."),
    RFSM_OPTIONAL(RfsmContainer, cpus, INT, "The most processors; up to 4 unless given.", .min = 1),
    RFSM_OPTIONAL(RfsmContainer, pids, INT, "The most processes and threads; 1024 unless given.",
                  .min = 1),
    {0},
};

const RfsmField RFSM_TABLE(RfsmTargetSettings)[] = {
    RFSM_KEY(RfsmTargetSettings, name, TEXT, "Its name."),
    RFSM_KEY(RfsmTargetSettings, host, TEXT,
             "A destination for ssh: an alias of its config, or user@host."),
    RFSM_KEY(RfsmTargetSettings, root, TEXT,
             "The absolute path of a folder there that rfsm may fill."),
    RFSM_OPTIONAL(RfsmTargetSettings, hosts, ENUM(RFSM_STRINGS("tests", "workspace")),
                  "What runs there: only set-up and tests (the default), or the writer too."),
    RFSM_OPTIONAL(RfsmTargetSettings, ssh_config, TEXT,
                  "A config file for ssh, in place of the usual ones."),
    RFSM_OPTIONAL(RfsmTargetSettings, sandbox, ENUM(RFSM_STRINGS("on", "off")),
                  "Whether bubblewrap is used there; on unless given."),
    RFSM_OPTIONAL(RfsmTargetSettings, bind, TEXTS,
                  "Paths there that the sandbox also shows, read-only."),
    RFSM_OPTIONAL(RfsmTargetSettings, allow, TEXTS,
                  "The programs that commands, and the writer's validation runs, may start there."),
    RFSM_OPTIONAL(
        RfsmTargetSettings, publish, TEXT,
        "The absolute path of a clone there. Its runs are then published from it, to its origin."),
    RFSM_OPTIONAL(RfsmTargetSettings, container, OBJECT(RfsmContainer),
                  "Run set-up and tests there in this container."),
    {0},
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

GStrv rfsm_policy_admit(char *const *argv, RfsmTexts allowed, const char *key, RfsmError **err)
{
    if (!allowed || !argv[0])
        return g_strdupv((char **)argv);
    bool script = is_shell_command(argv);
    if (g_strv_contains(allowed, script ? "sh" : argv[0]) || g_strv_contains(allowed, argv[0]))
        return g_strdupv((char **)argv);
    g_auto(GStrv) words = script ? plain_words(argv[2]) : NULL;
    if (words && g_strv_contains(allowed, words[0]))
        return g_steal_pointer(&words);

    g_autofree char *list = rfsm_texts_join(allowed, ", ");
    if (script && !words)
        rfsm_fail(err, RFSM_ERROR_REFUSED,
                  "write it as several plain commands, or allow `sh` in your own rfsm config.yaml",
                  "`%s` needs a shell, which is not in `%s` (%s)", argv[2], key, list);
    else
        rfsm_fail(err, RFSM_ERROR_REFUSED, "only your own rfsm config.yaml can allow it",
                  "the program %s is not in `%s` (%s)", words ? words[0] : argv[0], key, list);
    return NULL;
}
