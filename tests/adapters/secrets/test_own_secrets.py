"""rfsm's own files and history hold no secret, by its own rules."""

import json
import os
import subprocess

from world import RFSM, SOURCE


def git(*args, data=None):
    return subprocess.run(["git", "-c", f"safe.directory={SOURCE}", *args], cwd=SOURCE, input=data,
                          capture_output=True, check=True).stdout


def scan(*paths, data=None):
    done = subprocess.run([RFSM, "scan", "--json", "--", *paths], cwd=SOURCE,
                          input=data, capture_output=True)
    findings = json.loads(done.stdout)
    assert done.returncode == (1 if findings else 0), done.stderr
    return findings


def test_a_planted_secret_is_found():
    token = b"gh" + b"p_" + b"Zq7" * 12
    [finding] = scan("-", data=b"one\ntwo " + token)
    assert (finding["path"], finding["line"], finding["rule"]) == ("-", 2, "github-token")


def test_files():
    paths = git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")
    assert scan(*(path for path in paths if (SOURCE / os.fsdecode(path)).is_file())) == []


def test_history():
    names = git("rev-list", "--objects", "--no-object-names", "HEAD")
    objects = git("cat-file", "--batch", data=names)
    assert b"private-key" in objects
    assert scan("-", data=objects) == []
