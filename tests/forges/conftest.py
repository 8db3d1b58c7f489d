from contextlib import suppress

import pytest

from autofix.forge import client
from fake_github import FakeGitHub
from fake_gitlab import FakeGitLab
from github_api import check_request
from real_gitea import running_gitea
from sandbox import outside_tool
from team import Team


@pytest.fixture(scope="session")
def gitea_server(tmp_path_factory):
    with running_gitea(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
def gitea(gitea_server, box, monkeypatch):
    return Team(gitea_server.new_project(), box, monkeypatch)


@pytest.fixture
def waits(monkeypatch):
    """The pauses that the client would have made."""
    monkeypatch.setattr(client, "sleep", (asked := []).append)
    return asked


@pytest.fixture
def github(box, tmp_path, monkeypatch, waits):
    """Afterwards, every call that the bot made is checked against GitHub's API description."""
    forge = FakeGitHub(tmp_path / "github")
    yield Team(forge, box, monkeypatch)
    forge.stop()
    with suppress(pytest.skip.Exception):
        description = outside_tool("github-api.json")
        for call in forge.calls:
            if call.user != "person":
                check_request(description, call.method, call.path, call.query, call.body)


@pytest.fixture
def gitlab(box, tmp_path, monkeypatch, waits):
    forge = FakeGitLab(tmp_path / "gitlab")
    yield Team(forge, box, monkeypatch)
    forge.stop()


@pytest.fixture(params=["github", "gitlab"])
def faked(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(
    params=["github", "gitlab", pytest.param("gitea", marks=pytest.mark.xdist_group("gitea"))]
)
def team(request):
    return request.getfixturevalue(request.param)
