"""The user's settings for package registries: whole for set-up on the base, a copy for others."""
import hashlib
import io
import json
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path
from xml.etree.ElementTree import canonicalize

import pytest
import yaml

from world import RIGHT, SOURCE, tool

sys.path.append(str(SOURCE / "tests/states/workspace"))
from places import Sshd  # noqa: E402
from registry import GRANTS, PASSWORD, Registry  # noqa: E402


@pytest.fixture
def registry():
    server = Registry()
    yield server
    server.close()


def outputs(world, run, purpose):
    return [note["output"] for note in world.notes(run, "command") if note["purpose"] == purpose]


def test_maven_builds_offline_with_its_mirror(world, registry):
    parent = "<groupId>corp</groupId><artifactId>parent</artifactId><version>1</version>"
    pom = "<project><modelVersion>4.0.0</modelVersion>{}<packaging>pom</packaging></project>"
    registry.files["/auth/corp/parent/1/parent-1.pom"] = "text/xml", pom.format(parent).encode()
    world.write(world.home / ".m2/settings.xml", f"""<?xml version="1.0" encoding="UTF-8"?>
        <settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
          <servers ><server><id>corp</id><configuration><httpHeaders><property>
            <name>Authorization</name><value>{GRANTS[0]}</value>
          </property></httpHeaders></configuration></server></servers>
          <mirrors><mirror><id>corp</id><name>Needs a token</name><mirrorOf>*</mirrorOf>
            <url>http://{registry.address}/auth</url></mirror></mirrors>
        </settings>""")
    world.commit({"pom.xml": pom.format(f"<parent>{parent}</parent><artifactId>app</artifactId>")})
    mvn = f"{tool('mvn')} -q -B"
    world.configure(setup=[f"{mvn} validate"],
                    tests=[f"{mvn} -o validate && ! grep sesame ~/.m2/settings.xml"])
    assert {check["status"] for check in world.json("doctor")["checks"]} == {"ok"}


def test_cargo_builds_offline_with_its_mirror(world, registry):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, text in [("Cargo.toml", '[package]\nname = "inhouse"\nversion = "1.0.0"\n'),
                           ("src/lib.rs", "pub const N: u8 = 42;\n")]:
            entry = tarfile.TarInfo(f"inhouse-1.0.0/{path}")
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    url = f"http://{registry.address}/auth"
    entry = {"name": "inhouse", "vers": "1.0.0", "deps": [], "features": {},
             "cksum": hashlib.sha256(packed.getvalue()).hexdigest()}
    config = {"dl": url, "auth-required": True}
    registry.files |= {
        "/auth/config.json": ("text/plain", json.dumps(config).encode()),
        "/auth/in/ho/inhouse": ("text/plain", json.dumps(entry).encode()),
        "/auth/inhouse/1.0.0/download": ("application/gzip", packed.getvalue())}
    world.write(world.home / ".cargo/config.toml", f"""
        source.crates-io.replace-with = "corp"
        registry.global-credential-providers = ["cargo:token"]
        [registries]
        corp = {{ index = "sparse+{url}/", token = "{GRANTS[0]}" }}
    """)
    cargo = Path(tool("cargo")).with_name("rustc")
    root = subprocess.check_output([cargo, "--print", "sysroot"], text=True).strip()
    world.env["PATH"] = f"{root}/bin:{world.env['PATH']}"
    world.commit({".gitignore": "target\nCargo.lock\n", "src/lib.rs": "pub use inhouse::N;\n",
                  "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n'
                                '[dependencies]\ninhouse = "1"\n'})
    world.configure(setup=["cargo fetch"],
                    tests=["cargo check --offline && ! grep sesame ~/.cargo/config.toml"])
    assert {check["status"] for check in world.json("doctor")["checks"]} == {"ok"}


