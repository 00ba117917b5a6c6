/* The manual page and the shell completions, made from the table of commands when rfsm is built. */

#include <string.h>

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "tools/cli/help.h"

static const GOptionEntry common_options[] = {
    {"json", .arg = G_OPTION_ARG_NONE, .description = "Print one JSON value"},
    {"help", .arg = G_OPTION_ARG_NONE, .description = "Show the command's help"},
    {0},
};

/* Appends `text` with a backslash before each of the `special` characters. */
static void append_escaped(GString *out, const char *text, const char *special)
{
    for (; text && *text; text++) {
        if (strchr(special, *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void append_roff(GString *out, const char *before, const char *text)
{
    g_string_append(out, before);
    for (; text && *text; text = g_utf8_next_char(text)) {
        gunichar letter = g_utf8_get_char(text);
        if (letter > '~' || strchr("\\`'", (int)letter))
            g_string_append_printf(out, "\\[u%04X]", letter);
        else if (letter == '-' || (letter == '.' && g_str_has_suffix(out->str, "\n")))
            g_string_append(out, letter == '-' ? "\\-" : "\\&.");
        else
            g_string_append_c(out, (char)letter);
    }
}

static void write_man(RfsmPool *pool, GString *out, const RfsmCommand *command)
{
    append_roff(out, ".TP\n\\fBrfsm ", command->name);
    append_roff(out, "\\fR ", command->usage);
    append_roff(out, "\n", command->summary);
    if (command->details)
        append_roff(out, "\n.IP\n", command->details);
    const GOptionEntry *const *options = rfsm_help_options(pool, command, NULL);
    RFSM_EACH (option, options) {
        g_string_append(out, option == *options ? "\n.RS\n.TP\n" : "\n.TP\n");
        if (option->short_name)
            g_string_append_printf(out, "\\fB\\-%c\\fR, ", option->short_name);
        append_roff(out, "\\fB\\-\\-", option->long_name);
        append_roff(out, "\\fR \\fI", option->arg_description);
        append_roff(out, "\\fR\n", option->description);
    }
    g_string_append(out, options ? "\n.RE\n" : "\n");
}

/* What the shells offer for a command's arguments, as its usage line names them. */
static const char *argument_kind(const RfsmCommand *command)
{
    const char *usage = rfsm_or(command->usage, "");
    if (command->max_args == 0)
        return "none";
    if (!strstr(usage, "RUN") || strstr(usage, "ORDER"))
        return "files";
    return strchr(usage, '|') || strstr(usage, "PATH") ? "both" : "runs";
}

static void write_bash(RfsmPool *pool, GString *out, const RfsmCommand *command)
{
    g_string_append_printf(out, "        ['%s']='%s", command->name, argument_kind(command));
    RFSM_EACH (option, rfsm_help_options(pool, command, common_options))
        g_string_append_printf(out, " --%s%s", option->long_name,
                               option->arg == G_OPTION_ARG_NONE ? "" : "=");
    g_string_append(out, "'\n");
}

static void write_zsh(RfsmPool *pool, GString *out, const RfsmCommand *command)
{
    g_string_append_printf(out, "    '%s' \"", command->name);
    append_escaped(out, command->summary, "\\\"$`");
    g_string_append_printf(out, "\n%s", argument_kind(command));
    RFSM_EACH (option, rfsm_help_options(pool, command, common_options)) {
        bool valued = option->arg != G_OPTION_ARG_NONE;
        g_autoptr(GString) description = g_string_new(NULL);
        append_escaped(description, option->description, "\\[]");
        g_string_append_printf(out, "\n*--%s%s[", option->long_name, valued ? "=" : "");
        append_escaped(out, description->str, "\\\"$`");
        g_string_append(out, valued ? "]:value:_files" : "]");
    }
    g_string_append(out, "\"\n");
}

static const struct Form {
    const char *name, *asset;
    void (*write)(RfsmPool *pool, GString *out, const RfsmCommand *command);
} forms[] = {
    {"man", "tools/cli/data/rfsm.1", write_man},
    {"bash", "tools/cli/data/completion.bash", write_bash},
    {"zsh", "tools/cli/data/completion.zsh", write_zsh},
};

static char *generate(RfsmPool *pool, const struct Form *form, RfsmError **err)
{
    g_autoptr(GString) commands = g_string_new(NULL);
    for (RfsmGroup group = 0; group < RFSM_GROUP_HIDDEN; group++) {
        if (form->write == write_man)
            g_string_append_printf(commands, ".SS %s\n", rfsm_group_titles[group]);
        RFSM_EACH (command, rfsm_commands)
            if (command->group == group)
                form->write(pool, commands, command);
    }
    g_autoptr(cJSON) values = rfsm_cli_object(
        RFSM_STRINGS("commands", g_strchomp(commands->str), "version", RFSM_VERSION));
    return rfsm_text_fill(rfsm_asset_text(form->asset), values, err);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    for (const struct Form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
        g_autofree char *text = g_str_equal(form->name, args[0]) ? generate(pool, form, err) : NULL;
        if (text) {
            rfsm_cli_print("%s", text);
            return RFSM_EXIT_OK;
        }
    }
    return rfsm_cli_misuse(err, "ask for man, bash or zsh", "unknown form '%s'", args[0]);
}

const RfsmCommand rfsm_command_manual = {
    .name = "manual",
    .group = RFSM_GROUP_HIDDEN,
    .usage = "man|bash|zsh",
    .summary = "Print the manual page, or a shell's completions.",
    .min_args = 1,
    .max_args = 1,
    .run = run,
};
