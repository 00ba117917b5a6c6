/* Whatever is done to a real log, replay notices, and names the place. */

#include "tests/unit.h"

#include "engine/base/file.h"
#include "engine/run/replay.h"
#include "states/actions/catalog.h"

static const char *const samples[] = {"tests/engine/samples/export-1.jsonl",
                                      "tests/engine/samples/export-1-rejected.jsonl"};

/* The lines of a sample, the closing one included. */
static GPtrArray *lines_of(const char *path)
{
    g_autofree char *text = rfsm_file_read_text(path, 1 << 20, NULL);
    assert_non_null(text);
    g_auto(GStrv) split = g_strsplit(g_strchomp(text), "\n", -1);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (char **line = split; *line; line++)
        g_ptr_array_add(lines, g_strdup(*line));
    return lines;
}

/* The event at which replay stops: 0 if it does not, and -1 if it refuses the file. */
static int64_t stop_in(const char *text, size_t length)
{
    g_autoptr(RfsmReplay) replay = rfsm_replay_text(text, length, &rfsm_vocabulary, NULL);
    return !replay ? -1 : replay->diverged ? replay->diverged->event : 0;
}

static GString *join(const GPtrArray *lines)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(text, "%s\n", (char *)lines->pdata[i]);
    return text;
}

static int64_t stop_of(const GPtrArray *lines)
{
    g_autoptr(GString) text = join(lines);
    return stop_in(text->str, text->len);
}

/* What a forger does after an edit: new numbers, hashes and closing line. */
static void rechain(GPtrArray *lines)
{
    g_autofree char *hash = NULL;
    for (guint i = 0; i < lines->len; i++) {
        g_autoptr(cJSON) line = cJSON_Parse(lines->pdata[i]);
        if (i + 1 == lines->len) {
            rfsm_json_put_int(line, "events", i);
        } else {
            rfsm_json_put_int(line, "seq", i + 1);
            rfsm_json_put_text(line, "prev", hash);
            cJSON_DeleteItemFromObjectCaseSensitive(line, "hash");
            g_free(hash);
            hash = rfsm_json_digest(line);
        }
        rfsm_json_put_text(line, "hash", hash);
        g_free(lines->pdata[i]);
        lines->pdata[i] = rfsm_json_canonical(line);
    }
}

static void drop(GPtrArray *lines, guint at)
{
    g_ptr_array_remove_index(lines, at);
}

static void repeat(GPtrArray *lines, guint at)
{
    g_ptr_array_insert(lines, at, g_strdup(lines->pdata[at]));
}

static void swap(GPtrArray *lines, guint at)
{
    g_ptr_array_insert(lines, at ? at - 1 : 1, g_ptr_array_steal_index(lines, at));
}

static void (*const edits[])(GPtrArray *, guint) = {drop, repeat, swap};

static void test_dropped_repeated_and_swapped_lines(void **path)
{
    g_autoptr(GPtrArray) whole = lines_of(*path);
    assert_int_equal(stop_of(whole), 0);
    for (guint at = 0; at < whole->len; at++)
        for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
            g_autoptr(GPtrArray) lines = lines_of(*path);
            edits[i](lines, at);
            assert_in_range(stop_of(lines), MAX(at, 1), at + 2);
        }
}

static void test_changed_bytes(void **path)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(6);
    g_autoptr(GPtrArray) lines = lines_of(*path);
    for (guint trial = 0; trial < 8 * lines->len; trial++) {
        guint at = trial % lines->len;
        char *line = lines->pdata[at];
        char *byte = line + g_rand_int_range(dice, 0, strlen(line)), was = *byte;
        while (*byte == was)
            *byte = g_rand_int_range(dice, '!', '~' + 1);
        int64_t stop = stop_of(lines);
        if (stop != at + 1 && stop != -1)
            fail_msg("stopped at %d, not at %u: %.300s", (int)stop, at + 1, line);
        *byte = was;
    }
}

static void test_cuts(void **path)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(7);
    g_autoptr(GPtrArray) lines = lines_of(*path);
    g_autoptr(GString) text = join(lines);
    for (g_string_truncate(text, text->len - 2); text->len > 1000;
         g_string_truncate(text, text->len - g_rand_int_range(dice, 1, 1000)))
        assert_true(stop_in(text->str, text->len) > 0);
    for (g_ptr_array_set_size(lines, lines->len - 1); lines->len; drop(lines, lines->len - 1))
        assert_int_equal(stop_of(lines), lines->len + 1);
}

/* Good hashes can hide an edit to the evidence, which only a signature guards. They cannot hide
 * one to an event that the machine decides or acts on. */
static void test_forgeries_with_good_hashes(void **path)
{
    g_autoptr(GPtrArray) whole = lines_of(*path);
    rechain(whole);
    assert_int_equal(stop_of(whole), 0);
    int tried = 0;
    for (guint at = 1; at + 2 < whole->len; at++) {
        g_autoptr(cJSON) event = cJSON_Parse(whole->pdata[at]);
        if (!g_strv_contains(RFSM_STRINGS("entered", "started", "reported", "answered"),
                             rfsm_json_text(event, "type")))
            continue;
        for (int twice = 0; twice <= 1; twice++, tried++) {
            g_autoptr(GPtrArray) lines = lines_of(*path);
            (twice ? repeat : drop)(lines, at);
            rechain(lines);
            assert_true(stop_of(lines) > at);
        }
    }
    assert_true(tried > 20);
}

int main(void)
{
    int failed = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        void *path = (void *)samples[i];
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(test_dropped_repeated_and_swapped_lines, path),
            cmocka_unit_test_prestate(test_changed_bytes, path),
            cmocka_unit_test_prestate(test_cuts, path),
            cmocka_unit_test_prestate(test_forgeries_with_good_hashes, path),
        };
        failed += cmocka_run_group_tests_name(samples[i], tests, NULL, NULL);
    }
    return failed;
}
