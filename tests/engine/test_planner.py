"""The fixed point: passes, collisions, faulty rules, and subsets of the fixes."""

import ast
import itertools
import random

import pytest

from autofix import Settings, plan
from sandbox import BROKEN, MENDED, program


def planned(box, source, **settings):
    box.write({"a.py": source})
    return plan(["."], Settings(**settings))


def after(changes):
    (change,) = changes.changes
    return change.after.decode()


def test_planning_writes_nothing(box):
    before = box.write({"a.py": BROKEN}).snapshot()
    assert after(plan()) == MENDED
    assert box.snapshot() == before


def test_a_fix_that_uncovers_another_is_followed_up(box):
    changes = planned(box, program("oldlib.root(1)", "x = oldlib.ancient(1)"))
    assert after(changes).endswith("x = oldlib.new(1)\n")
    first, second = (f for f in changes.findings if f.rule != "toy-import")
    assert (first.location.line, second.location.line) == (3, 3), "not moved by the new import"
    assert not changes.left


def test_nested_fixes_take_turns(box):
    changes = planned(box, program("x = oldlib.twice(oldlib.twice(oldlib.old + 1))"))
    assert after(changes) == program("x = 2 * (2 * (oldlib.new + 1))")
    assert len(changes.fixed) == len(changes.findings) == 3


AROUND = """import ast
from autofix.codemod import Code, Finding, Fix, insert_after, insert_before, replace, rule

@rule("around", on=ast.Module, triggers=["old"], doc="Adds statements and wraps the call.")
def check(tree, facts):
    if len(tree.body) == 1:
        call = (statement := tree.body[0]).value
        edits = [insert_after(statement, Code("last")), insert_before(statement, Code("first"))]
        edits.insert(POSITION, replace(call, Code("-$call[0]", call=call)))
        yield Finding(call, "gone", fix=Fix("it is the same", edits))
"""


@pytest.mark.parametrize("position", "012")
def test_insertions_at_one_offset_stay_with_their_code(box, position):
    box.write({"a.py": "old()\n", "around.py": AROUND.replace("POSITION", position)})
    changes = plan(["a.py"], Settings(codemods=["around.py"], select=["around"]))
    assert after(changes) == "first\n-old()[0]\nlast\n"


def test_equal_comments_that_two_fixes_move_both_stay(box):
    call = "oldlib.twice(  # in metres\n    {})"
    changes = planned(box, program(f"x = [{call.format(1)}, {call.format(2)}]"))
    assert after(changes) == program("# in metres", "# in metres", "x = [2 * 1, 2 * 2]")


def test_two_fixes_share_one_import_and_each_brings_it_alone(box):
    changes = planned(box, program("oldlib.root(1)", "oldlib.root(2)"))
    assert after(changes).count("import math") == 1
    for kept in changes.fixed:
        alone = after(changes.only(lambda finding, kept=kept: finding is kept))
        assert (alone.count("import math"), alone.count("math.sqrt")) == (1, 1)


def test_a_fix_goes_with_the_one_it_builds_on(box):
    changes = planned(box, program("x = oldlib.ancient(1)"))
    assert not changes.only(lambda finding: finding.rule == "toy-rename").changes
    assert [(rule, after(step)) for rule, step in changes.by_rule()] == [
        ("toy-two-steps", BROKEN),
        ("toy-rename", MENDED),
    ]


def test_a_later_fix_depends_on_an_import_only_if_it_uses_it(box):
    lines = "oldlib.root(1)", "oldlib.ancient", "oldlib.twice(oldlib.root(2))"
    changes = planned(box, program(*lines))
    rest = changes.only(lambda finding: finding.location.line != 2)
    assert after(rest) == program("oldlib.root(1)", "oldlib.new", "2 * oldlib.root(2)")


def test_every_fix_in_a_repaired_file_builds_on_the_repair(box):
    changes = planned(box, program("x.cuda(async=True)", "", "oldlib.old"))
    assert len(changes.fixed) == 2
    assert not changes.only(lambda finding: finding.rule == "toy-rename").changes


def test_rules_that_build_on_each_other_leave_no_empty_step(box):
    lines = ["oldlib.twice(oldlib.old)", "oldlib.twice(oldlib.root(1))"]
    changes = planned(box, program(*lines, "oldlib.twice(oldlib.twice(oldlib.twice(1)))"))
    sizes = [len(step.applied) for _, step in changes.by_rule()]
    assert sizes == sorted(set(sizes))
    assert sizes[0] > 0
    assert sizes[-1] == len(changes.findings)


