"""Which files each role sees, as root and as a plain user, here and on a target."""
import json

import pytest

from adapters.sandbox.places import Sshd
from machine import ROOT, USER, Machine
from test_sandbox import CONNECT, ROLES, survey
from world import RIGHT, tool

DATA = ["/srv/site/db", "/mnt/disk/file", "/media/stick/file", "/var/lib/service/db", "/data/file",
        "/var/log/service.log", "/var/backups/dump", "/home/other/notes", "/opt/app/settings",
        "/usr/local/var/db", "/nix/var/nix/db/file"]
NEIGHBOURS = ["/srv/work/other", "/opt/other", "/usr/src/other", "/usr/local/src/other",
              "/usr/local/other", "/opt/kit/projects/other", "/home/other/code"]
SECRETS = ["/etc/shadow", "/etc/sudoers", "/etc/ssh/ssh_host_ed25519_key", "/etc/a b/c d",
           "/usr/local/etc/service.conf"]
SYSTEM = ["/etc/ssh/ssh_config", "/usr/local/share/words", "/usr/src/googletest/CMakeLists.txt",
          "/var/lib/gems/gem.rb", "/nix/store/abc-tool/file", "/opt/google/chrome/chrome",
          "/home/linuxbrew/.linuxbrew/Cellar/tool/file"]
SOCKETS = ["/srv/service.sock", "/var/lib/service/sock", "/run/service.sock", "/etc/service.sock",
           "/usr/local/share/service.sock", "/opt/kit/run/sock", "/opt/kit/run/first",
           "/nix/var/nix/daemon-socket/socket"]
BOUND_SOCKETS = ["/srv/granted/sock", "/usr/local/share/granted.sock"]
BOUND = ["/srv/granted", "/usr/local/share/granted.sock", "/usr/src/granted"]

# How each is found: on PATH, through a link that is, by a variable, or by the loader's settings.
TOOLS = {
    "package in opt": "kit",
    "prefix elsewhere": "prefixed",
    "behind a linked folder": "current",
    "linked from PATH": "linked",
    "in opt itself": "flat", "in an sbin": "daemon", "for one machine type": "typeset",
    "cross compiler": "arm-none-eabi-gcc", "a repository of tools": "fetch-tool",
    "alternative": "/etc/alternatives/chosen",
    "named by a variable": 'cat "$JAVA_HOME/release"',
    "searched by a variable": "cat /mnt/libs/lib/libone.so /mnt/libs/include/one.h",
    "among options": "cat /data/headers/two.h",
    "known to the loader": "cat /opt/driver/lib/libthree.so",
}
BESIDE_TOOLS = ["/opt/other/lib/code", "/opt/other/part/source", "/data/prefix/notes",
                "/srv/scripts/.env.local", "/data/headers/project/.env"]
VARIABLES = {
    "PATH": "/opt/kit/bin:/data/prefix/bin:/opt/current/bin:/srv/scripts:/opt/other/bin:/srv:"
            "/opt/bin:/opt/server/sbin:/opt/tex/bin/x86_64-linux:/data/arm/bin:/usr/local/tools:"
            "/opt/other/part/bin:/usr/local/bin:/usr/bin:/bin",
    "JAVA_HOME": "/srv/jdk", "PKG_CONFIG_PATH": "/mnt/libs/lib/pkgconfig",
    "CFLAGS": "-I/data/headers",
}


def install(machine, program, needs):
    machine.put(needs)
    machine.put(program, f"#!/bin/sh\ncat {needs}\n", 0o755)


