"""GitHub's pull request API, with its documented refusals."""

import re

from fake_server import FakeForge, Reply

REPO = "/repos/team/model"


def invalid(*errors):
    return Reply(422, {"message": "Validation Failed", "errors": errors})


class FakeGitHub(FakeForge):
    kind = "github"
    api_path = "/api/v3"
    project_path = REPO
    routes = (
        ("GET", "/user", "user"),
        ("GET", f"{REPO}/pulls", "list_pulls"),
        ("POST", f"{REPO}/pulls", "create_pull"),
        ("GET", rf"{REPO}/pulls/(\d+)", "get_pull"),
        ("PATCH", rf"{REPO}/pulls/(\d+)", "edit_pull"),
        ("PUT", rf"{REPO}/pulls/(\d+)/merge", "merge"),
        ("GET", rf"{REPO}/pulls/(\d+)/files", "files"),
        ("GET", rf"{REPO}/pulls/(\d+)/comments", "list_line_comments"),
        ("POST", rf"{REPO}/pulls/(\d+)/reviews", "review"),
        ("GET", rf"{REPO}/issues/(\d+)/comments", "list_comments"),
        ("POST", rf"{REPO}/issues/(\d+)/comments", "add_comment"),
        ("PATCH", rf"{REPO}/issues/comments/(\d+)", "edit_comment"),
    )

    @property
    def forbidden(self):
        return {"message": "Resource not accessible by integration"}

    def user(self, call):
        raise Reply(403, self.forbidden)

    def list_pulls(self, call):
        return [
            self.get_pull(call, pull["number"])
            for pull in reversed(self.pulls)
            if call.query["state"] in (pull["state"], "all")
            and call.query.get("head") in (None, f"team:{pull['head']['ref']}")
        ]

    def create_pull(self, call):
        head, base = call.body["head"], call.body["base"]
        if not self.tip(head):
            raise invalid({"resource": "PullRequest", "field": "head", "code": "invalid"})
        if not self.patches(base, head):
            raise invalid({"message": f"No commits between {base} and {head}"})
        for pull in self.pulls:
            if pull["state"] == "open" and pull["head"] == {"ref": head, "repo": {"id": 1}}:
                raise invalid({"message": f"A pull request already exists for team:{head}."})
        number = len(self.pulls) + 1
        self.pulls.append(
            {
                "number": number,
                "html_url": f"{self.origin}/team/model/pull/{number}",
                "state": "open",
                "body": self._text(call),
                "merged_at": None,
                "head": {"ref": head, "repo": {"id": 1}},
                "base": {"ref": base, "repo": {"id": 1}},
            }
        )
        return self.get_pull(call, number)

    def _text(self, call):
        if len(call.body.get("body", "")) > 65_536:
            raise invalid({"message": "body is too long (maximum is 65536 characters)"})
        return call.body.get("body")

    def get_pull(self, call, number):
        pull = self.numbered(number)
        return pull | {"head": {"sha": self.tip(pull["head"]["ref"])} | pull["head"]}

    def merge(self, call, number):
        pull = self.numbered(number)
        pull["head"]["sha"] = self.squash(*self._range(number))
        pull |= {"state": "closed", "merged_at": "2020-01-01T00:00:00Z"}
        return {"merged": True}

    def edit_pull(self, call, number):
        self._text(call)
        self.numbered(number).update(call.body)
        return self.get_pull(call, number)

    def _range(self, number):
        return (self.numbered(number)[side]["ref"] for side in ("base", "head"))

    def files(self, call, number):
        patches = self.patches(*self._range(number))
        return [{"filename": name, "patch": patch} for name, patch in patches.items()]

    def list_line_comments(self, call, number):
        return self.line_comments

    def review(self, call, number):
        for comment in call.body["comments"]:
            lines = comment["line"], comment.get("start_line", comment["line"])
            hunks = {self.hunk_of(*self._range(number), comment["path"], line) for line in lines}
            if None in hunks or len(hunks) > 1:
                raise invalid("Line could not be resolved")
        if call.body.get("event"):  # Without one the review stays pending, and unseen.
            self.line_comments += call.body["comments"]
        return {"id": 1}

    def can_apply(self, number, comment):
        """GitHub takes a suggestion across a deleted line, and then disables its button."""
        first, line = comment.get("start_line", comment["line"]), 0
        for row in self.patches(*self._range(number))[comment["path"]].splitlines():
            if header := re.match(r"@@ \S+ \+(\d+)", row):
                line = int(header[1])
            elif not row.startswith("-"):
                line += 1
            elif first < line <= comment["line"]:
                return False
        return True

    def list_comments(self, call, number):
        return self.comments

    def add_comment(self, call, number):
        user = {"id": call.user, "type": "Bot" if call.user == "bot" else "User"}
        self.comments.append({"id": len(self.comments), "body": self._text(call), "user": user})
        return self.comments[-1]

    def edit_comment(self, call, id):
        self.comments[id]["body"] = self._text(call)
        return self.comments[id]
