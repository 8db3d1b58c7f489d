"""The engine derives severity and safety from the answers that a rule lists."""

import pytest

from autofix import Settings, plan
from autofix.testing import run_codemod

RULE = '''
"""Renames `old`. The test gives its answers as the call's arguments."""
import ast
from autofix.codemod import NO, UNKNOWN, YES, Finding, Fix, bind, replace, rule, unknown

ANSWERS = {"yes": YES, "no": NO, "unknown": UNKNOWN, "spent": unknown("the budget ran out")}

@rule("rename", on=ast.Call, triggers=["old"])
def check(call, facts):
    given = bind(call, "when, requires, either_way=, together=")
    edits = [replace(call.func, "new")]
    requires = {"it is real": ANSWERS[given["requires"].id]}
    fix = Fix("it is the same", edits, requires, given.literal("either_way", False))
    when = {"it fails": ANSWERS[given["when"].id]}
    yield Finding(call, "gone", fix=fix, when=when, together=given.literal("together", ""))
'''


@pytest.fixture
def codemod(tmp_path):
    (tmp_path / "rename.py").write_text(RULE)
    return tmp_path / "rename.py"


def described(finding):
    fix = finding.fix
    return finding.severity, f"{fix.safety}: {fix.reason}" if fix else finding.advice


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("yes, yes", ("error", "safe: it is the same")),
        ("yes, unknown", ("error", "unsafe: assumes that it is real")),
        ("yes, spent", ("error", "unsafe: assumes that it is real (the budget ran out)")),
        ("yes, no", ("error", "No edit is offered: an edit would be right only if it is real.")),
        ("unknown, yes", ("warning", "unsafe: assumes that it fails")),
        ("unknown, yes, True", ("warning", "safe: it is the same")),
        ("unknown, unknown", ("warning", "unsafe: assumes that it is real, and that it fails")),
        ("no, yes", None),
    ],
)
def test_safety_follows_from_the_answers(codemod, arguments, expected):
    outcome = run_codemod(codemod, f"old({arguments})\n")
    assert list(map(described, outcome.findings)) == [expected] * bool(expected)
    assert outcome.code.startswith("new") == bool(expected and expected[1].startswith("safe"))


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("yes", "safe: it is the same"),
        ("unknown", "unsafe: assumes that it is real"),
        ("no", "No edit is offered: the flag cannot be mended in every place."),
    ],
)
def test_edits_that_belong_together_share_the_weakest_answer(codemod, tmp_path, other, expected):
    (project := tmp_path / "project").mkdir()
    for name, answer in (("a.py", "yes"), ("b.py", other)):
        (project / name).write_text(f"old(yes, {answer}, together='the flag')\n")
    result = plan([project], Settings(codemods=[codemod], cache=False))
    assert described(result.findings[0])[1] == expected
    only_one = result.only(lambda finding: finding is result.findings[0])
    assert len(result.changes) == len(only_one.changes) == 2 * (other == "yes")
    assert all(change.after.startswith(b"new(") for change in result.changes)
