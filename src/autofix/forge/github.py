"""GitHub and GitHub Enterprise."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar
from urllib.parse import quote

from autofix.forge.base import Comment, Forge, Request, Suggestion
from autofix.forge.client import Json, Refused
from autofix.forge.diffs import FileDiff
from autofix.report.markdown import fenced


class GitHub(Forge):
    body_limit = 65_536
    permissions = "`contents: write` and `pull-requests: write`"
    _page_size: ClassVar[dict[str, int]] = {"per_page": 100}

    @property
    def _repo(self) -> str:
        return f"/repos/{quote(self.project)}"

    def _list(self, path: str, **query: str) -> Iterator[Json]:
        return self.client.pages(self._repo + path, **query, **self._page_size)

    def requests(self, branch: str, base: str, *, is_open: bool) -> Iterator[Request]:
        owner, state = self.project.partition("/")[0], "open" if is_open else "closed"
        for pull in self._list("/pulls", state=state, head=f"{owner}:{branch}"):
            head, target = pull["head"], pull["base"]
            is_local = (head.get("repo") or {}).get("id") == target["repo"]["id"]
            if is_local and self._branch_of(head) == branch and target["ref"] == base:
                yield _request(pull)

    def _branch_of(self, head: Json) -> str:
        return str(head["ref"])

    def request(self, number: int) -> Request:
        return _request(self.client.get(f"{self._repo}/pulls/{number}"))

    def post_request(self, branch: str, base: str, title: str, body: str) -> Request | None:
        made = self.client.create(
            f"{self._repo}/pulls",
            {"title": title, "head": branch, "base": base, "body": body},
            lambda: self.find_open(branch, base),
        )
        return _request(made) if made else None

    def update_request(self, number: int, body: str, *, close: bool = False) -> None:
        fields = {"body": body} | ({"state": "closed"} if close else {})
        self.client.update("PATCH", f"{self._repo}/pulls/{number}", fields)

    def diff(self, number: int) -> Iterator[FileDiff]:
        for file in self._list(f"/pulls/{number}/files"):
            yield FileDiff.parse(file["filename"], file["filename"], file.get("patch") or "")

    def comments(self, number: int) -> Iterator[Comment]:
        for comment in self._list(f"/issues/{number}/comments"):
            yield Comment(comment["id"], comment.get("body") or "", comment.get("user") or {})

    def _comments_path(self, number: int) -> str:
        return f"{self._repo}/issues/{number}/comments"

    def edit_comment(self, number: int, id: int, body: str) -> None:
        self.client.update("PATCH", f"{self._repo}/issues/comments/{id}", {"body": body})

    def line_comments(self, number: int) -> Iterator[str]:
        return (comment["body"] for comment in self._list(f"/pulls/{number}/comments"))

    def can_place(self, file: FileDiff, first: int, last: int) -> bool:
        # GitHub posts a suggestion across a deleted line, but then refuses to apply it.
        return file.shows(first, last) and not file.deletes_between(first, last)

    def suggest(self, request: Request, suggestions: Sequence[Suggestion]) -> list[Suggestion]:
        review = {
            "commit_id": request.head,
            "event": "COMMENT",
            "body": "autofix suggests these edits.",
            "comments": [self._line_comment(suggestion) for suggestion in suggestions],
        }
        path = f"{self._repo}/pulls/{request.number}/reviews"
        try:
            self.client.create(
                path, review, lambda: self.has_suggestion(request.number, suggestions[0])
            )
        except Refused as refusal:
            # One misplaced line costs the whole review, and the answer does not say which.
            if refusal.status == 422:
                return list(suggestions)
            raise
        return []

    def _line_comment(self, suggestion: Suggestion) -> Json:
        body = f"{suggestion.text}\n\n{fenced(suggestion.new, 'suggestion')}"
        end = {"path": suggestion.file.path, "body": body, "line": suggestion.last, "side": "RIGHT"}
        start = {"start_line": suggestion.first, "start_side": "RIGHT"}
        return end | start if suggestion.first < suggestion.last else end


def _request(pull: Json) -> Request:
    body, is_merged = pull.get("body") or "", bool(pull.get("merged_at"))
    return Request(pull["number"], pull["html_url"], body, is_merged, pull["head"]["sha"])
