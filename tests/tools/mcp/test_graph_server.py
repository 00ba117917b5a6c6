"""`rfsm mcp graph`, with the real ctags."""

import os
import shutil
import subprocess

import pytest
from mcp_client import Client, ToolError
from world import RFSM

FILES = {
    ".gitignore": "build/\n",
    "build/made.c": "int add_item(void) { return 0; }\n",
    "src/cart.h": "int add_item(int quantity);\n",
    "src/cart.c": '#include "cart.h"\n\nint add_item(int quantity)\n{\n    return quantity;\n}\n'
                  "\nint total(void)\n{\n    return 0;\n}\n",
    "src/main.c": '#include "src/cart.h"\nint add_items;\nint main(void)\n{\n'
                  "    return add_item(1);\n}\n",
    "other/cart.h": "int unrelated;\n",
    "other/user.c": '#include "cart.h"\n',
    "logo.png": "\0add_item\n",
}


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "project", FILES)
    return tmp_path / "project"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def serve(root, **env):
    env = {**os.environ, "HOME": str(root.parent), "XDG_CACHE_HOME": str(root.parent / "cache"),
           **env}
    return Client([RFSM, "mcp", "graph", "--root", root], env=env)


def places(rows):
    return [(row["path"], row["line"]) for row in rows]


def test_answers_each_question_about_c(root):
    with serve(root) as graph:
        tools = graph.tools()
        assert sorted(tools) == ["file_outline", "find_definitions", "find_references",
                                 "graph_state", "impact", "importers"]
        assert all(tool["annotations"]["readOnlyHint"] for tool in tools.values())

        found = graph.call("find_definitions", symbol="add_item")["definitions"]
        assert places(found) == [("src/cart.c", 3), ("src/cart.h", 1)]
        assert (found[0]["end_line"], found[0]["signature"]) == (6, "(int quantity)")

        uses = graph.call("find_references", symbol="add_item")
        assert "matched by name" in uses["note"]
        assert [row for row in uses["references"] if not row.get("definition")] == [
            {"path": "src/main.c", "line": 5, "text": "return add_item(1);", "in": "main"}]

        outline = graph.call("file_outline", path=str(root / "src/cart.c"))
        assert [row["name"] for row in outline["definitions"]] == ["add_item", "total"]
        assert outline["imports"] == [{"name": "cart.h", "line": 1}]

        importers = graph.call("importers", path="src/cart.h")["importers"]
        assert places(importers) == [("src/cart.c", 1), ("src/main.c", 1)]

        impact = graph.call("impact", changes=[{"path": "src/cart.c", "start_line": 5},
                                               {"path": "other/cart.h"}])
        assert [row["name"] for row in impact["definitions"]] == ["unrelated", "add_item"]
        assert ("src/main.c", 5) in places(impact["definitions"][1]["references"])
        assert places(impact["importers"]) == [("other/user.c", 1)]


IMPORTS = {
    "pkg/money.py": ("def price():\n    pass\n", {
        "a.py": "import pkg.money\n", "pkg/b.py": "from . import money\n",
        "pkg/sub/c.py": "from ..money import price\n"}),
    "web/money.ts": ("export function price() {\n}\n", {
        "web/a.tsx": 'import {\n price } from "./money.js";\n',
        "web/sub/b.js": "const m = require('../money');\n"}),
    "lib/money/index.js": ("function price() {\n}\n", {"lib/a.js": 'import "./money";\n'}),
    "go/money/m.go": ("package money\nfunc price() {\n}\n", {
        "go/a.go": 'package a\nimport "example.com/shop/go/money"\n'}),
    "rs/money.rs": ("pub fn price() {\n}\n", {
        "rs/lib.rs": "mod money;\n", "rs/a.rs": "use crate::money::price;\n",
        "rs/b.rs": "use crate::{a, money};\n"}),
    "java/shop/Money.java": ("class Money { void price() {} }\n", {
        "java/A.java": "import shop.Money;\n", "java/B.java": "import shop.*;\n"}),
    "kt/shop/Money.kt": ("fun price() {}\n", {"kt/A.kt": "import shop.Money\n"}),
    "Pay/Money.cs": ("class Money { void price() {} }\n", {"A.cs": "using Shop.Pay;\n"}),
}


