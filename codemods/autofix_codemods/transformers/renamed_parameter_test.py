"""A test of a parameter's name no longer picks the same parameters of ViT, its kin or CLIP.

Their submodules were renamed. A loop that freezes layers or builds the groups of an optimizer by
name then matches nothing, and the model trains in another way without an error.

Example:
      for name, weight in model.named_parameters():
    -     if name.startswith("vit.encoder.layer.0."):
    +     if name.startswith("vit.layers.0."):

Safety:
    Safe where the new string picks exactly the parameters that the old one did, and serves only
    this test, and the loop does not split or slice the name. Where no string does, the test is
    reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Answer, Facts, Finding, Fix, Site, change_string, proven

from ._gate import library_rule
from ._modeling import renames
from ._modeling.name_tests import NameTest, is_cut, name_tests
from ._modeling.stock import parameter_names

Names = list[tuple[str, str]]
# This stands for a number that the program puts into the string. No name has it but as an index.
INDEX = "7"


@library_rule(
    "renamed-parameter-test",
    __doc__,
    on=(ast.For, ast.comprehension),
    triggers=["named_parameters"],
    breaks_in="5.6",
    is_silent=True,
)
def check(loop: ast.For | ast.comprehension, facts: Facts) -> Iterator[Finding]:
    if not isinstance(loop.target, ast.Tuple) or not facts.references.is_named(*renames.CLASSES):
        return
    call = facts.origin(loop.iter)
    if isinstance(call, ast.Call) and facts.callee(call) == "builtins.list" and call.args:
        call = call.args[0]
    if found := parameter_names(facts.site(call), facts):
        tests, names = list(name_tests(variable := loop.target.elts[0], facts)), found[1]
        whole = {"the code does not take the name apart": proven(not is_cut(variable, facts))}
        for test in (each for each in tests if not _has_new_spelling(each, tests, names)):
            yield from _check_test(test, names, f"transformers {found[0].since}", whole)


def _has_new_spelling(test: NameTest, tests: list[NameTest], names: Names) -> bool:
    """Whether the statement also tests for today's names, as code for both releases does."""
    wanted = [new for old, new in names if test.passes(INDEX.join(test.pieces), old)]
    return any(
        wanted == [new for _, new in names if other.passes(INDEX.join(other.pieces), new)]
        for other in tests
        if other.statement is test.statement
    )


def _check_test(
    test: NameTest, names: Names, since: str, requires: dict[str, Answer]
) -> Iterator[Finding]:
    text = INDEX.join(test.pieces)
    wanted = [new for old, new in names if test.passes(text, old)]
    picked = [new for _, new in names if test.passes(text, new)]
    if not wanted or wanted == picked:
        return
    candidates = (it for it in _parts_of(wanted[0], text) if it.count(INDEX) == text.count(INDEX))
    same = (it for it in candidates if [n for _, n in names if test.passes(it, n)] == wanted)
    fix = _fix(test, new, since, requires) if (new := next(same, None)) else None
    message = f"this picks {'other' if picked else 'no'} parameters, as the model's have new names"
    advice = "" if fix else f"Test for today's names, such as `{wanted[0]}`."
    # A string that picks nothing was surely written for the old names.
    dated = since if picked else None
    yield Finding(test.string, message, fix=fix, advice=advice, breaks_in=since, changed_in=dated)


def _parts_of(name: str, like: str) -> list[str]:
    """Each run of the name's words, with the dots that `like` has around it. Alike ones lead."""
    words, old = name.split("."), like.strip(".").split(".")
    runs = [words[a:b] for a in range(len(words)) for b in range(a + 1, len(words) + 1)]
    runs = [run for run in runs if old[0].isdigit() or not run[0].isdigit()]
    runs.sort(key=lambda run: (len({*run} ^ {*old}) - len({*run} & {*old}), -len(run)))
    before, after = "." * like.startswith("."), "." * like.endswith(".")
    return [f"{dot}{'.'.join(run)}{after}" for dot in (before, "") for run in runs]


def _fix(test: NameTest, new: str, since: str, requires: dict[str, Answer]) -> Fix:
    pieces = new.split(INDEX) if len(test.pieces) > 1 else [new]

    def changed(written: str) -> str:
        if not written.startswith(test.pieces[0]):
            return written
        head = pieces[0] + written.removeprefix(test.pieces[0])
        if len(pieces) == 1 or pieces[1] == test.pieces[1]:
            return head
        start, _, end = head.rpartition(test.pieces[1])
        return start + pieces[1] + end

    string: Site = test.string
    assert isinstance(string.node, ast.Constant | ast.JoinedStr)
    edit = change_string(string.node, changed).inside(string.module)
    requires = {**requires, "the string serves only this test": proven(test.is_only_use)}
    return Fix("the new string picks the same parameters", [edit], requires, needs=since)
