"""Real package managers and their like, behind the filter, on a stand-in for the internet."""
import base64
import getpass
import hashlib
import json
import os
import subprocess
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from internet import PROXY_LOGIN, PROXY_PORT, PUBLIC
from world import RIGHT, make_key, tool, wait_for

POM = ("<project><modelVersion>4.0.0</modelVersion>{}<groupId>a</groupId><artifactId>{}"
       "</artifactId><version>1</version><packaging>pom</packaging></project>")
PARENT = "<parent><groupId>a</groupId><artifactId>parent</artifactId><version>1</version></parent>"
MIRROR = "<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>{}</url></mirror></mirrors>"


def with_node(world):
    world.env["PATH"] = f"{Path(tool('npm')).parent}:{world.env['PATH']}"


def reached(world, run, purpose="setup"):
    return {host for note in world.notes(run, "command") if note["purpose"] == purpose
            for host in note.get("hosts", {}).get("reached", [])}


def test_every_kind_of_settings_names_its_registries_and_nothing_else(online):
    def at(name):
        return f"http://{name}.private.test/x"

    files = {
        ".npmrc": f"@a:registry={at('scope')}\n//login.private.test:80/:_authToken=0123456789ab\n"
                  f"init-author-url={at('no-author')}\nhttps-proxy={at('no-proxy')}\n",
        ".yarnrc.yml": f"npmRegistryServer: '{at('yarn')}'\n",
        ".config/pip/pip.conf": f"[global]\nextra-index-url =\n  {at('pip')}\n",
        ".config/uv/uv.toml": f"[[index]]\nurl = '{at('uv')}'\n",
        ".cargo/config.toml": f"[registries.a]\nindex = 'sparse+{at('cargo')}'\n",
        ".config/go/env": f"GOPROXY={at('go')},direct\nGOPRIVATE=git.private.test/team/*\n",
        ".m2/settings.xml": f'<settings xmlns="{at("no-schema")}"><!-- {at("no-comment")} -->'
                            f"{MIRROR.format(at('maven'))}</settings>",
        ".gradle/init.gradle": f"// see {at('no-remark')}\nprintln 'using the mirror'\n"
                               "allprojects { repositories { "
                               f"maven {{ url '{at('gradle')}' }} }} }}\n",
        ".gemrc": f":sources:\n- {at('gem')}\n",
        ".netrc": "machine no-netrc.private.test login a password 0123456789ab\n",
    }
    for name, text in files.items():
        online.write(online.home / name, text)
    wanted = {"scope", "login", "yarn", "pip", "uv", "cargo", "go", "git", "maven", "gradle", "gem"}
    others = {"no-author", "no-proxy", "no-schema", "no-comment", "no-remark", "no-netrc"}
    urls = " ".join(at(name) for name in wanted | others)
    online.writer(f"curl -s {urls}; {RIGHT}")
    hosts = online.notes(online.run(), "call")[0]["hosts"]
    assert {host.split(".")[0] for host in hosts["reached"]} == wanted
    assert {host.split(".")[0] for host in hosts["refused"]} == others


@pytest.mark.parametrize("proxied", [False, True])
def test_maven_works_though_it_ignores_the_proxy_variables(online, proxied):
    host = "repo.beyond.test" if proxied else "repo.public.test"
    user, password = PROXY_LOGIN.split(":")
    proxy = (f"<proxies><proxy><port>{PROXY_PORT}</port><host>proxy.private.test</host><username>"
             f"{user}</username><password>{password}</password></proxy></proxies>") * proxied
    online.write(online.site / "a/parent/1/parent-1.pom", POM.format("", "parent"))
    online.write(online.home / ".m2/settings.xml",
                 f"<settings>{proxy}{MIRROR.format(f'http://{host}/')}</settings>")
    online.commit({"pom.xml": POM.format(PARENT, "child")})
    online.configure(setup=[f"{tool('mvn')} -q -B validate"])
    assert reached(online, online.run()) == {f"{host}:80"}
    assert bool(online.heard("proxy")) == proxied


def test_nodes_own_fetch_works(online):
    with_node(online)
    online.configure(setup=[["node", "-e", "fetch('http://a.public.test').then(r => r.text())"]])
    assert reached(online, online.run()) == {"a.public.test:80"}


def test_git_works_over_ssh(online):
    keys = online.root / "keys"
    keys.mkdir()
    host, client = make_key(keys / "host"), make_key(keys / "client")
    (keys / "known").write_text(f"git.public.test {(keys / 'host.pub').read_text()}")
    (keys / "config").write_text(
        f"ListenAddress {PUBLIC}:22\nHostKey {host}\nPidFile {keys}/pid\nStrictModes no\n"
        f"AuthorizedKeysFile {client}.pub\nUsePAM {'no' if os.geteuid() else 'yes'}\n"
        f"AuthenticationMethods publickey\nPermitUserRC no\nSetEnv HOME={online.home}\n")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    online.children.append(subprocess.Popen(online.argv(tool("sshd"), "-D", "-f", keys / "config")))
    wait_for((keys / "pid").exists, "sshd")
    online.policy(sandbox={"bind": [str(keys)]})
    ssh = f"ssh -F none -i {client} -o UserKnownHostsFile={keys}/known"
    online.configure(setup=[f"git -c core.sshCommand='{ssh}' clone "
                            f"{getpass.getuser()}@git.public.test:{online.repo} /tmp/clone"])
    run = online.run()
    assert [note["hosts"] for note in online.notes(run, "command")
            if note["purpose"] == "setup"] == [{"reached": ["git.public.test:22"]}] * 2


def test_a_package_manager_is_asked_where_it_fetches_from(online):
    with_node(online)
    package = online.write(online.root / "package/package.json",
                           '{"name": "ms", "version": "1.0.0"}')
    with tarfile.open(online.site / "ms.tgz", "w:gz") as archive:
        archive.add(package.parent, "package")
    packed = (online.site / "ms.tgz").read_bytes()
    digest = base64.b64encode(hashlib.sha512(packed).digest()).decode()
    dist = {"tarball": "https://files.public.test/ms.tgz", "integrity": f"sha512-{digest}"}
    online.write(online.site / "ms", json.dumps({
        "name": "ms", "dist-tags": {"latest": "1.0.0"},
        "versions": {"1.0.0": {"name": "ms", "version": "1.0.0", "dist": dist}}}))
    online.write(online.home / ".npmrc", "strict-ssl=false\naudit=false\nupdate-notifier=false\n")
    usual = urlsplit(subprocess.check_output(["npm", "config", "get", "registry"], env=online.env,
                                             cwd=online.home, text=True).strip()).hostname
    online.writer("curl -s http://a.public.test; mkdir /tmp/a; echo {} > package.json\n"
                  f"npm install --prefix /tmp/a --fetch-retries 0 ms >&2; {RIGHT}")
    # That the writer makes a Node project of it counts for nothing.
    assert online.notes(online.run(), "call")[0]["hosts"] == {
        "refused": ["a.public.test:80", f"{usual}:443"]}
    assert not online.heard("web")
    online.commit({"package.json": "{}"})
    for fetches in 2, 3:  # the answer is kept
        assert online.notes(online.run(), "call")[0]["hosts"] == {
            "refused": ["a.public.test:80"], "reached": [f"{usual}:443", "files.public.test:443"]}
        assert [ask["path"] for ask in online.heard("web")].count("/ms.tgz") == fetches
