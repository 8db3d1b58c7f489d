"""From a remote's URL to the forge, the API and the token. Nothing here opens a connection."""

import httpx
import pytest

from autofix import AutofixError
from autofix.forge.detect import locate
from autofix.vcs.remote import Address, Remote


@pytest.fixture(autouse=True)
def offline(box, monkeypatch):
    monkeypatch.setattr(httpx, "get", lambda url, **_: pytest.fail(f"it would ask {url}"))


def site(url, kind=None, api=None):
    return locate(Address.parse(url), kind, api)


@pytest.mark.parametrize(
    ("url", "kind", "api", "project"),
    [
        ("git@github.com:o/r.git", "github", "https://api.github.com", "o/r"),
        ("ssh://git@ssh.github.com:443/o/r", "github", "https://api.github.com", "o/r"),
        ("https://u:pw@github.com/o/r/", "github", "https://api.github.com", "o/r"),
        ("https://www.github.com/o/r", "github", "https://api.github.com", "o/r"),
        ("ssh://git@altssh.gitlab.com:443/g/r", "gitlab", "https://gitlab.com/api/v4", "g/r"),
        ("https://corp.ghe.com/o/r", "github", "https://api.corp.ghe.com", "o/r"),
        ("https://github.corp.test/o/r", "github", "https://github.corp.test/api/v3", "o/r"),
        ("git@gitlab.com:g/sub/r.git", "gitlab", "https://gitlab.com/api/v4", "g/sub/r"),
        ("ssh://git@codeberg.org:22/o/r.git", "gitea", "https://codeberg.org/api/v1", "o/r"),
        ("http://gitea.test:3000/git/o/r", "gitea", "http://gitea.test:3000/git/api/v1", "o/r"),
    ],
)
def test_from_the_remote(url, kind, api, project):
    found = site(url)
    assert (found.kind, found.api.url, found.project) == (kind, api, project)


def test_from_the_api_url():
    found = site("https://code.test/lab/g/r.git", api="https://code.test/lab/api/v4/")
    assert (found.kind, found.project) == ("gitlab", "g/r")


def test_from_the_ci_job_only_if_the_remote_is_on_its_host(monkeypatch):
    monkeypatch.setenv("CI_SERVER_URL", "https://code.test")
    monkeypatch.setenv("CI_API_V4_URL", "https://code.test/api/v4")
    assert site("git@code.test:g/r").kind == "gitlab"
    assert site("git@github.com:o/r").api.host == "api.github.com"


def test_a_github_token_goes_only_to_a_host_that_is_known_or_named(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "secret")
    assert site("git@github.com:o/r").token == "secret"
    assert site("git@gitlab.com:o/r").token is None
    assert site("git@github.other.test:o/r").token is None
    assert site("git@github.other.test:o/r", "github").token == "secret"
    monkeypatch.setenv("AUTOFIX_TOKEN", "own\n")
    assert site("git@github.com:o/r").token == "own"
    assert "own" not in repr(site("git@github.com:o/r"))


@pytest.mark.parametrize(
    ("push_url", "gets_token"),
    [
        ("https://github.com/o/r", True),
        ("https://www.github.com/o/r", True),
        ("https://mirror.test/o/r", False),
        ("git@github.com:o/r", False),
    ],
)
def test_git_gets_the_token_only_for_the_forges_own_host(push_url, gets_token):
    remote = Remote(
        None, "origin", Address.parse("https://github.com/o/r"), Address.parse(push_url)
    )
    assert bool(remote.with_token("user", "secret", "api.github.com").credentials) == gets_token


@pytest.mark.parametrize(
    ("url", "api", "complaint"),
    [
        ("/srv/r.git", None, "a local path"),
        ("https://github.com/r", None, "OWNER/REPOSITORY"),
        ("https://github.com/o/r", "github.com/api", "must start with https://"),
        ("https://github.com/o/r", "https://github.test:port/api/v3", "malformed"),
    ],
)
def test_what_cannot_be_a_forge(url, api, complaint):
    with pytest.raises(AutofixError, match=complaint):
        site(url, api=api)


def test_no_remote(box):
    assert "has no remote" in box.commit({}).autofix("pr", status=2).stderr
    box.git("remote", "add", "upstream", "../elsewhere")
    assert "origin) must be one of the remotes: upstream" in box.autofix("pr", status=2).stderr