def test_finds_definitions_and_importers_in_other_languages(root):
    for path, (text, importers) in IMPORTS.items():
        write(root, {path: text, **importers})
    with serve(root) as graph:
        found = graph.call("find_definitions", symbol="price")["definitions"]
        assert {row["path"] for row in found} == set(IMPORTS)
        for path, (_, importers) in IMPORTS.items():
            rows = graph.call("importers", path=path)["importers"]
            assert [row["path"] for row in rows] == sorted(importers)
        # TypeScript's parser gives no end lines.
        impact = graph.call("impact", changes=[{"path": "web/money.ts", "start_line": 2}])
        assert [row["name"] for row in impact["definitions"]] == ["price"]


def test_parses_only_content_that_it_has_not_seen(root):
    with serve(root) as graph:
        state = graph.call("graph_state")
        assert (state["files"], state["parsed"], state["skipped"]) == (6, 6, 1)
        # The same size, and within the same tick of the clock.
        write(root, {"other/cart.h": "int unrenamed;\n"})
        (root / "src/main.c").unlink()
        assert graph.call("find_definitions", symbol="unrenamed")["definitions"]
        assert not graph.call("find_definitions", symbol="unrelated")["definitions"]
        assert not graph.call("find_definitions", symbol="main")["definitions"]
        assert graph.call("graph_state")["parsed"] == 7
    copy = shutil.copytree(root, root.parent / "second")
    with serve(copy) as graph:
        assert graph.call("graph_state")["parsed"] == 0
        assert graph.call("find_definitions", symbol="total")["definitions"]


@pytest.mark.parametrize("tool, key, arguments", [
    ("find_definitions", "definitions", {"symbol": "twin"}),
    ("find_references", "references", {"symbol": "twin"}),
    ("importers", "importers", {"path": "shared.h"}),
])
def test_pages_give_each_row_once(root, tool, key, arguments):
    names = [f"many/{n}.c" for n in range(7)]
    write(root, dict.fromkeys(names, '#include "shared.h"\nstatic int twin;\n'))
    with serve(root) as graph:
        pages = [graph.call(tool, limit=3, **arguments)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(graph.call(tool, limit=3, cursor=cursor, **arguments))
    assert [row["path"] for page in pages for row in page[key]] == names
    assert len(pages) == 3


def test_takes_odd_files_and_nothing_from_outside(root):
    outside = root.parent / "outside.c"
    outside.write_text("int hidden;\n")
    (root / "link.c").symlink_to(outside)
    odd = "--options=é \n.c"
    write(root, {odd: "int odd;\n", "huge.c": "int hidden;\n" * 200_000, "sub/in.c": "int odd;\n",
                 ".ctags.d/x.ctags": "--languages=-C\n"})
    subprocess.run(["git", "init", "-q", root / "sub"], check=True)
    before = sorted(root.rglob("*"))
    with serve(root) as graph:
        assert places(graph.call("find_definitions", symbol="odd")["definitions"]) == [
            (odd, 1), ("sub/in.c", 1)]
        assert graph.call("find_references", symbol="hidden")["references"] == []
        assert graph.call("graph_state")["too_large"] == ["huge.c"]
        for tool, arguments, words in [
            ("file_outline", {"path": "../outside.c"}, "not in the project"),
            ("file_outline", {"path": "link.c"}, "not in the graph"),
            ("find_references", {"symbol": ""}, "empty"),
            ("find_definitions", {"symbol": "a", "cursor": "x"}, "cursor"),
            ("find_definitions", {"symbol": "a", "limit": 201}, "limit"),
            ("find_definitions", {"simbol": "a"}, "symbol"),
        ]:
            with pytest.raises(ToolError, match=words):
                graph.call(tool, **arguments)
    assert sorted(root.rglob("*")) == before


def fake_ctags(root, script):
    write(root.parent, {"bin/ctags-universal": f"#!/bin/sh\n{script}\n"})
    (root.parent / "bin/ctags-universal").chmod(0o755)
    return f"{root.parent}/bin:{os.environ['PATH']}"


def test_a_file_that_crashes_ctags_costs_only_its_own_tags(root):
    crash = f'case "$*" in *main.c*) kill -KILL $$;; esac; exec {shutil.which("ctags")} "$@"'
    with serve(root, PATH=fake_ctags(root, crash)) as graph:
        assert graph.call("find_definitions", symbol="total")["definitions"]
        assert not graph.call("find_definitions", symbol="main")["definitions"]


def test_neither_start_nor_end_waits_for_the_index(root):
    with serve(root, PATH=fake_ctags(root, "exec /bin/sleep 600")) as graph:
        assert len(graph.tools()) == 6


def test_says_so_without_ctags(root):
    with serve(root, PATH=str(root)) as graph, pytest.raises(ToolError, match="universal-ctags"):
        graph.call("graph_state")
