#include "tools/ops/doctor.h"

#include "adapters/agents/agent.h"
#include "adapters/git/git.h"
#include "adapters/git/project.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "states/actions/catalog.h"
#include "states/agents/readiness.h"
#include "states/commands/executor.h"
#include "states/plan/plan.h"
#include "states/plan/policy.h"
#include "states/sandbox/role.h"
#include "states/workspace/trial.h"
#include "tools/ops/runs.h"

enum { SHOWN_OUTPUT = 1500 };

typedef struct Visit {
    const RfsmDoctor *doctor;
    cJSON *checks;
    cJSON *policy;
    cJSON *places; /* the keys of a plan that the policy alone settles */
    cJSON *plan;   /* NULL if no run could start in this folder */
} Visit;

typedef struct Finding {
    const char *name, *status, *detail, *hint, *output;
} Finding;

static void visit_clear(Visit *visit)
{
    cJSON_Delete(visit->policy);
    cJSON_Delete(visit->places);
    cJSON_Delete(visit->plan);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_clear)

static void report(const Visit *visit, Finding finding)
{
    if (rfsm_interrupt_signal())
        return;
    g_autofree char *detail = rfsm_secrets_mask(finding.detail, -1);
    cJSON *check = rfsm_json_add_object(visit->checks);
    rfsm_json_put_text(check, "name", finding.name);
    rfsm_json_put_text(check, "status", finding.status);
    rfsm_json_put_text(check, "detail", detail);
    rfsm_json_put_text(check, "hint", finding.hint);
    rfsm_json_put_text(check, "output", finding.output);
    if (visit->doctor->checked)
        visit->doctor->checked(check, visit->doctor->user);
}

/* Reports `detail`, or else `error` if there is one. True if there is none. */
static bool conclude(const Visit *visit, const char *name, const char *detail,
                     const RfsmError *error)
{
    report(visit, error ? (Finding){name, "failed", error->message, error->hint}
                        : (Finding){name, "ok", detail});
    return !error;
}

static bool check_git(const Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    g_autofree char *version = rfsm_git_text(&(RfsmGit){0}, RFSM_STRINGS("--version"), &error);
    return conclude(visit, "git", version, error);
}

static bool check_state(const Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    rfsm_runs_journal(&error);
    return conclude(visit, "state", rfsm_state_folder(), error);
}

static bool check_policy(Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    g_autofree char *path = rfsm_policy_path();
    g_autofree char *absent = g_strdup_printf("the defaults, as there is no %s", path);
    visit->policy = rfsm_policy_load(&error);
    visit->places = cJSON_CreateObject();
    const cJSON *given = rfsm_json_get(visit->policy, "sandbox");
    cJSON *sandbox = rfsm_json_put(visit->places, "sandbox",
                                   given ? rfsm_json_copy(given) : cJSON_CreateObject());
    rfsm_json_put_copy(sandbox, "pass_env", rfsm_json_get(visit->policy, "pass_env"));
    rfsm_json_put_copy(visit->places, "forges", rfsm_json_get(visit->policy, "forges"));
    return conclude(visit, "policy", g_file_test(path, G_FILE_TEST_EXISTS) ? path : absent, error);
}

static bool check_sandbox(const Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    if (!rfsm_preflight_check(visit->places, &error) ||
        !cJSON_IsFalse(rfsm_json_get(visit->places, "sandbox.enabled")))
        return conclude(visit, "sandbox", "bubblewrap works", error);
    report(visit, (Finding){"sandbox", "warning", "off: agents and tests can do all that you can",
                            "remove `sandbox: off` from your own rfsm config.yaml"});
    return true;
}

