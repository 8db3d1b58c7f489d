"""Gitea, whose API follows GitHub's except where this says otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from autofix.forge.base import Request, Suggestion
from autofix.forge.client import Json
from autofix.forge.diffs import FileDiff, split_git_diff
from autofix.forge.github import GitHub
from autofix.report.markdown import fenced


class Gitea(GitHub):
    body_limit = 200_000
    permissions = "the scopes `write:repository` and `write:issue`, and write access"
    _page_size: ClassVar[dict[str, int]] = {"limit": 50}
    lagging_status = 404

    def _branch_of(self, head: Json) -> str:
        # Once the branch is deleted, `ref` names the request's own ref.
        return str(head.get("label") or head["ref"])

    def merged_head(self, request: Request) -> str:
        # Older releases report the branch's last commit even after the merge. The ref stays.
        wanted = self.head_ref.format(request.number)
        refs = self._list(f"/git/refs/pull/{request.number}/")
        return next((ref["object"]["sha"] for ref in refs if ref["ref"] == wanted), "")

    def can_place(self, file: FileDiff, first: int, last: int) -> bool:
        return file.shows(first, last)

    def diff(self, number: int) -> Iterator[FileDiff]:
        return split_git_diff(self.client.get_bytes(f"{self._repo}/pulls/{number}.diff"))

    def line_comments(self, number: int) -> Iterator[str]:
        for review in self._list(f"/pulls/{number}/reviews"):
            if review.get("comments_count"):
                comments = self._list(f"/pulls/{number}/reviews/{review['id']}/comments")
                yield from (comment["body"] for comment in comments)

    def _line_comment(self, suggestion: Suggestion) -> Json:
        first, last = suggestion.first, suggestion.last
        lines = f"lines {first} to {last}" if first < last else "this line"
        body = f"{suggestion.text}\n\nReplace {lines} with:\n{fenced(suggestion.new, 'suggestion')}"
        return {"path": suggestion.file.path, "body": body, "new_position": last}
