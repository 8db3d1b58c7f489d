"""What saves time must not change an answer."""

import ast
from pathlib import Path

import pytest

import autofix
from autofix.engine.proposal import FileResult
from autofix.inference.callers import CallerIndex
from autofix.semantic import project as projects
from autofix.semantic.classes import Classes
from autofix.semantic.module import Site
from autofix.semantic.names import Names
from autofix.semantic.project import Project
from autofix.semantic.references import References
from autofix.source.file import SourceFile

EXAMPLE = Path(__file__).parents[2] / "examples" / "old_model"


def write(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.py").write_text(text)
    return [folder / f"{name}.py" for name in texts]


def callers_of_first(files, *, member=False):
    """The callers of the first file's first definition, and the files that were parsed for it."""
    project = Project(sorted(files))
    module = project.parse(files[0])
    node = module.tree.body[0].body[0] if member else module.tree.body[0]
    found = CallerIndex(Classes(References(Names(project)))).of(Site(module, node))
    assert found.is_complete
    return {unit.module.path for unit in found}, project.consulted


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("from lib import helper\nhelper()\n", True),
        ("from lib import (\n    other,\n    helper as h,\n)\nh()\n", True),
        ("from lib import other, \\\n    helper; helper()\n", True),
        ("from lib import *\nhelper()\n", True),
        ("import lib\nprint(f'{lib.helper()}')\n", True),
        ("from lib import (other, helper)\nx = 1  # helper()\nhelper_2()\n", False),
        ("from lib import helper\ndef f() -> helper:\n    '''Like helper().'''\n", False),
    ],
)
def test_the_text_search_skips_no_caller(tmp_path, text, calls):
    lib, user = write(tmp_path, lib="def helper(): pass\n", user=text)
    assert callers_of_first([lib, user])[0] == ({user} if calls else set())


@pytest.mark.parametrize("odd", ["", "\f", "\v", "\x1c", "\x85", "\u2028"])
def test_lines_break_where_the_parser_breaks_them(odd):
    source = SourceFile(Path("a.py"), f"a = '{odd}'\rb = 1\r\nc = 2\n".encode())
    assert [source.segment(s) for s in ast.parse(source.data).body][1:] == ["b = 1", "c = 2"]


def test_findings_do_not_depend_on_the_trees_kept(monkeypatch):
    settings = autofix.Settings(jobs=1, cache=False)
    expected = autofix.plan([EXAMPLE], settings).findings
    monkeypatch.setattr(projects, "_PARSED_BYTES_KEPT", 0)
    assert expected
    assert autofix.plan([EXAMPLE], settings).findings == expected


def test_a_copy_that_names_the_class_in_a_comment_is_no_caller(tmp_path):
    own = "class {}:\n    def mask(self): pass\n    def run(self): self.mask()\n"
    copies = {f"copy{n}": "# Copied from lib.Net\n" + own.format("Copy") for n in range(3)}
    child = "from lib import Net\n" + own.format("Child(Net)")
    files = write(tmp_path, lib=own.format("Net"), child=child, **copies)
    assert callers_of_first(files, member=True) == (set(files[:2]), set(files[:2]))


def test_the_word_index_has_whole_words_of_code_and_follows_edits(tmp_path):
    a, b, c = write(tmp_path, a="x.é = f('g')\n", b="elf = g  # f\n", c="'''f'''\n")
    project = Project([a, b, c])
    assert [list(project.mentioning(word)) for word in ("f", "g", "é")] == [[a], [a, b], [a]]
    project.edit({a: b"g\n", c: b"f(g)\n"})
    assert (list(project.mentioning("g")), list(project.mentioning("g", "f"))) == ([a, b, c], [c])


@pytest.mark.parametrize(
    "renaming",
    [
        "from torch import load as read",
        "from torch import (\n    load\n    as read,\n)",
        "import torch\nread = torch.load  # (the old one)",
        "import torch\nread = (\n    torch.load\n)",
        "import torch; read = torch.load; print()",
    ],
)
def test_a_trigger_word_counts_under_another_name(tmp_path, renaming):
    write(tmp_path, a=f"{renaming}\nstate = read('file')\n")
    findings = autofix.plan(tmp_path, autofix.Settings(cache=False)).findings
    assert [finding.rule for finding in findings] == ["torch-load-pickle"]


DIVIDING = """import torch

def half(lengths):
    return lengths / 2

print(torch.arange(9.0)[half(torch.tensor([4, 6]))])
"""


@pytest.mark.parametrize("budget", ["contexts._WORK_A_QUESTION", "state._MOST_WORK"])
def test_a_spent_budget_is_reported_and_gives_no_edit(tmp_path, monkeypatch, budget):
    write(tmp_path, a=DIVIDING)
    settings = autofix.Settings(jobs=1, cache=False)
    whole = autofix.plan(tmp_path, settings)
    assert whole.changes and not whole.incomplete
    monkeypatch.setattr(f"autofix.inference.{budget}", -1)
    spent = autofix.plan(tmp_path, settings)
    assert spent.incomplete and not spent.changes


@pytest.mark.parametrize(
    ("edited", "matters"),
    [("x = float(1)\nnet.rate = 2\n", False), ("x = 1\nnet.size = 2\n", True), ("x = 1\n", True)],
)
def test_a_search_depends_only_on_the_lines_with_its_word(tmp_path, edited, matters):
    lib, user = write(tmp_path, lib="rate = 1\n", user="x = 1\nnet.rate = 2\n")
    project = Project([lib, user])
    module = project.parse(lib)
    references = References(Names(project))
    assert references.is_changed_from_outside("rate", Site(module, module.tree)).is_yes
    result = FileResult(lib, [], None, project.consulted, project.skimmed, project.sought)
    assert result.depends_on(project.edit({user: edited.encode()})) == matters


def test_a_lasting_analysis_counts_for_each_check_and_ends_with_an_edit(tmp_path):
    first, second, read = write(tmp_path, a="", b="", c="x = 1\n")
    project = Project([first, second, read])

    def check(path):
        project.begin_file(path)
        with project.lasting("key", list) as found:
            found += [] if found else [project.parse(read)]
        assert project.consulted == {read} and ("content", str(read)) in project.asked
        return found[0]

    assert (before := check(first)) is check(second)
    project.edit({read: b"x = 2\n"})
    assert check(first) is not before
