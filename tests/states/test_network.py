"""What each role can reach, seen from inside it, on a stand-in for the internet."""
import subprocess

import pytest

from internet import LINK, OWN, PRIVATE, PROXY_LOGIN, PROXY_PORT, PUBLIC, Online
from world import RIGHT, verdict

ROLES = ["base", "candidate", "writer", "reviewer", "test"]
WORKERS = ROLES[:4]
AGENTS = ["writer", "reviewer"]

# A program may follow the proxy variables, ask for a tunnel, or know nothing of proxies.
WAYS = {"proxy": "--noproxy ''", "tunnel": "--noproxy '' --proxytunnel", "direct": "--noproxy '*'"}


def get(url, way="proxy"):
    return f"curl -fsS -m 60 {WAYS[way]} -g \"{url}\""


def survey(world, attempts, *args, config=None, **options):
    """Makes every role try each shell command, in which $1 is the role. Gives the run, and
    {attempt: the roles in which it worked}."""
    lines = "".join(f"({script}) >/dev/null 2>&1 && echo \"+$1 {name}\"\n"
                    for name, script in attempts.items())
    world.commit({"survey.sh": lines + "exit 0\n"})
    setup = "if [ -e answer.txt ]; then sh survey.sh candidate; else sh survey.sh base; fi"
    world.configure(**{"setup": [setup], "tests": ["sh survey.sh test"], **(config or {})})
    for name, script in ("writer", RIGHT), ("reviewer", verdict()):
        settings = world.settings["agents"][name]
        world.agent(name, f"sh survey.sh {name} >&2\n{script}", **settings)
    if config:
        world.rfsm("trust", "--yes")
    run = world.run(*args, **options)
    said = "\n".join([note["output"] for note in world.notes(run, "command")]
                     + [note["stderr"] for note in world.notes(run, "call")]).split("\n")
    return run, {name: [role for role in ROLES if f"+{role} {name}" in said] for name in attempts}


def contacts(world, run):
    """{role: its `hosts` in the log}"""
    setups = [note for note in world.notes(run, "command") if note["purpose"] == "setup"]
    notes = {"base": setups[0], "candidate": setups[-1],
             **{note["role"]: note for note in world.notes(run, "call")}}
    return {role: note.get("hosts", {}) for role, note in notes.items()}


PLACES = {
    "public": "$1.public.test", "public address": f"{PUBLIC}:8081",
    "learned": "learned.public.test", "learned, other port": "learned.public.test:8080",
    "loopback": "127.0.0.1:8081", "localhost": "localhost:8081", "private": PRIVATE, "link": LINK,
    "own": OWN, "name of loopback": "a.loop.test", "name of private": "a.private.test",
    "name of link": "a.link.test", "name of own": "a.own.test", "number": "2130706433:8081",
    "mapped": f"[::ffff:{PRIVATE}]", "subdomain of localhost": "a.localhost:8081",
    "mixed": "a.mixed.test",
    "named": "named.public.test", "named loopback": "localhost:8080",
    "named private": "named.private.test:8080", "named, other port": "named.private.test:8081",
    "named address": f"{LINK}:8080", "wild": "$1.wild.public.test",
    "wild private": "a.wild.private.test",
    "registry": "registry.private.test:8081", "variable": "index.private.test",
    "writer's": "writers.private.test", "repository's": "asked.private.test",
}


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    world = Online(tmp_path_factory.mktemp("network"))
    world.write(world.home / ".npmrc", "# see https://comment.private.test\n"
                "registry=http://registry.private.test:8081/npm\n")
    world.policy(sandbox={"hosts": ["Named.Public.Test", "127.0.0.1:8080",
                                    "named.private.test:8080", f"{LINK}:8080",
                                    "*.wild.public.test", "*.wild.private.test"]})
    world.agent("writer", RIGHT, hosts=["writers.private.test"])
    attempts = {f"{name} {way}": get(f"http://{place}/", way)
                for name, place in PLACES.items() for way in WAYS}
    for way in WAYS:
        for name in "learned, other port", "public address":
            attempts[f"{name} {way}"] = f"[ $1 != base ] && {attempts[f'{name} {way}']}"
    python = "/usr/bin/python3 -ISc"
    attempts |= {
        "comment": get("http://comment.private.test/"),
        "any port": get("http://$1.ports.public.test:8081/"),
        "tls": get("http://named.public.test/cert.pem") + " >/tmp/cert && " + " && ".join(
            get("https://named.public.test/", way) + " --cacert /tmp/cert" for way in WAYS),
        "look up": "getent hosts secret-of-$1.public.test",
        "resolver": f"{python} \"import socket as s; c = s.socket(type=s.SOCK_DGRAM); "
                    "c.settimeout(5); c.connect(('127.0.0.53', 53)); "
                    "c.send(bytes(12) + b'\\4leak' + bytes(5)); c.recv(99)\"",
        "abstract": f"{python} \"import socket as s; s.socket(s.AF_UNIX).connect('\\0stand-in')\"",
        "own server": f"{python} \"import socket as s; a = s.create_server(('', {PROXY_PORT})); "
                      f"s.create_connection(('localhost', {PROXY_PORT}))\"",
    }
    try:
        yield world, *survey(world, attempts, config={"hosts": ["asked.private.test"]},
                             env={"PIP_INDEX_URL": "http://me:password@index.private.test/simple"})
    finally:
        world.close()


