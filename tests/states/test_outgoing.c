/* Every field that a person decides on is bound by the digest. */

#include "states/publishing/outgoing.h"
#include "tests/unit.h"

static const RfsmOutgoingNote empty;

static const struct {
    const char *name;
    RfsmOutgoingNote preview;
} changes[] = {
    {"project", {.project = "team/app"}},
    {"base", {.base = "a"}},
    {"commit", {.commit = "b"}},
    {"tree", {.tree = "c"}},
    {"branch", {.branch = "rfsm/x"}},
    {"push_url", {.push_url = "/srv/app.git"}},
    {"target", {.target = "trunk"}},
    {"gates", {.gates.tests = "passed"}},
    {"secrets", {.secrets = (const RfsmSecret *const[]){&(const RfsmSecret){"rule"}, NULL}}},
    {"incomplete", {.incomplete = RFSM_STRINGS("why")}},
    {"request", {.request.title = "X"}},
    {"attest", {.attest = true}},
    {"via", {.via = &(const RfsmVia){"box"}}},
};

static bool binds(const RfsmOutgoingNote *preview)
{
    g_autofree char *before = rfsm_outgoing_digest(&empty);
    g_autofree char *after = rfsm_outgoing_digest(preview);
    return !g_str_equal(before, after);
}

static void each_field_changes_the_digest(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        if (!binds(&changes[i].preview))
            fail_msg("%s is not bound", changes[i].name);
}

static void a_retry_after_the_push_has_the_same_digest(G_GNUC_UNUSED void **state)
{
    const RfsmOutgoingCommit commit = {"b", "X"}, *commits[] = {&commit, NULL};
    assert_false(binds(&(RfsmOutgoingNote){.commits = commits}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_changes_the_digest),
        cmocka_unit_test(a_retry_after_the_push_has_the_same_digest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
