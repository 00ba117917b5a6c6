#include "tools/view/pipeline.h"

#include "engine/base/text.h"
#include "states/plan/config.h"

#define ARTIFACTS "rfsm-out"

/* A run that waits for a person has not failed: they answer once it is imported. */
#define EXIT_WAITING "3"

enum { SPARE_MINUTES = 15 };

static long long minutes_needed(const RfsmPack *pack)
{
    int64_t longest_ms = 0;
    RFSM_EACH (entry, pack->runs)
        longest_ms = MAX(longest_ms, RFSM_OR(entry->plan->budget.run_timeout, 0));
    return longest_ms / 60000 + SPARE_MINUTES;
}

/* Appends `text` between two pieces of YAML, escaped so that it is one scalar whatever it holds.
 * With no text, appends nothing. */
static void add(GString *yaml, const char *before, const char *text, const char *after)
{
    if (!text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_printf(yaml, "%s\"", before);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_printf(yaml, "\\U%08x", g_utf8_get_char(at));
    g_string_append_printf(yaml, "\"%s", after);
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

/* Lays `yaml` out for people, with only the quotes that it needs. */
static char *print(const RfsmPack *pack, const GString *yaml)
{
    g_autofree char *expiry = rfsm_time_format(pack->expires);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "# Written by `rfsm fleet`, for a pack that expires at %s.\n", expiry);
    RFSM_EACH (entry, pack->runs) {
        /* YAML ends a comment at more characters than a terminal ends a line at. */
        g_autofree char *line = rfsm_text_line(entry->plan->order.title, 80);
        g_autofree char *title = g_str_to_ascii(line, "C");
        g_string_append_printf(text, "#   %s  %s\n", entry->key, g_strdelimit(title, "\n\r", ' '));
    }
    g_autoptr(RfsmDocument) document = rfsm_yaml_parse(yaml->str, yaml->len, "pipeline", 1, NULL);
    g_autofree char *tidy = document ? rfsm_yaml_print(document->root) : NULL;
    return g_string_free(g_string_append(text, rfsm_or(tidy, yaml->str)), false);
}

char *rfsm_pipeline_gitlab(const RfsmPipeline *pipeline)
{
    g_autofree char *script = command(pipeline, "\"$RFSM_SIGNERS\"");
    g_autoptr(GString) yaml = g_string_new(".rfsm:\n");
    add(yaml, "  tags: [", pipeline->runner, "]\n");
    g_string_append_printf(yaml, "  timeout: %lld minutes\n", minutes_needed(pipeline->pack));
    g_string_append(yaml, "  variables: {GIT_DEPTH: '0'}\n");
    add(yaml, "  before_script: [", pipeline->setup, "]\n");
    add(yaml, "  script: [", script, "]\n  allow_failure: {exit_codes: " EXIT_WAITING "}\n");
    if (!pipeline->out)
        g_string_append(yaml, "  artifacts: {when: always, paths: [" ARTIFACTS "]}\n");
    RFSM_EACH (entry, pipeline->pack->runs) {
        g_string_append_printf(yaml, "rfsm-%s:\n  extends: .rfsm\n", entry->key);
        add(yaml, "  variables: {RFSM_JOB: ", entry->key, "}\n");
    }
    return print(pipeline->pack, yaml);
}

/* A secret takes the place of a variable of its name. */
static void add_run_step(GString *yaml, const RfsmPipeline *pipeline)
{
    g_string_append(yaml, "    - name: Run the order\n      env:\n");
    if (!rfsm_texts_have(pipeline->secrets, "RFSM_JOB"))
        g_string_append(yaml, "        RFSM_JOB: ${{ matrix.run }}\n");
    if (!pipeline->signers && !rfsm_texts_have(pipeline->secrets, "RFSM_SIGNERS"))
        g_string_append(yaml, "        RFSM_SIGNERS: ${{ vars.RFSM_SIGNERS }}\n");
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (name, rfsm_config_merge(pool, NULL, pipeline->secrets))
        g_string_append_printf(yaml, "        '%s': ${{ secrets.%s }}\n", name, name);
    g_autofree char *run = command(pipeline, "\"$RUNNER_TEMP/signers\"");
    g_autofree char *script =
        g_strconcat(pipeline->signers ? "" : "echo \"$RFSM_SIGNERS\" > \"$RUNNER_TEMP/signers\"\n",
                    run, " || [ $? = " EXIT_WAITING " ]\n", NULL);
    add(yaml, "      run: ", script, "\n");
}

char *rfsm_pipeline_github(const RfsmPipeline *pipeline)
{
    g_autoptr(GString) yaml = g_string_new("name: rfsm fleet\n");
    add(yaml, "'on': {push: {paths: [", pipeline->path, "]}, workflow_dispatch: {}}\n");
    g_string_append(yaml, "permissions: {contents: read}\njobs:\n  rfsm:\n");
    add(yaml, "    runs-on: ", rfsm_or(pipeline->runner, "ubuntu-latest"), "\n");
    g_string_append_printf(yaml, "    timeout-minutes: %lld\n", minutes_needed(pipeline->pack));
    g_string_append(yaml, "    strategy: {fail-fast: false, matrix: {run: [");
    RFSM_EACH (entry, pipeline->pack->runs)
        add(yaml, "", entry->key, RFSM_MORE(entry) ? ", " : "]}}\n");
    g_string_append(yaml, "    steps:\n"
                          "    - uses: actions/checkout@v4\n"
                          "      with: {fetch-depth: 0, persist-credentials: false}\n");
    add(yaml, "    - run: ", pipeline->setup, "\n");
    add_run_step(yaml, pipeline);
    if (!pipeline->out)
        g_string_append(yaml,
                        "    - uses: actions/upload-artifact@v4\n"
                        "      if: always()\n"
                        "      with: {name: 'rfsm-${{ matrix.run }}', path: " ARTIFACTS "}\n");
    return print(pipeline->pack, yaml);
}