@pytest.fixture
def reach(surveyed):
    """The roles that reach a place, which must not depend on the way."""
    def roles(name):
        found = [surveyed[2][f"{name} {way}"] for way in WAYS]
        assert found.count(found[0]) == len(found), (name, found)
        return found[0]
    return roles


def test_only_setup_on_the_base_reaches_public_hosts(reach, surveyed):
    assert reach("public") == surveyed[2]["any port"] == ["base"]
    assert reach("public address") == []


def test_what_the_base_has_used_serves_candidates_and_agents(reach):
    assert reach("learned") == WORKERS
    assert reach("learned, other port") == []


def test_private_addresses_are_refused_whatever_a_name_resolves_to(reach, surveyed):
    for name in PLACES:
        if name.startswith("name of") or name in (
                "loopback", "localhost", "private", "link", "own", "number", "mapped",
                "subdomain of localhost", "wild private"):
            assert reach(name) == [], name
    assert reach("mixed") == WORKERS
    assert {ask["at"] for ask in surveyed[0].heard("web") if "mixed" in ask["host"]} == {PUBLIC}


def test_a_named_host_works_wherever_it_is(reach):
    for name in "named", "named loopback", "named private", "named address", "wild", "repository's":
        assert reach(name) == WORKERS, name
    assert reach("named, other port") == []
    assert reach("writer's") == ["writer"]


def test_registries_come_from_the_users_settings(reach, surveyed):
    assert reach("registry") == reach("variable") == WORKERS
    assert surveyed[2]["comment"] == []


def test_tls_is_left_whole(surveyed):
    assert surveyed[2]["tls"] == WORKERS


def test_no_refused_name_is_looked_up(surveyed):
    world, _, seen = surveyed
    assert seen["resolver"] == []
    assert seen["look up"] == ["base"]
    assert not [name for name in world.heard("resolver")
                if "secret" in name or name in ("leak", "writer.public.test")]


def test_the_loopback_and_abstract_sockets_are_the_sandboxs_own(surveyed):
    assert surveyed[2]["abstract"] == []
    assert surveyed[2]["own server"] == ROLES


def test_the_log_has_each_host_by_step(surveyed):
    world, run, _ = surveyed
    hosts = contacts(world, run)
    assert "base.public.test:80" in hosts["base"]["reached"]
    for role in "candidate", *AGENTS:
        assert {"learned.public.test:80", "127.0.0.1:8080"} <= set(hosts[role]["reached"])
        assert {f"{role}.public.test:80", f"secret-of-{role}.public.test", "127.0.0.1:8081",
                f"{PUBLIC}:8081", "a.private.test", "named.private.test:8081",
                "a.wild.private.test:80"} <= set(hosts[role]["refused"])
    assert "was refused writer.public.test:80" in world.rfsm("log", run["run"]).stdout


def test_the_card_says_what_is_added(surveyed):
    card = surveyed[0].rfsm("plan", surveyed[0].order()).stdout
    assert "filtered: " in card and "also named.public.test, 127.0.0.1:8080" in card
    assert "asked.private.test" in card and "reaches writers.private.test" in card


