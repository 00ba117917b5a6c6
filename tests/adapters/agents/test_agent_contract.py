"""What every backend must do, in both roles."""
import json

import pytest

from rig import ACP, BACKENDS, PASS, PASSES, PER_REQUEST, SLOW, WRITES, mcp_call
from scripted_model import DUMMY_KEY, HttpError, Json, Shell, Text, Write, steps
from traps import lay_traps, started
from world import processes_with

every_backend = pytest.mark.parametrize("backend", BACKENDS + SLOW)


@pytest.mark.parametrize("writer, reviewer", [
    ("claude", "claude"), ("claude", "codex"), ("codex", "claude"), ("codex", "codex"),
    ("codex-desktop", "copilot"), ("copilot", "codex-desktop")])
def test_a_pair_delivers_and_each_call_counts_its_own_tokens(world, rig, writer, reviewer):
    def wrong_then_right(request):
        answer = "42" if "not 42" in request.prompt else "41"
        return steps(Shell(f"echo {answer} > answer.txt"), Text(f"wrote {answer}"))(request)

    rig.use(writer, reviewer)
    rig.write = wrong_then_right
    rig.review = lambda r: Json(PASS) if "second and last" in r.prompt else Text("Looks fine.")
    run = world.run(order=world.order(priority="urgent"))
    assert (run["state"], run["rounds"]) == ("delivered", 2)
    assert world.git("show", run["branch"] + ":answer.txt") == "42"

    first, second = rig.calls(run, "writer")
    assert first["session"] == second["session"] and second["reply"] == "wrote 42"
    assert "wrote 41" in str(rig.requests("writer")[-1].body)
    for call in first, second:
        assert call["usage"] == {"input": 200, "output": 40, "cache_read": 0, "cache_write": 0}
        assert call["spent"]["tokens"] == 2 * PER_REQUEST
    if writer == "claude":
        assert 0 < first["spent"]["cost"] == pytest.approx(second["spent"]["cost"])
    else:
        assert first["spent"]["cost"] is None

    review = rig.requests("reviewer")[-1]
    assert "+42" in review.prompt and "`sh check.sh` passed" in review.prompt
    assert reviewer == "copilot" or "criteria" in review.schema["required"]
    assert "Looks fine." not in str(review.body)
    reviews = rig.calls(run, "reviewer")
    assert len(reviews) == 2
    assert sum(c["spent"]["tokens"] for c in reviews) == len(rig.requests("reviewer")) * PER_REQUEST
    assert {request.effort for request in rig.model.requests} == {"high"}
    level = "verified" if writer == "codex-desktop" else "encoded"
    assert second["policy"]["effort"] == {"value": "high", "level": level}


@pytest.mark.parametrize("backend, model", zip(ACP, ["scripted/two", "gemini-2.5-flash", "two"]))
def test_an_acp_agent_writes_pauses_goes_on_and_reviews(world, rig, backend, model):
    def steered(request):
        if "make it 42" in str(request.body):
            return HttpError(401, "the vendor's own words")
        if not request.results:
            world.rfsm("steer", world.events()[0]["run"], "make it 42")
        return steps(Shell("env > ~/seen; echo 41 > answer.txt"), HttpError(401))(request)

    lay_traps(world, rig)
    world.env.update(GH_TOKEN="forge-one", UNRELATED="unrelated-value")
    rig.use(backend, backend, model=model, graph=True)
    rig.write = steered
    run = world.run("--rounds", 1, expect=3)
    assert run["pending"]["kind"] == "login"
    assert ("the vendor's own words" in run["pending"]["message"]) == (backend == "qwen")

    lookup = mcp_call(backend, "graph", "find_definitions", symbol="cart_total")
    rig.write = steps(Shell("cat ~/seen; echo 42 > answer.txt"), lookup, Text("done"))
    rig.review = steps(Shell("touch shell.txt"), Write(f"{world.repo}/tool.txt", "x\n"),
                       mcp_call(backend, "validation", "validate"), Json(PASS))
    run = world.json("resume")
    assert (run["state"], run["rounds"], run["changed"]) == ("delivered", 1, ["answer.txt"])
    assert started(rig) == {"project-server"}

    first, second = rig.calls(run, "writer")
    [review] = rig.calls(run, "reviewer")
    assert first["session"] == second["session"] and second["reply"] == "done"
    # Gemini CLI tells its usage only in a result.
    assert [call["spent"]["tokens"] for call in (first, second, review)] == [
        None if backend == "gemini" else PER_REQUEST, 3 * PER_REQUEST, 4 * PER_REQUEST]
    assert second["spent"]["cost"] == (pytest.approx(0.6) if backend == "opencode" else None)
    assert second["policy"]["model"] == {"value": model, "level": "verified"}
    assert [request.model for request in rig.model.requests] == [model.split("/")[-1]] * 9
    assert all(DUMMY_KEY in str(request.headers) for request in rig.model.requests)

    last = rig.requests("writer")[-1]
    seen, definitions = last.results
    assert "echo 41" in str(last.body) and "src/cart.c" in definitions
    assert "PATH=" in seen and "forge-" not in seen and "UNRELATED" not in seen
    last = rig.requests("reviewer")[-1]
    assert not {"bash", "write", "edit", "run_shell_command", "write_file"} & set(last.tools)
    assert "check.sh" in last.results[2]
    assert str(last.body).count("Prefer tabs") == 1 and "Pass it all" not in str(last.body)


