"""The build refuses an include that breaks the table in cmake/layout.cmake."""
import subprocess

import pytest

from world import SOURCE, tool

SCRIPT = SOURCE / "cmake/layout.cmake"


def write(root, path, *includes):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text("".join(f"#include {header}\n" for header in includes))


def cmake(root, *args):
    return subprocess.run([tool("cmake"), *args], cwd=root, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


def test_a_tree_that_keeps_the_layout_passes(tmp_path):
    write(tmp_path, "engine/run/a.c", "<sys/wait.h>", '"engine/run/a.h"', '"engine/base/a.h"')
    write(tmp_path, "adapters/git/a.c", '"engine/base/a.h"', '"adapters/process/a.h"')
    write(tmp_path, "states/plan/a.c", '"engine/run/a.h"', '"adapters/git/a.h"')
    write(tmp_path, "tools/mcp/a.c", '"tools/ops/a.h"', '"tools/web/http.h"')
    write(tmp_path, "tools/cli/a.c", '"tools/view/a.h"', '"tools/mcp/a.h"', '"tools/web/serve.h"')
    write(tmp_path, "tools/ops/data/demo/a.c", '"cart.h"')
    done = cmake(tmp_path, "-P", SCRIPT)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("path, include", [
    ("engine/base/a.h", '"engine/run/b.h"'),
    ("engine/run/a.c", '"adapters/git/b.h"'),
    ("adapters/git/a.c", '"engine/run/b.h"'),
    ("tools/view/a.c", '"tools/ops/b.h"'),
    ("tools/cli/a.c", '"states/plan/b.h"'),
    ("tools/cli/a.c", "<states/plan/b.h>"),
    ("tools/cli/a.c", '"../../states/plan/b.h"'),
    ("tools/cli/a.c", '"tools/ops/../../states/plan/b.h"'),
    ("tools/web/a.c", '"engine/run/b.h"'),
    ("tools/mcp/a.c", '"tools/web/serve.h"'),
])
def test_an_include_is_refused_by_name(tmp_path, path, include):
    write(tmp_path, "states/plan/b.h")
    write(tmp_path, path, "<glib.h> /* [0, 1); é */", include)
    done = cmake(tmp_path, "-P", SCRIPT)
    assert done.returncode != 0 and f"{path} includes {include[1:-1]}:" in done.stdout


def test_the_build_checks_again_when_a_file_changes_or_moves(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(trial NONE)\nadd_custom_target(rfsm ALL)\n"
        f'include("{SCRIPT}")\nrfsm_enforce_layout()\n')
    write(tmp_path, "engine/base/a.h")
    assert cmake(tmp_path, "-GNinja", "-Bbuild").returncode == 0
    assert cmake(tmp_path, "--build", "build").returncode == 0
    write(tmp_path, "engine/base/a.h", '"tools/cli/cli.h"')
    for _ in range(2):
        done = cmake(tmp_path, "--build", "build")
        assert done.returncode != 0 and "a.h includes tools/cli/cli.h" in done.stdout
    write(tmp_path, "engine/base/a.h")
    assert cmake(tmp_path, "--build", "build").returncode == 0
    (tmp_path / "engine/base").rename(tmp_path / "engine/attic")
    done = cmake(tmp_path, "--build", "build")
    assert done.returncode != 0 and "engine/attic, which the table lacks" in done.stdout
