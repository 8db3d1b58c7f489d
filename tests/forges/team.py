"""A project on a forge: the checkout that the bot runs in, and a person who uses the API."""

import base64
import itertools

import httpx

from real_gitea import wait_for


class Team:
    def __init__(self, forge, box, monkeypatch):
        self.forge, self.box, self._monkeypatch = forge, box, monkeypatch
        self._is_gitlab = forge.kind == "gitlab"
        self._pulls = "/merge_requests" if self._is_gitlab else "/pulls"
        secret = base64.b64encode(f"person:{forge.tokens['person']}".encode()).decode()
        self.header = f"Authorization: Basic {secret}"
        box.commit({}).git("remote", "add", "origin", forge.git_url)

    def git(self, *arguments):
        return self.box.git("-c", f"http.extraHeader={self.header}", *arguments)

    def push(self, files):
        self.box.commit(files)
        self.git("push", "origin", "HEAD")
        return self

    def fresh_checkout(self, name):
        """As in CI: shallow, and without the bot's local branch."""
        self.git("clone", "--depth=1", "--branch=main", self.forge.git_url, f"../{name}")
        return type(self.box)(self.box.folder.parent / name)

    def tip(self, branch="autofix/main"):
        return self.git("ls-remote", "origin", f"refs/heads/{branch}").partition("\t")[0]

    def bot(self, *arguments, status=None, user="bot", where=None):
        token = self.forge.tokens[user]
        self._monkeypatch.setenv("AUTOFIX_TOKEN", token)
        output = (where or self.box).autofix("pr", *arguments, status=status).output
        assert token not in output + self.box.read(".git/config")
        return output

    def call(self, method, path, body=None, **query):
        url = self.forge.api + self.forge.project_path + path
        headers = {"Authorization": f"Bearer {self.forge.tokens['person']}"}
        return httpx.request(method, url, json=body, params=query, headers=headers, timeout=60)

    def _all(self, path, **query):
        for page in itertools.count(1):
            response = self.call("GET", path, page=page, **query).raise_for_status()
            yield from response.json()
            if "next" not in response.links:
                return

    def requests(self):
        """Whether each is open, and its body, oldest first."""
        found = sorted(
            self._all(self._pulls, state="all"), key=lambda r: r.get("iid") or r["number"]
        )
        return [
            (r["state"].startswith("open"), r.get("body") or r.get("description")) for r in found
        ]

    def propose(self, branch, files):
        self.box.git("switch", "-C", branch)
        self.push(files)
        head, base = ("source_branch", "target_branch") if self._is_gitlab else ("head", "base")
        fields = {"title": "Mine", head: branch, base: "main"}
        wait_for(lambda: self.call("POST", self._pulls, fields).is_success)

    def wait_for_head(self, number):
        def head():
            found = self.call("GET", f"{self._pulls}/{number}").json()
            return found.get("sha") or found["head"]["sha"]

        wait_for(lambda: head() == self.box.oid("HEAD"))

    def close(self, number):
        how = (
            ("PUT", {"state_event": "close"}) if self._is_gitlab else ("PATCH", {"state": "closed"})
        )
        self.call(how[0], f"{self._pulls}/{number}", how[1]).raise_for_status()

    def squash(self, number):
        """Merges a request, and keeps its branch."""
        method, how = ("POST", {"Do": "squash"}) if self.forge.kind == "gitea" else ("PUT", {})
        wait_for(lambda: self.call(method, f"{self._pulls}/{number}/merge", how).is_success)

    def _comments_path(self, number):
        return (
            f"/merge_requests/{number}/notes" if self._is_gitlab else f"/issues/{number}/comments"
        )

    def comment(self, number, body):
        self.call("POST", self._comments_path(number), {"body": body}).raise_for_status()

    def comments(self, number):
        return [comment["body"] for comment in self._all(self._comments_path(number))]

    def suggestions(self, number):
        """The path, last line and body of each."""
        if self.forge.kind != "gitea":
            return sorted((c["path"], c["line"], c["body"]) for c in self.forge.line_comments)
        return sorted(
            (comment["path"], comment["position"], comment["body"])
            for review in self._all(f"/pulls/{number}/reviews")
            for comment in self._all(f"/pulls/{number}/reviews/{review['id']}/comments")
        )