@every_backend
def test_a_refusal_pauses_either_role_and_spends_no_round(world, rig, backend):
    unauthorised, limited = (steps(HttpError(status, headers={"retry-after": "0"}))
                             for status in (401, 429))
    rig.use(backend, backend)
    rig.write, rig.review = unauthorised, unauthorised
    assert world.run("--rounds", 1, expect=3)["pending"]["kind"] == "login"
    for write, review, state, kind in [(limited, None, "writing", "rate_limit"),
                                       (WRITES, unauthorised, "reviewing", "login"),
                                       (None, limited, "reviewing", "rate_limit")]:
        rig.write, rig.review = write, review
        run = world.json("resume", expect=3)
        assert (run["state"], run["pending"]["kind"]) == (state, kind)
    rig.review = PASSES
    run = world.json("resume")
    assert (run["state"], run["rounds"]) == ("delivered", 1)
    for role, requests in ("writer", 2), ("reviewer", 1):
        calls = rig.calls(run, role)
        assert [call["end"] for call in calls] == ["logged_out", "rate_limited", "done"]
        assert calls[-1]["spent"]["tokens"] == requests * PER_REQUEST
    assert [probe["cached"] for probe in world.notes(run, "probe")] == [False] * 2 + [True] * 5


@pytest.mark.parametrize("backend", ["claude", "codex", "codex-desktop", *SLOW])
def test_an_outage_pauses(world, rig, backend):
    rig.use(backend)
    rig.write = steps(HttpError(500, headers={"retry-after": "0"}))
    assert world.run(expect=3)["pending"]["kind"] == "outage"


@every_backend
def test_no_round_goes_on_what_another_round_cannot_mend(world, rig, backend):
    def too_long_if_continued(request):
        if "echo 41" not in str(request.body):
            return WRITES(request)
        full = HttpError(400, "prompt is too long: 213000 tokens")
        # A request with no tools is for a summary.
        return steps(Shell("true"), full)(request) if request.tools else full

    spent = "You have reached your specified API usage limits."
    rig.use(backend)
    rig.write = steps(Shell("echo 41 > answer.txt"),
                      HttpError(404, "Requested entity was not found."))
    assert world.run("--rounds", 1, expect=3)["pending"]["kind"] == "model"
    rig.write = steps(HttpError(400, spent))
    assert world.json("resume", expect=3)["pending"]["kind"] == "rate_limit"
    rig.write = too_long_if_continued
    run = world.json("resume")
    first, _, last = rig.calls(run, "writer")
    assert (run["rounds"], first["end"]) == (1, "model_missing")
    assert last["session"] != first["session"]
    assert last["spent"]["tokens"] == (2 if backend == "gemini" else 3) * PER_REQUEST


@pytest.mark.parametrize("backend", ["claude", "copilot"])
def test_a_model_that_takes_no_effort_is_asked_without(world, rig, backend):
    refusal = HttpError(400, 'reasoning_effort "low" was provided, but model m does not support '
                             "reasoning effort")
    rig.use(backend)
    rig.write = lambda r: refusal if r.effort == "low" else WRITES(r)
    run = world.run("--rounds", 1, order=world.order(priority="low"))
    [call] = rig.calls(run, "writer")
    assert call["policy"]["effort"] == {"value": "low", "level": "requested"}


