"""One release build from a git URL, installed both ways, and used by someone who is not root."""
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from world import RFSM, SOURCE, World, tool

NOBODY = 65534


def run(*argv, **options):
    done = subprocess.run([*map(str, argv)], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{argv}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


@pytest.fixture
def place():
    """Not pytest's folder, which only its owner can enter."""
    with tempfile.TemporaryDirectory() as folder:
        place, source, build = Path(folder), f"{folder}/source", f"{folder}/build"
        place.chmod(0o755)
        run("git", "clone", "-q", "--upload-pack", "git -c 'safe.directory=*' upload-pack",
            SOURCE.as_uri(), source)
        run("cmake", "-S", source, "-B", build, "-G", "Ninja")
        run("cmake", "--build", build)
        run("cmake", "--install", build, "--prefix", place / "prefix")
        run("cpack", "-B", place / "package", cwd=build)
        run("rm", "-rf", source, build)
        yield place


def do_the_main_job(place, program, name):
    world = World(place / name)
    order = world.order()
    options = dict(cwd=world.repo, env=world.env)
    if os.geteuid() == 0:
        run("chown", "-R", f"{NOBODY}:{NOBODY}", world.root)
        options.update(user=NOBODY, group=NOBODY, extra_groups=[])
    assert re.fullmatch(r"rfsm \d+\.\d+\.\d+\n", run(program, "--version", **options))
    result = json.loads(run(program, "run", order, "--yes", "--json", **options))
    assert run("git", "show", f"{result['branch']}:answer.txt", **options) == "42\n"
    assert json.loads(run(program, "replay", "--json", **options))["recomputed"] == 1


def check_prefix(place):
    do_the_main_job(place, place / "prefix/bin/rfsm", "from-source")
    page = run(tool("man"), "rfsm", env={"MANPATH": place / "prefix/share/man", "PATH": os.defpath})
    assert "rfsm replay" in page


def check_package(place):
    [package] = (place / "package").glob("rfsm_*.deb")
    run(tool("lintian"), "--fail-on", "error", package)
    depends = run("dpkg-deb", "--field", package, "Depends")
    for name in ["bubblewrap", "git", "libc6", "libcurl4", "libgit2", "libmicrohttpd12",
                 "libsqlite3"]:
        assert re.search(rf"\b{name}\b", depends), depends
    assert "Inst rfsm" in run("apt-get", "install", "--reinstall", "--simulate", package)
    # Into a root of its own, which leaves this machine as it was. apt has just checked the rest.
    root = place / "root"
    root.mkdir()
    run("dpkg", f"--root={root}", "--log=/dev/null", "--force-not-root,depends,bad-path",
        "--install", package)
    assert (root / "usr/share/zsh/vendor-completions/_rfsm").is_file()
    do_the_main_job(place, root / "usr/bin/rfsm", "from-package")


def test_installing(place):
    """One test, so that pytest's workers cannot each make a build of their own."""
    check_prefix(place)
    check_package(place)


def test_the_manual_page_has_every_command(world):
    page = world.write(world.root / "rfsm.1", world.rfsm("manual", "man").stdout)
    done = subprocess.run([tool("man"), "--warnings", "-l", page], capture_output=True, text=True,
                          env={**world.env, "MANWIDTH": "200"})
    assert done.stderr == ""
    names = re.findall(r"^  (\S+(?: \S+)?)  ", world.rfsm("--help").stdout, re.M)
    assert len(names) > 20 and [n for n in names if f"rfsm {n}" not in done.stdout] == []
    assert "--signers" in done.stdout and "rfsm manual" not in done.stdout


def test_bash_completion(world):
    script = world.write(world.root / "rfsm.bash", world.rfsm("manual", "bash").stdout)
    run(tool("shellcheck"), "--shell", "bash", script)
    waiting = world.json("run", world.order(), expect=3)["run"]

    def offers(*words):
        ask = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rfsm "$1"; echo ${COMPREPLY[@]}'
        return set(run("bash", "-c", ask, script, RFSM, *words, env=world.env,
                       cwd=world.repo).split())

    assert offers("rep") == {"replay", "report"}
    assert offers("mcp", "fo") == {"forge"}
    assert offers("verify", "--s") == {"--signatures", "--signers"}
    assert offers("approve", "") == {waiting}
    assert offers("approve", "--digest", "") == offers("run", "") == set()


# Types a line and a tab into a real zsh, and waits to be shown what that should complete to.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -u -D; echo RE''ADY"
zpty -r shell seen '*READY*'
shift
for typed wanted in "$@"; do
    zpty -w -n shell "$typed"$'\t'
    zpty -r shell seen "*$wanted*"
    zpty -w -n shell $'\C-u'
done
zpty -d shell
"""


def test_zsh_completion(world):
    world.write(world.root / "functions/_rfsm", world.rfsm("manual", "zsh").stdout)
    waiting = world.json("run", world.order(), expect=3)["run"]
    run(tool("zsh"), "-fc", ZSH, "zsh", world.root / "functions",
        "rfsm evi", "dence", "rfsm mcp fo", "rge", "rfsm verify --signe", "rs",
        "rfsm run --with-unc", "ommitted", "rfsm approve ", waiting, timeout=60, cwd=world.repo,
        env={**world.env, "PATH": f"{RFSM.parent}:{os.defpath}", "TERM": "xterm"})
