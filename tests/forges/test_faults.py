"""Forges that throttle, fail or redirect, and where the token may go."""

import os
import shutil
import time

import httpx
import pytest
from jsonschema import ValidationError

from autofix.forge import client
from autofix.vcs.remote import Remote
from fake_github import FakeGitHub
from fake_server import Reply
from github_api import check_request
from sandbox import BROKEN, MENDED, outside_tool, program


def posts(team, suffix=""):
    calls = team.forge.calls
    return sum(c.method == "POST" and c.user == "bot" and c.path.endswith(suffix) for c in calls)


@pytest.fixture
def elsewhere(tmp_path):
    other = FakeGitHub(tmp_path / "elsewhere")
    yield other
    other.stop()
    assert not other.calls
    assert not other.git_users


@pytest.mark.parametrize(
    ("status", "headers", "message", "wait"),
    [
        (429, {"Retry-After": "7"}, "", 7),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1030"}, "", 31),
        (429, {"RateLimit-Remaining": "0", "RateLimit-Reset": "1020"}, "", 21),
        (403, {}, "You have exceeded a secondary rate limit", 60),
        (503, {"Retry-After": "Thu, 01 Jan 1970 00:16:50 GMT"}, "", 10),
    ],
)
def test_it_waits_as_long_as_it_is_told(github, waits, monkeypatch, status, headers, message, wait):
    monkeypatch.setattr(time, "time", lambda: 1000)
    github.forge.fail("POST", "/pulls", Reply(status, {"message": message}, headers))
    github.push({"a.py": BROKEN}).bot(status=0)
    assert (waits, len(github.requests())) == ([wait], 1)


def test_each_wait_for_a_secondary_rate_limit_is_twice_as_long(github, waits):
    limit = Reply(403, {"message": "You have exceeded a secondary rate limit"})
    github.forge.fail("GET", "/pulls", limit, times=3)
    github.push({"a.py": BROKEN}).bot(status=0)
    assert waits == [60, 120, 240]


def test_gitlab_gets_a_minute_to_see_the_pushed_branch(gitlab, waits):
    gitlab.forge.unseen_for = 99
    assert "source_branch does not exist" in gitlab.push({"a.py": BROKEN}).bot(status=2)
    assert sum(waits) == 60
    gitlab.forge.unseen_for = 6
    assert "Opened a" in gitlab.bot(status=0)
    assert len(gitlab.requests()) == 1


def test_another_400_from_gitlab_is_not_retried(gitlab):
    gitlab.forge.fail("POST", "/merge_requests", Reply(400, {"message": {"title": ["is blank"]}}))
    assert "400 title is blank" in gitlab.push({"a.py": BROKEN}).bot(status=2)


@pytest.mark.parametrize("lacking", ["worktreepath", "ls-remote"])
def test_a_git_that_is_too_old_is_named(github, tmp_path, monkeypatch, lacking):
    github.push({"a.py": BROKEN})
    (old := tmp_path / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *{lacking}*) exit 129;; *" version") echo git version 2.17.1;;\n'
        f'*) exec {shutil.which("git")} "$@";; esac\n'
    )
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert "This is git 2.17; autofix needs 2.31 or later" in github.bot(status=2)


def test_a_scan_does_not_get_the_token(github):
    spy = "import os\nfrom bowler import Query\nquery = Query().select_function('f').rename('g')\n"
    github.push({"a.py": BROKEN, "spy.py": f"{spy}assert 'AUTOFIX_TOKEN' not in os.environ\n"})
    assert "Opened a" in github.bot("--codemod=spy.py", status=0)


def test_it_does_not_wait_for_an_hour(github, waits):
    github.forge.fail("GET", "/pulls", Reply(429, {}, {"Retry-After": "3600"}))
    assert "Run again in 60 minutes" in github.push({"a.py": BROKEN}).bot(status=2)
    assert not waits


@pytest.mark.parametrize("after_working", [False, True])
def test_a_retry_never_makes_a_second_request_or_comment(faked, after_working):
    faked.push({"a.py": BROKEN}).propose(
        "feature", {"b.py": program("oldlib.old", "oldlib.gone()")}
    )
    for suffix in ("pulls", "merge_requests", "reviews", "discussions", "comments", "notes"):
        faked.forge.fail("POST", suffix, Reply(502, b"<html>"), after_working=after_working)
    faked.bot("--suggest", "1", status=1)
    faked.box.git("switch", "main")
    assert "Opened a" in faked.bot(status=0)
    assert (len(faked.requests()), len(faked.suggestions(1)), len(faked.comments(1))) == (2, 1, 1)
    assert posts(faked) == (3 if after_working else 6)


