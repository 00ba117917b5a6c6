/* The store and checkouts against the real git, in a scratch folder. */

#include <stdlib.h>

#include "adapters/git/base.h"
#include "adapters/git/checkout.h"
#include "engine/base/file.h"
#include "tests/unit.h"

enum { ROUNDS = 16, EDITS_IN_A_ROUND = 6, SEED = 7 };

static char *scratch;

static char *shell(const char *folder, const char *script)
{
    g_auto(RfsmResult) result = {0};
    g_auto(GStrv) env = g_get_environ();
    const RfsmExec exec = {RFSM_STRINGS("sh", "-ec", script), (const char *const *)env, folder};
    assert_true(rfsm_process_run(&exec, &result, NULL));
    if (result.status != 0)
        fail_msg("%s: %s", script, result.err->str);
    return g_strchomp(g_strdup(result.out->str));
}

static RfsmStore *make_store(const char *name, const char *script, char **base)
{
    g_autofree char *root = g_build_filename(scratch, name, NULL);
    assert_true(rfsm_file_make_folder(root, NULL));
    g_free(shell(root, script));
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmProject *project = rfsm_project_find(pool, root, NULL);
    assert_non_null(project);
    RfsmStore *store = rfsm_store_open(project, NULL);
    assert_non_null(store);
    *base = rfsm_base_snapshot(store, NULL, NULL);
    assert_non_null(*base);
    return store;
}

static void test_links_are_followed_inside_the_tree_only(void **state)
{
    (void)state;
    g_autofree char *base = NULL;
    g_autoptr(RfsmStore) store = make_store(
        "links",
        "mkdir -p a/b; printf text > a/b/file; ln -s a/b folder; ln -s ../folder/file a/up;"
        "ln -s /a/b/file absolute; ln -s ../a/b/file out; ln -s loop loop",
        &base);
    for (const char *const *path = RFSM_STRINGS("a/b/file", "folder/file", "a/up", "./a//b/file");
         *path; path++) {
        g_autofree char *text = rfsm_store_read(store, base, *path, 4, NULL, NULL);
        assert_non_null(text);
        assert_string_equal(text, "text");
    }
    for (const char *const *path =
             RFSM_STRINGS("absolute", "out", "loop", "a", "", "../a/b/file", "a/b/file/x", "none");
         *path; path++) {
        g_autoptr(RfsmError) error = NULL;
        assert_null(rfsm_store_read(store, base, *path, 4, NULL, &error));
        assert_int_equal(error->code, RFSM_ERROR_NOT_FOUND);
    }
    g_autoptr(RfsmError) error = NULL;
    assert_null(rfsm_store_read(store, base, "a/up", 3, NULL, &error));
    assert_int_equal(error->code, RFSM_ERROR_LIMIT);

    g_auto(GStrv) names = rfsm_store_list(store, base, "a", false, NULL);
    g_auto(GStrv) files = rfsm_store_list(store, base, "a", true, NULL);
    assert_true(g_strv_equal((const char *const *)names, RFSM_STRINGS("b/", "up")));
    assert_true(g_strv_equal((const char *const *)files, RFSM_STRINGS("b/file", "up")));
}

/* Few names, chosen to sort around the slash, so that files, links and folders often collide. */
static void edit_at_random(GRand *random, const char *folder)
{
    static const char *const names[] = {"a", "a.b", "a0", "a/a", "a/b", "a/a/a", "b", "b/a"};
    static const char *const edits[] = {
        "rm -rf $p",
        "rm -rf $p; echo $n > $p",
        "rm -rf $p; ln -s b $p",
        "if [ -f $p -a ! -L $p ]; then echo $n > $p; touch -d 2001-01-01 $p; fi",
        "if [ -f $p -a ! -L $p ]; then chmod +x $p; fi",
    };
    g_autoptr(GString) script =
        g_string_new("folder() { [ $1 = . ] && return; folder $(dirname $1);"
                     "if [ -L $1 -o ! -d $1 ]; then rm -f $1; mkdir $1; fi; }\n");
    for (int i = 0; i < EDITS_IN_A_ROUND; i++) {
        const char *name = names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))];
        const char *edit = edits[g_rand_int_range(random, 0, G_N_ELEMENTS(edits))];
        g_string_append_printf(script, "p=%s n=%d; folder $(dirname $p); %s\n", name,
                               g_rand_int_range(random, 0, 10), edit);
    }
    g_free(shell(folder, script->str));
}

static void assert_holds(const char *folder, const char *tree)
{
    g_autofree char *seen =
        shell(folder, "export GIT_INDEX_FILE=.git/new; rm -f .git/new; git add -A; git write-tree");
    assert_non_null(tree);
    assert_string_equal(seen, tree);
}

static void test_snapshots_resets_and_diffs_agree_with_git(void **state)
{
    (void)state;
    g_autofree char *base = NULL;
    g_autoptr(RfsmStore) store = make_store("random", "git init -q; echo 1 > a", &base);
    g_autofree char *writer_home = g_build_filename(scratch, "writer", NULL);
    g_autofree char *clean_home = g_build_filename(scratch, "clean", NULL);
    const RfsmCheckout writer = {store, writer_home}, clean = {store, clean_home};
    g_autofree char *writer_path = rfsm_checkout_path(&writer);
    g_autofree char *clean_path = rfsm_checkout_path(&clean);
    assert_true(rfsm_checkout_reset(&writer, &(RfsmReset){base, base}, NULL));

    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *previous = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        edit_at_random(random, writer_path);
        char *tree = rfsm_checkout_snapshot(&writer, &(RfsmIntake){problems}, NULL);
        assert_holds(writer_path, tree);

        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        RfsmDiff changes = rfsm_diff_changes(pool, store, previous, tree, NULL);
        g_autofree char *rebuilt = rfsm_diff_apply(store, previous, changes, NULL);
        assert_string_equal(rebuilt, tree);

        const RfsmReset reset = {tree, base, previous, .untouched = round % 4 == 1};
        assert_true(rfsm_checkout_reset(&clean, &reset, NULL));
        assert_holds(clean_path, tree);
        if (round % 2)
            edit_at_random(random, clean_path);
        g_free(previous);
        previous = tree;
    }
    assert_int_equal(problems->len, 0);
}

int main(void)
{
    scratch = g_dir_make_tmp("rfsm-git-XXXXXX", NULL);
    g_autofree char *home = g_build_filename(scratch, "home", NULL);
    for (const char *const *name = RFSM_STRINGS("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"); *name;
         name++)
        g_setenv(*name, home, true);
    g_setenv("GIT_CONFIG_NOSYSTEM", "1", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_links_are_followed_inside_the_tree_only),
        cmocka_unit_test(test_snapshots_resets_and_diffs_agree_with_git),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    rfsm_file_remove(scratch, NULL);
    g_free(scratch);
    return failed;
}