def test_every_subset_of_fixes_is_valid_and_can_be_finished(box):
    rng = random.Random(0)

    def expression(depth):
        if not depth:
            return rng.choice(["1", "oldlib.old", "oldlib.ancient"])
        return f"oldlib.{rng.choice(['twice', 'root', 'old'])}({expression(depth - 1)})"

    for _ in range(6):
        changes = planned(box, program(*(f"x = {expression(rng.randrange(3))}" for _ in range(2))))
        ids = sorted(changes.applied)
        for wanted in (set(c) for n in range(len(ids)) for c in itertools.combinations(ids, n)):
            for change in changes.only(lambda f, wanted=wanted: f.id in wanted).changes:
                text = change.after.decode()
                ast.parse(text)
                assert ("import math" in text) == ("math.sqrt" in text)
                assert after(planned(box, text)) == after(changes)


def test_only_the_fix_that_does_not_compile_is_dropped(box):
    changes = planned(box, program("oldlib.poison()", "x = oldlib.old(1)"))
    assert after(changes) == program("oldlib.poison()", "x = oldlib.new(1)")
    (left,) = changes.left
    assert left.fix is None
    assert "would not compile" in left.advice


def test_a_fix_that_waited_for_a_dropped_one_still_comes(box):
    changes = planned(box, program("oldlib.poison(oldlib.old)"))
    assert after(changes) == program("oldlib.poison(oldlib.new)")


def test_an_edit_that_changes_nothing_is_not_called_a_fix(box):
    changes = planned(box, program("oldlib.idle"))
    assert not changes.fixed
    assert [finding.fix for finding in changes.left] == [None]


def test_a_fix_that_never_helps_is_taken_back(box):
    changes = planned(box, program("oldlib.futile", "x = oldlib.old(1)"))
    assert after(changes) == program("oldlib.futile", "x = oldlib.new(1)")
    (left,) = changes.left
    assert "did not mend it" in left.advice


def test_a_rule_that_raises_costs_one_file(box):
    box.write({"b.py": program("oldlib.crash")})
    changes = planned(box, BROKEN)
    assert after(changes) == MENDED
    (skipped,) = changes.skipped
    assert (skipped.path, changes.files_read) == ("b.py", 1)
    assert "toy-crash" in skipped.reason


def test_a_fault_seen_from_two_files_is_fixed_once(box):
    box.write({"settings.py": "VALUE = 0\n", "b.py": program("oldlib.setting")})
    changes = planned(box, program("oldlib.setting"))
    assert after(changes) == "VALUE = 1\n"
    assert len(changes.fixed) == 1


def test_a_file_that_was_not_given_is_never_edited(box):
    box.write({"settings.py": "VALUE = 0\n", "a.py": program("oldlib.pair")})
    changes = plan(["a.py"])
    assert not changes.changes
    assert "settings.py, which was not given" in changes.left[0].advice


def test_a_fix_in_two_files_is_held_back_whole(box):
    box.write({"settings.py": "VALUE = 0\n"})
    changes = planned(box, program("oldlib.pair"))
    assert len(changes.changes) == 2
    assert not changes.without_files({"settings.py": "why"}).changes


@pytest.mark.parametrize("jobs", [2, 3])
def test_results_do_not_depend_on_workers_or_order(box, jobs):
    words = ["old", "ancient", "root", "maybe", "gone", "twice", "setting", "crash"]
    files = {f"m{n}.py": program(f"oldlib.{word}({n})") for n, word in enumerate(words * 2)}
    box.write(files | {"settings.py": "VALUE = 0\n", "half.py": "def f(:\n"})
    serial = plan(["."], Settings(jobs=1))
    parallel = plan([*reversed(files), "settings.py", "half.py"], Settings(jobs=jobs))
    assert len(serial.changes) == 9
    assert parallel == serial


def test_progress_counts_every_file(box):
    box.write({"a.py": "", "b.py": BROKEN})
    calls = []
    plan(progress=lambda done, total: calls.append((done, total)))
    assert calls == [(1, 2), (2, 2)]


DEFERRED = """import ast
from autofix.codemod import Finding, rule

@rule("slow", on=ast.Attribute, is_deferred=True, doc="Fails on code that is not yet mended.")
def check(node, facts):
    assert node.attr == "new"
    yield Finding(node, "it is new")
"""


def test_a_deferred_rule_sees_only_the_mended_code(box, tmp_path):
    (rules := tmp_path / "slow.py").write_text(DEFERRED)
    changes = planned(box, program("oldlib.ancient"), codemods=[rules])
    assert not changes.skipped
    assert [finding.rule for finding in changes.left] == ["slow"]
