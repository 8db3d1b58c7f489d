"""The life of the bot's own request."""

from sandbox import BROKEN, MENDED, Sandbox, program


def test_open_rest_update_close_and_open_again(team):
    team.push({"a.py": BROKEN, "half.py": "def f(:"})
    before = team.box.snapshot()
    assert "Opened a" in team.bot(status=1)
    assert team.box.snapshot() == before
    ((is_open, body),) = team.requests()
    assert is_open
    assert all(text in body for text in ("toy-rename", "same function", "`a.py:2`", "half.py"))
    tip = team.tip()
    assert team.box.git("show", f"{tip}:a.py") == MENDED

    assert "is up to date" in team.bot(where=team.fresh_checkout("second"))
    assert team.tip() == tip

    team.push({"b.py": BROKEN, "half.py": ""})
    assert "Updated the" in team.bot(where=team.fresh_checkout("third"), status=0)
    ((_, body),) = team.requests()
    assert "2 fixes in 2 files" in body
    team.git("fetch", "origin", "autofix/main")
    assert team.box.oid("FETCH_HEAD~") == team.box.oid("main")

    assert "Closed the" in team.push({"a.py": MENDED, "b.py": MENDED}).bot(status=0)
    assert "nothing to propose" in team.bot(status=0)
    assert "Opened a" in team.push({"a.py": BROKEN, "b.py": BROKEN}).bot(status=0)
    assert [is_open for is_open, _ in team.requests()] == [False, True]


def test_an_own_codemod_is_proposed_from_a_subfolder(team):
    query = "from bowler import Query\nquery = Query().select_function('f').rename('g')\n"
    team.push({"src/a.py": "f()\n", "tools/rename_f.py": query})
    team.bot("--codemod=../tools/rename_f.py", where=Sandbox(team.box.folder / "src"), status=0)
    assert "rename-f" in team.requests()[0][1]
    assert team.box.git("show", f"{team.tip()}:src/a.py") == "g()\n"


def test_a_change_that_a_person_closed_is_not_proposed_again(team):
    team.push({"a.py": BROKEN}).bot(status=0)
    team.close(1)
    team.git("push", "origin", ":autofix/main")
    assert "closed by a person" in team.push({"a.py": "# Moved down.\n" + BROKEN}).bot(status=0)
    assert (len(team.requests()), team.tip()) == (1, "")
    assert "Opened a" in team.push({"b.py": BROKEN}).bot(status=0)


def test_a_persons_commit_is_never_overwritten(team):
    team.push({"a.py": BROKEN}).bot(status=0)
    team.box.git("switch", "autofix/main")
    team.push({"mine.py": ""}).box.git("switch", "main")
    tip, requests = team.tip(), team.requests()
    team.push({"b.py": BROKEN})
    assert "autofix did not make" in team.bot(where=team.fresh_checkout("ci"), status=1)
    assert "autofix did not make" in team.push({"a.py": MENDED, "b.py": MENDED}).bot()
    assert (team.tip(), team.requests()) == (tip, requests)


def test_it_resumes_once_a_persons_commit_is_merged_but_keeps_a_later_one(team):
    team.push({"a.py": BROKEN}).bot(status=0)
    team.box.git("switch", "autofix/main")
    team.push({"mine.py": ""}).wait_for_head(1)
    merged = team.tip()
    team.squash(1)
    team.push({"later.py": ""}).box.git("switch", "main")
    team.git("pull", "origin", "main")
    team.push({"b.py": BROKEN})
    checkout = team.fresh_checkout("ci")
    assert "autofix did not make" in team.bot(where=checkout, status=1)
    team.git("push", "--force", "origin", f"{merged}:refs/heads/autofix/main")
    assert "Opened a" in team.bot(where=checkout, status=0)


def test_a_persons_merged_branch_is_not_taken_over(github):
    github.push({"a.py": BROKEN}).propose("develop", {"mine.py": ""})
    github.squash(1)
    checkout = github.fresh_checkout("ci")
    assert "autofix did not make" in github.bot("--branch=develop", where=checkout, status=1)


def test_a_token_that_cannot_write_or_is_wrong_is_explained(team, monkeypatch):
    output = team.push({"a.py": BROKEN}).bot(user="reader", status=2)
    assert "the token may write" in output
    assert "The fixes are on the local branch autofix/main" in output
    monkeypatch.setenv("AUTOFIX_TOKEN", "expired")
    assert "wrong or has expired" in team.box.autofix("pr", status=2).stderr
    assert team.box.git("show", "autofix/main:a.py") == MENDED


