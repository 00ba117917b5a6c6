"""A private registry on loopback, for npm and for pip, that serves nothing without its password."""
import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "open-sesame"
GRANTS = (f"Bearer {PASSWORD}", "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode())


def tarball(name):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, text in [("package.json", json.dumps({"name": name, "version": "1.0.0"})),
                           ("index.js", "module.exports = 42\n")]:
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def wheel(name):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        info = f"{name}-1.0.dist-info"
        archive.writestr(f"{name}.py", "VALUE = 42\n")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        kind, body = self.server.files.get(self.path, (None, b""))
        granted = self.headers["Authorization"] in GRANTS
        self.send_response(401 if not granted else 200 if kind else 404)
        self.send_header("Content-Type", kind or "text/plain")
        self.send_header("Content-Length", str(len(body) * granted))
        self.end_headers()
        self.wfile.write(body * granted)

    def log_message(self, *args):
        pass


class Registry(ThreadingHTTPServer):
    """Has the packages `inhouse` and `spare`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.files = {}
        for name in "inhouse", "spare":
            packed, file = tarball(name), f"{name}-1.0-py3-none-any.whl"
            digest = base64.b64encode(hashlib.sha512(packed).digest()).decode()
            version = {"name": name, "version": "1.0.0", "dist": {
                "tarball": f"http://{self.address}/{name}.tgz", "integrity": f"sha512-{digest}"}}
            self.files |= {
                f"/{name}": ("application/json", json.dumps({
                    "name": name, "dist-tags": {"latest": "1.0.0"},
                    "versions": {"1.0.0": version}}).encode()),
                f"/{name}.tgz": ("application/octet-stream", packed),
                f"/simple/{name}/": ("text/html", f'<a href="/{file}">{file}</a>'.encode()),
                f"/{file}": ("application/octet-stream", wheel(name))}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