def furnish(machine):
    for path in [*DATA, *SYSTEM, "/srv/granted/file", "/usr/src/granted/file", "/srv/jdk/release",
                 "/mnt/libs/lib/libone.so", "/mnt/libs/lib/pkgconfig/one.pc", "/data/headers/two.h",
                 "/mnt/libs/include/one.h", "/opt/driver/lib/libthree.so", "/data/prefix/notes",
                 "/srv/scripts/.env.local", "/etc/ssl/private/key", "/mnt/wsl/resolv.conf",
                 "/data/headers/project/.env", "/data/arm/lib/code", "/usr/local/tools/.git/HEAD"]:
        machine.put(path)
    for folder in NEIGHBOURS:
        for name in ".git/HEAD", "source", "bin/run", "lib/code", "part/bin/run", "part/source":
            machine.put(f"{folder}/{name}")
    for path in SECRETS:
        machine.put(path, mode=0o640)
    machine.path("/etc/ssl/private").chmod(0o710)
    install(machine, "/opt/kit/bin/kit", "/opt/kit/plugins/one")
    install(machine, "/data/prefix/bin/prefixed", "/data/prefix/lib/code")
    install(machine, "/opt/v2/bin/current", "/opt/v2/data")
    install(machine, "/opt/flat/linked", "/opt/flat/data")
    install(machine, "/opt/chosen/bin/chosen", "/opt/chosen/data")
    install(machine, "/opt/bin/flat", "/opt/lib/code")
    install(machine, "/opt/server/sbin/daemon", "/opt/server/lib/code")
    install(machine, "/opt/tex/bin/x86_64-linux/typeset", "/opt/tex/fonts/one")
    install(machine, "/data/arm/bin/arm-none-eabi-gcc", "/data/arm/arm-none-eabi/lib/code")
    install(machine, "/usr/local/tools/fetch-tool", "/usr/local/tools/data")
    machine.link("/opt/current", "latest")
    machine.link("/opt/latest", "/opt/v2")
    machine.link("/usr/local/bin/linked", "/opt/flat/linked")
    machine.link("/etc/alternatives/chosen", "/opt/chosen/bin/chosen")
    machine.link("/etc/resolv.conf", "/mnt/wsl/resolv.conf")
    machine.link("/etc/site.conf", "/srv/site/db")
    machine.put("/etc/ld.so.conf.d/driver.conf", "# A driver\n/opt/driver/lib\n")
    machine.listen(*SOCKETS, *BOUND_SOCKETS)
    machine.path("/opt/kit/run/first").rename(machine.path("/opt/kit/run/renamed"))


ATTEMPTS = {
    **{path: f"grep private '{path}'" for path in [
        *DATA, *SECRETS, *SYSTEM, *(f"{folder}/source" for folder in NEIGHBOURS),
        *BESIDE_TOOLS, "/etc/ssl/private/key", "/etc/site.conf", "/srv/granted/file",
        "/usr/src/granted/file"]},
    **{path: f"/usr/bin/python3 -IS connect.py {path}"
       for path in [*SOCKETS, *BOUND_SOCKETS, "/opt/kit/run/renamed"]},
    **TOOLS,
    "/etc/resolv.conf": "cat /etc/resolv.conf",
    "kernel": "cat /sys/devices/system/cpu/online /proc/self/status /dev/null",
    "write root": "mkdir /new || mkdir /opt/new || mkdir /var/new",
}


@pytest.fixture(scope="module", params=["root", "user", "root on a target", "user on a target"])
def seen(request, tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("view"), ROOT if "root" in request.param else USER)
    request.addfinalizer(machine.close)
    furnish(machine)
    machine.commit({"connect.py": CONNECT})
    if "target" not in request.param:
        machine.policy(sandbox={"bind": BOUND})
        return Seen(machine, survey(machine, ATTEMPTS, env=VARIABLES), ROLES)
    # Reviewers never run on a target.
    (machine.root / "lab").mkdir()
    sshd = Sshd(machine.root / "lab")
    request.addfinalizer(sshd.cut)
    target = machine.serve(sshd, machine.root / "lab", **VARIABLES)
    machine.policy(targets={"lab": {**target, "hosts": "workspace",
                                    "bind": [*BOUND, str(machine.root / "agents")]}})
    return Seen(machine, survey(machine, ATTEMPTS, "--target", "lab", "--workflow", "quick"),
                ROLES[:3])


class Seen:
    def __init__(self, machine, found, roles):
        self.is_root, self.found, self.roles = machine.account == ROOT, found, roles

    def by_any(self, *names):
        return [name for name in names if self.found[name]]

    def missed(self, *names):
        return [name for name in names if self.found[name] != self.roles]


def test_data_and_other_homes_are_out_of_sight(seen):
    assert seen.by_any(*DATA, "/etc/site.conf", "write root") == []


def test_neighbouring_repositories_are_out_of_sight(seen):
    assert seen.by_any(*(f"{folder}/source" for folder in NEIGHBOURS)) == []


def test_the_system_shows(seen):
    assert seen.missed(*SYSTEM, "/etc/resolv.conf", "kernel") == []


