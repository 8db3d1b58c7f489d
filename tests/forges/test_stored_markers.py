"""What the bot has posted, as released. Add to these samples, and never change or remove one."""

from sandbox import BROKEN, MENDED, program

REQUEST = "<!-- autofix:request 619e0e6e848eb8b48d90 -->\nOld words."
SUGGESTION = "<!-- autofix:suggestion 3ab5463906c97afc1c42-1 -->\nOld words."
SUMMARY = "<!-- autofix:summary -->\nOld words."


def with_an_old_request(team):
    team.push({"a.py": BROKEN}).bot(status=0)
    team.forge.pulls[0]["body"] = REQUEST
    return team


def test_an_open_request_is_still_updated_and_closed(github):
    assert "Updated the" in with_an_old_request(github).bot(status=0)
    github.forge.pulls[0]["body"] = REQUEST
    assert "Closed the" in github.push({"a.py": MENDED}).bot(status=0)


def test_a_refused_request_stays_refused(github):
    with_an_old_request(github).close(1)
    assert "closed by a person" in github.bot(status=0)


def test_a_refused_request_stays_refused_though_a_pin_is_raised_now(github):
    code = "import torch\nq, r = torch.symeig(torch.eye(2), eigenvectors=True)\n"
    github.push({"a.py": code, "requirements.txt": "torch==1.4.0\n"}).bot(status=0)
    assert github.box.git("show", f"{github.tip()}:requirements.txt") == "torch>=1.8\n"
    assert "--target torch==1.4" in github.requests()[0][1]
    github.forge.pulls[0]["body"] = "<!-- autofix:request d7ac37bcd8d458de0ba6 -->\nOld words."
    github.close(1)
    assert "closed by a person" in github.bot(status=0)


def test_suggestions_and_the_comment_are_not_repeated(github):
    github.push({"b.py": program("oldlib.gone()")}).propose("feature", {"a.py": BROKEN})
    github.bot("--suggest=1", status=1)
    [suggestion], [comment] = github.forge.line_comments, github.forge.comments
    suggestion["body"], comment["body"] = SUGGESTION, SUMMARY
    assert "0 new suggestions, 1 from before" in github.bot("--suggest=1", status=1)
    [edited] = github.comments(1)
    assert "`b.py:2`" in edited
