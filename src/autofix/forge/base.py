"""What the bot needs from a forge."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from autofix.forge.client import Client, Json, Refused
from autofix.forge.diffs import FileDiff


@dataclass(frozen=True)
class Request:
    """A pull request, or GitLab's merge request."""

    number: int
    url: str
    body: str
    is_merged: bool
    head: str
    """The last commit."""


@dataclass(frozen=True)
class Comment:
    id: int
    body: str
    author: Json


@dataclass(frozen=True)
class Suggestion:
    file: FileDiff
    first: int
    last: int
    new: tuple[str, ...]
    marker: str
    text: str
    """Markdown that starts with `marker`."""


class Forge(ABC):
    noun: ClassVar[str] = "pull request"
    body_limit: ClassVar[int]
    git_user: ClassVar[str] = "x-access-token"
    permissions: ClassVar[str]
    head_ref: ClassVar[str] = "refs/pull/{}/head"
    lagging_status: ClassVar[int | None] = None
    """What the forge answers for a moment after a push that it has not digested yet."""

    def __init__(self, client: Client, project: str) -> None:
        self.client = client
        self.project = project

    @abstractmethod
    def requests(self, branch: str, base: str, *, is_open: bool) -> Iterator[Request]:
        """Yields the requests from this repository's branch, and not from a fork's."""

    @abstractmethod
    def request(self, number: int) -> Request: ...

    @abstractmethod
    def post_request(self, branch: str, base: str, title: str, body: str) -> Request | None: ...

    @abstractmethod
    def update_request(self, number: int, body: str, *, close: bool = False) -> None: ...

    @abstractmethod
    def diff(self, number: int) -> Iterator[FileDiff]: ...

    @abstractmethod
    def comments(self, number: int) -> Iterator[Comment]: ...

    @abstractmethod
    def _comments_path(self, number: int) -> str: ...

    @abstractmethod
    def edit_comment(self, number: int, id: int, body: str) -> None: ...

    @abstractmethod
    def line_comments(self, number: int) -> Iterator[str]: ...

    @abstractmethod
    def suggest(self, request: Request, suggestions: Sequence[Suggestion]) -> list[Suggestion]:
        """Returns those that the forge would not place."""

    def can_place(self, file: FileDiff, first: int, last: int) -> bool:
        """Whether a person could take a suggestion for these lines."""
        return file.shows(first, last)

    def merged_head(self, request: Request) -> str:
        """Returns the last commit that a request had when it was merged."""
        return request.head

    def find_open(self, branch: str, base: str) -> Request | None:
        return next(self.requests(branch, base, is_open=True), None)

    def open_request(self, branch: str, base: str, title: str, body: str) -> Request | None:
        """Opens a request, or finds the one that is open. Returns None in a dry run."""
        try:
            return self.post_request(branch, base, title, body) or self.find_open(branch, base)
        except Refused as refusal:
            # Another run, or our own earlier try, came first.
            if refusal.status in (409, 422) and (found := self.find_open(branch, base)):
                return found
            raise

    def own_comment(self, number: int, marker: str) -> Comment | None:
        marked = (comment for comment in self.comments(number) if comment.body.startswith(marker))
        return next((comment for comment in marked if self._is_me(comment.author)), None)

    def add_comment(self, number: int, body: str, marker: str) -> None:
        path = self._comments_path(number)
        self.client.create(path, {"body": body}, lambda: self.own_comment(number, marker))

    def has_suggestion(self, number: int, suggestion: Suggestion) -> bool:
        return any(body.startswith(suggestion.marker) for body in self.line_comments(number))

    def _is_me(self, author: Json) -> bool:
        if self._user_id is None:
            return bool(author.get("type", "Bot") == "Bot")
        return author.get("id") == self._user_id

    @cached_property
    def _user_id(self) -> object:
        """The tokens of CI jobs and Apps, and narrow ones, may not ask who they are."""
        try:
            return self.client.get("/user").get("id")
        except Refused:
            return None
