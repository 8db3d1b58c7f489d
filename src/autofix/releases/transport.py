"""Fetches a page or an archive as pip would, within bounds of size and time."""

from __future__ import annotations

import ipaddress
import netrc
import os
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import SplitResult, unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass, url2pathname

import httpx

from autofix.releases.pip_settings import PipSettings
from autofix.releases.sources import UnavailableError

_CONNECT_SECONDS, _PAGE_SECONDS, _ARCHIVE_SECONDS, _MOST_SECONDS = 5, 15, 30, 900
_FEWEST_BYTES_A_SECOND = 50_000
_MOST_REDIRECTS = 10
_CHUNK = 1 << 16
_PAGE_TYPES = (
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.1, "
    "text/html; q=0.01"
)


class NotFoundError(UnavailableError):
    pass


class Reply(NamedTuple):
    url: str
    """Where the redirects ended."""
    content_type: str = ""


class Transport:
    def __init__(self, settings: PipSettings) -> None:
        self._settings, self._tls = settings, cache(self._certificates)
        self._down: dict[str, str] = {}
        """A host that has failed to answer is not waited for again."""

    def fetch(self, url: str, into: IO[bytes], most: int, *, is_page: bool) -> Reply:
        """Writes at most `most` bytes, or raises an `UnavailableError`."""
        try:
            if path := local_path(url):
                _copy(_chunks_of(path), into, most, url)
                return Reply(url)
            for _ in range(_MOST_REDIRECTS):
                with self._get(url, is_page) as response:
                    if not response.has_redirect_location:
                        _check_status(response, url)
                        # Some servers call a `.tar.gz` an encoding, but its hash is of the whole.
                        chunks = response.iter_bytes() if is_page else response.iter_raw()
                        _copy(chunks, into, most, url)
                        return Reply(url, response.headers.get("content-type", ""))
                url = urljoin(url, response.headers["location"])
        except (ValueError, httpx.InvalidURL, ImportError):
            raise UnavailableError("the address of the index or its proxy is not usable") from None
        except (FileNotFoundError, NotADirectoryError):
            raise NotFoundError(f"{shown(url)} does not exist") from None
        except OSError as problem:
            raise UnavailableError(f"{shown(url)} cannot be read: {problem.strerror}") from None
        raise UnavailableError(f"{shown(url)} redirects too often")

    @contextmanager
    def _get(self, url: str, is_page: bool) -> Iterator[httpx.Response]:
        parts = urlsplit(url)
        host = _host(parts)
        is_trusted = not {host, parts.hostname}.isdisjoint(self._settings.trusted_hosts)
        if parts.scheme not in ("http", "https"):
            raise ValueError
        if parts.scheme == "http" and not (is_trusted or _is_loopback(parts.hostname or "")):
            raise UnavailableError(f"{host} has no HTTPS, and is not one of pip's trusted hosts")
        if host in self._down:
            raise UnavailableError(self._down[host])
        patience = min(self._settings.timeout, _PAGE_SECONDS if is_page else _ARCHIVE_SECONDS)
        headers = {"Accept": _PAGE_TYPES} if is_page else {"Accept-Encoding": "identity"}
        client = httpx.Client(
            auth=self._credentials(parts),
            headers={"User-Agent": "autofix", "Accept-Encoding": "gzip", **headers},
            verify=parts.scheme == "https" and self._tls(is_trusted),
            proxy=self._proxy(parts),
            timeout=httpx.Timeout(patience, connect=min(patience, _CONNECT_SECONDS)),
            trust_env=False,
        )
        bare, pace = parts._replace(netloc=host).geturl(), {"trace": _Pace(patience).watch}
        try:
            with client, client.stream("GET", bare, extensions=pace) as response:
                yield response
        except httpx.HTTPError as problem:
            self._down[host] = f"the package index at {host} {_failure(problem)}"
            raise UnavailableError(self._down[host]) from None

    def _credentials(self, parts: SplitResult) -> tuple[str, str] | None:
        """Those of an index go to its own scheme, host and port, and nowhere else."""
        configured = map(urlsplit, (*self._settings.indexes, *self._settings.find_links))
        same = [e for e in (parts, *configured) if (e.scheme, _host(e)) == (parts[0], _host(parts))]
        same.sort(key=lambda each: not parts.path.startswith(each.path))
        for each in same:
            if each.username:
                return unquote(each.username), unquote(each.password or "")
        with suppress(OSError, netrc.NetrcParseError, UnicodeError):
            file = os.environ.get("NETRC") or os.path.expanduser("~/.netrc")
            if entry := netrc.netrc(file).authenticators(parts.hostname or ""):
                return entry[0] or entry[1] or "", entry[2] or ""
        return None

    def _proxy(self, parts: SplitResult) -> str | None:
        proxies = {} if proxy_bypass(_host(parts)) else getproxies()
        proxy = self._settings.proxy or proxies.get(parts.scheme) or proxies.get("all")
        return f"http://{proxy}" if proxy and "://" not in proxy else proxy

    def _certificates(self, is_trusted: bool) -> ssl.SSLContext:
        """A trusted host is not checked, but it still gets the client's certificate."""
        cert, own = self._settings.cert, self._settings.client_cert
        try:
            if is_trusted:
                context = httpx.create_ssl_context(verify=False)
            elif os.path.isdir(cert):
                context = ssl.create_default_context(capath=cert)
            elif cert:
                context = ssl.create_default_context(cafile=cert)
            else:
                context = httpx.create_ssl_context()
                context.load_default_certs()
            if own:
                context.load_cert_chain(own, password="")
        except OSError:
            raise UnavailableError("the certificates in pip's settings cannot be read") from None
        return context


