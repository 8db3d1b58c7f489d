"""A program that works is not edited, and a safe fix keeps its values and gradients."""

from collections import Counter

import pytest

from random_trials import FAILURES, Outcome, judge, trial

pytestmark = pytest.mark.filterwarnings("ignore:.* on expanded tensors is deprecated")
COUNT = 200

PROGRAM = """
import torch

def main(first, second):
    weight = torch.randn(4, requires_grad=True)
    h = weight.relu()
    alias = h
    if first:
        h += 1
    (h * h).sum().backward()
    return [alias], [weight]
"""
UNTRACKED = "with torch.no_grad(): h += weight.sin()"
MENDED = PROGRAM.replace("weight.relu()", "weight.relu().clone()")


def test_generated_programs_keep_their_numbers(tmp_path):
    trials = [trial(seed, tmp_path) for seed in range(COUNT)]
    failures = [listing for outcome, listing in trials if outcome in FAILURES]
    assert not failures, "\n\n".join(failures)
    counts = Counter(outcome for outcome, _ in trials)
    assert counts[Outcome.LEFT_ALONE] > COUNT / 4
    assert counts[Outcome.MENDED] > COUNT / 4
    assert counts[Outcome.MISSED] + counts[Outcome.FALSE_ALARM] < COUNT / 25


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("h += 1", "h = h + 1", id="an alias loses the write"),
        pytest.param("h += 1", "h.data += 1", id="only the gradients change"),
        pytest.param("h += 1", "h = h.missing()", id="it raises"),
        pytest.param("alias = h", "alias = h; h = h * (1 + (not first))", id="the other way"),
    ],
)
def test_wrong_edit_is_caught(old, new):
    assert judge(PROGRAM, PROGRAM.replace(old, new)) is Outcome.WRONG_EDIT


@pytest.mark.parametrize(
    ("start", "right", "wrong"),
    [
        pytest.param("weight", "h = h + weight.sin()", UNTRACKED, id="a sum from a leaf"),
        pytest.param("weight.mean().expand(4)", "h = h + weight.sin()", "h[0] += 1", id="repeats"),
    ],
)
def test_reference_tells_a_wrong_edit(start, right, wrong):
    source = PROGRAM.replace("weight.relu()", start).replace("h += 1", "h += weight.sin()")
    source = source.replace("[alias]", "[h]")
    reference = source.replace(f"h = {start}\n", f"h = {start}.clone()\n")
    for new, outcome in ((right, Outcome.MENDED), (wrong, Outcome.WRONG_EDIT)):
        edited = source.replace("h += weight.sin()", new)
        assert judge(source, edited, reference=reference) is outcome


def test_right_edit_is_accepted():
    assert judge(PROGRAM, MENDED) is Outcome.MENDED


def test_edit_to_a_working_program_is_caught():
    assert judge(MENDED, MENDED.replace("h * h", "h.clone() * h")) is Outcome.NEEDLESS_EDIT


def test_program_that_fails_one_way_is_broken():
    assert judge(PROGRAM, PROGRAM) is Outcome.MISSED
    assert judge(PROGRAM, PROGRAM, left=["error"]) is Outcome.REPORTED