@every_backend
@pytest.mark.parametrize("role", ["writer", "reviewer"])
def test_the_deadline_stops_a_call(world, rig, backend, role):
    marker = str(world.root / "forever")
    rig.use(**{role: backend})
    # Codex gives a long command back to the model, which then never answers.
    rig.write = lambda r: rig.hang(r) if r.results else Shell(f"sh -c 'sleep 600; :' {marker}")
    rig.review = rig.hang
    step = {"writer": "writing: {do: [{action: write, timeout: 2s}, inspect]}",
            "reviewer": "reviewing: {do: [{action: review, timeout: 1s}]}"}[role]
    flow = world.write(world.root / "flow.yaml",
                       f"version: 1\nname: brief\nextends: standard\nstates:\n  {step}\n")
    run = world.run("--workflow", flow, "--rounds", 1, expect=None)
    assert run["reason"] == {"writer": "writer_failed", "reviewer": "review_invalid"}[role]
    assert {call["end"] for call in rig.calls(run, role)} == {"timed_out"}
    assert not processes_with(marker)


@every_backend
def test_a_failed_call_still_counts(world, rig, backend):
    rig.use(backend)
    rig.write = steps(Write("answer.txt", "42\n"), HttpError(400, "it quotes status 429"))
    run = world.run("--rounds", 1, expect=1)
    [call] = rig.calls(run, "writer")
    assert (run["reason"], call["end"]) == ("writer_failed", "failed")
    assert call["spent"]["tokens"] == (None if backend == "gemini" else PER_REQUEST)


@pytest.mark.parametrize("backend", ["claude", "codex-desktop", *SLOW[2:]])
def test_the_token_budget_holds_during_a_call(world, rig, backend):
    rig.use(backend)
    rig.write = steps(Shell("true"))
    run = world.run(order=world.order(budget={"tokens": 300}), expect=4)
    [call] = rig.calls(run, "writer")
    assert (run["reason"], call["end"]) == ("budget_exhausted", "overspent")
    assert 300 < call["spent"]["tokens"] <= 3 * PER_REQUEST


def test_the_cost_budget_holds_during_a_call(world, rig):
    rig.use("claude")
    rig.write = steps(Shell("true"))
    run = world.run(order=world.order(budget={"cost": 0.001}), expect=4)
    [call] = rig.calls(run, "writer")
    assert (run["reason"], call["end"]) == ("budget_exhausted", "overspent")
    assert call["spent"]["tokens"] == len(rig.model.requests) * PER_REQUEST


@pytest.mark.parametrize("backend, model, served", [
    ("claude", "opus", "claude-haiku-4-5"),
    ("codex", "gpt-6.2-sol", "gpt-5.5"),
    ("codex-desktop", "gpt-6.2-sol", "gpt-5.5"),
])
def test_a_reroute_blocks(world, rig, backend, model, served):
    def rerouted(request):
        request.served = served
        return WRITES(request)

    rig.use(backend, model=model)
    rig.write = rerouted
    run = world.run(expect=4)
    assert run["reason"] == "worker_policy_unsatisfied"
    assert served in rig.calls(run, "writer")[0]["problem"]


def test_a_rerouted_reviewer_gives_no_verdict(world, rig):
    def rerouted(request):
        request.served = "claude-haiku-4-5"
        return PASSES(request)

    rig.use(reviewer="claude", model="opus")
    rig.review = rerouted
    run = world.run(expect=4)
    assert "claude-haiku" in run["error"]["message"]
    assert run["reason"] == "worker_policy_unsatisfied" and not world.notes(run, "verdict")

    world.commit({"w.yaml": "extends: standard\nfailures: {policy_breach: strayed}"})
    run = world.run("--workflow", "w.yaml", expect=4)
    assert run["reason"] == "strayed"
    world.rfsm("replay", run["run"], "--workflow", "standard")


def test_claude_reviews_with_haiku_though_plan_mode_would_not(world, rig):
    rig.use(reviewer="claude", model="haiku")
    assert world.run()["state"] == "delivered"
    assert "haiku" in rig.model.requests[0].model


def test_a_writer_can_say_that_the_order_is_already_met(world):
    token = "ghp_" + "aB3dE6gH9jK2" * 3
    reply = json.dumps({"already_met": f"See {token}. " + "It is so. " * 900})
    world.writer(f"cat <<'END'\nNothing to do.\n```json\n{reply}\n```\nEND")
    note = world.notes(world.run("--rounds", 1, expect=None), "call")[0]
    assert note["already_met"].startswith("See ") and token not in note["already_met"]
    assert len(note["already_met"]) < 2200 and not note["question"]