/* The policy's container on this machine, or one of its targets. */
static void check_place(const Visit *visit, const cJSON *target)
{
    g_autoptr(cJSON) places = rfsm_json_copy(visit->places);
    rfsm_json_put_copy(places, "container", rfsm_json_get(visit->policy, "container"));
    rfsm_json_put_copy(places, "target", target);
    if (target)
        rfsm_json_put_text(rfsm_json_get(places, "target"), "name", target->string);
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(RfsmSandbox) sandbox =
        rfsm_role_sandbox(&(RfsmSandboxSpec){places, RFSM_ROLE_TESTS, .command = true}, &error);
    g_autoptr(GString) detail = g_string_new(NULL);
    if (target)
        g_string_printf(detail, "%s:%s", rfsm_json_text(target, "host"),
                        rfsm_json_text(target, "root"));
    if (sandbox && sandbox->image)
        g_string_append_printf(detail, "%s%s is %.19s", target ? ", where " : "",
                               rfsm_json_text(sandbox->settings, "image"), sandbox->image);
    g_autofree char *name =
        target ? g_strconcat("target ", target->string, NULL) : g_strdup("container");
    conclude(visit, name, detail->str, error);
}

static void check_places(const Visit *visit)
{
    const char *only = visit->doctor->target;
    if (!only && rfsm_json_get(visit->policy, "container"))
        check_place(visit, NULL);
    RFSM_JSON_EACH (target, rfsm_json_get(visit->policy, "targets"))
        if (!only || g_str_equal(only, target->string))
            check_place(visit, target);
}

static void check_project(Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(RfsmProject) project = rfsm_project_find(visit->doctor->folder, &error);
    if (project && !project->git) {
        report(visit, (Finding){"project", "warning", "this folder is in no git repository",
                                "run `rfsm doctor` in your project to try its tests too"});
        return;
    }
    RfsmRequest request = {
        .folder = visit->doctor->folder, .message = "Check", .target = visit->doctor->target};
    if (project)
        visit->plan = rfsm_plan_seal(&request, rfsm_catalog, &error);
    /* That there is no agent is told elsewhere, and need not keep the tests from being tried. */
    if (error && error->code == RFSM_ERROR_AGENT) {
        g_clear_pointer(&error, rfsm_error_free);
        request.writer = request.reviewer = rfsm_agent_names[0];
        visit->plan = rfsm_plan_seal(&request, rfsm_catalog, &error);
        cJSON_DeleteItemFromObject(visit->plan, "writer");
        cJSON_DeleteItemFromObject(visit->plan, "reviewer");
    }
    g_autofree char *detail = g_strdup_printf("%s at %.12s, with the workflow %s",
                                              rfsm_json_text_or(visit->plan, "project.root", ""),
                                              rfsm_json_text_or(visit->plan, "base.commit", ""),
                                              rfsm_json_text_or(visit->plan, "workflow.name", ""));
    conclude(visit, "project", detail, error);
    RFSM_JSON_EACH (notice, rfsm_json_get(visit->plan, "notices"))
        report(visit, (Finding){"project", "warning", notice->valuestring});
    if (visit->plan && rfsm_json_count(visit->plan, "tests") == 0)
        report(visit, (Finding){"tests", "warning", "none are configured, and none were detected",
                                "name yours under `tests` in .rfsm/config.yaml (`rfsm init`)"});
}

static bool is_chosen(const Visit *visit, const char *name)
{
    return rfsm_json_is(visit->plan, "writer.name", name) ||
           rfsm_json_is(visit->plan, "reviewer.name", name) ||
           rfsm_json_is(visit->policy, "writer", name) ||
           rfsm_json_is(visit->policy, "reviewer", name) ||
           cJSON_GetObjectItemCaseSensitive(rfsm_json_get(visit->plan, "agents"), name);
}

