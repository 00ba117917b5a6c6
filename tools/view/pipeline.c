#include "tools/view/pipeline.h"

#include "engine/base/fields.h"
#include "engine/base/text.h"
#include "states/plan/config.h"

#define ARTIFACTS "rfsm-out"

/* A run that waits for a person has not failed: they answer once it is imported. */
#define EXIT_WAITING 3

enum { SPARE_MINUTES = 15 };

static int64_t minutes_needed(const RfsmPack *pack)
{
    int64_t longest_ms = 0;
    RFSM_EACH (entry, pack->runs)
        longest_ms = MAX(longest_ms, RFSM_OR(entry->plan->budget.run_timeout, 0));
    return longest_ms / 60000 + SPARE_MINUTES;
}

/* `signers` is the shell's word for that file unless the pipeline names one. */
static char *command(const RfsmPipeline *pipeline, const char *signers)
{
    g_autofree char *pack = rfsm_config_quote(pipeline->path);
    g_autofree char *named = pipeline->signers ? rfsm_config_quote(pipeline->signers) : NULL;
    g_autofree char *out = rfsm_config_quote(rfsm_or(pipeline->out, ARTIFACTS));
    return g_strdup_printf("rfsm run --packed %s --signers %s --out %s \"$RFSM_JOB\"", pack,
                           rfsm_or(named, signers), out);
}

static char *print(const RfsmPipeline *pipeline, const cJSON *root)
{
    g_autofree char *expiry = rfsm_time_format(pipeline->pack->expires);
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "# Written by `rfsm fleet`, for a pack that expires at %s.\n",
                           expiry);
    RFSM_EACH (entry, pipeline->pack->runs) {
        /* YAML ends a comment at more characters than a terminal ends a line at. */
        g_autofree char *line = rfsm_text_line(entry->plan->order.title, 80);
        g_autofree char *title = g_str_to_ascii(line, "C");
        g_string_append_printf(text, "#   %s  %s\n", entry->key, g_strdelimit(title, "\n\r", ' '));
    }
    g_autofree char *yaml = rfsm_yaml_print(root);
    return g_string_free(g_string_append(text, yaml), false);
}

static cJSON *put_list(cJSON *object, const char *key, const char *const *items)
{
    return rfsm_json_put(object, key, rfsm_json_from_strv(items));
}

char *rfsm_pipeline_gitlab(const RfsmPipeline *pipeline)
{
    g_autoptr(cJSON) root = cJSON_CreateObject();
    cJSON *job = cJSON_AddObjectToObject(root, ".rfsm");
    g_autofree char *timeout =
        g_strdup_printf("%" G_GINT64_FORMAT " minutes", minutes_needed(pipeline->pack));
    g_autofree char *script = command(pipeline, "\"$RFSM_SIGNERS\"");
    if (pipeline->runner)
        put_list(job, "tags", RFSM_STRINGS(pipeline->runner));
    rfsm_json_put_text(job, "timeout", timeout);
    rfsm_json_put_text(cJSON_AddObjectToObject(job, "variables"), "GIT_DEPTH", "0");
    if (pipeline->setup)
        put_list(job, "before_script", RFSM_STRINGS(pipeline->setup));
    put_list(job, "script", RFSM_STRINGS(script));
    rfsm_json_put_int(cJSON_AddObjectToObject(job, "allow_failure"), "exit_codes", EXIT_WAITING);
    if (!pipeline->out) {
        cJSON *artifacts = cJSON_AddObjectToObject(job, "artifacts");
        rfsm_json_put_text(artifacts, "when", "always");
        put_list(artifacts, "paths", RFSM_STRINGS(ARTIFACTS));
    }
    RFSM_EACH (entry, pipeline->pack->runs) {
        g_autofree char *name = g_strconcat("rfsm-", entry->key, NULL);
        job = cJSON_AddObjectToObject(root, name);
        rfsm_json_put_text(job, "extends", ".rfsm");
        rfsm_json_put_text(cJSON_AddObjectToObject(job, "variables"), "RFSM_JOB", entry->key);
    }
    return print(pipeline, root);
}

static void add_run_step(cJSON *steps, const RfsmPipeline *pipeline)
{
    cJSON *step = rfsm_json_add_object(steps);
    rfsm_json_put_text(step, "name", "Run the order");
    cJSON *env = cJSON_AddObjectToObject(step, "env");
    rfsm_json_put_text(env, "RFSM_JOB", "${{ matrix.run }}");
    if (!pipeline->signers)
        rfsm_json_put_text(env, "RFSM_SIGNERS", "${{ vars.RFSM_SIGNERS }}");
    RFSM_EACH (name, pipeline->secrets) {
        g_autofree char *value = g_strdup_printf("${{ secrets.%s }}", name);
        rfsm_json_put_text(env, name, value);
    }
    g_autofree char *run = command(pipeline, "\"$RUNNER_TEMP/signers\"");
    g_autofree char *script = g_strdup_printf(
        "%s%s || [ $? = %d ]\n",
        pipeline->signers ? "" : "echo \"$RFSM_SIGNERS\" > \"$RUNNER_TEMP/signers\"\n", run,
        EXIT_WAITING);
    rfsm_json_put_text(step, "run", script);
}

/* Gives the step's `with`. */
static cJSON *add_action(cJSON *steps, const char *action, const char *condition)
{
    cJSON *step = rfsm_json_add_object(steps);
    rfsm_json_put_text(step, "uses", action);
    if (condition)
        rfsm_json_put_text(step, "if", condition);
    return cJSON_AddObjectToObject(step, "with");
}

char *rfsm_pipeline_github(const RfsmPipeline *pipeline)
{
    g_autoptr(cJSON) root = cJSON_CreateObject();
    rfsm_json_put_text(root, "name", "rfsm fleet");
    cJSON *triggers = cJSON_AddObjectToObject(root, "on");
    put_list(cJSON_AddObjectToObject(triggers, "push"), "paths", RFSM_STRINGS(pipeline->path));
    cJSON_AddObjectToObject(triggers, "workflow_dispatch");
    rfsm_json_put_text(cJSON_AddObjectToObject(root, "permissions"), "contents", "read");

    cJSON *job = cJSON_AddObjectToObject(cJSON_AddObjectToObject(root, "jobs"), "rfsm");
    rfsm_json_put_text(job, "runs-on", rfsm_or(pipeline->runner, "ubuntu-latest"));
    rfsm_json_put_int(job, "timeout-minutes", minutes_needed(pipeline->pack));
    cJSON *strategy = cJSON_AddObjectToObject(job, "strategy");
    rfsm_json_put_bool(strategy, "fail-fast", false);
    cJSON *runs = cJSON_AddArrayToObject(cJSON_AddObjectToObject(strategy, "matrix"), "run");
    RFSM_EACH (entry, pipeline->pack->runs)
        rfsm_json_add_text(runs, entry->key);

    cJSON *steps = cJSON_AddArrayToObject(job, "steps");
    cJSON *with = add_action(steps, "actions/checkout@v4", NULL);
    rfsm_json_put_int(with, "fetch-depth", 0);
    rfsm_json_put_bool(with, "persist-credentials", false);
    if (pipeline->setup)
        rfsm_json_put_text(rfsm_json_add_object(steps), "run", pipeline->setup);
    add_run_step(steps, pipeline);
    if (!pipeline->out) {
        with = add_action(steps, "actions/upload-artifact@v4", "always()");
        rfsm_json_put_text(with, "name", "rfsm-${{ matrix.run }}");
        rfsm_json_put_text(with, "path", ARTIFACTS);
    }
    return print(pipeline, root);
}
