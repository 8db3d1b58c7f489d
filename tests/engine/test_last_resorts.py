"""Rules that need an option: when they run, how they rank, and the fixes that they withdraw."""

import sys

import pytest

from autofix import Settings, plan
from sandbox import program

RULES = """import ast
from autofix.codemod import Code, Finding, replace, rule, safe

@rule("refuses", on=ast.Attribute, needs_option="python", doc="Refuses some names.")
def refuses(node, facts):
    if node.attr in ("new", "gone", "lost", "unheard"):
        yield Finding(node, f"`{node.attr}` is missing", subject=node.attr)

@rule("restores", on=ast.Attribute, needs_option="download", doc="Restores some names.")
def restores(node, facts):
    if node.attr == "lost":
        edit = replace(node, Code("$library.dated", library=node.value))
        yield Finding(node, "`lost` moved", fix=safe("it is the same", edit), subject="lost")
    if node.attr == "gone":
        yield Finding(node, "`gone` is gone", advice="It is compiled.", subject="gone")
"""
SELECT = ["refuses", "restores", "toy-rename", "toy-two-steps", "toy-choice", "toy-deprecated"]


@pytest.fixture
def planned(box, tmp_path):
    (rules := tmp_path / "last.py").write_text(RULES)

    def run(*lines, **options):
        box.write({"a.py": program(*lines)})
        return plan(["."], Settings(codemods=[rules], select=SELECT, **options))

    return run


def test_they_need_their_option(planned):
    assert not planned("oldlib.unheard").findings
    assert [f.rule for f in planned("oldlib.unheard", python=sys.executable).left] == ["refuses"]


def test_a_better_rule_speaks_alone_and_takes_the_advice_of_a_download(planned):
    (finding,) = planned("oldlib.gone()", python=sys.executable, download=True).findings
    assert (finding.rule, finding.advice) == ("toy-choice", "Choose one. It is compiled.")


def test_what_a_download_wrote_is_mended_like_other_code(planned):
    changes = planned("oldlib.lost", python=sys.executable, download=True)
    assert changes.content("a.py").decode() == program("oldlib.fresh")
    assert not changes.left


def test_a_fix_whose_new_code_is_refused_is_withdrawn(planned):
    changes = planned("oldlib.old", "oldlib.dated", python=sys.executable)
    assert changes.content("a.py").decode() == program("oldlib.old", "oldlib.fresh")
    (left,) = changes.left
    assert left.rule == "toy-rename"
    assert "the environment refuses its new code, as `new` is missing" in left.advice


def test_a_fix_stays_beside_a_refusal_that_it_did_not_cause(planned):
    changes = planned("oldlib.dated.unheard", python=sys.executable)
    assert changes.content("a.py").decode() == program("oldlib.fresh.unheard")
    assert [finding.rule for finding in changes.left] == ["refuses"]
