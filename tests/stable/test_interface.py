"""What programs rely on, as released. Add to these samples, and never change or remove one."""

import inspect
import json
import re
from operator import attrgetter
from pathlib import Path

import pytest
from stable_names import current_names, frozen_names

import autofix
import autofix.codemod
import autofix.testing
from notebooks import notebook
from sandbox import BROKEN, MENDED, ROOT, program

CALLS = """
plan(paths=, settings=, progress=)
load_settings(start=)
Settings(*, select=, ignore=, exclude=, unsafe_fixes=, target=, jobs=, cache=, isolated=, root=)
Settings(*, codemods=)
testing.run_codemod(codemod, code, *, unsafe_fixes=, target=)
codemod.rule(id, *, on, triggers=, group=, breaks_in=, doc=)
codemod.Finding(at, message, notes=, fix=, severity=, advice=)
codemod.Note(at, message)
codemod.safe(reason)
codemod.unsafe(assumption)
codemod.bind(call, signature)
codemod.replace(node, new)
codemod.change_call(call, *, callee=, values=, rename=, remove=, add=)
codemod.replace_statement(statement, new)
codemod.insert_before(statement, new)
codemod.insert_after(statement, new)
codemod.remove_statement(statement)
codemod.Symbol(name)
codemod.Call(like, callee, positional=, keywords=)
codemod.removed_names(id, *, group, rows, doc)
codemod.moved(gone, table)
codemod.dropped(gone, table)
""".strip().splitlines()

OWN_RULE = '''"""`lib.old` is gone."""
import ast
from autofix.codemod import Code, Edit, Facts, Finding, Fix, Note, Symbol
from autofix.codemod import bind, dropped, moved, removed_names, replace, rule, safe, unsafe
from autofix.codemod import Call, change_call, insert_after, insert_before
from autofix.codemod import remove_statement, replace_statement

@rule("my-call", on=ast.Call, triggers=["old"])
def check(call, facts: Facts):
    if facts.library_name(call.func) == "lib.old":
        given = bind(call, "a, b=, *, c=")
        assert "b" not in given and not given.hidden
        edit: Edit = replace(call, Code("$f($a) + 1", f=Symbol("lib.new"), a=given["a"]))
        fix: Fix = safe("the same", edit)
        yield Finding(call, facts.text(call), [Note(facts.parent(call), "here")], fix)

@rule("my-edits", on=ast.Expr, triggers=["f", "g", "h"])
def edits(statement, facts):
    call = statement.value
    if (name := facts.library_name(call.func)) == "lib.f":
        a, b = call.args
        edit = change_call(
            call, callee="f2", values={a: "0"}, remove=[b], rename={"c": "d"}, add={"e": a}
        )
        around = insert_before(statement, Code("start()")), insert_after(statement, Code("end()"))
        yield Finding(call, name, fix=safe("the same", edit, *around))
    elif name == "lib.g":
        yield Finding(call, name, fix=unsafe("it did nothing", remove_statement(statement)))
    elif name == "lib.h":
        new = Code("x = $call", call=Call(call, Symbol("lib.i"), [], {"k": call.args[0]}))
        yield Finding(call, name, fix=safe("the same", replace_statement(statement, new)))

rows = [*moved("numpy 2.0", {"lib.a": "lib.b"}), *dropped("numpy 2.0", {"lib.c": "Do without."})]
names = removed_names("my-names", group="custom", rows=rows, doc="Names are gone.")
'''
PROJECT = {
    "a.py": program("x = oldlib.old(1)", "oldlib.gone()", "oldlib.maybe"),
    "b.ipynb": notebook(program("oldlib.old", "oldlib.gone()")),
    "half.py": "def f(:\n",
}
PROSE = ("message", "advice", "reason")


def test_no_name_is_gone():
    assert not frozen_names() - set(current_names())


@pytest.mark.parametrize("call", CALLS)
def test_a_public_function_takes_its_arguments_by_place_and_by_name(call):
    name, _, parameters = call.rstrip(")").partition("(")
    bind = inspect.signature(attrgetter(name)(autofix)).bind
    every = {word: word for word in re.findall(r"\w+", parameters)}
    leading = re.findall(r"\w+", parameters.partition("*")[0])
    assert bind(**every).arguments == every
    assert bind(*leading, **{k: k for k in every if k not in leading}).arguments == every
    required = {word: word for word in every if f"{word}=" not in parameters}
    assert bind(**required).arguments == required


def test_the_manual_names_the_same_parameters():
    manual = (ROOT / "docs" / "codemods.md").read_text()
    for call in CALLS:
        name, _, parameters = call.rpartition(".")[2].partition("(")
        shown = re.search(rf"`{name}\(([^`]+)\)`", manual)
        assert shown and set(re.findall(r"\w+", parameters)) <= set(re.findall(r"\w+", shown[1]))


