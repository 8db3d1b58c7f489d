"""HTTP for the forges: pages, rate limits and bounded retries, on one origin only."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any, TypeVar

import httpx

from autofix.errors import AutofixError

Json = dict[str, Any]
DryRunHook = Callable[[str, str, Json], None]
"""Takes the method, URL and body of a write that a dry run does not send."""

TIMEOUT = httpx.Timeout(30, connect=10)
_ATTEMPTS = 4
_LONGEST_WAIT = 300
_MOST_PAGES = 400
_MOST_REDIRECTS = 3
_PAUSES_AFTER_A_PUSH = (1, 2, 4, 8, 15, 15, 15)
_T = TypeVar("_T")


class Refused(AutofixError):
    """The forge refused a request."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _TransientError(Exception):
    """A transient failure, which is worth a retry."""

    def __init__(
        self,
        what: str | Refused,
        *,
        wait: float | None = None,
        first_pause: float = 1,
        may_finish: bool = False,
    ) -> None:
        super().__init__(what)
        self.what = what
        self.wait = wait
        """How long the forge asks to wait."""
        self.first_pause = first_pause
        """Each further pause is twice as long."""
        self.may_finish = may_finish
        """The forge may still be working on the request."""


class Client:
    def __init__(
        self,
        api_url: str,
        token: str | None,
        permissions: str,
        lagging_status: int | None,
        dry_run: DryRunHook | None,
    ) -> None:
        self._lagging_status = lagging_status
        self._api = api_url
        self._token = token
        self._permissions = permissions
        self._dry_run = dry_run
        headers = {"User-Agent": "autofix", "Accept": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._http = httpx.Client(headers=headers, timeout=TIMEOUT)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str) -> Json:
        found: Json = self._json(self._send("GET", path), dict)
        return found

    def get_bytes(self, path: str) -> bytes:
        return self._send("GET", path).content

    def pages(self, path: str, **query: str | int) -> Iterator[Json]:
        params = httpx.QueryParams(query)
        for _ in range(_MOST_PAGES):
            response = self._send("GET", path, params=params)
            yield from self._json(response, list)
            # Only the link's query is taken, since its host is the forge's own claim.
            if link := response.links.get("next"):
                params = params.merge(httpx.URL(link["url"]).params)
            elif page := response.headers.get("x-next-page"):
                params = params.set("page", page)
            else:
                return
        raise AutofixError(f"{self._api}{path} has more than {_MOST_PAGES} pages")

    def update(self, method: str, path: str, body: Json) -> None:
        if self._dry_run:
            self._dry_run(method, self._api + path, body)
        else:
            self._send(method, path, body)

    def create(self, path: str, body: Json, exists: Callable[[], object]) -> Json | None:
        """Posts, and returns the answer if one came.

        A failure does not show that nothing was made, so `exists` is asked before each retry.
        """
        if self._dry_run:
            self._dry_run("POST", self._api + path, body)
            return None
        may_finish = False
        for attempt in range(_ATTEMPTS):
            try:
                if not may_finish:
                    made: Json = self._json(self._once("POST", path, body), dict)
                    return made
            except _TransientError as problem:
                failure, may_finish = problem, problem.may_finish
            self._pause(failure, attempt)
            if exists():
                return None
        raise self._gave_up(failure)

    def _send(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        params: httpx.QueryParams | None = None,
    ) -> httpx.Response:
        for attempt in range(_ATTEMPTS):
            try:
                return self._once(method, path, body, params)
            except _TransientError as problem:
                failure = problem
            if attempt < _ATTEMPTS - 1:
                self._pause(failure, attempt)
        raise self._gave_up(failure)

    def _once(
        self, method: str, path: str, body: Json | None, params: httpx.QueryParams | None = None
    ) -> httpx.Response:
        try:
            response = self._http.request(method, self._api + path, json=body, params=params)
            for _ in range(_MOST_REDIRECTS):
                if not (moved := response.next_request) or not _stays(response.request, moved):
                    break
                response = self._http.send(moved)
        except httpx.RequestError as problem:
            what = self._redacted(str(problem) or type(problem).__name__)
            raise _TransientError(what, may_finish=isinstance(problem, httpx.ReadTimeout)) from None
        if response.is_success:
            return response
        status, said = response.status_code, self._redacted(_said(response))
        if (wait := _rate_limit_wait(response)) is not None:
            raise _TransientError(f"rate limit reached: {said}", wait=wait)
        if status == 429 or (status == 403 and "rate limit" in said.lower()):
            raise _TransientError(f"rate limit reached: {said}", first_pause=60)
        if status >= 500:
            raise _TransientError(
                f"{status} {said}", wait=_retry_after(response), may_finish=status == 504
            )
        what = f"{method} {self._api}{path} was refused: {status} {said.rstrip('.')}"
        refusal = Refused(status, ". ".join(filter(None, [what, self._advice(status, said)])))
        raise _TransientError(refusal) if status == self._lagging_status else refusal

    def _pause(self, failure: _TransientError, attempt: int) -> None:
        seconds = max(failure.wait or 0, failure.first_pause * 2**attempt)
        if seconds > _LONGEST_WAIT:
            minutes = round(seconds / 60)
            raise AutofixError(f"{self._api}: {failure}. Run again in {minutes} minutes")
        sleep(seconds)

    def _gave_up(self, failure: _TransientError) -> AutofixError:
        if isinstance(failure.what, Refused):
            return failure.what
        return AutofixError(
            f"{self._api} kept failing: {str(failure).rstrip('.')}. "
            "Check that the forge is up and --api-url is right, then run again"
        )

    def _advice(self, status: int, said: str) -> str:
        if "not permitted to create or approve" in said:
            return (
                'Turn on "Allow GitHub Actions to create and approve pull requests" under '
                "Settings > Actions > General, or pass an App or personal token"
            )
        if 300 <= status < 400:
            return "The token follows no redirect to another host; pass the right --api-url"
        return {
            401: "The token is wrong or has expired; put a valid one in AUTOFIX_TOKEN",
            403: f"The token needs {self._permissions}",
            404: f"Check the remote, --api-url and the number; the token needs {self._permissions}",
        }.get(status, "")

    def _json(self, response: httpx.Response, kind: type) -> Any:
        with suppress(ValueError):
            if isinstance(found := response.json(), kind):
                return found
        raise AutofixError(f"{self._api} does not answer as a forge; check --forge and --api-url")

    def _redacted(self, text: str) -> str:
        return (text.replace(self._token, "***") if self._token else text)[:500]


