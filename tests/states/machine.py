"""A World on a made-up machine, so that tests can put things in /opt, /etc and the like."""
import shlex
import shutil
import subprocess
from pathlib import Path

from world import RFSM, World, tool

OWN = ["/etc", "/home", "/media", "/mnt", "/nix", "/opt", "/srv", "/usr/local", "/usr/src", "/var",
       "/data", "/run"]
ROOT, USER = 0, 1000


class Machine(World):
    """Git and rfsm run as `account`, see folders of the test's in the place of OWN, and find the
    repository at `place`."""

    def __init__(self, root, account, place="/srv/work/repo"):
        self.disk, self.account, self.place = Path(root).resolve() / "disk", account, place
        for folder in *OWN, "/var/tmp":
            self.path(folder).mkdir(parents=True)
        shutil.copytree("/etc/alternatives", self.path("/etc/alternatives"), symlinks=True)
        shutil.copy("/etc/ld.so.cache", self.path("/etc"))
        self.put("/etc/passwd", f"user:x:{account}:{account}::/home/user:/bin/sh\n")
        super().__init__(root)

    def path(self, inside):
        return self.disk / inside.lstrip("/")

    def put(self, inside, text="private\n", mode=0o644):
        path = self.path(inside)
        for folder in reversed(path.parents):
            if not folder.exists():
                folder.mkdir()
                folder.chmod(0o755)
        path.write_text(text)
        path.chmod(mode)

    def link(self, inside, to):
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).symlink_to(to)

    def argv(self, *words):
        system = [word for path in ("/bin", "/sbin", "/lib", "/lib64") if Path(path).exists()
                  for word in (("--symlink", Path(path).resolve(), path) if Path(path).is_symlink()
                               else ("--ro-bind", path, path))]
        return super().argv(
            tool("bwrap"), "--die-with-parent", "--unshare-user", "--uid", self.account,
            "--gid", self.account, *["--cap-add", "ALL"] * (self.account == ROOT),
            "--ro-bind", "/usr", "/usr", *system, "--ro-bind", "/sys", "/sys",
            "--bind", "/proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp",
            *(word for folder in OWN for word in ("--bind", self.path(folder), folder)),
            "--bind", self.root, self.root, "--ro-bind", RFSM.parent, RFSM.parent,
            "--bind", self.repo, self.place, "--chdir", self.place, *words)

    def shell(self, script):
        subprocess.run(self.argv("sh", "-ec", script), env=self.env, check=True)

    def listen(self, *paths):
        """Keeps a Unix socket open at each path until the world is closed."""
        for path in paths:
            self.path(path).parent.mkdir(parents=True, exist_ok=True)
        script = ("import socket, sys\n"
                  "servers = [socket.socket(socket.AF_UNIX) for _ in sys.argv[1:]]\n"
                  "for server, path in zip(servers, sys.argv[1:]):\n"
                  "    server.bind(path)\n"
                  "    server.listen()\n"
                  "print(flush=True)\n"
                  "sys.stdin.read()")
        child = subprocess.Popen(self.argv("/usr/bin/python3", "-ISc", script, *paths),
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.children.append(child)
        assert child.stdout.readline()

    def serve(self, sshd, folder, **variables):
        """Makes this machine the one that `sshd`, which keeps its keys in `folder`, lets in to."""
        words = self.argv("env", *(f"{name}={value}" for name, value in variables.items()))
        script = f'#!/bin/sh\nexec {shlex.join(words)} sh -c "$SSH_ORIGINAL_COMMAND"\n'
        enter, key = self.write(folder / "enter", script, 0o755), folder / "client.pub"
        key.write_text(f'command="{enter}" {key.read_text()}')
        return {"host": "lab", "root": "/srv/rfsm", "ssh_config": str(sshd.config)}
