#include "tools/ops/doctor.h"

#include "adapters/git/git.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "states/agents/readiness.h"
#include "states/commands/executor.h"
#include "states/sandbox/role.h"
#include "states/workspace/trial.h"
#include "tools/ops/orders.h"
#include "tools/ops/runs.h"

enum { SHOWN_OUTPUT = 1500 };

static const RfsmField RFSM_TABLE(RfsmDoctorCheck)[] = {
    RFSM_KEY(RfsmDoctorCheck, name, TEXT, "What was checked."),
    RFSM_KEY(RfsmDoctorCheck, status, TEXT, "`ok`, `warning` or `failed`."),
    RFSM_KEY(RfsmDoctorCheck, detail, FREE_TEXT, "What was found."),
    RFSM_NULLABLE(RfsmDoctorCheck, hint, FREE_TEXT, "The remedy."),
    RFSM_NULLABLE(RfsmDoctorCheck, output, FREE_TEXT, "What a failed command printed."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmDoctorReport)[] = {
    RFSM_KEY(RfsmDoctorReport, ok, BOOL, "No check failed."),
    RFSM_KEY(RfsmDoctorReport, checks, LIST(RfsmDoctorCheck), "In the order in which they ended."),
    {0},
};

typedef struct Visit {
    RfsmPool *pool;
    const RfsmDoctor *doctor;
    RfsmDoctorReport *report;
    const RfsmPolicy *policy;
    RfsmPlan places; /* only what the policy settles, and with no container */
    RfsmPlan *plan;  /* NULL if no run could start in this folder */
} Visit;

static void report(const Visit *visit, RfsmDoctorCheck check)
{
    if (rfsm_interrupt_signal())
        return;
    check.detail = rfsm_pool_text(visit->pool, rfsm_secrets_mask(check.detail, -1));
    visit->report->ok &= !g_str_equal(check.status, "failed");
    RFSM_APPEND(visit->pool, visit->report->checks,
                RFSM_CLONE(visit->pool, RfsmDoctorCheck, &check));
    if (visit->doctor->checked)
        visit->doctor->checked(&check);
}

static void warn(const Visit *visit, const char *name, const char *detail, const char *hint)
{
    report(visit, (RfsmDoctorCheck){name, "warning", detail, hint});
}

/* Reports `detail`, or else `error` if there is one. True if there is none. */
static bool conclude(const Visit *visit, const char *name, const char *detail,
                     const RfsmError *error)
{
    report(visit, error ? (RfsmDoctorCheck){name, "failed", error->message, error->hint}
                        : (RfsmDoctorCheck){name, "ok", detail});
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
    visit->policy = rfsm_policy_load(visit->pool, &error);
    if (visit->policy)
        rfsm_policy_apply(visit->pool, visit->policy, &visit->places);
    visit->places.container = NULL;
    return conclude(visit, "policy", g_file_test(path, G_FILE_TEST_EXISTS) ? path : absent, error);
}

static bool check_sandbox(const Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    if (!rfsm_preflight_check(&visit->places, true, &error) || visit->places.sandbox.enabled)
        return conclude(visit, "sandbox", "bubblewrap works", error);
    warn(visit, "sandbox", "off: agents and tests can do all that you can",
         "remove `sandbox: off` from your own rfsm config.yaml");
    return true;
}

/* The policy's container on this machine, or one of its targets. */
static void check_place(const Visit *visit, const char *name, const RfsmTargetSettings *target)
{
    RfsmPlan places = visit->places;
    places.container = visit->policy->container;
    places.target = target;
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmSandbox *sandbox = rfsm_role_sandbox(
        pool, &(RfsmSandboxSpec){&places, RFSM_ROLE_TESTS, .command = true}, &error);
    g_autoptr(GString) detail = g_string_new(NULL);
    if (target)
        g_string_printf(detail, "%s:%s", target->host, target->root);
    if (sandbox && sandbox->image)
        g_string_append_printf(detail, "%s%s is %.19s", target ? ", where " : "",
                               ((const RfsmContainer *)sandbox->settings)->image, sandbox->image);
    conclude(visit, name, detail->str, error);
}

static void check_places(const Visit *visit)
{
    const char *only = visit->doctor->target;
    if (!only && visit->policy->container)
        check_place(visit, "container", NULL);
    RFSM_EACH (target, visit->policy->targets)
        if (!only || g_str_equal(only, target->key))
            check_place(visit, rfsm_pool_printf(visit->pool, "target %s", target->key), target);
}

static void check_project(Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    const RfsmProject *project = rfsm_project_find(visit->pool, visit->doctor->folder, &error);
    if (project && !project->git) {
        warn(visit, "project", "this folder is in no git repository",
             "run `rfsm doctor` in your project to try its tests too");
        return;
    }
    RfsmRequest request = {
        .folder = visit->doctor->folder, .message = "Check", .target = visit->doctor->target};
    RfsmPlan *plan = project ? rfsm_orders_seal(visit->pool, &request, &error) : NULL;
    /* That there is no agent is told elsewhere, and need not keep the tests from being tried. */
    if (error && error->code == RFSM_ERROR_AGENT) {
        g_clear_pointer(&error, rfsm_error_free);
        request.writer = request.reviewer = rfsm_agent_names[0];
        plan = rfsm_orders_seal(visit->pool, &request, &error);
        if (plan)
            plan->writer = plan->reviewer = NULL;
    }
    visit->plan = plan;
    g_autofree char *detail =
        plan ? g_strdup_printf("%s at %.12s, with the workflow %s", plan->project.root,
                               plan->base.commit, rfsm_plan_workflow_name(plan))
             : NULL;
    conclude(visit, "project", detail, error);
    RFSM_EACH (notice, plan ? plan->notices : NULL)
        warn(visit, "project", notice, NULL);
    if (plan && !RFSM_COUNT(plan->tests))
        warn(visit, "tests", "none are configured, and none were detected",
             "name yours under `tests` in .rfsm/config.yaml (`rfsm init`)");
}

/* Whether a role goes to this agent: in the plan, or by its bare name in the policy. */
static bool has_role(const char *name, const RfsmAgent *sealed, RfsmRoleChoice choice)
{
    return (sealed && rfsm_same(sealed->name, name)) ||
           (!choice.settings && rfsm_same(choice.agent, name));
}

static bool is_chosen(const Visit *visit, const char *name)
{
    const RfsmPlan *plan = visit->plan ? visit->plan : &visit->places;
    return has_role(name, plan->writer, visit->policy->writer) ||
           has_role(name, plan->reviewer, visit->policy->reviewer) ||
           RFSM_LOOKUP(plan->agents, name) || RFSM_LOOKUP(plan->fallbacks, name);
}

/* An agent that no run here would call gets only a warning, and then the result is false. */
static bool check_agent(const Visit *visit, const char *name)
{
    RfsmPool *pool = visit->pool;
    g_autoptr(RfsmError) error = NULL;
    RfsmAgent *agent = rfsm_agent_resolve(pool, name, visit->policy->agents, NULL, NULL, &error);
    RfsmReadiness *found =
        agent ? rfsm_readiness_examine(pool, &visit->places, agent, &error) : NULL;
    g_autofree char *label = g_strconcat("agent ", name, NULL);
    if (!found) {
        bool chosen = is_chosen(visit, name);
        report(visit, (RfsmDoctorCheck){label, chosen ? "failed" : "warning", error->message,
                                        error->hint});
        return chosen;
    }
    g_autoptr(GString) detail = g_string_new(found->program);
    if (!rfsm_same(agent->provider, "command"))
        g_string_append_printf(detail, ", %s; login: %s", rfsm_or(found->version, "?"),
                               rfsm_or(found->login, "?"));
    g_autofree char *passed = rfsm_texts_join(found->passed, ", ");
    if (*passed)
        g_string_append_printf(detail, "; gets %s", passed);
    return conclude(visit, label, detail->str, NULL);
}

static void check_agents(const Visit *visit)
{
    const RfsmAgentSettings *const *defined = visit->policy->agents;
    bool settled = false;
    RFSM_EACH (entry, defined)
        settled |= check_agent(visit, entry->key);
    RFSM_EACH (name, rfsm_agent_names)
        if (!RFSM_LOOKUP(defined, name) &&
            (rfsm_agent_installed(name, defined) || is_chosen(visit, name)))
            settled |= check_agent(visit, name);
    if (settled)
        return;
    g_autoptr(RfsmError) error = NULL;
    if (rfsm_agent_default(defined, NULL, &error))
        rfsm_fail(&error, RFSM_ERROR_AGENT, "mend one of those above", "no agent is ready");
    conclude(visit, "agents", NULL, error);
}

static void command_started(const char *purpose, const RfsmPlanCommand *command, void *user)
{
    const RfsmDoctor *doctor = ((const Visit *)user)->doctor;
    if (doctor->started)
        doctor->started(purpose, command->run);
}

static void command_ended(const char *purpose, const RfsmCommandNote *note, void *user)
{
    g_autofree char *detail = rfsm_executor_describe(note);
    g_autofree char *output = note->ok ? NULL : rfsm_text_excerpt(note->output, -1, SHOWN_OUTPUT);
    const char *hint = note->ok ? NULL : rfsm_or(note->hint, RFSM_EXECUTOR_ADVICE);
    const char *status = note->ok ? "ok" : note->required ? "failed" : "warning";
    report(user, (RfsmDoctorCheck){purpose, status, detail, hint, output});
}

static void check_commands(Visit *visit)
{
    g_autoptr(RfsmError) error = NULL;
    RfsmTrial trial = {visit->plan, command_started, command_ended, visit};
    if (!rfsm_preflight_check(visit->plan, true, &error) ||
        (visit->doctor->tests && !rfsm_trial_run(&trial, &error)))
        conclude(visit, "tests", NULL, error);
}

const RfsmDoctorReport *rfsm_doctor_examine(RfsmPool *pool, const RfsmDoctor *doctor,
                                            RfsmError **err)
{
    Visit visit = {pool, doctor, RFSM_NEW(pool, RfsmDoctorReport, .ok = true)};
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
    return rfsm_interrupt_check(err) ? visit.report : NULL;
}