def after_a_push(call: Callable[[], _T], lagging: str) -> _T:
    """Repeats a call for a minute, while it is refused in the words `lagging`."""
    for seconds in _PAUSES_AFTER_A_PUSH:
        try:
            return call()
        except Refused as refusal:
            if lagging not in str(refusal):
                raise
        sleep(seconds)
    return call()


def _stays(request: httpx.Request, moved: httpx.Request) -> bool:
    """Whether a redirect keeps the origin and the method, as that of a renamed project does."""
    here, there = ((r.method, r.url.scheme, r.url.netloc) for r in (request, moved))
    return here == there


def _said(response: httpx.Response) -> str:
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if not isinstance(answer, dict):
        return response.reason_phrase
    parts = (part for key in ("message", "error", "errors") for part in _flat(answer.get(key)))
    return ": ".join(parts) or response.reason_phrase


def _flat(value: object) -> Iterator[str]:
    """Yields the reasons in an error, which each forge and endpoint nests in its own way."""
    if isinstance(value, Mapping):
        by_field = [f"{field} {', '.join(_flat(said))}" for field, said in value.items()]
        yield from _flat(value.get("message") or by_field)
    elif isinstance(value, list):
        yield from (part for item in value for part in _flat(item))
    elif value:
        yield str(value)


def _rate_limit_wait(response: httpx.Response) -> float | None:
    if response.status_code not in (403, 429):
        return None
    if (wait := _retry_after(response)) is not None:
        return wait
    for prefix in ("x-ratelimit", "ratelimit"):
        reset = response.headers.get(f"{prefix}-reset", "")
        if response.headers.get(f"{prefix}-remaining") == "0" and reset.isdecimal():
            return int(reset) - time.time() + 1
    return None


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("retry-after", "")
    if value.isdecimal():
        return int(value)
    try:
        return float(parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
