"""A World that looks the same on every machine, since plans and state folders hold paths."""
from pathlib import Path

from world import RFSM, World, tool

INSIDE = Path("/srv")
SYSTEM = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"]
DATE = "2026-01-01T00:00:00Z"


class NeutralWorld(World):
    """Git and rfsm run as `user` on `host`, in /srv/repo, and see `root` as /srv."""

    def __init__(self, root):
        root = Path(root).resolve()
        (root / "etc").mkdir(parents=True)
        (root / "etc/passwd").write_text("user:x:1000:1000::/srv/home:/bin/sh\n")
        super().__init__(root)

    def inside(self, value):
        return str(value).replace(str(self.root), str(INSIDE))

    def argv(self, *words):
        variables = {"HOME": INSIDE / "home", "GIT_AUTHOR_DATE": DATE, "GIT_COMMITTER_DATE": DATE,
                     "GIT_TEMPLATE_DIR": "", "TZ": "UTC"}
        return super().argv(
            tool("bwrap"), "--die-with-parent", "--unshare-user", "--uid", 1000, "--gid", 1000,
            "--unshare-uts", "--hostname", "host", "--unshare-net",
            *(word for path in SYSTEM for word in ("--ro-bind-try", path, path)),
            "--ro-bind", self.root / "etc/passwd", "/etc/passwd",
            "--bind", "/proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", "/run",
            "--bind", self.root, INSIDE, "--ro-bind", RFSM.parent, RFSM.parent,
            *(word for pair in variables.items() for word in ("--setenv", *pair)),
            "--chdir", self.inside(self.repo), *map(self.inside, words))

    def write(self, path, content, mode=None):
        text = self.inside(content) if isinstance(content, str) else content
        return super().write(path, text, mode)
