#include "tools/cli/cli.h"

#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "engine/base/text.h"

gboolean rfsm_cli_json;
size_t rfsm_cli_verbatim;

bool rfsm_cli_print_json(cJSON *json)
{
    if (!json)
        return false;
    g_autofree char *text = rfsm_json_pretty(json);
    cJSON_Delete(json);
    puts(text);
    fflush(stdout);
    return true;
}

bool rfsm_cli_offer_json(cJSON *json)
{
    if (rfsm_cli_json)
        return rfsm_cli_print_json(json);
    cJSON_Delete(json);
    return false;
}

void rfsm_cli_answer(cJSON *json, const char *format, ...)
{
    if (rfsm_cli_offer_json(json))
        return;
    g_autofree char *text = RFSM_VFORMAT(format);
    rfsm_cli_print("%s", text);
}

cJSON *rfsm_cli_object(RfsmTexts pairs)
{
    cJSON *object = cJSON_CreateObject();
    for (; *pairs; pairs += 2)
        rfsm_json_put_text(object, pairs[0], pairs[1]);
    return object;
}

RfsmExit rfsm_cli_misuse(RfsmError **err, const char *hint, const char *format, ...)
{
    g_autofree char *problem = RFSM_VFORMAT(format);
    rfsm_fail(err, RFSM_ERROR_USAGE, hint, "%s", problem);
    return RFSM_EXIT_BAD_INPUT;
}

RfsmExit rfsm_cli_failure(const RfsmError *error)
{
    return error->code == RFSM_ERROR_CONFLICT ? RFSM_EXIT_NO : RFSM_EXIT_BAD_INPUT;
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
