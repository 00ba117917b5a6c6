#include "tools/cli/cli.h"

#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "engine/base/text.h"

gboolean rfsm_cli_json_option;

bool rfsm_cli_wants_json(void)
{
    return rfsm_cli_json_option;
}

void rfsm_cli_print_json(const cJSON *value)
{
    g_autofree char *text = rfsm_json_pretty(value);
    puts(text);
    fflush(stdout);
}

void rfsm_cli_print(const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    g_autofree char *clean = rfsm_text_clean(text, -1);
    fputs(clean, stdout);
    fflush(stdout);
}

void rfsm_cli_say(const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    g_autofree char *clean = rfsm_text_clean(text, -1);
    fprintf(stderr, "%s\n", clean);
}

bool rfsm_cli_is_interactive(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool rfsm_cli_confirm(const char *question)
{
    return rfsm_cli_ask(question) == RFSM_REPLY_YES;
}

RfsmReply rfsm_cli_ask(const char *question)
{
    g_autofree char *clean = rfsm_text_line(question, 200);
    fprintf(stderr, "%s [y/N] ", clean);
    return rfsm_cli_read_reply();
}

RfsmReply rfsm_cli_read_reply(void)
{
    char line[256];
    ssize_t got = read(STDIN_FILENO, line, sizeof line - 1);
    if (got <= 0) {
        fputc('\n', stderr);
        return RFSM_REPLY_NONE;
    }
    line[got] = '\0';
    g_strstrip(line);
    bool yes = g_ascii_strcasecmp(line, "y") == 0 || g_ascii_strcasecmp(line, "yes") == 0;
    return yes ? RFSM_REPLY_YES : RFSM_REPLY_NO;
}

void rfsm_cli_forget_typing(void)
{
    tcflush(STDIN_FILENO, TCIFLUSH);
}

const char *rfsm_cli_run_and_text(char **args, const char **text)
{
    bool named = args[0] && (args[1] || !strchr(args[0], ' '));
    *text = args[named];
    return named ? args[0] : NULL;
}
