"""A real sshd on loopback, and a real podman with an image of busybox, each in a test's folder."""
import getpass
import io
import os
import signal
import socket
import subprocess
import tarfile
from pathlib import Path

from world import make_key, tool, wait_for

IMAGE = "localhost/rfsm-test:1"


class Podman:
    """`env` makes podman keep everything in `folder`, and read none of the machine's settings."""

    def __init__(self, folder):
        (folder / "storage.conf").write_text(
            f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/root"\nrunroot = "{folder}/run"\n'
            f'rootless_storage_path = "{folder}/root"\n')
        (folder / "containers.conf").write_text(
            '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]\n'
            '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
            f'tmp_dir = "{folder}/tmp"\nlock_type = "file"\n')
        self.env = {"CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
                    "CONTAINERS_CONF": str(folder / "containers.conf")}
        self.home = folder
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
            tar.add(tool("busybox"), "bin/busybox")
            for name in "sh cat grep ls sleep touch".split():
                link = tarfile.TarInfo(f"bin/{name}")
                link.type, link.linkname = tarfile.SYMTYPE, "busybox"
                tar.addfile(link)
        self("import", "--change", "ENV PATH=/bin", "-", IMAGE, input=archive.getvalue())
        self.digest = "sha256:" + self("image", "inspect", "--format", "{{.Id}}", IMAGE)

    def __call__(self, *args, input=b""):
        env = {**self.env, "HOME": str(self.home), "PATH": "/usr/bin:/bin:/usr/sbin"}
        done = subprocess.run([tool("podman"), *args], input=input, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()


class Sshd:
    """Lets this account in by a key of its own, with `home` as the home folder."""

    def __init__(self, folder, env=()):
        self.home = folder / "home"
        self.home.mkdir(exist_ok=True)
        for name in "host", "client":
            make_key(folder / name)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        variables = " ".join(f"{k}={v}" for k, v in {"HOME": self.home, **dict(env)}.items())
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/client.pub\nStrictModes no\nPermitUserRC no\n"
            # Without PAM, root's sshd refuses an account whose password is locked.
            f"UsePAM {'no' if os.geteuid() else 'yes'}\n"
            f"AuthenticationMethods publickey\nLogLevel ERROR\nSetEnv {variables}\n")
        (folder / "known_hosts").write_text(
            f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        self.config = folder / "ssh_config"
        self.config.write_text(
            f"Host lab\nHostName 127.0.0.1\nPort {self.port}\nUser {getpass.getuser()}\n"
            f"IdentityFile {folder}/client\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {folder}/known_hosts\nKexAlgorithms curve25519-sha256\n")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.command = [tool("sshd"), "-D", "-e", "-f", folder / "sshd_config"]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stderr=subprocess.DEVNULL)

        def listening():
            assert self.process.poll() is None, "sshd did not start"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0
        wait_for(listening, "sshd")

    def cut(self):
        """Kills the server and its connections, but not what they have started."""
        def kill(pid):
            try:
                if not Path(f"/proc/{pid}/comm").read_text().startswith("sshd"):
                    return
                children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
                os.kill(pid, signal.SIGKILL)
            except (FileNotFoundError, ProcessLookupError):
                return
            for child in children:
                kill(int(child))
        kill(self.process.pid)
        self.process.wait()
