#include "adapters/process/process.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapters/sandbox/system.h"
#include "engine/base/fields.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "tests/unit.h"

#define SH(script) RFSM_STRINGS("sh", "-c", script)

/* Every test runs twice: on the host, and in a sandbox. */
static RfsmSandbox *sandbox;
static char *folder;

static bool try_run(RfsmExec exec, RfsmResult *result, RfsmError **err)
{
    exec.folder = folder;
    return sandbox ? rfsm_sandbox_run(sandbox, &exec, result, err)
                   : rfsm_process_run(&exec, result, err);
}

static RfsmResult run(RfsmExec exec)
{
    RfsmResult result = {0};
    g_autoptr(RfsmError) err = NULL;
    if (!try_run(exec, &result, &err))
        fail_msg("%s", err->message);
    return result;
}

static bool exists(const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Leaves behind a process in a session of its own, deaf to SIGTERM, that holds the output pipe and
 * a lock. The lock tells from outside any namespace whether it lives. */
#define LEAVE_DAEMON                                                                               \
    "rm -f up; (setsid flock lock sh -c 'trap \"\" TERM; touch up; sleep 600' &); "                \
    "until [ -e up ]; do sleep 0.01; done; "

static bool daemon_ends(const char *patience_s)
{
    g_auto(RfsmResult) result =
        run((RfsmExec){.argv = RFSM_STRINGS("flock", "-w", patience_s, "lock", "true")});
    return result.status == 0;
}

static void test_streams_and_status(void **state G_GNUC_UNUSED)
{
    g_auto(RfsmResult) result = run((RfsmExec){
        .argv = SH("cat; echo oops >&2; exit 7"), .input = "a\0\xff", .input_length = 3});
    assert_int_equal(result.status, 7);
    assert_int_equal(result.out->len, 3);
    assert_memory_equal(result.out->str, "a\0\xff", 3);
    assert_string_equal(result.err->str, "oops\n");

    g_auto(RfsmResult) killed =
        run((RfsmExec){.argv = SH("echo 1; echo 2 >&2; cat; kill -9 $$"), .merge = true});
    assert_int_equal(killed.status, 128 + SIGKILL);
    assert_string_equal(killed.out->str, "1\n2\n");
}

static void test_inherits_nothing(void **state G_GNUC_UNUSED)
{
    g_setenv("RFSM_TEST_LEAK", "1", true);
    int leak = dup(STDERR_FILENO);
    g_auto(RfsmResult) result = run((RfsmExec){
        .argv = SH("echo \"$RFSM_TEST_LEAK|$GIVEN\"; ls /proc/$$/fd; grep SigIgn /proc/$$/status"),
        .env = RFSM_STRINGS("GIVEN=a=b")});
    close(leak);
    assert_string_equal(result.out->str, "|a=b\n0\n1\n2\nSigIgn:\t0000000000000000\n");
}

static void test_missing_program(void **state G_GNUC_UNUSED)
{
    for (const char *const *name = RFSM_STRINGS("no-such-thing", "./no-such-thing"); *name;
         name++) {
        g_auto(RfsmResult) result = {0};
        g_autoptr(RfsmError) err = NULL;
        RfsmExec exec = {.argv = RFSM_STRINGS(*name)};
        assert_false(try_run(exec, &result, &err));
        assert_int_equal(err->code, RFSM_ERROR_NOT_FOUND);
        assert_contains(err->message, "no-such-thing");
    }
}

static void test_output_before_input_is_read(void **state G_GNUC_UNUSED)
{
    g_autofree char *prompt = g_strnfill(300000, 'p');
    g_auto(RfsmResult) result = run((RfsmExec){.argv = SH("head -c 8000000 /dev/zero >&2; wc -c"),
                                               .input = prompt,
                                               .input_length = 300000,
                                               .keep = 1000});
    assert_string_equal(result.out->str, "300000\n");
    assert_in_range(result.err->len, 900, 1100);

    g_auto(RfsmResult) deaf =
        run((RfsmExec){.argv = SH("exec <&-"), .input = prompt, .input_length = 300000});
    assert_int_equal(deaf.status, 0);
}

static void test_keeps_first_and_last_lines(void **state G_GNUC_UNUSED)
{
    g_auto(RfsmResult) result = run((RfsmExec){.argv = SH("seq 100000 199999"), .keep = 40});
    assert_true(result.cut);
    assert_string_equal(result.out->str, "100000\n[... 699965 bytes left out ...]\n"
                                         "199996\n199997\n199998\n199999\n");
}

static bool note_length(RfsmChild *child G_GNUC_UNUSED, const char *line, size_t length, void *user)
{
    g_string_append_printf(user, "%zu ", length);
    return strcmp(line, "stop") != 0;
}

static void test_one_huge_line(void **state G_GNUC_UNUSED)
{
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    g_autoptr(GString) lengths = g_string_new(NULL);
    g_auto(RfsmResult) result =
        run((RfsmExec){.argv = SH("head -c 100000000 /dev/zero; printf '\\n\\nend'"),
                       .on_line = note_length,
                       .user = lengths});
    getrusage(RUSAGE_SELF, &after);
    assert_string_equal(lengths->str, "8388607 0 3 ");
    assert_true(result.cut);
    assert_in_range(after.ru_maxrss - before.ru_maxrss, 0, 40 << 10);
}

static void test_callback_ends_the_child(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) lengths = g_string_new(NULL);
    g_auto(RfsmResult) result = run((RfsmExec){
        .argv = SH("echo stop; echo later; sleep 600"), .on_line = note_length, .user = lengths});
    assert_true(result.ended);
    assert_false(result.timed_out);
    assert_string_equal(lengths->str, "4 ");
}

