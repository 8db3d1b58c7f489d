"""Works out which forge a remote is on, where its API is, and which token is meant for it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import httpx

from autofix.errors import AutofixError
from autofix.forge.base import Forge
from autofix.forge.client import TIMEOUT, Client, DryRunHook
from autofix.forge.gitea import Gitea
from autofix.forge.github import GitHub
from autofix.forge.gitlab import GitLab
from autofix.vcs.remote import Address

_FORGES: dict[str, type[Forge]] = {"github": GitHub, "gitea": Gitea, "gitlab": GitLab}
_API_PATHS = {"github": "api/v3", "gitea": "api/v1", "gitlab": "api/v4"}
_HOST_WORDS = {"ghe": "github", "codeberg": "gitea", "forgejo": "gitea"} | {k: k for k in _FORGES}


@dataclass(frozen=True)
class Host:
    kind: str
    api: Address
    project: str
    token_variables: tuple[str, ...]
    token: str | None = field(repr=False)

    def connect(self, dry_run: DryRunHook | None) -> Forge:
        forge = _FORGES[self.kind]
        if not self.token and not dry_run:
            names = " or ".join(self.token_variables)
            raise AutofixError(f"no token is set; put one with {forge.permissions} in {names}")
        client = Client(self.api.url, self.token, forge.permissions, forge.lagging_status, dry_run)
        return forge(client, self.project)


def locate(remote: Address, kind: str | None, api_url: str | None) -> Host:
    api = Address.parse(api_url) if api_url else None
    if api and not (api.is_web and api.host):
        raise AutofixError("--api-url must start with https:// or http://")
    if not api and not remote.host:
        raise AutofixError("the remote is a local path, not a forge; pass --remote or --api-url")
    is_named = bool(kind or api)
    ci_kind, ci_api = _from_ci(remote)
    kind = kind or (api and _kind_of(api)) or ci_kind or _kind_of(remote) or _probe(api or remote)
    api = api or (ci_api if kind == ci_kind else None) or _usual_api(remote, kind)
    variables = _token_variables(kind, is_named or bool(ci_kind) or _is_hosted_github(remote))
    return Host(kind, api, _project(remote, api, kind), variables, _token(variables))


def _from_ci(remote: Address) -> tuple[str | None, Address | None]:
    """Returns the forge and the API that a CI job names, if the remote is on that forge."""
    actions = "gitea" if os.environ.get("GITEA_ACTIONS") else "github"
    for kind, server, api in (
        (actions, "GITHUB_SERVER_URL", "GITHUB_API_URL"),
        ("gitlab", "CI_SERVER_URL", "CI_API_V4_URL"),
    ):
        if remote.host and Address.parse(os.environ.get(server, "")).host == remote.host:
            return kind, Address.parse(os.environ[api]) if os.environ.get(api) else None
    return None, None


def _kind_of(address: Address) -> str | None:
    by_path = (kind for kind, path in _API_PATHS.items() if address.path.endswith(path))
    by_host = (_HOST_WORDS[w] for w in re.split(r"[.-]", address.host) if w in _HOST_WORDS)
    return next(by_path, None) or next(by_host, None)


def _probe(address: Address) -> str:
    """Asks the host, without the token. Each forge answers its own path in JSON, if only no."""
    for kind, endpoint in (("gitea", "version"), ("gitlab", "version"), ("github", "meta")):
        try:
            answer = httpx.get(f"{_usual_api(address, kind).url}/{endpoint}", timeout=TIMEOUT)
        except (httpx.RequestError, httpx.InvalidURL):
            raise AutofixError(
                f"{address.origin} does not answer; check that the forge is up, or pass --forge "
                "and --api-url"
            ) from None
        with suppress(ValueError):
            if answer.status_code in (200, 401, 403) and isinstance(answer.json(), dict):
                return kind
    raise AutofixError(f"cannot tell which forge {address.origin} is; pass --forge")


def _is_hosted_github(remote: Address) -> bool:
    return remote.host == "github.com" or remote.host.endswith(".ghe.com")


def _usual_api(remote: Address, kind: str) -> Address:
    if kind == "github" and _is_hosted_github(remote):
        return Address.parse(f"https://api.{remote.host}")
    # Gitea has no nested groups, so what precedes the owner is where it is installed.
    prefix = remote.path.split("/")[:-2] if kind == "gitea" and remote.is_web else []
    return Address.parse("/".join([remote.origin, *prefix, _API_PATHS[kind]]))


def _project(remote: Address, api: Address, kind: str) -> str:
    parts = remote.project.split("/")
    if len(parts) < 2:
        raise AutofixError("the remote's URL does not end in OWNER/REPOSITORY")
    if kind != "gitlab" or not remote.host:
        return "/".join(parts[-2:])
    installed_at = api.path.removesuffix(_API_PATHS[kind]) if remote.is_web else ""
    return remote.project.removeprefix(installed_at)


def _token_variables(kind: str, is_known_host: bool) -> tuple[str, ...]:
    if kind != "github":
        return "AUTOFIX_TOKEN", f"{kind.upper()}_TOKEN"
    # A token for github.com is in many shells, and must not go to a host that only resembles it.
    usual = ("GITHUB_TOKEN", "GH_TOKEN") if is_known_host else ("GH_ENTERPRISE_TOKEN",)
    return "AUTOFIX_TOKEN", *usual


@contextmanager
def tokens_hidden() -> Iterator[None]:
    """Keeps the tokens from the programs that a scan starts, such as the one of `--python`."""
    names = {
        n for kind in _FORGES for known in (True, False) for n in _token_variables(kind, known)
    }
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _token(variables: tuple[str, ...]) -> str | None:
    for name in variables:
        if token := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise AutofixError(f"{name} holds spaces or other characters that no token has")
            return token
    return None
