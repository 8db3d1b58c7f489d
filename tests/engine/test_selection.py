"""Which rules run, on which files and lines."""

import pytest

from autofix import AutofixError, Settings, load_settings, plan
from sandbox import BROKEN, Sandbox, program


def found(settings=None, paths=(".",)):
    return sorted({finding.location.path for finding in plan(paths, settings).findings})


@pytest.mark.parametrize(
    ("select", "ignore", "expected"),
    [
        ([], [], {"toy-rename", "toy-import"}),
        (["toy-import"], [], {"toy-import"}),
        (["deprecated"], [], {"toy-deprecated"}),
        (["python"], ["toy-import"], {"toy-rename"}),
        (["toy-import"], ["python"], {"toy-import"}),
        (["toy-import"], ["toy-import"], set()),
    ],
)
def test_select_and_ignore(box, select, ignore, expected):
    box.write({"a.py": program("oldlib.old, oldlib.root, oldlib.dated")})
    changes = plan(["."], Settings(select=select, ignore=ignore))
    assert {finding.rule for finding in changes.findings} == expected


def test_a_misspelt_rule_is_refused_with_a_guess(box):
    with pytest.raises(AutofixError, match="did you mean 'toy-rename'"):
        plan(["."], Settings(ignore=["toy-renam"]))


def test_a_rule_package_that_fails_to_load_is_named(box):
    site = Sandbox(box.folder.parent / "site")
    site.write({"toy-1.dist-info/entry_points.txt": "[autofix.codemods]\ntoy = no_such_rules\n"})
    with pytest.raises(AutofixError, match="no_such_rules"):
        plan()


def test_unsafe_fixes_wait_to_be_asked(box):
    box.write({"a.py": program("oldlib.maybe")})
    assert plan().left[0].fix.safety == "unsafe"
    assert b"surely" in plan(["."], Settings(unsafe_fixes=True)).changes[0].after


@pytest.mark.parametrize(
    ("code", "is_silenced"),
    [
        ("oldlib.old  # autofix: ignore[toy-rename]", True),
        ("oldlib.old  # autofix: ignore[toy-import, toy-rename] why", True),
        ("oldlib.old  # noqa  #autofix:ignore[python]", True),
        ("oldlib.old  # autofix: ignore", True),
        ("f(oldlib.old,\n  1)  # autofix: ignore[toy-rename]", True),
        ("if oldlib.old:  # autofix: ignore\n  pass", True),
        ("if (oldlib.old and\n    x):  # autofix: ignore\n  pass", True),
        ("try: pass\nexcept oldlib.old:  # autofix: ignore\n  pass", True),
        ("try:  # autofix: ignore\n  pass\nexcept oldlib.old:\n  pass", False),
        ("match oldlib.old:\n  case 1:\n    pass  # autofix: ignore", False),
        ("if oldlib.old:\n  pass  # autofix: ignore", False),
        ("if x:  # autofix: ignore\n  oldlib.old", False),
        ("oldlib.old  # autofix: ignore[toy-import]", False),
        ("oldlib.old  # autofix: ignore[]", False),
        ("oldlib.old  # autofix: ignored", False),
        ("oldlib.old, '# autofix: ignore'", False),
        ("# autofix: ignore\noldlib.old", False),
    ],
)
def test_suppression(box, code, is_silenced):
    box.write({"a.py": program(code)})
    assert found() == ([] if is_silenced else ["a.py"])


@pytest.mark.parametrize(
    ("pattern", "gone"),
    [
        ("vendor", {"vendor/b.py", "src/vendor/c.py"}),
        ("vendor/", {"vendor/b.py", "src/vendor/c.py"}),
        ("./vendor", {"vendor/b.py"}),
        ("src/vendor", {"src/vendor/c.py"}),
        ("src/*.py", {"src/vendor/c.py"}),
        ("[ab].py", {"a.py", "vendor/b.py"}),
        ("**/vendor/**", {"vendor/b.py", "src/vendor/c.py"}),
        ("ven", set()),
    ],
)
def test_exclude(box, monkeypatch, pattern, gone):
    files = {"a.py", "vendor/b.py", "src/vendor/c.py"}
    monkeypatch.chdir(Sandbox(box.folder / "odd[name]").write(dict.fromkeys(files, BROKEN)).folder)
    assert found(Settings(exclude=[pattern])) == sorted(files - gone)


def test_a_lone_string_is_one_pattern(box):
    box.write({"a.py": BROKEN, "vendor/b.py": BROKEN})
    assert found(Settings(exclude="vendor", select="toy-rename")) == ["a.py"]


def test_environments_are_passed_over_unless_named(box):
    box.write({"env/pyvenv.cfg": "", "env/a.py": BROKEN, "x/site-packages/b.py": BROKEN})
    assert found() == []
    assert found(paths=["env", "x/site-packages/b.py"]) == ["env/a.py", "x/site-packages/b.py"]


def test_a_link_out_of_the_tree_is_named_and_not_followed(box):
    outside = Sandbox(box.folder.parent / "outside").write({"a.py": BROKEN})
    (box.folder / "link.py").symlink_to(outside.folder / "a.py")
    (box.write({"b.py": BROKEN}).folder / "twin.py").symlink_to("b.py")
    changes = plan()
    assert [change.path for change in changes.changes] == ["b.py"]
    assert [skipped.path for skipped in changes.skipped] == ["link.py"]


def test_settings_come_from_the_nearest_table(box):
    table = '[tool.autofix]\nexclude = ["lib/old"]\nunsafe-fixes = true\nno-cache = true\njobs = 1'
    box.write({"pyproject.toml": table, "lib/pyproject.toml": "not even TOML", "lib/old/a.py": ""})
    assert load_settings("lib/old") == Settings(
        exclude=("lib/old",), unsafe_fixes=True, cache=False, jobs=1, root=box.folder
    )
    (box.folder / "lib/.git").mkdir()
    assert load_settings("lib/old") == Settings(), "a repository ends the search"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("unsafe_fixes = true", "did you mean 'unsafe-fixes'"),
        ("select = 'python'", "select must be a list of strings"),
        ("jobs = true", "jobs must be a whole number"),
        ("unsafe-fixes = 'no'", "must be true or false"),
        ("select = [", "not valid TOML"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(box, line, complaint):
    box.write({"pyproject.toml": f"[tool.autofix]\n{line}\n"})
    with pytest.raises(AutofixError, match=f"pyproject.toml.*{complaint}"):
        load_settings()
