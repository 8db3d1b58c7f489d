"""What holds for a user's codemod in whichever form it is written."""

import json
import subprocess

import pytest
from own_samples import FORMS, given

import autofix
from sandbox import AUTOFIX, BROKEN, MENDED

OLD = "a = legacy(1)\nb = legacy(2)\n"
NEW = "a = modern(1)\nb = modern(2)\n"


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


@pytest.fixture
def codemod(box, form):
    return given(box, form)


def test_each_edit_is_a_finding_with_a_place(box, codemod):
    result = box.write({"m.py": OLD}).autofix("check", "--format=json", *codemod, status=1)
    found = json.loads(result.stdout)["findings"]
    assert [(f["rule"], f["group"], f["line"], f["column"], f["fix"]["safety"]) for f in found] == [
        ("rename-legacy", "custom", line, 5, "safe") for line in (1, 2)
    ]
    assert box.read("m.py") == OLD


def test_the_branch_has_a_commit_a_rule_and_equals_the_patch(box, codemod):
    box.commit({"m.py": BROKEN + OLD})
    before = box.snapshot()
    patch = box.autofix("diff", *codemod, status=1).stdout_bytes
    box.autofix("fix", *codemod, status=0)
    assert box.snapshot() == before
    assert box.git("log", "--format=%s", "main..autofix/main").splitlines() == [
        "Fix toy-rename: 1 fix in 1 file",
        "Fix rename-legacy: 2 fixes in 1 file",
    ]
    box.git("apply", data=patch)
    assert box.read("m.py") == box.git("show", "autofix/main:m.py") == MENDED + NEW


def test_every_report_knows_the_rule(box, codemod):
    box.write({"m.py": OLD}).autofix("diff", "--html=p.html", "--summary=s.md", *codemod, status=1)
    sarif = box.autofix("check", "--format=sarif", *codemod, status=1).stdout
    listed = box.autofix("rules", *codemod, status=0).stdout
    explained = box.autofix("explain", "rename-legacy", *codemod, status=0).stdout
    for text in (box.read("p.html"), box.read("s.md"), sarif, listed, explained):
        assert "rename-legacy" in text and " is now " in text


def test_review_takes_one_edit_and_skips_the_next(box, codemod):
    box.write({"m.py": OLD}).autofix("review", "--in-place", *codemod, keys="s\nn\ny\n", status=1)
    assert box.read("m.py") == "a = legacy(1)\nb = modern(2)\n"


def test_a_comment_spares_its_statement(box, codemod):
    spared = "c = legacy(\n    3)  # autofix: ignore[rename-legacy]\n"
    box.write({"m.py": spared + OLD}).autofix("fix", "--in-place", *codemod, status=0)
    assert box.read("m.py") == spared + NEW


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("--select=rename-legacy", BROKEN + NEW),
        ("--select=custom", BROKEN + NEW),
        ("--select=toy-rename", MENDED + NEW),
        ("--ignore=custom", MENDED + OLD),
    ],
    ids=["id", "group", "another", "ignored"],
)
def test_selection(box, codemod, choice, expected):
    box.write({"m.py": BROKEN + OLD}).autofix("fix", "--in-place", choice, *codemod, status=0)
    assert box.read("m.py") == expected


def test_workers_give_the_same_patch_and_printing_stays_out_of_it(box, form):
    noise = "print('noise'); import os; os.write(1, b'noise')\n"
    hook = "        return cst.Name" if "cst.Name" in form else '        yield Finding(node, "'
    loud = form.replace(hook, f"        {noise}{hook}").replace(
        ".rename(", ".filter('print(1) or 1').rename("
    )
    codemod = given(box, loud + noise)
    box.write({"a.py": OLD, "b.py": OLD})
    done = subprocess.run([*AUTOFIX, "diff", "--jobs=2", *codemod], capture_output=True)
    assert done.stdout == box.autofix("diff", *given(box, form)).stdout_bytes != b""
    assert b"noise" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        b"x = 1\r\nlegacy(1)\ny = 2\r",
        b"\xef\xbb\xbflegacy('\xc3\xa9')",
        b"# coding: cp932\nlegacy('\x87\x90')\n",
        b"legacy(1)  # caf\xe9  # autofix: ignore[undecodable-comment]\n",
        b"\x0cdef f():\n\tlegacy(1)\n\x0c\n\x0clegacy(2)\n# c \\\n",
        b"try: pass\nexcept legacy() : pass\ntry: pass\nexcept E : pass\n",
    ],
    ids=["line ends", "BOM", "cp932", "stray byte", "form feeds", "space"],
)
def test_all_other_bytes_are_kept(box, codemod, text):
    box.write({"m.py": text}).autofix("fix", "--in-place", *codemod, status=0)
    assert (box.folder / "m.py").read_bytes() == text.replace(b"legacy", b"modern")


def test_a_codemod_does_not_rewrite_itself(box, form):
    code = form + "\ndef unused():\n    legacy()\n"
    box.write({"mod.py": code, "m.py": OLD})
    box.autofix("fix", "--in-place", "--codemod=mod.py", status=0)
    assert (box.read("mod.py"), box.read("m.py")) == (code, NEW)


def test_the_python_api_takes_codemods(box, codemod):
    box.write({"m.py": OLD})
    [change] = autofix.plan(".", autofix.Settings(codemods=[codemod[1]])).changes
    assert change.after.decode() == NEW
    assert autofix.plan(".").changes == []


def test_an_installed_package_offers_codemods(box, form, monkeypatch, request):
    site, package = box.folder.parent / "site", f"team_{request.node.callspec.id}"
    (site / package).mkdir()
    (site / package / "__init__.py").touch()
    (site / package / "rename_legacy.py").write_text(
        form.replace('"modern")\n', '"modern").write()\n')
    )
    with open(site / "toy-1.dist-info" / "entry_points.txt", "a") as listing:
        listing.write(f"team = {package}\n")
    monkeypatch.syspath_prepend(site)
    box.write({"m.py": OLD}).autofix("check", "--select=rename-legacy", status=1)
    assert box.read("m.py") == OLD
    box.autofix("fix", "--in-place", status=0)
    assert box.read("m.py") == NEW