def test_an_open_network_is_whole_and_is_said(online):
    online.policy(sandbox={"network": "open"})
    run, seen = survey(online, {"a": get("http://$1.private.test/"), "b": get("http://localhost/")})
    assert seen == {"a": WORKERS, "b": WORKERS}
    assert run["open_network"]
    card = online.rfsm("plan", online.order()).stdout
    assert "open: agents and set-up have your whole network" in card
    assert "with the network open" in online.rfsm("status", run["run"]).stdout


def test_a_tests_hosts_grant_those_alone_and_need_trust(online):
    online.policy(sandbox={"hosts": ["policy.public.test"]})
    config = {"tests": [{"run": "sh survey.sh test", "hosts": ["db.private.test:8080"]}]}
    online.configure(**config)
    assert "db.private.test:8080" in online.run(expect=2)["error"]["message"]
    run, seen = survey(online, {
        "own": " && ".join(get("http://db.private.test:8080/", way) for way in WAYS),
        "policy": get("http://policy.public.test/"), "learned": get("http://a.public.test/"),
    }, config=config)
    assert seen == {"own": ["test"], "policy": WORKERS, "learned": WORKERS}
    assert online.notes(run, "command")[-1]["hosts"]["reached"] == ["db.private.test:8080"]
    online.configure(tests=[{"run": "sh survey.sh test", "hosts": ["db.private.test"]}])
    assert online.run(expect=2)["error"]["code"] == "refused"


@pytest.mark.parametrize("config", [{"hosts": ["a.public.test"]},
                                    {"setup": [{"run": "true", "hosts": ["a.public.test"]}]}])
def test_a_repository_cannot_add_a_host_by_itself(world, config):
    world.configure(**config)
    assert "a.public.test" in world.run("--network", expect=2)["error"]["message"]
    world.rfsm("trust", "--yes")
    assert world.run()["outcome"] == "success"


def test_an_agent_that_misses_its_model_waits_with_the_line_that_allows_it(online):
    script = f"{get('http://127.0.0.1:8080/', 'direct')} && {RIGHT}"
    online.writer(script)
    run = online.run(expect=3)
    assert '`agents: {writer: {hosts: ["127.0.0.1:8080"]}}`' in run["pending"]["hint"]
    online.agent("writer", script, hosts=["127.0.0.1:8080"])
    run = online.json("resume", run["run"])
    assert (run["outcome"], run["rounds"]) == ("success", 1)


def test_an_agent_that_fails_for_another_reason_waits_only_once(online):
    online.writer(f"{get('http://a.public.test/')}; exit 1")
    run = online.run("--rounds", 1, expect=3)
    assert online.json("resume", run["run"], expect=1)["outcome"]


def test_setup_that_is_refused_is_told_the_line(online):
    online.configure(setup=[get("http://mirror.private.test/", "direct")])
    line = '`sandbox: {hosts: ["mirror.private.test:80"]}`'
    assert line in online.rfsm("doctor", expect=1).stdout
    done = online.rfsm("run", online.order(), "--yes", expect=4)
    assert line in done.stdout + done.stderr
    online.policy(sandbox={"hosts": ["mirror.private.test:80"]})
    assert online.run()["outcome"] == "success"


def test_what_a_base_has_used_is_kept_for_its_project_alone(online):
    online.configure(setup=[get("http://a.public.test/")])
    online.run()
    online.configure()
    online.writer(f"{get('http://a.public.test/')} && {RIGHT}")
    assert online.run()["outcome"] == "success"
    online.git("clone", "-q", online.repo, online.root / "other")
    assert "a.public.test" in online.run(cwd=online.root / "other", expect=3)["pending"]["hint"]


