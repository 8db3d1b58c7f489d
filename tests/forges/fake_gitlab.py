"""GitLab's merge request API, with its documented refusals."""

from fake_server import FakeForge, Reply

REQUESTS = "/projects/team%2Fmodel/merge_requests"


class FakeGitLab(FakeForge):
    kind = "gitlab"
    api_path = "/api/v4"
    project_path = "/projects/team%2Fmodel"
    unseen_for = 0
    """For how many tries the API does not know a branch that was just pushed."""
    routes = (
        ("GET", "/user", "user"),
        ("GET", REQUESTS, "list_requests"),
        ("POST", REQUESTS, "create_request"),
        ("GET", rf"{REQUESTS}/(\d+)", "get_request"),
        ("PUT", rf"{REQUESTS}/(\d+)", "edit_request"),
        ("PUT", rf"{REQUESTS}/(\d+)/merge", "merge"),
        ("GET", rf"{REQUESTS}/(\d+)/diffs", "diffs"),
        ("GET", rf"{REQUESTS}/(\d+)/discussions", "list_discussions"),
        ("POST", rf"{REQUESTS}/(\d+)/discussions", "discuss"),
        ("GET", rf"{REQUESTS}/(\d+)/notes", "list_notes"),
        ("POST", rf"{REQUESTS}/(\d+)/notes", "add_note"),
        ("PUT", rf"{REQUESTS}/(\d+)/notes/(\d+)", "edit_note"),
    )

    @property
    def forbidden(self):
        return {"error": "insufficient_scope"}

    def user(self, call):
        return {"id": call.user}

    def list_requests(self, call):
        wanted = {k: v for k, v in call.query.items() if k.endswith("_branch") or v == "opened"}
        found = [pull for pull in reversed(self.pulls) if pull.items() >= wanted.items()]
        return [self.get_request(call, pull["iid"]) for pull in found]

    def create_request(self, call):
        self.unseen_for -= 1
        if self.unseen_for >= 0:
            raise Reply(400, {"message": {"source_branch": ["does not exist"]}})
        same = {"state": "opened", "source_branch": call.body["source_branch"]}
        if any(pull.items() >= same.items() for pull in self.pulls):
            raise Reply(409, {"message": ["Another open merge request already exists"]})
        number = len(self.pulls) + 1
        url = f"{self.origin}/team/model/-/merge_requests/{number}"
        projects = {"source_project_id": 1, "target_project_id": 1}
        self.pulls.append(call.body | projects | {"iid": number, "web_url": url, "state": "opened"})
        return self.get_request(call, number)

    def get_request(self, call, number):
        pull = self.numbered(number)
        head, base = self.tip(pull["source_branch"]), self.tip(pull["target_branch"])
        commits = {"base_sha": base, "start_sha": base, "head_sha": head}
        return {"sha": head, "diff_refs": commits} | pull

    def merge(self, call, number):
        pull = self.numbered(number)
        head = self.squash(pull["target_branch"], pull["source_branch"])
        pull |= {"state": "merged", "sha": head}
        return pull

    def edit_request(self, call, number):
        state = {"state": "closed"} if call.body.get("state_event") == "close" else {}
        self.numbered(number).update(call.body | state)
        return self.get_request(call, number)

    def diffs(self, call, number):
        if int(call.query.get("per_page", 20)) > 30:  # As GitLab 17.9 does.
            raise Reply(500, {"message": "500 Internal Server Error"})
        pull = self.numbered(number)
        patches = self.patches(pull["target_branch"], pull["source_branch"])
        return [
            {"old_path": name, "new_path": name, "diff": diff} for name, diff in patches.items()
        ]

    def list_discussions(self, call, number):
        return [{"notes": [note]} for note in self.comments + self.line_comments]

    def discuss(self, call, number):
        at, commits = call.body["position"], self.get_request(call, number)["diff_refs"]
        base, head, path = commits["base_sha"], commits["head_sha"], at["new_path"]
        old, new = (self.bare.git("show", f"{c}:{path}", check=False) for c in (base, head))
        old, text = old.splitlines(), new.splitlines()[at["new_line"] - 1]
        if not (
            at.items() >= (commits | {"position_type": "text", "old_path": path}).items()
            and self.hunk_of(base, head, path, at["new_line"])
            and at.get("old_line") == (old.index(text) + 1 if text in old else None)
        ):
            raise Reply(400, {"message": {"line_code": ["must be a valid line code"]}})
        self.line_comments.append({"body": call.body["body"], "path": path, "line": at["new_line"]})
        return {"id": "1"}

    def list_notes(self, call, number):
        return self.comments

    def add_note(self, call, number):
        self.comments.append(call.body | {"id": len(self.comments), "author": {"id": call.user}})
        return self.comments[-1]

    def edit_note(self, call, number, id):
        self.comments[id] |= call.body
        return self.comments[id]