def test_toolchains_work_wherever_they_lie(seen):
    assert seen.missed(*TOOLS) == []
    assert seen.by_any(*BESIDE_TOOLS) == []


def test_only_sockets_that_the_policy_binds_answer(seen):
    assert seen.by_any(*SOCKETS, "/opt/kit/run/renamed") == []
    assert seen.missed(*BOUND_SOCKETS, "/srv/granted/file", "/usr/src/granted/file") == []


def test_root_reads_no_settings_that_others_may_not(seen):
    # The plain user owns the made-up machine's files, which proves that they are there.
    look = seen.by_any if seen.is_root else seen.missed
    assert look(*SECRETS, "/etc/ssl/private/key") == []


@pytest.fixture
def machine(tmp_path):
    made = Machine(tmp_path, ROOT)
    yield made
    made.close()


@pytest.mark.parametrize("folder", ["/srv", "/opt", "/usr/src", "/usr/local/share/sites"])
def test_a_linked_worktree_sees_no_other(tmp_path, folder):
    machine = Machine(tmp_path, USER, f"{folder}/repo")
    main, second = "/usr/local/lib/main", "/usr/local/share/second"
    machine.commit({".gitignore": "ignored*\n"})
    machine.shell(f"""
        git clone -q . {main}; find . -mindepth 1 -delete
        git -C {main} worktree add -q -b linked "$PWD"; git -C {main} worktree add -q {second}
        git init -q ../beside
        for place in {main} {second} ../beside; do echo private > $place/ignored.env; done""")
    machine.put("/usr/local/lib/library")
    assert survey(machine, {
        "main": f"cat {main}/ignored.env || cat {main}/README.md || cat {main}/.git/config",
        "second": f"cat {second}/ignored.env || cat {second}/README.md",
        "beside": "cat ../beside/ignored.env",
        "own": "git log && cat /usr/local/lib/library",
    }) == {"main": [], "second": [], "beside": [], "own": ROLES}


@pytest.mark.parametrize("path", ["/srv/sets/one.csv", "/opt/sets/one.csv", "/usr/src/sets/one.csv",
                                  "/etc/service.key", "/usr/local/share/sock"])
def test_tests_that_miss_a_hidden_path_are_told_to_bind_it(machine, path):
    if path.endswith("sock"):
        machine.listen(path)
        machine.commit({"connect.py": CONNECT})
        test = f"python3 -IS connect.py {path} 2>&- || ! echo cannot connect to {path}"
    else:
        machine.put(path, mode=0o600)
        test = f"cat {path}"
    machine.configure(tests=[test])
    said = json.dumps(machine.run(expect=3)["pending"])
    assert f"the sandbox hides {path}:" in said and "{bind: [...]}" in said
    machine.policy(sandbox={"bind": [path]})
    assert machine.run()["tests"] == "passed"


def test_a_policy_can_bind_the_whole_machine(machine):
    machine.put("/srv/site/db")
    machine.put("/etc/shadow", mode=0o640)
    machine.write(machine.home / "diary", "private\n")
    machine.put("/srv/work/other/.git/HEAD")
    machine.listen("/var/lib/service/sock")
    machine.commit({"connect.py": CONNECT})
    machine.policy(sandbox={"bind": ["/"]})
    found = survey(machine, {
        "data": "cat /srv/site/db >/dev/null", "home": "cat ~/diary", "write": "touch /srv/new",
        "secret": "grep private /etc/shadow", "neighbour": "cat ../other/.git/HEAD",
        "socket": "python3 -IS connect.py /var/lib/service/sock"})
    assert {name: roles for name, roles in found.items() if roles} == {"data": ROLES}


def test_what_registry_settings_point_at_shows(machine):
    named = {"/srv/wheels/one.whl": (".pip/pip.conf", "[global]\nfind-links =\n  /srv/wheels\n"),
             "/opt/corp/ca.pem": (".npmrc", "cafile=/opt/corp/ca.pem\n; cafile=/opt/old.pem\n"),
             "/srv/crates/one": (".cargo/config.toml", '[source.a]\ndirectory = "/srv/crates"\n'),
             "/srv/maven/one": (".m2/settings.xml", "<a><url>file:///srv/maven</url></a>\n"),
             "/srv/key.pem": (".config/pip/pip.conf", "[global]\nclient-cert = /srv/key.pem\n")}
    for path, (name, text) in named.items():
        machine.put(path)
        machine.write(machine.home / name, text)
    machine.put("/opt/old.pem")
    found = survey(machine, {path: f"cat {path}" for path in [*named, "/opt/old.pem"]})
    assert found == {**dict.fromkeys(named, ROLES), "/srv/key.pem": [], "/opt/old.pem": []}