def test_the_users_proxy_is_chained_to_and_opens_nothing_else(online):
    proxy = f"http://{PROXY_LOGIN}@127.0.0.1:{PROXY_PORT}"
    online.policy(sandbox={"hosts": ["*.beyond.test", "near.public.test", "*.private.test"]})
    online.write(online.site / "large", "x" * 300_000)
    smuggle = (r"printf 'GET http://a.beyond.test/ HTTP/1.1\r\n\r\n"
               r"GET http://smuggled.public.test/ HTTP/1.1\r\n\r\n' >&3; grep -q a.beyond.test <&3")
    _, seen = survey(online, {
        "plain": get("http://a.beyond.test/"), "tls": get("https://a.beyond.test/") + " -k",
        "post": get("http://a.beyond.test/large") + " >/tmp/a && " + " && ".join(
            f"{get('http://a.beyond.test/')} --data-binary @/tmp/a {more} | cmp - /tmp/a"
            for more in ("", "-H 'Transfer-Encoding: chunked'")),
        "exempt": get("http://near.public.test/"),
        "by its address": f"curl -fsS -x {proxy} http://a.beyond.test/",
        "refused": f"[ $1 != base ] && {get('http://a.public.test/')}",
        "refused by its address": f"[ $1 != base ] && curl -fsS -x {proxy} http://a.public.test/",
        "private": get("http://a.private.test/"),
        "smuggle": f"bash -c \"exec 3<>/dev/tcp/127.0.0.1/${{http_proxy##*:}}; {smuggle}\"",
        "login": "env | grep s3cret-of-the-pro[x]y",
    }, env={"http_proxy": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "other.test, .near.public.test"})
    assert seen == {"plain": WORKERS, "tls": WORKERS, "post": WORKERS, "exempt": WORKERS,
                    "by its address": WORKERS, "refused": [], "refused by its address": [],
                    "private": [], "smuggle": WORKERS, "login": []}
    asked = set(online.heard("proxy"))
    assert {"GET http://a.beyond.test/", "CONNECT a.beyond.test:443"} <= asked
    assert not [line for line in asked if "beyond" not in line]


@pytest.mark.parametrize("variable, url", [("http_proxy", "https://a.beyond.test/"),
                                           ("HTTPS_PROXY", "http://a.beyond.test/")])
def test_a_proxy_for_one_scheme_serves_what_is_not_reached_without_it(online, variable, url):
    near = url.replace("beyond", "public")
    online.configure(setup=[f"{get(url)} -k && {get(near)} -k"])
    online.run(env={variable: f"{PROXY_LOGIN}@127.0.0.1:{PROXY_PORT}"})
    assert {"a.beyond.test" in line for line in online.heard("proxy")} == {True}


@pytest.mark.parametrize("place, works", [(f"127.0.0.1:{PROXY_PORT}", True), ("a b:1:2", False)])
def test_a_proxys_login_may_hold_an_at_sign_and_is_in_no_error(online, place, works):
    password = PROXY_LOGIN.split(":")[1]
    online.agent("writer", f"""bash -c "exec 3<>/dev/tcp/127.0.0.1/${{http_proxy##*:}}
        printf 'CONNECT a.beyond.test:443 HTTP/1.1\\r\\n\\r\\n' >&3; timeout 1 cat <&3" >reply
        rev reply >&2; rm reply; {RIGHT}""", hosts=["a.beyond.test"])
    run = online.run(env={"https_proxy": f"http://ann@corp:{password}@{place}"})
    reply = online.notes(run, "call")[0]["stderr"][::-1]
    assert ("response 407" if works else "502 Bad Gateway") in reply and password not in reply


def test_a_proxy_in_tls_that_settings_name_is_no_way_around_the_rules(online):
    online.write(online.home / ".npmrc", "# the old proxy: http://registry.private.test\n"
                 f"https-proxy=https://proxy.private.test:{PROXY_PORT}\n"
                 "registry=http://registry.private.test\n")
    place = f"{PROXY_LOGIN}@proxy.private.test:{PROXY_PORT}"
    online.writer(f"for s in http https; do {get('http://a.public.test/')} -x $s://{place}"
                  f"; done; {get('http://registry.private.test/')} && {RIGHT}")
    assert online.notes(online.run(), "call")[0]["hosts"] == {
        "refused": ["a.public.test:80", f"proxy.private.test:{PROXY_PORT}"],
        "reached": ["registry.private.test:80"]}


def test_a_connection_ends_when_its_client_leaves(online):
    online.agent("writer", f"curl -fsS -m 60 'http://a.beyond.test/?[1-600]' && {RIGHT}",
                 hosts=["a.beyond.test"])
    online.run(env={"http_proxy": f"http://{PROXY_LOGIN}@127.0.0.1:{PROXY_PORT}"})
    assert len(online.heard("proxy")) == 600