def test_an_old_refusal_is_found_on_a_later_page(faked):
    for number in (1, 2, 3):
        faked.push({"a.py": program(f"oldlib.old({number})")}).bot(status=0)
        faked.close(number)
    assert "closed by a person" in faked.push({"a.py": program("oldlib.old(1)")}).bot()


def test_a_dry_run_prints_what_it_would_send_and_sends_nothing(faked, monkeypatch):
    with_token = faked.push({"a.py": BROKEN}).bot("--dry-run", status=1)
    monkeypatch.delenv("AUTOFIX_TOKEN")
    without = faked.box.autofix("pr", "--dry-run", status=1).output
    for output in (with_token, without):
        assert "push autofix/main\n  Fix toy-rename" in output
        assert f"POST {faked.forge.api}" in output
        assert "| ## autofix: 1 fix in 1 file" in output
    assert {call.method for call in faked.forge.calls} == {"GET"}
    assert (faked.tip(), faked.box.branches()) == ("", ["main"])


def test_paths_start_at_the_top_wherever_it_runs(github):
    github.push({"src/a.py": BROKEN, "b.py": BROKEN})
    github.box.git("switch", "--detach")
    github.bot("--summary", "s.md", where=Sandbox(github.box.folder / "src"), status=0)
    assert "`src/a.py:2`" in github.requests()[0][1]
    assert "1 fix in 1 file" in github.box.read("src/s.md")


def test_unpushed_commits_are_not_published(github):
    github.push({"a.py": BROKEN}).box.commit({"private.txt": ""})
    assert "would publish them" in github.bot(status=2)
    assert "there is no branch next" in github.bot("--base", "next", status=2)
    assert github.tip() == ""


def test_a_stale_checkout_does_not_propose_what_was_merged(github):
    github.push({"a.py": BROKEN}).bot()
    github.git("push", "origin", "autofix/main:main")
    github.forge.pulls[0] |= {"state": "closed", "merged_at": "2020-01-01T00:00:00Z"}
    assert "was merged" in github.bot(status=0)


def test_a_stale_checkout_does_not_close_or_rewind_a_newer_request(github):
    clean = github.push({"a.py": MENDED}).fresh_checkout("clean")
    older = github.push({"a.py": BROKEN}).fresh_checkout("older")
    github.push({"b.py": BROKEN}).bot(status=0)
    tip, requests = github.tip(), github.requests()
    for checkout in (clean, older):
        assert "newer" in github.bot(where=checkout)
    assert (github.tip(), github.requests()) == (tip, requests)


def test_it_stays_open_when_its_file_could_not_be_read(github):
    github.push({"a.py": BROKEN}).bot()
    assert "stays open" in github.push({"a.py": BROKEN + "def f(:"}).bot(status=1)
    assert "Closed" in github.push({"a.py": MENDED, "half.py": "def f(:"}).bot()


def test_a_forks_request_from_a_branch_of_the_same_name_is_left_alone(github):
    github.push({"a.py": BROKEN}).bot()
    github.forge.pulls[0]["head"]["repo"] = {"id": 2}
    assert "Opened a" in github.bot(status=0)


def test_a_description_that_a_person_wrote_is_kept(github):
    github.push({"a.py": BROKEN}).bot()
    github.forge.pulls[0]["body"] = "Mine."
    assert "Updated" in github.push({"b.py": BROKEN}).bot()
    github.push({"a.py": MENDED, "b.py": MENDED}).bot()
    assert github.requests() == [(True, "Mine.")]


def test_a_long_summary_is_cut_to_the_limit(github):
    name = "é" * 100 + ".py"
    github.push({name: program("oldlib.old", *(f"oldlib.gone({n})" for n in range(500)))}).bot(
        status=1
    )
    ((_, body),) = github.requests()
    assert 64_000 < len(body.encode()) <= 65_536
    assert "no successor\n\n**This list is cut short.**" in body and "**Next" in body
    assert "up to date" in github.bot()


def test_a_request_holds_the_file_that_its_fixes_make(team):
    script = "from transformers import AdamW\n\nAdamW([])\n"
    assert "Opened a" in team.push({"a.py": script, "b.py": script}).bot(status=0)
    assert "class AdamW" in team.box.git("show", f"{team.tip()}:transformers_compat.py")
    assert "is up to date" in team.bot(where=team.fresh_checkout("second"))
