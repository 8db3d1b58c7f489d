"""`pr --suggest`: reviewing someone's request."""

import json
import re

from autofix.cli.scan import Scan
from fake_server import Reply
from notebooks import notebook
from sandbox import BROKEN, MENDED, program

FILLER = [f"y{n} = {n}" for n in range(30)]
ODD = "new é.py"


def replacement(body):
    return re.search(r"```suggestion\S*\n(.*)\n```", body, re.DOTALL)[1]


def test_suggestions_inside_the_diff_and_one_comment_for_the_rest(team):
    old = program("far = oldlib.old(0)", *FILLER, "near = oldlib.old(1)")
    team.push({"a.py": old, "untouched.py": BROKEN})
    added = "two = oldlib.old(2), oldlib.ancient(3)\noldlib.root(4)\noldlib.gone(5)\n"
    team.propose("feature", {"a.py": old + added, ODD: program("oldlib.root(6)"), "z.py": BROKEN})
    for chatter in ("one", "two", "three"):
        team.comment(1, chatter)

    assert "4 new suggestions" in team.bot("--suggest", "1", status=1)
    suggestions, comments = team.suggestions(1), team.comments(1)
    assert [(path, line, replacement(body)) for path, line, body in suggestions] == [
        ("a.py", 33, "near = oldlib.new(1)"),
        ("a.py", 34, "two = oldlib.new(2), oldlib.new(3)"),
        (ODD, 2, "import math\nimport oldlib\nmath.sqrt(6)"),
        ("z.py", 2, "x = oldlib.new(1)"),
    ]
    assert "same function" in suggestions[0][2]
    # Line 35 needs an import that lies outside the diff.
    assert re.findall(r"`(\S+:\d+)`", comments[3]) == [
        "a.py:2",
        "a.py:35",
        "a.py:36",
        "untouched.py:2",
    ]

    assert "0 new suggestions, 4 from before" in team.bot("--suggest", "1", status=1)
    assert (team.suggestions(1), team.comments(1)) == (suggestions, comments)

    team.push({"a.py": MENDED, "untouched.py": MENDED, "z.py": "# Moved down.\n" + BROKEN})
    team.wait_for_head(1)
    assert "0 new suggestions, 2 from before" in team.bot("--suggest", "1", status=1)
    assert "nothing to add" in team.comments(1)[3]
    assert len(team.comments(1)) == 4


def test_a_read_only_token_falls_back_to_annotations(team):
    team.push({}).propose("feature", {"a.py": BROKEN})
    output = team.bot("--suggest", "1", user="reader", status=1)
    assert "::error file=a.py,line=2" in output
    assert "The token is read-only" in output
    assert not team.suggestions(1)


def test_a_suggestion_over_several_lines_names_them_all(faked):
    faked.push({}).propose("feature", {"a.py": program("y = 1", "oldlib.root(y)")})
    faked.bot("--suggest", "1")
    (comment,) = faked.forge.line_comments
    assert replacement(comment["body"]) == "import math\nimport oldlib\ny = 1\nmath.sqrt(y)"
    assert comment["line"] == 3
    assert comment.get("start_line") == 1 or "suggestion:-2+0" in comment["body"]
    assert not faked.comments(1)


def test_github_gets_no_suggestion_across_a_deleted_line(github):
    github.push({"a.py": program("y = 1", "z = 2"), "b.py": program("x = 0")})
    github.propose("feature", {"a.py": program("y = 1", "oldlib.root(y)"), "b.py": BROKEN})
    github.bot("--suggest", "1", status=1)
    assert [github.forge.can_apply(1, each) for each in github.forge.line_comments] == [True]
    assert "`a.py:3`" in github.comments(1)[0]