/* An agent that no run here would call gets only a warning. */
static bool check_agent(const Visit *visit, const char *name, bool *failed)
{
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(cJSON) agent =
        rfsm_agent_resolve(name, rfsm_json_get(visit->policy, "agents"), NULL, NULL, &error);
    g_autoptr(cJSON) found = agent ? rfsm_readiness_examine(visit->places, agent, &error) : NULL;
    g_autofree char *label = g_strconcat("agent ", name, NULL);
    if (!found) {
        bool chosen = is_chosen(visit, name);
        *failed = *failed || chosen;
        report(visit, (Finding){label, chosen ? "failed" : "warning", error->message, error->hint});
        return false;
    }
    g_autoptr(GString) detail = g_string_new(rfsm_json_text(found, "program"));
    if (!rfsm_json_is(agent, "provider", "command"))
        g_string_append_printf(detail, ", %s; login: %s", rfsm_json_text_or(found, "version", "?"),
                               rfsm_json_text_or(found, "login", "?"));
    g_auto(GStrv) passed = rfsm_json_to_strv(rfsm_json_get(found, "passed"));
    for (char **variable = passed; *variable; variable++)
        g_string_append_printf(detail, "%s%s", variable == passed ? "; gets " : ", ", *variable);
    return conclude(visit, label, detail->str, NULL);
}

static void check_agents(const Visit *visit)
{
    const cJSON *defined = rfsm_json_get(visit->policy, "agents");
    bool usable = false, failed = false;
    RFSM_JSON_EACH (entry, defined)
        usable |= check_agent(visit, entry->string, &failed);
    for (const char *const *name = rfsm_agent_names; *name; name++)
        if (!cJSON_GetObjectItemCaseSensitive(defined, *name) &&
            (rfsm_agent_installed(*name, defined) || is_chosen(visit, *name)))
            usable |= check_agent(visit, *name, &failed);
    if (usable || failed)
        return;
    g_autoptr(RfsmError) error = NULL;
    if (rfsm_agent_default(defined, NULL, &error))
        rfsm_fail(&error, RFSM_ERROR_AGENT, "mend one of those above", "no agent is ready");
    conclude(visit, "agents", NULL, error);
}

static void command_started(const char *purpose, const cJSON *command, void *user)
{
    const RfsmDoctor *doctor = ((const Visit *)user)->doctor;
    g_autofree char *line = g_strdup_printf("%s: %s", purpose, rfsm_json_text(command, "run"));
    if (doctor->progress)
        doctor->progress(line, doctor->user);
}

static void command_ended(const char *purpose, const cJSON *record, void *user)
{
    g_autofree char *detail = rfsm_executor_describe(record);
    if (rfsm_json_true(record, "ok")) {
        report(user, (Finding){purpose, "ok", detail});
        return;
    }
    g_autofree char *output = rfsm_text_excerpt(rfsm_json_text(record, "output"), -1, SHOWN_OUTPUT);
    report(user,
           (Finding){purpose, rfsm_json_true(record, "required") ? "failed" : "warning", detail,
                     rfsm_json_text_or(record, "hint", RFSM_EXECUTOR_ADVICE), output});
}

static void check_commands(Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    RfsmTrial trial = {visit->plan, command_started, command_ended, visit};
    if (!rfsm_preflight_check(visit->plan, &error) ||
        (visit->doctor->tests && !rfsm_trial_run(&trial, &error)))
        conclude(visit, "tests", NULL, error);
}

cJSON *rfsm_doctor_examine(const RfsmDoctor *doctor, RfsmError **err)
{
    g_autoptr(cJSON) result = cJSON_CreateObject();
    rfsm_json_put_bool(result, "ok", true);
    g_auto(Visit) visit = {doctor, rfsm_json_put(result, "checks", cJSON_CreateArray())};
    bool git = check_git(&visit);
    bool state = check_state(&visit);
    if (check_policy(&visit)) {
        bool sandbox = check_sandbox(&visit);
        check_places(&visit);
        if (git && state)
            check_project(&visit);
        if (sandbox)
            check_agents(&visit);
        if (sandbox && visit.plan)
            check_commands(&visit);
    }
    RFSM_JSON_EACH (check, visit.checks)
        if (rfsm_json_is(check, "status", "failed"))
            rfsm_json_put_bool(result, "ok", false);
    return rfsm_interrupt_check(err) ? g_steal_pointer(&result) : NULL;
}