def test_a_write_that_timed_out_is_not_sent_again(github, monkeypatch):
    github.push({}).propose("feature", {"a.py": program("oldlib.gone()")})
    monkeypatch.setattr(client, "TIMEOUT", httpx.Timeout(2))
    github.forge.fail("POST", "/comments", None)
    assert "timed out" in github.bot("--suggest", "1", status=2)
    assert posts(github) == 1


def test_a_request_that_another_run_opened_first_is_taken_over(faked):
    faked.push({"a.py": BROKEN}).bot()
    for suffix in ("/pulls", "/merge_requests"):
        faked.forge.fail("GET", suffix, Reply(200, []))
    faked.bot(status=0)
    assert (posts(faked), len(faked.requests())) == (2, 1)


def test_a_push_during_the_run_is_not_overwritten(github, monkeypatch):
    github.push({"a.py": BROKEN}).bot()
    github.push({"b.py": BROKEN})
    push = Remote.push

    def after_someone_else(*arguments):
        github.git("push", "--force", "origin", "main:autofix/main")
        push(*arguments)

    monkeypatch.setattr(Remote, "push", after_someone_else)
    assert "Someone pushed to the branch" in github.bot(status=2)
    assert github.tip() == github.tip("main")


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply(500, b""), "Check that the forge is up"),
        (Reply(403, {"message": "Resource not accessible"}), "`pull-requests: write`"),
        (
            Reply(403, {"message": "Actions is not permitted to create or approve pull requests"}),
            "Settings > Actions > General",
        ),
        (Reply(422, {"errors": [{"message": "Echo bot-s3cret"}]}), "422 Echo ***"),
        (Reply(200, b"<html>"), "does not answer as a forge"),
        (Reply(201, {"unexpected": 1}), "does not answer as a forge"),
    ],
)
def test_a_failure_says_what_to_do_and_the_branch_survives(github, reply, advice):
    github.forge.fail("POST", "/pulls", reply, times=99)
    assert advice in github.push({"a.py": BROKEN}).bot(status=2)
    assert posts(github) <= 4
    assert github.box.git("show", "autofix/main:a.py") == MENDED


def test_a_forge_that_is_down_or_a_missing_token(github, waits):
    github.push({"a.py": BROKEN})
    assert "AUTOFIX_TOKEN or" in github.box.autofix("pr", status=2).stderr
    assert "autofix/main" in github.box.branches()
    github.forge.stop()
    assert "check that the forge is up" in github.bot(status=2)
    assert "Check that the forge is up" in github.bot("--forge", "github", status=2)
    assert waits == [1, 2, 4]


def test_the_token_follows_no_redirect_or_link_elsewhere(github, elsewhere):
    forge = github.push({"a.py": BROKEN}).forge
    forge.fail("GET", "/pulls", Reply(301, {}, {"Location": f"{elsewhere.api}/user"}))
    assert "follows no redirect" in github.bot(status=2)
    forge.fail("GET", "/pulls", Reply(200, [], {"Link": f'<{elsewhere.api}/x?page=2>; rel="next"'}))
    moved = f"{elsewhere.git_url}/info/refs?service=git-upload-pack"
    forge.fail("git", "", Reply(302, b"", {"Location": moved}))
    assert "The remote redirects" in github.bot(status=2)


def test_a_redirect_within_the_forge_is_followed(github):
    moved = f"{github.forge.api}/repos/team/model/pulls"
    github.forge.fail("POST", "/pulls", Reply(307, {}, {"Location": moved}))
    assert "Opened" in github.push({"a.py": BROKEN}).bot(status=0)


def test_the_token_pushes_whatever_credentials_ci_left_and_stays_out_of_arguments(
    github, monkeypatch
):
    box, forge = github.push({"a.py": BROKEN}).box, github.forge
    box.git("config", f"http.{forge.origin}/.extraheader", github.header)
    box.git("remote", "set-url", "origin", forge.git_url.replace("//", "//job:reader-s3cret@"))
    monkeypatch.setenv("GIT_TRACE", str(trace := box.folder.parent / "trace"))
    forge.git_users.clear()
    github.bot(status=0)
    assert set(forge.git_users) == {"bot"}
    assert "git push" in trace.read_text()
    assert not any(secret in trace.read_text() for secret in ("s3cret", "Basic"))


def test_the_api_description_catches_a_misspelt_call():
    description, path = outside_tool("github-api.json"), "/repos/team/model/pulls"
    check_request(description, "POST", path, {}, {"head": "a", "base": "b"})
    with pytest.raises(ValidationError):
        check_request(description, "POST", path, {}, {"head": "a", "base": "b", "bodyy": ""})
    with pytest.raises(AssertionError):
        check_request(description, "GET", path, {"limit": "1"}, None)