def test_a_job_whose_request_has_moved_on_ends_well(faked, tmp_path, monkeypatch):
    faked.push({}).propose("feature", {"a.py": BROKEN})
    first = faked.box.oid("HEAD")
    faked.push({"b.py": BROKEN}).box.git("switch", "--detach", first)
    if faked.forge.kind == "github":
        event = {"pull_request": {"number": 1, "head": {"sha": first}}}
        (tmp_path / "event").write_text(json.dumps(event))
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    else:
        monkeypatch.setenv("CI_MERGE_REQUEST_IID", "1")
        monkeypatch.setenv("CI_COMMIT_SHA", first)
    assert "A later push" in faked.bot("--suggest", "1", status=0)
    assert not faked.suggestions(1)
    faked.box.git("switch", "main")
    assert "HEAD is not the last commit" in faked.bot("--suggest", "1", status=2)


def test_a_push_during_the_scan_gets_no_stale_suggestions(github, monkeypatch):
    github.push({}).propose("feature", {"a.py": BROKEN})
    plan = Scan.plan
    monkeypatch.setattr(Scan, "plan", lambda scan: (plan(scan), github.push({"b.py": ""}))[0])
    assert "A later push" in github.bot("--suggest", "1", status=0)
    assert not github.suggestions(1)


def test_suggestions_that_the_forge_refuses_go_into_the_comment(faked):
    faked.push({}).propose("feature", {"a.py": BROKEN})
    faked.forge.fail("POST", "/reviews", Reply(422, {"errors": ["Line could not be resolved"]}))
    faked.forge.fail("POST", "/discussions", Reply(400, {"message": {"line_code": ["is blank"]}}))
    assert "0 new suggestions" in faked.bot("--suggest", "1", status=1)
    assert "`a.py:2`" in faked.comments(1)[0]


def test_a_persons_copy_of_the_comment_is_not_edited(faked):
    faked.push({}).propose("feature", {"a.py": program("oldlib.gone()")})
    faked.comment(1, copy := "<!-- autofix:summary -->\nCopied.")
    faked.bot("--suggest", "1")
    assert faked.comments(1)[0] == copy
    assert len(faked.comments(1)) == 2


def test_what_a_suggestion_would_garble_is_only_listed(github):
    latin = b"# coding: latin-1\nimport oldlib\noldlib.old('\xe9')\n"
    github.push({}).propose("feature", {"latin.py": latin, "dirty.py": BROKEN})
    github.box.write({"dirty.py": program("oldlib.old('private')")})
    github.bot("--suggest", "1")
    assert not github.suggestions(1)
    assert "2 findings" in github.comments(1)[0]


def test_a_flood_is_spread_over_runs(github):
    github.push({}).propose("feature", {"a.py": program(*["oldlib.old"] * 35)})
    assert "30 new suggestions, 0 from before, and 5 findings" in github.bot("--suggest", "1")
    assert "5 new suggestions, 30 from before, and 0 findings" in github.bot("--suggest", "1")


def test_another_commit_than_the_requests_is_refused(github):
    github.push({}).propose("feature", {"a.py": BROKEN})
    assert "Would post 1 new suggestion" in github.bot("--suggest", "1", "--dry-run")
    github.box.git("switch", "main")
    assert "git fetch origin refs/pull/1/head" in github.bot("--suggest", "1", status=2)
    assert "404" in github.bot("--suggest", "7", status=2)
    assert not github.suggestions(1)


def test_a_suggestion_in_a_notebook_replaces_a_line_of_its_json(team):
    team.push({"a.py": MENDED})
    text = notebook("import oldlib", 'x = oldlib.old("a")\ny = 1').decode()
    team.propose("feature", {"a.ipynb": text})
    team.bot("--suggest", "1", status=1)
    ((path, line, body),) = team.suggestions(1)
    old = text.splitlines()[line - 1]
    assert (path, replacement(body)) == ("a.ipynb", old.replace(".old(", ".new("))
    assert "Cell 3, line 1: " in body


def test_a_fix_that_makes_a_file_is_no_suggestion(team):
    script = "from transformers import AdamW\n\nAdamW([])\n"
    team.push({"z.py": ""}).propose("feature", {"a.py": script, "b.py": script})
    assert "0 new suggestions" in team.bot("--suggest", "1", status=1)
    assert re.findall(r"`(\S+:\d+)`", team.comments(1)[0]) == ["a.py:1", "b.py:1"]