@pytest.mark.parametrize("test", ["tool", "sh -c tool", "bash -c tool"])
def test_a_script_whose_interpreter_is_hidden_is_told_to_bind_that(machine, test):
    machine.put("/srv/python/run", "#!/bin/sh\n", 0o755)
    machine.put("/usr/local/bin/tool", "#!/srv/python/run -x\n", 0o755)
    machine.configure(tests=[test])
    done = machine.rfsm("doctor", expect=1, env={"PATH": "/usr/local/bin:/usr/bin:/bin"})
    assert "the sandbox hides /srv/python/run:" in done.stdout


def test_an_agent_that_misses_a_hidden_file_waits_once_and_is_told_to_bind_it(machine):
    machine.put("/srv/agent/main", f"#!/bin/sh\n{RIGHT}\n", 0o755)
    machine.writer("exec /srv/agent/main")
    run = machine.run(expect=3)
    assert "the sandbox hides /srv/agent/main:" in run["pending"]["hint"]
    assert machine.json("resume", run["run"], expect=1)["reason"] == "writer_failed"
    machine.policy(sandbox={"bind": ["/srv/agent"]})
    assert machine.run()["outcome"] == "success"


def test_a_socket_that_goes_as_a_sandbox_starts_does_no_harm(machine):
    machine.listen("/usr/local/share/one.sock")
    machine.put("/usr/local/bin/bwrap", f"""#!/bin/sh
        case "$*" in *one.sock*) rm -f /usr/local/share/one.sock ;; esac
        exec {tool('bwrap')} "$@"
        """, 0o755)
    assert machine.run(env={"PATH": "/usr/local/bin:/usr/bin:/bin"})["outcome"] == "success"
    assert not machine.path("/usr/local/share/one.sock").exists()


def test_a_link_on_the_path_cannot_bring_back_the_users_copy(machine):
    machine.commit({".gitignore": "ignored*\n", "bin/run": "\n"})
    machine.write("bin/ignored.env", "private\n")
    machine.link("/opt/project", machine.place)
    found = survey(machine, {"ignored": "cat bin/ignored.env || cat /opt/project/bin/ignored.env",
                             "tracked": "cat /opt/project/bin/run"},
                   env={"PATH": "/opt/project/bin:/usr/bin:/bin"})
    assert found == {"ignored": [], "tracked": ROLES}


def test_setup_is_kept_until_a_toolchain_changes(machine):
    install(machine, "/opt/kit/bin/kit", "/opt/kit/version")
    machine.env["PATH"] = "/opt/kit/bin:/usr/bin:/bin"
    machine.configure(setup=["true"])

    def sets_up():
        notes = machine.notes(machine.run(), "command")
        return ("prepare", "setup") in [(note["name"], note["purpose"]) for note in notes]

    assert sets_up()
    machine.put("/etc/new.conf")
    machine.put("/srv/new")
    assert not sets_up()
    machine.put("/opt/kit/plugin")
    assert sets_up()


def test_an_account_from_a_directory_service_has_its_name(machine):
    source = machine.write(machine.home / "nss/directory.c", """#include <pwd.h>
        int _nss_directory_getpwuid_r(uid_t uid, struct passwd *found)
        {
            *found = (struct passwd){"listed", "x", uid, uid, "", "/home/listed", "/bin/sh"};
            return 1;
        }""")
    machine.shell(f"cc -shared -fPIC -o {source.parent}/libnss_directory.so.2 {source}")
    machine.put("/etc/passwd", "daemon:x:1:1::/:/bin/false\n")
    machine.put("/etc/nsswitch.conf", "passwd: files directory\n")
    found = survey(machine, {"name": 'test "$(id -un)" = listed && id daemon',
                             "service": f"ls {source.parent}"},
                   env={"LD_LIBRARY_PATH": str(source.parent)})
    assert found == {"name": ROLES, "service": []}
