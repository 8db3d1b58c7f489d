import os
from pathlib import Path

import pytest

# Imported once here, and not anew in each worker that a command forks.
import autofix.autograd.search
import autofix.rewrite.editor  # noqa: F401
from autofix.engine.cache.rule_index import rule_index
from autofix.engine.registry import installed
from sandbox import Sandbox

_FORGE_AND_GIT = ("GIT_", "GITHUB_", "GH_", "GITEA_", "GITLAB_", "CI_", "AUTOFIX_TOKEN")


@pytest.fixture(autouse=True, scope="session")
def cache_of_the_tests(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIP_CACHE_DIR", str(Path.home() / ".cache" / "pip"))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


def forget_rules():
    installed.cache_clear()
    rule_index.cache_clear()


@pytest.fixture
def box(tmp_path, monkeypatch):
    """An empty working directory, with the toy rules installed and none of the user's settings."""
    plugin = tmp_path / "site" / "toy-1.dist-info"
    plugin.mkdir(parents=True)
    (plugin / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
    (plugin / "entry_points.txt").write_text("[autofix.codemods]\ntoy = toy_rules\n")
    monkeypatch.syspath_prepend(plugin.parent)
    for folder in (plugin.parent, Path(__file__).with_name("support")):
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    for name in [*filter(lambda name: name.startswith(_FORGE_AND_GIT), os.environ), "NO_COLOR"]:
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("TERM", "xterm")
    sandbox = Sandbox(tmp_path / "project")
    monkeypatch.chdir(sandbox.folder)
    forget_rules()
    yield sandbox
    forget_rules()
