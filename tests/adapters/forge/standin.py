"""Loopback stand-ins for GitLab and GitHub: real git over HTTP, and the parts of each API that
rfsm uses, with the paths, fields, paging and errors that their documentation gives."""
import base64
import json
import re
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

PROJECT = "team/app"
TOKEN = "not-a-known-" + "shape-0123456789"
PAGE = 2  # the longest page that they send, so that short lists have several
DROP = object()
LOGINS = ["Basic " + base64.b64encode(f"{user}:{TOKEN}".encode()).decode()
          for user in ("oauth2", "x-access-token")]
# A keyword, then one reference or a list of them; in the raw text, as GitLab reads it.
CLOSING = re.compile(r"\b(?:clos|fix|resolv|implement)(?:e?|e?[sd]|ing):? +"
                     r"((?:(?:issues? +)?(?:[\w/]*#\d+|http\S+/issues/\d+)[, ]*(?:and +)?)+)", re.I)


class Handler(BaseHTTPRequestHandler):
    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def serve(self):
        url = urlsplit(self.path)
        self.route, self.query = url.path, dict(parse_qsl(url.query))
        self.body = self.read_body()
        self.server.owner.seen.append(self)
        reply = self.server.owner.answer(self)
        if reply is DROP:
            return
        status, body, headers = (*reply, {})[:3]
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        try:
            self.wfile.write(body)
        except ConnectionError:  # rfsm stops reading at its limit
            pass

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass


class Server:
    """Answers with `answer(request)`, and keeps each request in `seen`."""

    def __init__(self, certificate=None):
        self.seen = []
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.owner = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.http.socket = context.wrap_socket(self.http.socket, server_side=True)
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, request):
        return 200, b"kept elsewhere\n"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()