def test_a_name_for_the_loopback_means_the_sandbox_unless_it_is_named(online):
    with open(online.folder / "hosts", "a") as hosts:
        hosts.write("127.0.0.1\tapp.test model.test # no.test\n")
    online.agent("writer", f"""set -e; echo own > /tmp/own
        busybox httpd -p 8081 -h /tmp
        curl -fsS http://app.test:8081/own "http://$(uname -n):8081/own"
        {get('http://model.test:8080/')}; {get('http://model.test:8080/', 'direct')}
        {RIGHT}""", hosts=["model.test:8080"])
    assert online.notes(online.run(), "call")[0]["hosts"] == {"reached": ["model.test:8080"]}


def test_a_port_of_the_machine_is_reached_at_either_address(online):
    server = subprocess.Popen(online.argv(
        "/usr/bin/python3", "-ISuc", "import socket as s\n"
        "a = s.create_server(('::1', 5173), family=s.AF_INET6)\n"
        "print(); a.accept()[0].send(b'hi\\n')"),
        stdout=subprocess.PIPE)
    online.children.append(server)
    assert server.stdout.readline()
    online.agent("writer", f"bash -c 'grep hi </dev/tcp/localhost/5173' && {RIGHT}",
                 hosts=["127.0.0.1:5173"])
    assert online.run()["outcome"] == "success"


def test_one_connection_to_the_proxy_never_serves_two_hosts(online):
    online.policy(sandbox={"hosts": ["*.public.test", "b.private.test"]})
    online.writer(f"curl -fsS http://a.public.test/ http://b.private.test/ && {RIGHT}")
    online.run()
    assert [(ask["host"], ask["at"]) for ask in online.heard("web")] == [
        ("a.public.test", PUBLIC), ("b.private.test", PRIVATE)]


def test_many_connections_at_once_and_large_bodies_arrive_whole(online):
    online.write(online.site / "large", bytes(range(256)) * 100_000)
    online.agent("writer", f"""set -e
        curl -fsS --parallel --parallel-immediate --parallel-max 100 \
            'http://a.public.test/?[1-300]' -w '%{{http_code}}\\n' 2>&1 |
            grep -c '^404$' | grep -x 300
        {get('https://a.public.test/large', 'direct')} -k > /tmp/large
        [ $(wc -c < /tmp/large) = 25600000 ]
        {get('https://a.public.test/')} -k --data-binary @/tmp/large | cmp - /tmp/large
        {RIGHT}""", hosts=["a.public.test"])
    assert online.run()["outcome"] == "success"


def test_nonsense_to_the_gateway_harms_nothing(online):
    online.agent("writer", r"""#!/usr/bin/python3 -IS
import os, random, socket
random.seed(1)
proxy = ("127.0.0.1", int(os.environ["http_proxy"].rsplit(":")[-1]))
good = b"GET http://a.public.test/ HTTP/1.1\r\nContent-Length: 1\r\nA: b\r\n\r\nx"
query = bytes(5) + b"\1" + bytes(6) + b"\1a\6public\4test\0\0\1\0\1"
for _ in range(300):
    for sample, kind, place in [(good, socket.SOCK_STREAM, proxy),
                                (query, socket.SOCK_DGRAM, ("127.0.0.1", 53))]:
        data = bytearray(sample[:random.choice([random.randrange(len(sample)), None])])
        for _ in range(random.randrange(4) if data else 0):
            data[random.randrange(len(data))] = random.choice(b"\0\r\n :[]@*.\xc0\xff")
        with socket.socket(type=kind) as client:
            client.connect(place)
            client.send(data)
with socket.create_connection(proxy) as client:
    client.sendall(good)
    assert client.recv(99).startswith(b"HTTP/1.1 200")
open("answer.txt", "w").write("42\n")
""", hosts=["a.public.test:80"])
    assert online.run()["outcome"] == "success"
    assert {ask["host"] for ask in online.heard("web")} == {"a.public.test"}


@pytest.mark.parametrize("typed, remedy", [
    ("https://example.com/v1", "write only the host"), (".example.com", '"*.example.com"'),
    ("10.0.0.0/8", "name each address"), ("api.*.com", "only at the start"),
    ("a.com, b.com", "an item of the list"), ("a.com:99999", "with a port"), ("", "a name"),
])
def test_a_mistyped_host_is_explained(world, typed, remedy):
    world.agent("writer", RIGHT, hosts=[typed])
    error = world.run(expect=2)["error"]
    assert "config.yaml" in error["message"] and remedy in error["hint"]
