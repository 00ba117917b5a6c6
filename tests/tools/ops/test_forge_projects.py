"""Orders drafted from issues, and runs in rfsm's own clone of a project."""
import pytest

from adapters.forge.standin import PROJECT, GitHub, GitLab

TEMPLATED = """- [x] I have searched for duplicates

```
- [ ] only an example
```

### Acceptance criteria

1. [ ] `add_item` refuses
   a *negative* quantity.
   - and zero
2. A test covers it.

### Notes

- Seen in production. {{order}} %s

```
an unclosed fence
"""


@pytest.mark.parametrize("kind, page", [(GitLab, "-/issues/7"), (GitLab, "-/work_items/7"),
                                        (GitHub, "issues/7")])
def test_an_issue_becomes_an_order(world, kind, page):
    with kind(world) as forge:
        forge.issue = {"title": "Refuse: $(touch x)\n---", "text": TEMPLATED}
        url = f"{forge.url}/{PROJECT}/{page}"
        world.rfsm("new", "order.md", "--issue", f"{url}#note_1")
    plan = world.json("plan", "order.md")
    assert plan["title"] == "Refuse: $(touch x) ---"
    assert [c["text"] for c in plan["criteria"]] == [
        "`add_item` refuses\na *negative* quantity.\n- and zero", "A test covers it."]
    text = (world.repo / "order.md").read_text()
    assert f"{url}" in text.split("---\n")[1] and "#note_1" not in text and "{{order}} %s" in text


def test_only_an_allowed_issue_is_fetched(world):
    with GitLab(world) as forge, GitLab(world) as known:
        known.configure(projects=["team/lib"])
        for url, words in [(f"{forge.url}/{PROJECT}/-/issues/1", "no forge"),
                           (f"{known.url}/{PROJECT}/-/issues/1", "allowlist"),
                           (f"{known.url}/team/lib/-/pipelines/1", "not the address")]:
            assert words in world.rfsm("new", "order.md", "--issue", url, expect=2).stderr
        assert forge.seen == known.seen == [] and not (world.repo / "order.md").exists()


def test_a_project_is_cloned_only_if_listed_and_is_kept_fresh(world):
    with GitLab(world) as forge:
        order, here = world.order(), {"cwd": world.home}
        done = world.rfsm("plan", order, "--project", PROJECT, expect=2, **here)
        assert "allowlist" in done.stderr and forge.seen == []

        forge.configure(projects=[PROJECT])
        run = world.run("--project", PROJECT, **here)
        assert run["base"] == world.git("rev-parse", "trunk")
        later = world.commit({"later.txt": "more\n"})
        world.git("push", "-q", forge.bare, "trunk", f"{run['base']}:refs/heads/stable")
        for base, flags in [(later, []), (run["base"], ["--base", "stable"])]:
            plan = world.json("plan", order, "--project", f"home:{PROJECT}", *flags, **here)
            assert base in str(plan["base"])
        assert world.json("publish", run["run"], "--dry-run", **here)["target"] == "trunk"