def test_an_own_rule(box):
    box.write({"mine.py": OWN_RULE})
    outcome = autofix.testing.run_codemod("mine.py", "import lib\n2 * lib.old(3), lib.a, lib.c\n")
    assert outcome.code == "import lib\n2 * (lib.new(3) + 1), lib.b, lib.c\n"
    assert [finding.rule for finding in outcome.findings] == ["my-call", "my-names", "my-names"]
    assert (outcome.findings[0].group, outcome.findings[0].message) == ("custom", "lib.old(3)")


def test_the_edits_of_an_own_rule(box):
    box.write({"mine.py": OWN_RULE})
    code = "import lib\nlib.f(1, 2, c=3)\nlib.g()\nlib.h(4)\n"
    outcome = autofix.testing.run_codemod("mine.py", code, unsafe_fixes=True)
    assert outcome.code == "import lib\nstart()\nf2(0, d=3, e=1)\nend()\nx = lib.i(k=4)\n"


def test_the_members_of_a_change_set(box):
    box.write(PROJECT)
    seen = []
    result = autofix.plan(["."], autofix.Settings(cache=False), lambda *counts: seen.append(counts))
    assert (3, 3) in seen
    assert isinstance(result, autofix.ChangeSet)
    assert (len(result.findings), len(result.fixed), len(result.left)) == (5, 2, 3)
    assert (result.files_read, result.skipped[0].path) == (2, "half.py")
    assert "does not parse" in result.skipped[0].reason

    [change] = result.only(lambda finding: finding.location.cell is None).changes
    assert isinstance(change, autofix.FileChange)
    assert (change.path, change.absolute_path, change.is_new) == (
        "a.py",
        box.folder / "a.py",
        False,
    )
    assert change.after == change.before.replace(b".old", b".new") != change.before

    first, second = result.findings[:2]
    assert isinstance(first, autofix.Diagnostic)
    assert (first.rule, first.group, first.severity) == ("toy-rename", "python", "error")
    place = attrgetter("path", "line", "column", "end_line", "end_column", "cell")
    assert place(first.location) == ("a.py", 2, 5, 2, 15, None)
    assert (first.message, first.fix.safety, first.fix.reason) == (
        "`old` is now `new`",
        "safe",
        "same function",
    )
    [edit], [related] = first.fix.edits, second.related
    assert (edit.path, edit.line, edit.cell) == ("a.py", 2, None)
    assert (*edit.old, *edit.new) == ("x = oldlib.old(1)", "x = oldlib.new(1)")
    assert (second.fix, second.advice) == (None, "Choose one.")
    assert (related.location.line, related.message) == (1, "imported here")
    with pytest.raises(autofix.AutofixError):
        autofix.plan(["nowhere"])


def narrowed(value, sample):
    """Without the fields that were added since the sample, and in its wording."""
    if isinstance(value, dict) and isinstance(sample, dict):
        return {
            key: old if key in PROSE and isinstance(value[key], str) else narrowed(value[key], old)
            for key, old in sample.items()
        }
    if isinstance(value, list) and isinstance(sample, list):
        return [narrowed(*pair) for pair in zip(value, sample, strict=True)]
    return value


def test_a_report_has_every_field_of_a_saved_one(box):
    box.write(PROJECT | {"error.txt": "ValueError"})
    output = box.autofix("check", "--format=json", "--traceback=error.txt", status=1).stdout
    saved = json.loads(Path(__file__).with_name("report.json").read_text())
    assert narrowed(json.loads(output), saved) == saved


def test_the_functions_that_were_not_fully_analysed(box):
    box.write({"a.py": program("def f():\n    oldlib.endless")})
    place = {"path": "a.py", "line": 2, "column": 1, "end_line": 2, "end_column": 1}
    saved = {"incomplete": [{"function": "f", **place}]}
    output = box.autofix("check", "--format=json", status=0).stdout
    assert narrowed(json.loads(output), saved) == saved
    [scope] = autofix.plan(["."]).incomplete
    assert (scope.function, scope.location.path, scope.location.line) == ("f", "a.py", 2)


@pytest.mark.parametrize(
    ("source", "command", "status"),
    [
        (MENDED, "check", 0),
        (program("oldlib.maybe"), "check", 0),
        (BROKEN, "check", 1),
        (BROKEN, "diff", 1),
        (BROKEN, "fix --dry-run", 1),
        (BROKEN, "fix", 0),
        (BROKEN, "fix --in-place", 0),
        (BROKEN, "fix --verify false", 1),
        (program("oldlib.gone()"), "fix", 1),
        ("def f(:\n", "check", 1),
        (MENDED, "check --select nothing", 2),
        (MENDED, "check --nothing", 2),
    ],
)
def test_exit_status(box, source, command, status):
    assert box.commit({"a.py": source}).autofix(*command.split()).exit_code == status