# The user's file, how to read it, and what the copy says. None is no copy.
COPIES = {
    ".npmrc": (
        "; sesame token auth.example\n"
        "@a:registry = https://me:sesame@auth.example/ ; sesame\nkey=\"sesame\"\n"
        "//a.example/:_authToken=sesame\nca[]=sesame\nregistry=https://a.example/?sig=sesame\n"
        "@b:registry=https://me:sesame/x@b.example\n",
        str, "@a:registry = https://auth.example/\n"),
    ".yarnrc": ('registry "https://a.example"\n"//a.example/:_authToken" sesame\n',
                str, 'registry "https://a.example"\n'),
    ".yarnrc.yml": (
        "npmRegistryServer: https://a.example\nnpmAuthIdent: me:sesame\nnodeLinker: pnpm\n"
        "unsafeHttpWhitelist:\n  - localhost\nnpmScopes:\n  a: {npmAuthToken: sesame}\n"
        "  b: {npmRegistryServer: 'https://b.example', npmAuthToken: sesame}\n", yaml.safe_load,
        {"npmRegistryServer": "https://a.example", "nodeLinker": "pnpm",
         "unsafeHttpWhitelist": ["localhost"],
         "npmScopes": {"b": {"npmRegistryServer": "https://b.example"}}}),
    ".config/pip/pip.conf": (
        "[global]\r\nextra-index-url =\r\n  https://me:sesame@a.example\r\n  https://b.example\r\n"
        "other:\r\n  index-url = sesame\r\n[more]\r\npassword = sesame\r\n", str,
        "[global]\nextra-index-url =\n  https://a.example\n  https://b.example\n"),
    ".cargo/config.toml": (
        '[registries.a]\ntoken = """\nindex = "sesame"\n"""\nindex = "ssh://git@a.example/i"\n'
        "[target.'cfg(unix)']\nrustflags = [\n  '-g', # sesame\n]\n[env]\nA = 'sesame'\n"
        "[source.v]\ndirectory = 'vendor'", tomllib.loads,
        {"registries": {"a": {"index": "ssh://git@a.example/i"}},
         "target": {"cfg(unix)": {"rustflags": ["-g"]}}, "source": {"v": {"directory": "vendor"}}}),
    ".config/uv/uv.toml": (
        '[[index]]\nurl = "https://me:sesame@a.example"\n[[index]]\nurl = "https://b.example"\n',
        tomllib.loads, {"index": [{"url": "https://a.example"}, {"url": "https://b.example"}]}),
    ".m2/settings.xml": (
        "<settings><!-- sesame --><profiles><profile><id>a</id><properties><x>sesame</x>"
        "<repo.url><![CDATA[https://me:sesame@a.example/&]]></repo.url></properties></profile>"
        "</profiles><servers><server><id>a</id></server></servers></settings>",
        lambda text: canonicalize(text, strip_text=True),
        "<settings><profiles><profile><id>a</id><properties><repo.url>https://a.example/&amp;"
        "</repo.url></properties></profile></profiles></settings>"),
    ".nuget/NuGet/NuGet.Config": (
        '<configuration><packageSources><add key="a" value="https://a.example"/></packageSources>'
        '<apikeys><add key="a" value="sesame"/></apikeys></configuration>'.encode("utf-16"),
        lambda text: canonicalize(text, strip_text=True),
        '<configuration><packageSources><add key="a" value="https://a.example"></add>'
        "</packageSources></configuration>"),
    ".gradle/gradle.properties": (
        "nexusPwd=open\\\n  repoUrl=sesame\nnexusUrl=https://a.example\n"
        "org.gradle.jvmargs=-Dhttp.proxyPassword=sesame\n", str, "nexusUrl=https://a.example\n"),
    ".gradle/init.d/mirror.gradle": (
        "maven { url 'https://a.example' // sesame\ncredentials { password '}sesame' } }",
        str.split, ["maven", "{", "url", "'https://a.example'", "}"]),
    ".config/composer/config.json": (
        '{"repositories": [{"url": "https://a.example", "options": {"header": "sesame"}}]}',
        json.loads, {"repositories": [{"url": "https://a.example"}]}),
    ".gradle/init.gradle": ("def p = 'sesame'\nmaven { credentials { password p } }", str, None),
    ".cargo/config": ('[registries.a]\ntoken = "sesame\nindex = "https://a.example"\n', str, None),
    ".m2/toolchains.xml": ("<toolchains><password>sesame</toolchains>", str, None),
    ".config/pnpm/config.yaml": ("registry: [\ntoken: sesame\n", str, None),
    ".config/pnpm/rc": ("registry=https://a.example/sesame-12345/\n_auth=sesame-12345\n",
                        str, None),
    ".pip/pip.conf": (b"[global]\n\xff sesame", str, None),
    ".netrc": ("machine a.example account sesame\n", str, None),
    ".config/pypoetry/auth.toml": ('[http-basic.a]\npassword = "sesame"\n', str, ""),
}


