from world import RIGHT, WRONG_THEN_RIGHT


def figures(rows, *keys):
    return {row["name"]: tuple(row[key] for key in keys) for row in rows}


def test_runs_add_up(world):
    assert "No run has ended" in world.rfsm("stats").stdout
    world.writer(WRONG_THEN_RIGHT)
    delivered = world.run()
    for _ in range(2):
        world.run("--rounds", "1", expect=1)
    world.agent("other", RIGHT)
    world.run("--workflow", "best-of", "--writer", "other")
    world.rfsm("decline", world.json("run", world.order(), expect=3)["run"], expect=None)
    world.json("run", world.order(), expect=3)

    stats = world.json("stats")
    assert (stats["all"]["runs"], stats["open"], stats["all"]["delivery_rate"]) == (5, 1, 0.5)
    assert figures(stats["workflows"], "runs", "judged", "delivered", "rounds") == {
        "standard": (4, 3, 1, 4), "best-of": (1, 1, 1, 1)}
    agents = figures(stats["agents"], "role", "runs", "delivered", "calls")
    assert agents["writer"] == ("writer", 3, 1, 4) and agents["other"][:3] == ("writer", 1, 1)
    assert figures(stats["reasons"], "runs") == {
        "tests_failed": (2,), "delivered": (2,), "declined": (1,)}
    assert [(row["row"], row["runs"]) for row in stats["rows"]] == [
        ("testing.3", 2), ("sealed.2", 1)]
    assert stats["all"]["worked_ms"] >= delivered["worked_ms"] > 0
    assert (stats["all"]["cost"], stats["all"]["unpriced"]) == (None, stats["all"]["calls"])

    text = world.rfsm("stats").stdout
    assert "1 of 3, 33%" in text and "standard testing.3" in text and "1 still open" in text
    assert world.json("stats", "--since", "2999-01-01")["all"]["runs"] == 0
    assert "2d" in world.rfsm("stats", "--since", "lately", expect=2).stderr
