#pragma once
/* What a subcommand is. Each cmd_NAME.c defines rfsm_command_NAME, and the build lists them. */

#include "engine/base/table.h"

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
    const char *usage; /* its arguments, or NULL */
    const char *summary;
    const char *details;         /* more for --help and the manual page, or NULL */
    int min_args, max_args;      /* -1 is any number */
    const GOptionEntry *options; /* or NULL; --json and --help come with every command */
    const GOptionEntry *shared;  /* a second table that several commands take, or NULL */
    /* The pool lasts as long as the command. If it sets `err`, main() prints that, and still exits
     * with what was returned. */
    RfsmExit (*run)(RfsmPool *pool, char **args, RfsmError **err);
} RfsmCommand;

/* A table of options, and its rows. `letter` may be 0, and `kind` ends a G_OPTION_ARG_ name. */
/* clang-format off */
#define RFSM_OPTIONS(...) ((const GOptionEntry[]){__VA_ARGS__, {0}})
#define RFSM_FLAG(name, letter, place, doc) {name, letter, 0, G_OPTION_ARG_NONE, place, doc}
#define RFSM_OPTION(name, letter, kind, place, value, doc) {name, letter, 0, G_OPTION_ARG_##kind, place, doc, value}
/* clang-format on */

extern const RfsmCommand *const rfsm_commands[]; /* NULL-terminated */

/* Whether --json was given: then standard output gets exactly one value. */
extern gboolean rfsm_cli_json;

/* How many of the arguments came after `--`. */
extern size_t rfsm_cli_verbatim;

/* Each takes `json`. The first prints it unless it is NULL, the second only under --json, and both
 * say whether they did. The third prints the text in its place without --json. */
bool rfsm_cli_print_json(cJSON *json);
bool rfsm_cli_offer_json(cJSON *json);
void rfsm_cli_answer(cJSON *json, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An object, from keys that are each followed by a text or NULL. */
cJSON *rfsm_cli_object(RfsmTexts pairs);

/* Sets a usage error, and gives its exit status. */
RfsmExit rfsm_cli_misuse(RfsmError **err, const char *hint, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The exit status for an error of a command to which a conflict means no. */
RfsmExit rfsm_cli_failure(const RfsmError *error);

/* Text to standard output, and a line to standard error. Both clean it of terminal escapes. */
void rfsm_cli_print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void rfsm_cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

bool rfsm_cli_is_interactive(void); /* whether a person is at a terminal */

/* Their yes, no, or no answer (Ctrl-C, Ctrl-D) to `question`; and the reading of that alone. */
typedef enum RfsmReply { RFSM_REPLY_NONE, RFSM_REPLY_NO, RFSM_REPLY_YES } RfsmReply;
RfsmReply rfsm_cli_ask(const char *question);
RfsmReply rfsm_cli_read_reply(void);

/* Drops what was typed while a run worked, which is no answer to a question that came later. */
void rfsm_cli_forget_typing(void);

/* Splits the arguments "[RUN] [TEXT]": one alone is the text if it holds a space. Gives the run's
 * name; that and *text may be NULL. */
const char *rfsm_cli_run_and_text(char **args, const char **text);