def test_setup_gets_each_file_and_others_a_copy_or_nothing(world):
    for name, (text, _, _) in COPIES.items():
        world.write(world.home / name, text)
    show = f'cd; for f in {" ".join(COPIES)}; do [ ! -e $f ] || {{ echo "@@$f"; cat $f; }}; done'
    world.configure(setup=[f"cd; for f in {' '.join(COPIES)}; do wc -c < $f; done"], tests=[show])
    world.writer(f"{RIGHT}; {show}")
    run = world.run("--workflow", "quick")
    assert outputs(world, run, "setup")[0].split() == [
        str((world.home / name).stat().st_size) for name in COPIES]
    [shown] = outputs(world, run, "test")
    seen = dict(part.split("\n", 1) for part in shown.split("@@")[1:])
    for name, (_, read, expected) in COPIES.items():
        assert (read(seen[name]) if name in seen else None) == expected, name
    assert world.notes(run, "call")[0]["reply"].strip() == shown.strip()


@pytest.mark.parametrize("variable, place, kept, name", [
    ("XDG_CONFIG_HOME", "xdg", "xdg/pnpm/rc", ".config/pnpm/rc"),
    ("POETRY_CONFIG_DIR", "p", "p/auth.toml", ".config/pypoetry/auth.toml"),
    ("GRADLE_USER_HOME", "g", "g/init.d/a.gradle.kts", ".gradle/init.d/a.gradle.kts"),
    ("NETRC", "logins", "logins", ".netrc")])
def test_settings_that_are_kept_elsewhere_reach_setup_alone(world, variable, place, kept, name):
    line = f"password {PASSWORD}" if name == ".netrc" else f'password "{PASSWORD}"'
    world.write(world.home / kept, f"{line}\n")
    world.env[variable] = str(world.home / place)
    world.config = world.home / "xdg/rfsm" if variable == "XDG_CONFIG_HOME" else world.config
    world.policy()
    world.configure(setup=[f"! grep -s ses[a]me ~/{name} || cp ~/{name} ~/written-down"],
                    tests=["[ ! -e answer.txt ] || ! grep -rs ses[a]me ~/"])
    run = world.run("--workflow", "quick")
    assert run["tests"] == "passed"
    said = outputs(world, run, "setup")[0]
    assert said.startswith("password ") and PASSWORD not in said


def test_a_target_shows_its_tests_no_file_that_may_hold_a_credential(world, request):
    (world.root / "lab").mkdir()
    sshd = Sshd(world.root / "lab")
    request.addfinalizer(sshd.cut)
    world.policy(targets={"lab": {"host": "lab", "root": str(sshd.home / "rfsm"),
                                  "ssh_config": str(sshd.config)}})
    for name, (text, _, _) in COPIES.items():
        world.write(sshd.home / name, text if name != ".pip/pip.conf" else "[global]\n")
    world.configure(setup=["test -s ~/.netrc && test -s ~/.gradle/init.d/mirror.gradle"],
                    tests=[f"cd; test \"$(cat {' '.join(COPIES)} 2>&-)\" = '[global]'"])
    checks = world.json("doctor", "--target", "lab")["checks"]
    assert {check["status"] for check in checks} == {"ok"}
