/* The gates, on two snapshots of a scratch folder. */

#include "adapters/git/base.h"
#include "engine/base/file.h"
#include "states/workspace/gates.h"
#include "tests/engine/table.h"

/* In two parts, so that this file holds no secret. */
#define TOKEN                                                                                      \
    "ghp_"                                                                                         \
    "q7Lw2ZrT9vKx4NcB8mYd1HsF6jPa3UeG5oRi"
#define S RFSM_STRINGS

static char *scratch;

/* `before` and `after` are scripts that make the base, and then the change. */
static struct Case {
    const char *name, *before, *after, *due;
    RfsmPlan plan;
    const char *test; /* the plan's test command */
    bool excused;     /* the plan lists TOKEN's fingerprint */
} cases[] = {
    {"no scope allows all", "", "touch a b", ""},
    {"outside the scope", "", "mkdir src; touch src/a b", "outside b; ", {.scope = S("src/")}},
    {"taken back from the scope",
     "",
     "touch a.c b.c",
     "outside b.c; ",
     {.scope = S("*.c", "!b.c")}},
    {"a rename leaves the scope", "echo 1 > a", "mv a b", "outside a; ", {.scope = S("b")}},
    {"protected, added or deleted",
     "touch a.lock",
     "rm a.lock; touch b.lock c",
     "protected a.lock; protected b.lock; ",
     {.protected = S("*.lock")}},
    {"a link for a protected folder",
     "",
     "ln -s other ci",
     "protected ci; ",
     {.protected = S("ci/")}},
    {"a file of that name", "", "touch ci", "", {.protected = S("ci/")}},
    {"only existing tests count",
     "touch t_a t_b",
     "echo 1 > t_a; rm t_b; touch t_c",
     "modified t_a; deleted t_b; ",
     {.test_files = S("t_*")}},
    {"a known driver", "touch Makefile a", "echo 1 | tee Makefile > a", "modified Makefile; ",
     .test = "make check"},
    {"a script that drives", "touch run.sh data", "echo 1 | tee run.sh > data", "modified run.sh; ",
     .test = "sh run.sh data"},
    {"an added secret", "echo 1 > a", "echo " TOKEN " >> a", "secret a:2; "},
    {"a secret as a name", "", "touch " TOKEN, "secret " TOKEN ":1; "},
    {"a secret that was there", "echo " TOKEN " > a", "echo 1 >> a", ""},
    {"a secret that has moved", "echo " TOKEN " > a", "mv a b", ""},
    {"a secret that was copied", "echo " TOKEN " > a", "cp a b", "secret b:1; "},
    {"an allowed path",
     "",
     "echo " TOKEN " | tee a > b",
     "secret b:1; ",
     {.secrets.allow = S("a")}},
    {"an allowed fingerprint", "", "echo " TOKEN " > a", "", .excused = true},
    {"another fingerprint",
     "",
     "echo " TOKEN " > a",
     "secret a:1; ",
     {.secrets.fingerprints = S("0123")}},
};

static void run(const char *folder, const char *script)
{
    g_auto(RfsmResult) result = {0};
    g_auto(GStrv) env = g_get_environ();
    assert_true(rfsm_process_run(&(RfsmExec){S("sh", "-ec", script), (RfsmTexts)env, folder},
                                 &result, NULL));
    assert_int_equal(result.status, 0);
}

static const char *snapshot(RfsmPool *pool, RfsmStore *store, const char *script)
{
    run(rfsm_store_project(store)->root, script);
    const char *commit = rfsm_pool_text(pool, rfsm_base_snapshot(store, NULL, NULL));
    assert_non_null(commit);
    return commit;
}

static char *summarise(const RfsmCandidateNote *note)
{
    GString *text = g_string_new(NULL);
    RFSM_EACH (path, note->out_of_scope)
        g_string_append_printf(text, "outside %s; ", path);
    RFSM_EACH (path, note->protected)
        g_string_append_printf(text, "protected %s; ", path);
    RFSM_EACH (file, note->tests_touched)
        g_string_append_printf(text, "%s %s; ", file->status, file->path);
    RFSM_EACH (secret, note->secrets)
        g_string_append_printf(text, "secret %s:%d; ", secret->path, (int)secret->line);
    return g_string_free(text, false);
}

static void test_gates(void **state)
{
    const struct Case *c = *state;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *root = rfsm_pool_printf(pool, "%s/%td", scratch, c - cases);
    assert_true(rfsm_file_make_folder(root, NULL));
    run(root, "git init -q; touch keep");
    const RfsmProject *project = rfsm_project_find(pool, root, NULL);
    g_autoptr(RfsmStore) store = project ? rfsm_store_open(project, NULL) : NULL;
    assert_non_null(store);

    RfsmPlan plan = c->plan;
    plan.project.folder = "";
    plan.base.commit = snapshot(pool, store, c->before);
    if (c->test)
        RFSM_APPEND(pool, plan.tests, RFSM_NEW(pool, RfsmPlanCommand, .run = c->test));
    RfsmSecrets token = NULL;
    assert_true(rfsm_secrets_scan(pool, TOKEN, strlen(TOKEN), NULL, 0, &token, NULL));
    RFSM_EACH (secret, c->excused ? token : NULL)
        RFSM_APPEND(pool, plan.secrets.fingerprints, secret->fingerprint);

    RfsmChangeFacts facts = {0};
    const char *tree = snapshot(pool, store, c->after);
    const RfsmCandidateNote *note = rfsm_gates_judge(pool, store, &plan, tree, NULL, &facts, NULL);
    assert_non_null(note);
    assert_string_equal(rfsm_pool_text(pool, summarise(note)), c->due);
    assert_true(facts.complete);
    assert_int_equal(facts.files, RFSM_COUNT(note->files));
    assert_int_equal(facts.out_of_scope, RFSM_COUNT(note->out_of_scope));
    assert_int_equal(facts.protected, RFSM_COUNT(note->protected));
    assert_int_equal(facts.tests_touched, RFSM_COUNT(note->tests_touched));
    assert_int_equal(facts.secrets, RFSM_COUNT(note->secrets));
    assert_false(rfsm_texts_have(facts.paths, TOKEN));

    note = rfsm_gates_judge(pool, store, &plan, tree, S("a pipe"), &facts, NULL);
    assert_false(facts.complete);
    assert_true(rfsm_texts_have(note->incomplete, "a pipe"));
}

int main(void)
{
    scratch = g_dir_make_tmp("rfsm-gates-XXXXXX", NULL);
    g_autofree char *home = g_build_filename(scratch, "home", NULL);
    for (RfsmTexts name = S("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"); *name; name++)
        g_setenv(*name, home, true);
    g_setenv("GIT_CONFIG_NOSYSTEM", "1", true);
    int failed = RUN_TABLE(cases, test_gates);
    rfsm_file_remove(scratch, NULL);
    g_free(scratch);
    return failed;
}
