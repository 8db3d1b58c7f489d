"""A loopback forge: real git over HTTP, and an API that a subclass supplies."""

import base64
import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from sandbox import Sandbox

TOKENS = {"bot": "bot-s3cret", "person": "person-s3cret", "reader": "reader-s3cret"}
PAGE = 2


@dataclass
class Call:
    method: str
    path: str
    query: dict
    body: object
    user: str | None


@dataclass
class Reply(Exception):
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    method: str
    suffix: str
    reply: Reply | None
    """None never answers."""
    after_working: bool
    times: int


class FakeForge:
    api_path: str
    routes: tuple

    def __init__(self, folder):
        self.bare = Sandbox(folder / "team" / "model.git")
        self.bare.git("init", "--bare", "-b", "main")
        self.calls, self.git_users, self.faults = [], [], []
        self.pulls, self.comments, self.line_comments = [], [], []
        self.stopping = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.api, self.git_url = self.origin + self.api_path, f"{self.origin}/team/model.git"
        self.tokens = TOKENS
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, method, suffix, reply, *, after_working=False, times=1):
        self.faults.append(Fault(method, suffix, reply, after_working, times))

    def answer(self, call):
        self.calls.append(call)
        for fault in self.faults:
            if fault.times and fault.method == call.method and call.path.endswith(fault.suffix):
                fault.times -= 1
                if fault.after_working:
                    self._route(call)
                return fault.reply
        return self._route(call)

    def _route(self, call):
        if not call.user:
            return Reply(401, {"message": "Bad credentials"})
        if call.user == "reader" and call.method != "GET":
            return Reply(403, self.forbidden)
        for method, pattern, name in self.routes:
            if call.method == method and (match := re.fullmatch(pattern, call.path)):
                try:
                    found = getattr(self, name)(call, *map(int, match.groups()))
                except Reply as refusal:
                    return refusal
                if isinstance(found, list):
                    return self._page(call, found)
                return Reply(201 if method == "POST" else 200, found)
        return Reply(404, {"message": "Not Found"})

    def _page(self, call, items):
        page, headers = int(call.query.get("page", 1)), {}
        if len(items) > page * PAGE:
            query = urlencode(call.query | {"page": page + 1})
            headers["Link"] = f'<{self.api}{call.path}?{query}>; rel="next"'
        return Reply(200, items[(page - 1) * PAGE : page * PAGE], headers)

    def numbered(self, number):
        if not 0 < number <= len(self.pulls):
            raise Reply(404, {"message": "Not Found"})
        return self.pulls[number - 1]

    def tip(self, branch):
        return self.bare.git("rev-parse", "-q", "--verify", branch, check=False).strip()

    def patches(self, base, head):
        names = self.bare.git("diff", "-z", "--name-only", f"{base}...{head}").split("\0")[:-1]
        diffs = (self.bare.git("diff", f"{base}...{head}", "--", name) for name in names)
        return {
            name: diff[diff.find("\n@@") + 1 :] for name, diff in zip(names, diffs, strict=True)
        }

    def squash(self, base, head):
        """Merges a branch as one new commit. Returns the branch's last commit."""
        tree = self.bare.git("rev-parse", f"{head}^{{tree}}").strip()
        commit = self.bare.git("commit-tree", tree, "-p", base, "-m", "Squashed").strip()
        self.bare.git("update-ref", f"refs/heads/{base}", commit)
        return self.tip(head)

    def hunk_of(self, base, head, path, line):
        patch = self.patches(base, head).get(path, "")
        for start, size in re.findall(r"^@@ \S+ \+(\d+),?(\d*)", patch, re.MULTILINE):
            if line in range(int(start), int(start) + int(size or 1)):
                return start
        return None


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        forge, url = self.server.forge, urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if url.path.startswith(f"{forge.api_path}/"):
            path, query = url.path.removeprefix(forge.api_path), dict(parse_qsl(url.query))
            body = json.loads(data) if data else None
            reply = forge.answer(Call(self.command, path, query, body, self.user()))
        elif ".git/" in url.path:
            reply = self.git(forge, url, data)
        else:
            reply = Reply(404, b"<html>")
        if reply is None:
            forge.stopping.wait(30)
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = handle_any

    def user(self):
        """Nobody, if two tokens are sent."""
        kind, _, secret = ",".join(self.headers.get_all("Authorization", [])).partition(" ")
        if kind == "Basic" and "," not in secret:
            secret = base64.b64decode(secret).decode().partition(":")[2]
        return next((name for name, token in TOKENS.items() if token == secret), None)

    def git(self, forge, url, data):
        forge.git_users.append(user := self.user())
        for fault in forge.faults:
            if fault.method == "git":
                return fault.reply
        if not user:
            return Reply(401, b"", {"WWW-Authenticate": "Basic"})
        if user == "reader" and "receive-pack" in self.path:
            return Reply(403, b"")
        env = {
            "GIT_PROJECT_ROOT": str(forge.bare.folder.parent.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH": os.environ["PATH"],
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "REMOTE_USER": user,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=data, env=env, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), body, headers)

    def log_message(self, *_):
        pass
