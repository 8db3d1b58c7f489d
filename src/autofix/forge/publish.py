"""Keeps one request in step with the base branch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from autofix.engine.changeset import ChangeSet
from autofix.errors import AutofixError
from autofix.forge import bodies
from autofix.forge.base import Forge, Request
from autofix.vcs.branch import PREFIX, Branch, may_replace
from autofix.vcs.commits import built_on, holds
from autofix.vcs.remote import Remote


@dataclass(frozen=True)
class Outcome:
    news: str
    is_delivered: bool = True
    """False when the fixes could not be put before the repository's people."""


@dataclass(frozen=True)
class Publisher:
    """Paths in the change set must start at the top of the repository."""

    forge: Forge
    remote: Remote
    base: str
    name: str
    show_push: Callable[[Branch], None] | None = None

    def publish(self, changes: ChangeSet, branch: Branch | None) -> Outcome:
        repository, noun = self.remote.repository, self.forge.noun
        request = self.forge.find_open(self.name, self.base)
        if not branch and not request:
            return Outcome(f"There is nothing to propose, and no {noun} is open.")
        tips = self.remote.tips(self.base, self.name)
        self._check_base(tips.get(self.base))
        tip = tips.get(self.name)
        if tip and not (may_replace(repository, self.name, tip) or self._was_merged(tip)):
            news = (
                f"The branch {self.name} on {self.remote.name} has a commit that autofix did not "
                f"make ({tip[:12]}), so it was not overwritten. Merge or delete it to resume."
            )
            return Outcome(news, is_delivered=False)
        is_behind = tips[self.base] != repository.head()
        if request and tip and is_behind and self._is_newer(tip):
            return Outcome(f"The {noun} is from a newer base than this checkout: {request.url}")
        if not branch:
            assert request
            return self._close(request, changes, tip)
        if not request and (earlier := self._settled_before(changes, is_behind)):
            fate = "merged" if earlier.is_merged else "closed by a person"
            return Outcome(f"The same change was {fate}, and is not reopened: {earlier.url}")
        is_current = tip is not None and holds(repository, tip, branch.base, branch.drafts)
        if not is_current:
            self._push(branch, tip)
        body = bodies.request_body(changes, self.forge.body_limit)
        if not request:
            opened = self.forge.open_request(self.name, self.base, bodies.TITLE, body)
            return self._did("open", f"a {noun}: {opened.url}" if opened else f"a {noun}.")
        # A person who opened the request for this branch keeps their own description.
        if request.body.startswith(bodies.REQUEST) and not bodies.same(request.body, body):
            self.forge.update_request(request.number, body)
        elif is_current:
            return Outcome(f"The {noun} is up to date: {request.url}")
        return self._did("update", f"the {noun}: {request.url}")

    def _check_base(self, tip: str | None) -> None:
        where = f"{self.base} on {self.remote.name}"
        if not tip:
            raise AutofixError(f"there is no branch {where}; push it, or pass --base")
        if not self.remote.repository.is_ancestor("HEAD", tip):
            raise AutofixError(
                f"HEAD has commits that are not in {where}, and the {self.forge.noun} would "
                "publish them; push them first, or check out the base"
            )

    def _was_merged(self, tip: str) -> bool:
        """Asks the forge, as git cannot tell in a shallow clone, nor after a squash or a rebase."""
        return any(
            closed.is_merged
            and (self.name.startswith(PREFIX) or closed.body.startswith(bodies.REQUEST))
            and self.forge.merged_head(closed) == tip
            for closed in self.forge.requests(self.name, self.base, is_open=False)
        )

    def _is_newer(self, tip: str) -> bool:
        repository = self.remote.repository
        start = built_on(repository, tip, self.name)
        return start != repository.head() and repository.is_ancestor("HEAD", start)

    def _settled_before(self, changes: ChangeSet, is_behind: bool) -> Request | None:
        """Finds a closed request for this change. A merged one counts if the checkout is behind."""
        marker = bodies.request_marker(changes)
        for closed in self.forge.requests(self.name, self.base, is_open=False):
            if closed.body.startswith(marker) and (is_behind or not closed.is_merged):
                return closed
        return None

    def _push(self, branch: Branch, replacing: str | None) -> None:
        if self.show_push:
            self.show_push(branch)
        else:
            self.remote.push(branch.tip, self.name, replacing)

    def _close(self, request: Request, changes: ChangeSet, tip: str | None) -> Outcome:
        noun = self.forge.noun
        if not request.body.startswith(bodies.REQUEST):
            return Outcome(f"Nothing is left, but a person opened the {noun}: {request.url}")
        repository, mended = self.remote.repository, []
        if tip:
            mended = repository.files_changed(built_on(repository, tip, self.name), tip)
        if changes.held_back or not changes.unchecked_paths.isdisjoint(mended):
            news = f"The {noun} stays open, as files were skipped or held back: {request.url}"
            return Outcome(news, is_delivered=False)
        self.forge.update_request(request.number, bodies.CLOSED, close=True)
        return self._did("close", f"the {noun}, as nothing is left to fix: {request.url}")

    def _did(self, verb: str, what: str) -> Outcome:
        past = f"{verb.capitalize().removesuffix('e')}ed"
        return Outcome(f"Would {verb} {what}" if self.show_push else f"{past} {what}")