class StandIn(Server):
    """Hosts PROJECT, and is the world's `origin` and its policy's forge `home`."""

    def __init__(self, world, certificate=None):
        super().__init__(certificate)
        self.world = world
        self.bare = world.root / "hosted" / f"{PROJECT}.git"
        self.requests, self.pipelines, self.comments, self.faults = [], [], [], []
        self.logs, self.files, self.issue, self.large = {}, {}, {}, {}
        self.closed_issues = set()
        self.on_push = None
        world.git("init", "-q", "--bare", "-b", "trunk", self.bare)
        world.git("config", "http.receivepack", "true", cwd=self.bare)
        world.git("push", "-q", self.bare, "trunk")
        world.git("config", "remote.origin.url", f"{self.url}/{PROJECT}.git")
        world.git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
        world.env["FORGE_TOKEN"] = TOKEN
        self.settings = {"kind": self.kind, "url": self.url, "token_env": "FORGE_TOKEN"}
        self.configure()

    def configure(self, **keys):
        self.settings = {k: v for k, v in {**self.settings, **keys}.items() if v is not None}
        self.world.policy(forges={"home": self.settings})

    def branches(self):
        """Those that rfsm pushed, with their commits."""
        lines = self.world.git("for-each-ref", "--format=%(refname:short) %(objectname)",
                               "refs/heads/rfsm", cwd=self.bare)
        return dict(line.split() for line in lines.splitlines())

    def fail_once(self, pattern, reply, after_acting=False):
        """The next request whose "METHOD path" matches gets `reply`."""
        self.faults.append((pattern, reply, after_acting))

    def answer(self, request):
        for fault in self.faults:
            if re.search(fault[0], f"{request.command} {request.route}"):
                self.faults.remove(fault)
                if fault[2]:
                    self.answer(request)
                return fault[1]
        if len(request.headers.get_all("Authorization", [])) > 1:
            return 400, b"400 Bad Request"  # from the nginx in front
        if re.match(f"/{PROJECT}.git/(info/|gitlab-)lfs/", request.route):
            return self.serve_lfs(request)
        if request.route.startswith(f"/{PROJECT}.git/"):
            return self.serve_git(request)
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": self.unauthorized}
        for pattern, act in self.routes().items():
            line = f"{request.command} {request.route.removeprefix(self.api)}"
            if match := re.fullmatch(pattern.replace("@", self.project), line):
                reply = act(request, *map(unquote, match.groups()))
                return reply if isinstance(reply, tuple) else (200, reply)
        return 404, {"message": self.not_found}

    def serve_git(self, request):
        env = {**self.world.env, "GIT_PROJECT_ROOT": str(self.world.root / "hosted"),
               "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": request.route,
               "QUERY_STRING": urlencode(request.query), "REQUEST_METHOD": request.command,
               "CONTENT_TYPE": request.headers.get("Content-Type", ""),
               "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", "")}
        done = subprocess.run(["git", "http-backend"], env=env, input=request.body,
                              capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        if self.on_push and request.route.endswith("/git-receive-pack"):
            self.on_push(*self.branches().values())
        return 200, body, dict(line.split(": ", 1) for line in head.decode().splitlines())

    def serve_lfs(self, request):
        """As GitLab: each file's address is below the repository's, and has a login of its own."""
        own = "Basic " + base64.b64encode(b"dev:for-this-transfer").decode()
        transfer = re.search("/gitlab-lfs/objects/([0-9a-f]+)", request.route)
        if request.headers["Authorization"] not in ([own] if transfer else LOGINS):
            return 401, {"message": self.unauthorized}
        if transfer and request.command == "PUT":
            self.large[transfer[1]] = request.body
            return 200, b""
        if transfer:
            return 200, self.large[transfer[1]]
        kind = {"Content-Type": "application/vnd.git-lfs+json"}
        if not request.route.endswith("/objects/batch"):
            return 200, {"ours": [], "theirs": []}, kind
        asked = json.loads(request.body)
        for item in asked["objects"]:
            item["actions"] = {asked["operation"]: {
                "href": f"{self.url}/{PROJECT}.git/gitlab-lfs/objects/{item['oid']}/{item['size']}",
                "header": {"Authorization": own, "Transfer-Encoding": "chunked"}}}
        return 200, {"objects": asked["objects"]}, kind

    def squash(self, number, branch, target, *texts):
        """What a merge does besides changing the request. Gives the head that was merged."""
        head = self.head(branch)

        def git(*args):
            return self.world.git(*args, cwd=self.bare)

        for listed in CLOSING.findall("\n".join([*texts, git("log", f"{target}..{head}")])):
            for project, issue in re.findall(r"(\w+/\w+)?(?:#|(?:/-)?/issues/)(\d+)", listed):
                self.closed_issues.add(f"{project or PROJECT}#{issue}")
        tree = git("merge-tree", "--write-tree", target, head)
        git("branch", "-f", target, git("commit-tree", tree, "-p", target, "-m", texts[0]))
        git("update-ref", f"refs/requests/{number}/head", head)
        git("branch", "-D", branch)
        return head

    def paged(self, request, items, key=None, filters=()):
        items = [item for item in items
                 if all(request.query.get(name, item[name]) == item[name] for name in filters)]
        page = int(request.query.get("page", 1))
        size = min(int(request.query.get("per_page", PAGE)), PAGE)
        links = {"first": 1, **({"next": page + 1} if page * size < len(items) else {})}
        link = ", ".join(
            f'<{self.url}{request.route}?{urlencode({**request.query, "page": to})}>; rel="{name}"'
            for name, to in links.items())
        part = items[(page - 1) * size:page * size]
        return 200, {"total_count": len(items), key: part} if key else part, {"Link": link}

    def file(self, path, /, **fields):
        if path not in self.files:
            return 404, {"message": self.not_found}
        content = base64.encodebytes(self.files[path]).decode()
        return {"encoding": "base64", "content": content, "size": len(self.files[path]), **fields}

    def number_jobs(self, jobs):
        """Gives each job an id, and files its `log` under that."""
        for job in jobs:
            job["id"] = len(self.logs) + 1
            self.logs[job["id"]] = job.pop("log", b"")
        return list(jobs)

    def post(self, request, place):
        self.comments.append({"id": len(self.comments) + 1, "place": place, self.author: {"id": 1},
                              **json.loads(request.body)})
        return 201, self.comments[-1]

    def rewrite(self, request, number):
        self.comments[int(number) - 1].update(json.loads(request.body))
        return self.comments[int(number) - 1]

    def head(self, branch):
        return self.world.git("rev-parse", branch, cwd=self.bare)

    def edit(self, request, number):
        self.requests[int(number) - 1].update(json.loads(request.body))
        return self.requests[int(number) - 1]


class GitLab(StandIn):
    kind, api, project = "gitlab", "/api/v4", "/projects/team%2Fapp"
    unauthorized, not_found = "401 Unauthorized", "404 Not Found"
    author = "author"

    def routes(self):
        projects = [{"id": n, "path_with_namespace": name, "default_branch": "trunk"}
                    for n, name in enumerate([PROJECT, "other/secret", "team/lib"], 1)]
        return {
            "GET /user": lambda r: {"id": 1, "username": "dev", "email": "dev@example.invalid"},
            "GET /projects": lambda r: self.paged(r, projects),
            "GET @": lambda r: projects[0],
            "GET @/repository/commits/([^/]+)":
                lambda r, ref: {"id": "c" * 40, "parent_ids": self.parents.get(ref, [])},
            "GET @/repository/branches/([^/]+)":
                lambda r, name: {"commit": {"id": self.head(name)}},
            "GET @/repository/tree":
                lambda r: self.paged(r, [{"path": path, "type": "blob"} for path in self.files]),
            "GET @/repository/files/([^/]+)": lambda r, path:
                self.file(path, file_path=path) if "ref" in r.query
                else (400, {"error": "ref is missing, ref is empty"}),
            "GET @/search": lambda r: self.paged(r, [{"path": "a.c", "data": r.query["search"]}]),
            r"GET @/issues/\d+": lambda r: {"title": self.issue["title"],
                                            "description": self.issue["text"]},
            "GET @/merge_requests":
                lambda r: self.paged(r, map(self.now, self.requests), filters=["source_branch"]),
            "POST @/merge_requests": self.open,
            r"PUT @/merge_requests/(\d+)": self.edit,
            r"GET @/merge_requests/(\d+)": self.read,
            r"PUT @/merge_requests/(\d+)/merge": self.merge,
            r"GET @/\w+/\d+/notes": lambda r: self.paged(r, self.comments[::-1]),
            r"POST @/(\w+/\d+)/notes": self.post,
            r"PUT @/\w+/\d+/notes/(\d+)": self.rewrite,
            r"GET @/merge_requests/\d+/diffs": lambda r: self.paged(
                r, [{"new_path": path, "diff": text.decode(errors="replace")}
                    for path, text in self.files.items()]),
            r"GET @/merge_requests/\d+/discussions":
                lambda r: self.paged(r, [{"notes": [note]} for note in self.comments]),
            "GET @/pipelines": lambda r: self.paged(
                r, [p for p in self.pipelines[::-1] if p["source"] == "push"],
                filters=["sha", "ref", "status"]),
            r"GET @/pipelines/(\d+)/bridges":
                lambda r, n: self.paged(r, self.listed(n, triggers=True)),
            r"GET @/pipelines/(\d+)/jobs":
                lambda r, n: self.paged(r, self.listed(n, triggers=False)),
            r"GET @/jobs/(\d+)/trace": lambda r, n: self.logs[int(n)],
        }

    parents = {}

    def listed(self, pipeline, triggers):
        return [job for job in self.pipelines[int(pipeline) - 1]["jobs"]
                if ("downstream_pipeline" in job) == triggers]

    def now(self, found):
        return found if "sha" in found else {**found, "sha": self.head(found["source_branch"])}

    def read(self, request, number):
        if not self.requests:
            return {"iid": int(number), "title": "A request"}
        return self.now(self.requests[int(number) - 1])

    def accept(self, number, **fields):
        found = self.requests[number - 1]
        found.update(state="merged", **fields, sha=self.squash(
            number, found["source_branch"], found["target_branch"], found["title"],
            found["description"]))

    def merge(self, request, number):
        asked = json.loads(request.body)
        if asked["sha"] != self.read(request, number)["sha"]:
            return 409, {"message": "SHA does not match HEAD of source branch"}
        self.accept(int(number), asked=asked)
        return self.read(request, number)

    def open(self, request):
        asked = json.loads(request.body)
        if any(r["source_branch"] == asked["source_branch"] and r["state"] == "opened"
               and r["source_project_id"] == 1 for r in self.requests):
            return 409, {"message": ["Another open merge request already exists"]}
        iid = len(self.requests) + 1
        self.requests.append({**asked, "iid": iid, "state": "opened", "source_project_id": 1,
                              "target_project_id": 1,
                              "web_url": f"{self.url}/{PROJECT}/-/merge_requests/{iid}"})
        return 201, self.requests[-1]

    def pipeline(self, sha, status, *jobs, ref="branch", source="push", project=1):
        """A job with a `downstream_pipeline` is a trigger."""
        self.pipelines.append({"id": len(self.pipelines) + 1, "project_id": project, "sha": sha,
                               "ref": ref, "status": status, "source": source,
                               "jobs": self.number_jobs(jobs)})
        return {key: value for key, value in self.pipelines[-1].items() if key != "jobs"}


class GitHub(StandIn):
    """As GitHub Enterprise Server, whose API is under its own address."""
    kind, api, project = "github", "/api/v3", "/repos/team/app"
    unauthorized, not_found = "Bad credentials", "Not Found"
    author = "user"
    checks = statuses = reviews = remarks = ()
    fine_grained = False  # the kind of token, on a private project
    store = None  # the server that logs are redirected to

    def routes(self):
        found = [{"path": "a.c", "repository": {"full_name": name}}
                 for name in [PROJECT, "other/secret"]]
        return {
            "GET /user": lambda r: {"id": 1, "login": "dev"},
            "GET /search/code": lambda r: self.paged(r, found, "items"),
            "GET @/contents/(.+)": lambda r, path: self.file(path, path=path),
            "GET @/git/trees/[^/]+": lambda r: {
                "truncated": False, "tree": [{"path": p, "type": "blob"} for p in self.files]},
            r"GET @/issues/\d+": lambda r: {"title": self.issue["title"],
                                            "body": self.issue["text"]},
            "GET @/pulls": lambda r: self.paged(
                r, [self.now(p) for p in self.requests if p["head"]["label"] == r.query["head"]]),
            "GET @/branches/(.+)": lambda r, name: {"commit": {"sha": self.head(name)}},
            "POST @/pulls": self.open,
            r"PATCH @/pulls/(\d+)": self.edit,
            r"GET @/issues/\d+/comments": lambda r: self.paged(r, self.comments),
            r"POST @/(issues/\d+)/comments": self.post,
            r"PATCH @/issues/comments/(\d+)": self.rewrite,
            r"GET @/pulls/(\d+)": self.read,
            r"PUT @/pulls/(\d+)/merge": self.merge,
            r"GET @/pulls/\d+/reviews": lambda r: self.paged(r, self.reviews),
            r"GET @/pulls/\d+/comments": lambda r: self.paged(r, self.remarks),
            "GET @/actions/runs":
                lambda r: self.paged(r, self.pipelines[::-1], "workflow_runs", ["head_sha"]),
            r"GET @/actions/runs/(\d+)/jobs":
                lambda r, n: self.paged(r, self.pipelines[int(n) - 1]["jobs"], "jobs"),
            r"GET @/actions/jobs/(\d+)/logs":
                lambda r, n: (302, b"", {"Location": f"{self.store.url}/log?sig={n}"}),
            r"GET @/commits/\w+/check-runs": lambda r:
                (403, {"message": "Resource not accessible by personal access token"})
                if self.fine_grained else self.paged(r, self.checks, "check_runs"),
            r"GET @/commits/\w+/status": lambda r: self.paged(r, self.statuses, "statuses"),
        }

    def now(self, found):
        head = found["head"]
        return {**found, "head": {**head, "sha": head.get("sha") or self.head(head["ref"])}}

    def read(self, request, number):
        green = all(check["conclusion"] == "success" for check in self.checks)
        return {"mergeable_state": "clean" if green else "unstable",
                **self.now(self.requests[int(number) - 1])}

    def accept(self, number, **fields):
        found = self.requests[number - 1]
        found["head"]["sha"] = self.squash(number, found["head"]["ref"], found["base"]["ref"],
                                           found["title"], found["body"])
        found.update(state="closed", merged_at="2030-01-01", **fields)

    def merge(self, request, number):
        asked = json.loads(request.body)
        if asked["sha"] != self.read(request, number)["head"]["sha"]:
            return 409, {"message": "Head branch was modified."}
        self.accept(int(number), asked=asked)
        return {"merged": True}

    def open(self, request):
        asked = json.loads(request.body)
        if any(p["head"]["ref"] == asked["head"] and p["state"] == "open" for p in self.requests):
            return 422, {"message": "Validation Failed",
                         "errors": [{"message": "A pull request already exists"}]}
        number = len(self.requests) + 1
        self.requests.append({
            **asked, "number": number, "state": "open", "merged_at": None,
            "html_url": f"{self.url}/{PROJECT}/pull/{number}",
            "head": {"ref": asked["head"], "label": f"team:{asked['head']}", "repo": {"id": 1}},
            "base": {"ref": asked["base"], "repo": {"id": 1}}})
        return 201, self.requests[-1]

    def pipeline(self, sha, conclusion, *jobs, workflow=1):
        """`conclusion` is None while it runs."""
        self.pipelines.append({
            "id": len(self.pipelines) + 1, "name": "build", "head_sha": sha, "event": "push",
            "workflow_id": workflow, "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "jobs": self.number_jobs([{"status": "completed", **job} for job in jobs])})
