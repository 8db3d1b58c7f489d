"""Reads from and pushes to a remote. A token travels only in git's environment."""

from __future__ import annotations

import base64
import os
import re
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

from autofix.errors import AutofixError
from autofix.vcs.repository import GitError, Repository

_SCP_STYLE = re.compile(r"(?:[^/@]+@)?([^/:\\]{2,}):(?!//)(.*)")
_TIMEOUT_SECONDS = 600
_OTHER_NAMES = {
    "ssh.github.com": "github.com",
    "www.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "www.gitlab.com": "gitlab.com",
}


@dataclass(frozen=True)
class Address:
    """A URL without its credentials. A local path has no host."""

    host: str
    origin: str
    """Where the host's web server is: `https://host` unless the URL is itself a web address."""
    path: str
    is_web: bool

    @classmethod
    def parse(cls, url: str) -> Address:
        if scp := _SCP_STYLE.fullmatch(url):
            url = f"ssh://{scp[1]}/{scp[2]}"
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            raise AutofixError("a URL of the remote or the forge is malformed") from None
        host, is_web = parts.hostname or "", parts.scheme in ("http", "https")
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        if host in _OTHER_NAMES:
            host, origin = _OTHER_NAMES[host], f"https://{_OTHER_NAMES[host]}"
        return cls(host, origin if is_web else f"https://{host}", parts.path.strip("/"), is_web)

    @property
    def url(self) -> str:
        return f"{self.origin}/{self.path}".rstrip("/")

    @property
    def project(self) -> str:
        return unquote(self.path).removesuffix(".git")


@dataclass(frozen=True)
class Remote:
    repository: Repository
    name: str
    address: Address
    """The project as its forge knows it."""
    push_address: Address
    credentials: str = field(default="", repr=False)

    @classmethod
    def named(cls, repository: Repository, name: str) -> Remote:
        known = repository.text("remote").split()
        if name not in known:
            if not known:
                raise AutofixError("this repository has no remote; add one with `git remote add`")
            # The name is not repeated, as it may be a URL with a token.
            names = ", ".join(known)
            raise AutofixError(f"--remote (default: origin) must be one of the remotes: {names}")
        address = Address.parse(repository.text("remote", "get-url", "--", name))
        if not address.host:  # `insteadOf` may have turned it into the path of a mirror.
            address = Address.parse(repository.text("config", f"remote.{name}.url"))
        push_url = repository.text("remote", "get-url", "--push", "--", name)
        return cls(repository, name, address, Address.parse(push_url))

    def with_token(self, user: str, token: str, forge_host: str) -> Remote:
        """Returns the remote with the token, unless it uses SSH or is not on the forge's host."""
        host = self.push_address.host
        if not self.push_address.is_web or forge_host not in (host, f"api.{host}"):
            return self
        return replace(self, credentials=base64.b64encode(f"{user}:{token}".encode()).decode())

    def tips(self, *branches: str) -> dict[str, str]:
        """Returns the last commit of each of these branches that exists, and fetches it."""
        refs = {f"refs/heads/{branch}": branch for branch in branches}
        rows = (row.split("\t") for row in self._run("ls-remote", [], list(refs)).splitlines())
        tips = {refs[ref]: oid for oid, ref in rows if ref in refs}
        if missing := [f"refs/heads/{b}" for b in tips if not self.repository.commit_of(tips[b])]:
            quietly = ["--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--refmap="]
            self._run("fetch", [*quietly, "--no-recurse-submodules"], missing)
        return tips

    def push(self, commit: str, branch: str, replacing: str | None) -> None:
        """Fails if the branch is no longer at `replacing`, so nobody's push is lost."""
        lease = f"--force-with-lease=refs/heads/{branch}:{replacing or ''}"
        alone = ["--no-follow-tags", "--recurse-submodules=no"]
        self._run("push", [lease, *alone], [f"{commit}:refs/heads/{branch}"])

    def _run(self, command: str, options: list[str], refs: list[str]) -> str:
        where = self.push_address.url if self.credentials else self.name
        try:
            out = self.repository.run(
                command, *options, "--", where, *refs, env=self._env(), timeout=_TIMEOUT_SECONDS
            )
        except GitError as problem:
            said = str(problem)
            if self.credentials:
                token = base64.b64decode(self.credentials).decode().partition(":")[2]
                said = said.replace(self.credentials, "***").replace(token, "***")
            advice = self.repository.advice_on_release() or _advice(said)
            raise GitError(f"{said.rstrip('.')}. {advice}") from None
        return os.fsdecode(out)

    def _env(self) -> dict[str, str]:
        env = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        # On Windows GitPython has no timeout, so git itself gives up a transfer that stalls.
        env |= {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": str(_TIMEOUT_SECONDS)}
        if not self.credentials:
            return env
        scope = f"http.{self.push_address.url}"
        settings = [
            # An empty value drops the header that a CI checkout leaves behind.
            (f"{scope}.extraHeader", ""),
            (f"{scope}.extraHeader", f"Authorization: Basic {self.credentials}"),
            # Git would take the header along to wherever a redirect points.
            (f"{scope}.followRedirects", "false"),
            ("credential.helper", ""),
        ]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(settings, first):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return env | {"GIT_CONFIG_COUNT": str(first + len(settings)), "GIT_ASKPASS": ""}


def _advice(said: str) -> str:
    if "stale info" in said:
        return "Someone pushed to the branch during the run; nothing was overwritten. Run again"
    if re.search(r"error: 30\d", said):
        return "The remote redirects; set its URL to the final address, ending in .git"
    if re.search(r"error: 40[13]|Username|denied|Authentication|rejected", said):
        return "Check that the token may write the repository's contents and push this branch"
    return "Check the remote's URL and that the forge is up, then run again"