static bool answer(RfsmChild *child, const char *line, size_t length G_GNUC_UNUSED,
                   void *user G_GNUC_UNUSED)
{
    if (strcmp(line, "first") == 0)
        rfsm_child_send(child, "second\n", strlen("second\n"));
    rfsm_child_close_input(child);
    return true;
}

static void test_conversation(void **state G_GNUC_UNUSED)
{
    g_auto(RfsmResult) result = run((RfsmExec){.argv = SH("read a; echo $a; cat >&2"),
                                               .input = "first\n",
                                               .input_length = strlen("first\n"),
                                               .converse = true,
                                               .on_line = answer});
    assert_string_equal(result.err->str, "second\n");
}

static void test_deadline(void **state G_GNUC_UNUSED)
{
    g_auto(RfsmResult) result =
        run((RfsmExec){.argv = SH("trap '' TERM; sleep 600"), .timeout_ms = 50});
    assert_true(result.timed_out);
    assert_int_not_equal(result.status, 0);
}

static void test_no_descendant_outlives_the_child(void **state G_GNUC_UNUSED)
{
    g_auto(RfsmResult) result = run((RfsmExec){.argv = SH(LEAVE_DAEMON "echo done")});
    assert_string_equal(result.out->str, "done\n");
    assert_true(daemon_ends("0"));
}

static bool raise_when_up(RfsmChild *child G_GNUC_UNUSED, void *user)
{
    if (exists("ready"))
        raise(*(int *)user);
    return true;
}

static bool run_until_signal(int number, RfsmError **err)
{
    g_auto(RfsmResult) fresh = run((RfsmExec){.argv = SH("rm -f ready")});
    RfsmExec exec = {.argv = SH(LEAVE_DAEMON "touch ready; sleep 600"),
                     .on_tick = raise_when_up,
                     .user = &number};
    g_auto(RfsmResult) result = {0};
    return try_run(exec, &result, err);
}

static void test_interrupt(void **state G_GNUC_UNUSED)
{
    g_autoptr(RfsmError) err = NULL;
    assert_false(run_until_signal(SIGTERM, &err));
    rfsm_interrupt_clear();
    assert_int_equal(err->code, RFSM_ERROR_INTERRUPTED);
    assert_true(daemon_ends("0"));
}

static void test_no_descendant_survives_sigkill(void **state G_GNUC_UNUSED)
{
    pid_t parent = fork();
    if (parent == 0)
        _exit(run_until_signal(SIGKILL, NULL));
    int status = 0;
    waitpid(parent, &status, 0);
    assert_true(WIFSIGNALED(status));
    assert_true(daemon_ends("60"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_streams_and_status),
        cmocka_unit_test(test_inherits_nothing),
        cmocka_unit_test(test_missing_program),
        cmocka_unit_test(test_output_before_input_is_read),
        cmocka_unit_test(test_keeps_first_and_last_lines),
        cmocka_unit_test(test_one_huge_line),
        cmocka_unit_test(test_callback_ends_the_child),
        cmocka_unit_test(test_conversation),
        cmocka_unit_test(test_deadline),
        cmocka_unit_test(test_no_descendant_outlives_the_child),
        cmocka_unit_test(test_interrupt),
        cmocka_unit_test(test_no_descendant_survives_sigkill),
    };
    rfsm_interrupt_catch();
    folder = g_dir_make_tmp("rfsm-test-XXXXXX", NULL);
    int failed = cmocka_run_group_tests_name("host", tests, NULL, NULL);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    sandbox = rfsm_sandbox_new(pool, &rfsm_sandbox_bubblewrap);
    rfsm_system_show(sandbox);
    rfsm_sandbox_bind(sandbox, folder, NULL, RFSM_WRITABLE);
    failed += cmocka_run_group_tests_name("sandbox", tests, NULL, NULL);
    rfsm_file_remove(folder, NULL);
    g_free(folder);
    return failed;
}
