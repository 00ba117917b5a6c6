#pragma once
/* What a subcommand is. Each cmd_NAME.c defines rfsm_command_NAME, and the build lists them. */

#include "engine/base/json.h"

typedef enum RfsmExit {
    RFSM_EXIT_OK = 0,
    RFSM_EXIT_NO = 1,
    RFSM_EXIT_BAD_INPUT = 2,
    RFSM_EXIT_PAUSED = 3,
    RFSM_EXIT_BLOCKED = 4,
    RFSM_EXIT_SIGNAL = 128,
} RfsmExit;

typedef enum RfsmGroup {
    RFSM_GROUP_START,
    RFSM_GROUP_STEER,
    RFSM_GROUP_LOOK,
    RFSM_GROUP_TAKE,
    RFSM_GROUP_WORKFLOWS,
    RFSM_GROUP_AUDIT,
    RFSM_GROUP_ELSEWHERE,
    RFSM_GROUP_HIDDEN, /* for rfsm's own use */
} RfsmGroup;

typedef struct RfsmCommand {
    const char *name; /* one word, or two as in "mcp graph" */
    RfsmGroup group;
    const char *usage;
    const char *summary;
    const char *details;         /* more for --help and the manual page, or NULL */
    int min_args, max_args;      /* -1 is any number */
    const GOptionEntry *options; /* or NULL; --json and --help come with every command */
    const GOptionEntry *shared;  /* a second table that several commands take, or NULL */
    /* If it sets `err`, main() prints that, and still exits with what was returned. */
    RfsmExit (*run)(char **args, RfsmError **err);
} RfsmCommand;

extern const RfsmCommand *const rfsm_commands[]; /* NULL-terminated */

/* Whether --json was given: then standard output gets exactly one value. */
extern gboolean rfsm_cli_json_option;
bool rfsm_cli_wants_json(void);
void rfsm_cli_print_json(const cJSON *value);

/* Text to standard output, and a line to standard error. Both clean it of terminal escapes. */
void rfsm_cli_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void rfsm_cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Whether a person is at a terminal, and their yes or no to `question`. */
bool rfsm_cli_is_interactive(void);
bool rfsm_cli_confirm(const char *question);

/* The same, telling a no from no answer (Ctrl-C, Ctrl-D); and its second half alone. */
typedef enum RfsmReply { RFSM_REPLY_NONE, RFSM_REPLY_NO, RFSM_REPLY_YES } RfsmReply;
RfsmReply rfsm_cli_ask(const char *question);
RfsmReply rfsm_cli_read_reply(void);

/* Drops what was typed while a run worked, which is no answer to a question that came later. */
void rfsm_cli_forget_typing(void);

/* Splits the arguments "[RUN] [TEXT]": one alone is the text if it holds a space. Gives the run's
 * name; that and *text may be NULL. */
const char *rfsm_cli_run_and_text(char **args, const char **text);
