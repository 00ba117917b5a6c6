#pragma once
/* What one kind of forge must supply, and what it may call. Private to this folder. A new kind is
 * one file that defines an RfsmForgeKind, and one line in the table in forge.c. */

#include "adapters/forge/ci.h"
#include "adapters/forge/http.h"
#include "adapters/forge/read.h"

/* A path is relative to the project's own address in the API, unless it starts with '~', which
 * stands for the API's root. In a route, {{name}} is an argument, and a query parameter that stays
 * empty is left out. */
typedef struct RfsmRoute {
    const char *path; /* NULL if the forge has no such thing */
    const char *keep; /* the fields to pass on, between spaces; NULL for plain text */
    const char *list; /* the key of the reply's list; "" if the reply is one; NULL for one object */
} RfsmRoute;

typedef struct RfsmJob {
    const char *name, *url;
    RfsmCiStatus status;
    bool optional;       /* its status does not count */
    int64_t log;         /* the id under which its log can be read, or 0 */
    const char *summary; /* what stands in for a log, or NULL */
} RfsmJob;

typedef struct RfsmJobs {
    RfsmPool *pool;
    RfsmJob *const *list;
} RfsmJobs;

typedef struct RfsmForgeKind {
    const char *name;
    const char *api_path;              /* below the forge's `url` */
    const char *cloud_url, *cloud_api; /* a hosted service whose API is elsewhere, or NULL */
    const char *project_path;          /* from the API's root up to the project's name */
    bool nested_groups;                /* a project's name has any depth, and is one path segment */
    const char *headers[3];            /* sent with every request */
    const char *token_header;          /* up to the token */
    const char *git_user;              /* the user name that goes with the token over HTTP */
    const char *issue_page;   /* a pattern for what follows the project in such an address */
    const char *request_page; /* what stands between the project and a request's number */
    const char *project_key, *text_key; /* the fields for a project's name and a description */
    const char *edit_method;            /* changes a request, at the route that reads it */
    const RfsmRoute *routes;            /* by RfsmRead */
    const char *failure_line; /* a pattern for the line of a log that ends a failed step */

    /* Routes, for an issue and for a request, with {{iid}} and a comment's {{id}}. */
    const char *talk[2], *remark[2];   /* all comments, and one */
    const char *author_key;            /* the field for the id of a comment's author */
    const char *branch_path, *tip_key; /* up to a branch's name; the field for its commit */

    /* Requests are as in forge.h, with their `description`. */
    bool (*find_request)(RfsmForge *forge, const RfsmProposal *proposal, cJSON **request,
                         RfsmError **err);
    cJSON *(*open_request)(RfsmForge *forge, const RfsmProposal *proposal, RfsmError **err);
    cJSON *(*to_request)(RfsmForge *forge, const cJSON *reply, RfsmError **err);
    /* Fills in the body for the route of a request plus /merge, and gives the HTTP method. */
    const char *(*merge)(cJSON *body, const char *commit, const char *method);
    GStrv (*push_options)(const RfsmProposal *proposal); /* optional */

    /* These fill a list, by rfsm_forge_add_comment() and rfsm_ci_add(). */
    bool (*comments)(RfsmForge *forge, int64_t number, cJSON *comments, RfsmError **err);
    bool (*jobs)(RfsmForge *forge, const RfsmCiQuery *query, RfsmJobs *jobs, RfsmError **err);
} RfsmForgeKind;

bool rfsm_forge_admits(const RfsmForgeSettings *settings, const char *project);

/* The time until its deadline, if it has one. */
int64_t rfsm_forge_patience(const RfsmForge *forge, int64_t usual_ms);

/* Waits out short rate limits, and turns any status but 2xx into an error; 404 is
 * RFSM_ERROR_NOT_FOUND. With a `tail` it fetches a log, which may be redirected. */
bool rfsm_api_fetch(RfsmForge *forge, const char *path, size_t tail, RfsmHttpReply *reply,
                    RfsmError **err);
cJSON *rfsm_api_parse(const RfsmForge *forge, const RfsmHttpReply *reply, RfsmError **err);
cJSON *rfsm_api_get(RfsmForge *forge, const char *path, RfsmError **err);
cJSON *rfsm_api_send(RfsmForge *forge, const char *method, const char *path, const cJSON *body,
                     RfsmError **err);

/* Every page of a list, which is under `key` of each reply, or is the reply if that is "". */
cJSON *rfsm_api_list(RfsmForge *forge, const char *key, RfsmError **err, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The path of one of the kind's routes. g_free it. */
char *rfsm_api_route(const RfsmForge *forge, RfsmRead what, const cJSON *args, RfsmError **err);

/* The field, if it is the id of a commit, and so fit to be given to git; else NULL. */
const char *rfsm_forge_commit_id(const cJSON *reply, const char *key);

/* The request that `reply` describes, in the form that `find_request` gives. `keys` are its fields
 * for the number, the address, the description, the head commit and the target branch. */
cJSON *rfsm_forge_request_new(const cJSON *reply, const char *state, const char *const keys[5],
                              RfsmError **err);

/* Leaves out a comment with no text. `path` may be NULL. */
void rfsm_forge_add_comment(cJSON *comments, const char *author, const char *path, int64_t line,
                            const char *text);

/* Adds a masked copy. */
void rfsm_ci_add(RfsmJobs *jobs, const RfsmJob *job);

RfsmCiStatus rfsm_ci_verdict(const RfsmJobs *jobs);

/* Masked: what leads up to the failure, and the end. Clean-up steps and the logs of services can
 * put any amount between the two. g_free it. */
char *rfsm_forge_failure_log(RfsmForge *forge, int64_t job, RfsmError **err);

/* Adds the `members` of a pipeline to `jobs`. The pipeline's own status has the last word: it
 * knows which failures are allowed, and of jobs that are not listed yet. */
void rfsm_ci_add_pipeline(RfsmJobs *jobs, const RfsmJob *pipeline, const RfsmJobs *members);

/* Looks a forge's word up in a table that ends with {NULL, status of any other word}. */
typedef struct RfsmCiWord {
    const char *word;
    RfsmCiStatus status;
} RfsmCiWord;
RfsmCiStatus rfsm_ci_translate(const RfsmCiWord *table, const char *word);
