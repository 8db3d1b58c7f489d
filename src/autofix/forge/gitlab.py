"""GitLab, on gitlab.com or self-managed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from urllib.parse import quote

from autofix.forge.base import Comment, Forge, Request, Suggestion
from autofix.forge.client import Json, Refused, after_a_push
from autofix.forge.diffs import FileDiff
from autofix.report.markdown import fenced


class GitLab(Forge):
    noun = "merge request"
    body_limit = 1_000_000
    git_user = "oauth2"
    permissions = "the scope `api` and the Developer role; CI_JOB_TOKEN is not enough"
    head_ref = "refs/merge-requests/{}/head"

    @property
    def _requests(self) -> str:
        return f"/projects/{quote(self.project, safe='')}/merge_requests"

    def _list(self, path: str, **query: str) -> Iterator[Json]:
        return self.client.pages(self._requests + path, **query, per_page=100)

    def requests(self, branch: str, base: str, *, is_open: bool) -> Iterator[Request]:
        state = "opened" if is_open else "all"
        for found in self._list("", state=state, source_branch=branch, target_branch=base):
            is_local = found["source_project_id"] == found["target_project_id"]
            if is_local and (found["state"] == "opened") == is_open:
                yield _request(found)

    def request(self, number: int) -> Request:
        return _request(self.client.get(f"{self._requests}/{number}"))

    def post_request(self, branch: str, base: str, title: str, body: str) -> Request | None:
        fields = {"title": title, "source_branch": branch, "target_branch": base}
        post = partial(
            self.client.create,
            self._requests,
            fields | {"description": body},
            lambda: self.find_open(branch, base),
        )
        # Since GitLab 19 the API may learn of a branch half a minute after its push.
        made = after_a_push(post, "source_branch does not exist")
        return _request(made) if made else None

    def update_request(self, number: int, body: str, *, close: bool = False) -> None:
        fields = {"description": body} | ({"state_event": "close"} if close else {})
        self.client.update("PUT", f"{self._requests}/{number}", fields)

    def diff(self, number: int) -> Iterator[FileDiff]:
        # Some releases answer 500 to a larger page.
        for file in self.client.pages(f"{self._requests}/{number}/diffs", per_page=30):
            yield FileDiff.parse(file["new_path"], file["old_path"], file.get("diff") or "")

    def comments(self, number: int) -> Iterator[Comment]:
        for note in self._list(f"/{number}/notes"):
            yield Comment(note["id"], note.get("body") or "", note.get("author") or {})

    def _comments_path(self, number: int) -> str:
        return f"{self._requests}/{number}/notes"

    def edit_comment(self, number: int, id: int, body: str) -> None:
        self.client.update("PUT", f"{self._comments_path(number)}/{id}", {"body": body})

    def line_comments(self, number: int) -> Iterator[str]:
        for discussion in self._list(f"/{number}/discussions"):
            yield from (note["body"] for note in discussion["notes"])

    def suggest(self, request: Request, suggestions: Sequence[Suggestion]) -> list[Suggestion]:
        path = f"{self._requests}/{request.number}"
        # GitLab fills these in a moment after a push.
        commits = self.client.get(path).get("diff_refs") or {}
        if commits.get("head_sha") != request.head:
            return list(suggestions)
        refused = []
        for suggestion in suggestions:
            exists = partial(self.has_suggestion, request.number, suggestion)
            try:
                self.client.create(f"{path}/discussions", _discussion(suggestion, commits), exists)
            except Refused as refusal:
                if refusal.status != 400:
                    raise
                refused.append(suggestion)
        return refused


def _discussion(suggestion: Suggestion, commits: Json) -> Json:
    file, last = suggestion.file, suggestion.last
    position = {key: commits[key] for key in ("base_sha", "start_sha", "head_sha")}
    position |= {"position_type": "text", "old_path": file.old_path, "new_path": file.path}
    position["new_line"] = last
    if old_line := file.old_line(last):  # An unchanged line is named on both sides.
        position["old_line"] = old_line
    block = fenced(suggestion.new, f"suggestion:-{last - suggestion.first}+0")
    return {"body": f"{suggestion.text}\n\n{block}", "position": position}


def _request(found: Json) -> Request:
    body, is_merged = found.get("description") or "", found["state"] == "merged"
    return Request(found["iid"], found["web_url"], body, is_merged, found.get("sha") or "")