class _Pace:
    """Ends a reply that drips in. A timeout alone starts anew with every byte."""

    def __init__(self, patience: float) -> None:
        self._patience, self._start, self._bytes = patience, time.monotonic(), 0

    def watch(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            stream = details["return_value"]
            stream.read = self._paced(stream.read)

    def _paced(self, read: Callable[..., bytes]) -> Callable[..., bytes]:
        def paced(*arguments: object, **keywords: object) -> bytes:
            allowed = min(self._patience + self._bytes / _FEWEST_BYTES_A_SECOND, _MOST_SECONDS)
            if time.monotonic() - self._start > allowed:
                raise httpx.ReadTimeout("")
            data = read(*arguments, **keywords)
            self._bytes += len(data)
            return data

        return paced


def local_path(url: str) -> Path | None:
    parts = urlsplit(url)
    is_local = parts.scheme == "file" and parts.netloc in ("", "localhost")
    return Path(url2pathname(parts.path)) if is_local else None


def shown(url: str) -> str:
    """Some indexes have a token in the path, so only the host is ever shown."""
    return str(local_path(url) or f"the package index at {_host(urlsplit(url))}")


def _host(parts: SplitResult) -> str:
    """Raises a ValueError where an unquoted password would be taken for the host."""
    is_bare = "." not in parts.netloc and parts.hostname != "localhost"
    if is_bare and "@" in parts.path + parts.query + parts.fragment:
        raise ValueError
    _ = parts.port
    return parts.netloc.rpartition("@")[2].lower()


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _check_status(response: httpx.Response, url: str) -> None:
    if not response.is_success:
        error = NotFoundError if response.status_code == 404 else UnavailableError
        raise error(f"{shown(url)} answers {response.status_code}")


def _failure(problem: httpx.HTTPError) -> str:
    """The library's own message may quote an address with its password."""
    if isinstance(problem, httpx.ReadTimeout):
        return "is too slow: it timed out"
    if "CERTIFICATE_VERIFY_FAILED" in str(problem):
        return "has a certificate that is not trusted"
    if isinstance(problem, httpx.ProxyError):
        return "cannot be reached through the proxy"
    is_unreached = isinstance(problem, httpx.ConnectError | httpx.TimeoutException)
    return "cannot be reached" if is_unreached else "broke off its answer"


def _chunks_of(path: Path) -> Iterator[bytes]:
    if not path.is_file():
        raise FileNotFoundError
    with path.open("rb") as file:
        yield from iter(lambda: file.read(_CHUNK), b"")


def _copy(chunks: Iterator[bytes], into: IO[bytes], most: int, url: str) -> None:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > most:
            raise UnavailableError(f"what {shown(url)} sends is too large: over {most >> 20} MB")
        into.write(chunk)
