"""A stand-in for the internet, in namespaces of its own: a resolver, web servers and a proxy.

As a program, it is what runs in there. Nothing that it starts can reach the real network.
"""
import base64
import http.client
import json
import os
import select
import socket
import ssl
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from world import World, tool

PUBLIC, PRIVATE, LINK, OWN = "203.0.113.10", "10.1.2.3", "169.254.7.7", "203.0.113.99"
# By the last two parts of a name. Only the proxy knows beyond.test; all outside .test is PUBLIC.
ZONES = {"public.test": [PUBLIC], "private.test": [PRIVATE], "link.test": [LINK], "own.test": [OWN],
         "loop.test": ["127.0.0.1"], "mixed.test": [PRIVATE, PUBLIC]}
PROXY_PORT, PROXY_LOGIN = 3128, "ann:s3cret-of-the-proxy"


class Online(World):
    """A world whose programs have only the stand-in. It serves the files of `site` on every host,
    and else the name of the host."""

    def __init__(self, root):
        self.enter = []
        super().__init__(root)
        self.folder = self.root / "internet"
        self.site = self.folder / "site"
        self.site.mkdir(parents=True)
        own_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        self.inside = subprocess.Popen(
            [tool("unshare"), *own_user, "--net", "--mount", sys.executable, __file__, self.folder],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.inside.stdout.readline() == "ready\n"
        self.enter = [tool("nsenter"), "-t", self.inside.pid, "--net", "--mount",
                      *(["--user", "--preserve-credentials"] if own_user else []), "--wd=."]

    def argv(self, *words):
        return super().argv(*self.enter, *words)

    def heard(self, kind):
        """What the `resolver`, the `web` servers or the `proxy` have been asked."""
        log = self.folder / f"{kind}.log"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def close(self):
        super().close()
        self.inside.communicate()


def record(kind, entry):
    with open(Path(sys.argv[1]) / f"{kind}.log", "a") as log:
        log.write(json.dumps(entry) + "\n")


def resolve(server):
    while True:
        packet, sender = server.recvfrom(1024)
        labels, at = [], 12
        while packet[at]:
            labels.append(packet[at + 1:at + 1 + packet[at]].decode())
            at += packet[at] + 1
        record("resolver", ".".join(labels))
        known = ZONES.get(".".join(labels[-2:]), None if labels[-1] == "test" else [PUBLIC])
        found = known if known and packet[at + 2] == 1 else []
        head = packet[:2] + struct.pack("!5H", 0x8180 if known else 0x8183, 1, len(found), 0, 0)
        answers = (struct.pack("!3HIH", 0xc00c, 1, 1, 60, 4) + socket.inet_aton(a) for a in found)
        server.sendto(head + packet[12:at + 5] + b"".join(answers), sender)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        parts = []
        while size := int(self.rfile.readline(), 16):
            parts.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(parts)

    def reply(self, status, content=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)


class Web(Handler):
    def do_GET(self):
        host, body = self.headers["Host"], self.body()
        record("web", {"host": host, "at": self.connection.getsockname()[0], "path": self.path,
                       "headers": dict(self.headers)})
        file = Path(sys.argv[1]) / "site" / self.path.lstrip("/")
        if self.path == "/":
            self.reply(200, body or f"{host}\n".encode())
        else:
            self.reply(*((200, file.read_bytes()) if file.is_file() else (404,)))

    do_POST = do_GET


class Proxy(Handler):
    """It keeps a connection open whatever the client says, and takes every host to be PUBLIC."""

    def admits(self):
        login = "Basic " + base64.b64encode(PROXY_LOGIN.encode()).decode()
        self.close_connection = False
        if self.headers["Proxy-Authorization"] == login:
            record("proxy", f"{self.command} {self.path}")
            return True
        self.reply(407, Proxy_Authenticate='Basic realm="proxy"')

    def do_GET(self):
        body, url = self.body(), urlsplit(self.path)
        if self.admits():
            server = http.client.HTTPConnection(PUBLIC, url.port or 80)
            server.request(self.command, url.path, body, {"Host": url.netloc})
            answer = server.getresponse()
            self.reply(answer.status, answer.read())

    do_POST = do_GET

    def do_CONNECT(self):
        if not self.admits():
            return
        self.close_connection = True
        with socket.create_connection((PUBLIC, int(self.path.rsplit(":")[-1]))) as server:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {server: self.connection, self.connection: server}
            with suppress(OSError):
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    other[ready].sendall(data)


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def server_bind(self):  # without a look-up of its own name
        self.socket.bind(self.server_address)

    def handle_error(self, *args):
        pass


def main(folder):
    def run(*words):
        subprocess.run([tool(words[0]), *words[1:]], check=True, capture_output=True)

    Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").write_text("0")
    run("ip", "link", "set", "lo", "up")
    run("ip", "address", "add", OWN, "dev", "lo")
    for address in PUBLIC, PRIVATE, LINK:
        run("ip", "route", "add", "local", address, "dev", "lo")
    for name, text in {"resolv.conf": "nameserver 127.0.0.53\n", "hosts": "127.0.0.1 localhost\n",
                       "nsswitch.conf": "hosts: files dns\n"}.items():
        (folder / name).write_text(text)
        run("mount", "--bind", folder / name, f"/etc/{name}")
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=stand-in",
        "-addext", "subjectAltName=DNS:*.public.test,DNS:*.beyond.test",
        "-keyout", folder / "key.pem", "-out", folder / "site/cert.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "site/cert.pem", folder / "key.pem")

    resolver = socket.socket(type=socket.SOCK_DGRAM)
    resolver.bind(("127.0.0.53", 53))
    threading.Thread(target=resolve, args=[resolver], daemon=True).start()
    for port, handler in {80: Web, 443: Web, 8080: Web, 8081: Web, PROXY_PORT: Proxy}.items():
        server = Server(("0.0.0.0", port), handler)
        if port == 443:
            server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
    abstract = socket.socket(socket.AF_UNIX)
    abstract.bind("\0stand-in")
    abstract.listen()
    print("ready", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
