"""A plan that takes in the failures of a run."""

from pathlib import Path

from autofix import Settings
from autofix.engine.observing import ObservingPlanner
from autofix.failures import Failure, TracebackFrame
from autofix.source.discovery import discover
from sandbox import program

SOURCE = program("oldlib.root(1)", "oldlib.whisper(1)")


def explained(box, source=SOURCE, **settings):
    """The static fix adds an import, so the run sees the user's line 3 as line 4."""
    path = box.write({"a.py": source}).folder.resolve() / "a.py"
    planner = ObservingPlanner.start(discover([Path()], (), Path()), Settings(**settings), None)
    failure = Failure(
        "OSError", "not heard", (TracebackFrame(path, 4, "<module>", in_project=True),)
    )
    return planner, planner.explain(failure, path)


def test_an_observed_failure_is_a_finding_at_the_users_line(box):
    planner, (shout, _) = explained(box)
    changes = planner.adopt(shout).changes
    assert changes.content("a.py").endswith(b"math.sqrt(1)\noldlib.shout(1)\n")
    assert [(f.rule, f.location.line) for f in changes.fixed][1:] == [("toy-observed", 3)]
    assert not changes.left


def test_each_way_starts_from_the_same_plan_and_runs_to_a_fixed_point(box):
    planner, (shout, ancient) = explained(box)
    assert planner.adopt(ancient).changes.content("a.py").endswith(b"oldlib.new(1)\n")
    assert planner.adopt(shout).changes.content("a.py").endswith(b"oldlib.shout(1)\n")
    assert planner.changes.content("a.py").endswith(b"oldlib.whisper(1)\n")


def test_a_finding_without_a_fix_replaces_the_rules_guess(box):
    planner, (shout, _) = explained(box)
    (left,) = planner.adopt(shout._replace(fix=None)).changes.left
    assert (left.severity, left.message) == ("error", "not heard")


def test_selection_and_comments_hold_for_observed_findings(box):
    assert not explained(box, ignore=["toy-observed"])[1]
    assert not explained(box, SOURCE[:-1] + "  # autofix: ignore[toy-observed]\n")[1]
