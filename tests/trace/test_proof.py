"""Verdicts. Real runs cover recording; made-up outcomes cover the ways that two runs can part."""

import math
from dataclasses import replace
from pathlib import Path

import pytest
from probed import Folder

from autofix.errors import AutofixError
from autofix.failures import Failure
from autofix.trace import proof
from autofix.trace.comparison import first_difference
from autofix.trace.launch import Mode, Program
from autofix.trace.observations import BackwardPass, Digest, Outcome
from autofix.trace.proof import Verdict, prove

TRAINING = """
    import torch
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.head = torch.nn.Linear(3, 4)
        def forward(self, x):
            if x.dim() == 3:
                x += 2
            left, right = self.head(x).chunk(2, dim=1)
            left += right
            gate = left.sigmoid()
            gate += 1
            return gate
    net = Net()
    torch.func.grad(torch.sin)(torch.tensor(1.0))
    while True:
        net(torch.randn(5, 3)).pow(2).sum().backward()
        with torch.no_grad():
            for parameter in net.parameters():
                parameter -= 0.1 * parameter.grad
    """


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """Proves edits of one real program. A run that was made before is not made again."""
    folder = Folder(tmp_path_factory.mktemp("proof"))
    path = folder.write("main.py", TRAINING)
    launch, runs = proof.launch, {}

    def once(program, edits, mode, **options):
        key = (edits.get(path), mode)
        if key not in runs:
            runs[key] = launch(program, edits, mode, **options)
        return runs[key]

    def judge(gate):
        text = path.read_text().replace("x += 2", "x = x + 2").replace("left +=", "left = left +")
        with folder.entered(), pytest.MonkeyPatch.context() as patch:
            patch.setattr(proof, "launch", once)
            edits = {path: text.replace("gate += 1", gate).encode()}
            return prove(folder.program(steps=3), edits)

    return judge


def test_a_right_edit_has_equal_gradients(judge):
    found = judge("gate = gate + 1")
    assert found.verdict is Verdict.EQUAL
    assert "3 backward passes match the unedited program with saved tensors cloned" in found.detail
    assert [line for _, line in found.unreached] == [8]


def test_an_edit_that_only_silences_the_error_is_caught(judge):
    found = judge("gate.data += 1")
    assert found.verdict is Verdict.DIFFERS
    assert found.difference.step == 1
    assert found.difference.name.startswith("gradient of Net.head.")
    assert f"{found.difference.actual:.7g}, against {found.difference.expected:.7g}" in found.detail


def digest(name, *values, dtype="float32"):
    projection = sum(value * (-1) ** index for index, value in enumerate(values))
    samples = tuple(enumerate(values))[:2]
    return Digest(name, dtype, (len(values),), samples, math.hypot(*values), projection)


def backward(*gradients, loss=1.0, step=1, **fields):
    gradients = gradients or (digest("w", 1.0, 2.0),)
    return BackwardPass("", step, (replace(digest("loss", loss), shape=()),), gradients, **fields)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ([digest("w", 1, 2)], [digest("w", 1, 2.000001)], None),
        ([digest("w", 1, 2)], [digest("w", 1, 2.01)], "gradient of w[1]"),
        ([digest("w", 1e-9, 2e-9)], [digest("w", 1e-9, 3e-9)], "gradient of w[1]"),
        ([digest("w", 1, 2, 3, 4)], [digest("w", 1, 2, 4, 3)], "checksum of the gradient of w"),
        ([digest("w", 1, 2)], [digest("w", 1, math.nan)], "gradient of w[1]"),
        ([digest("w", 1), digest("b", 1e-9)], [digest("w", 1), digest("b", -1e-9)], None),
        ([digest("w", 1), digest("w", 2)], [digest("w", 2), digest("w", 1)], None),
        ([digest("w", 1)], [digest("renamed", 1)], None),
        ([digest("w", 1), digest("b", 1)], [digest("w", 1)], "norm of the gradient of b"),
        ([digest("w", 1)], [digest("w", 1), digest("b", 1)], "norm of the gradient of b"),
        ([digest("w", 1), digest("b", 0)], [digest("w", 1)], None),
        ([digest("w", 1, dtype="bfloat16")], [digest("w", 1.01, dtype="bfloat16")], None),
    ],
)
def test_what_counts_as_a_difference(old, new, name):
    difference = first_difference([backward(*old)], [backward(*new)], whole=True)
    assert (difference and difference.name) == name


def ran(*passes, lines=(1, 3), **fields):
    return Outcome(0, passes=passes, reached=frozenset((FILE, n) for n in lines), **fields)


def failed(*passes):
    return Outcome(1, failures=(Failure("ImportError", "no such name", ()),), passes=passes)


ONE, OTHER, SECOND = backward(), backward(loss=2.0), backward(step=2)
NAN = backward(digest("w", math.nan))
OVERFLOW = replace(NAN, is_scaled=True)
LUCKY, UNLUCKY = backward(random_state=1), backward(loss=2.0, random_state=2)
FILE = Path("/absent/main.py")
EDITS = {FILE: b"x = 1\n# Why.\ny = 2\nz = 3\n"}
API = {"baseline": {FILE: b"x = 1\n"}}
HERE = frozenset(["/new"])
OLD = {"against": "sh"}
EQUAL, NOT_COMPARED, DIFFERS, FAILS = Verdict


@pytest.mark.parametrize(
    ("runs", "options", "verdict", "words"),
    [
        ([failed()], {}, FAILS, "ImportError: no such name"),
        ([Outcome(-9)], {}, FAILS, "killed by signal 9"),
        ([ran()], {}, NOT_COMPARED, "computes no gradients"),
        ([Outcome(None, timed_out=True)], {}, FAILS, "time limit"),
        ([Outcome(None, timed_out=True, steps=3, passes=(ONE,))], {}, FAILS, "after 3 steps"),
        ([Outcome(0, hidden_failure="it was killed")], {}, FAILS, "it was killed"),
        ([ran(ONE, replace(NAN, step=2))], {}, FAILS, "step 2 the gradient of w is not finite"),
        ([ran(backward(loss=math.inf))], {}, FAILS, "step 1 the loss is not finite (infinite)"),
        ([failed(NAN)], {}, FAILS, "not finite (NaN); then ImportError"),
        ([ran(OVERFLOW, SECOND)] * 2, {}, EQUAL, "2 backward passes"),
        ([ran(OVERFLOW, OVERFLOW)], {}, FAILS, "not finite"),
        ([ran(backward(loss=math.nan, is_scaled=True), SECOND)], {}, FAILS, "loss is not finite"),
        ([ran(backward(digest("w", 0.0)))], {}, NOT_COMPARED, "every gradient is 0"),
        ([ran(ONE, compiles=True), failed()], {}, FAILS, "with `torch.compile` on, ImportError"),
        ([ran(ONE, compiles=True), ran(OTHER), ran(ONE)], {}, EQUAL, "1 backward pass"),
        ([ran(ONE), failed()], {}, NOT_COMPARED, "(ImportError: no such name); `--against"),
        ([ran(ONE), failed()], {"baseline": EDITS}, NOT_COMPARED, "ImportError"),
        ([ran(ONE), failed(), ran(ONE)], API, EQUAL, "only its API fixes"),
        ([ran(ONE, SECOND), failed(ONE)], {}, EQUAL, "1 backward pass match"),
        ([ran(ONE), ran(OTHER), ran(ONE), ran(OTHER)], {}, DIFFERS, "the loss is 1, against 2"),
        ([ran(ONE), ran(ONE, SECOND)] * 2, {}, DIFFERS, "step 2 the loss is missing"),
        ([ran(ONE), ran(OTHER), ran(OTHER)], {}, NOT_COMPARED, "same code disagree"),
        ([ran(ONE), ran(OTHER), ran(ONE), ran(ONE)], {}, NOT_COMPARED, "same code disagree"),
        ([ran(ONE), ran(OTHER)] * 2, OLD, DIFFERS, "unedited program under sh"),
        ([ran(ONE, lines=())], {}, NOT_COMPARED, "no edit was seen to run"),
        ([ran(ONE, lines=[1]), failed(), ran(ONE)], API, NOT_COMPARED, "only API fixes"),
        ([ran(ONE), failed(replace(ONE, process="rank 1"))], {}, NOT_COMPARED, "no gradient to"),
        ([ran(OVERFLOW, SECOND), failed(OVERFLOW)], {}, NOT_COMPARED, "no gradient to compare"),
        ([ran(ONE, environments=HERE)] * 2, OLD, NOT_COMPARED, "picks its own Python"),
        ([ran(LUCKY), ran(UNLUCKY)], OLD, NOT_COMPARED, "different random numbers"),
    ],
)
def test_verdicts(monkeypatch, runs, options, verdict, words):
    left = list(runs)
    monkeypatch.setattr(proof, "launch", lambda *args, **kwargs: left.pop(0))
    found = prove(Program(("python",), FILE.parent), EDITS, **options)
    assert (found.verdict, left) == (verdict, [])
    assert words in found.detail


def test_the_edited_program_runs_untraced_and_idle_edits_are_listed(monkeypatch):
    def launch(program, edits, mode, watch):
        assert mode is Mode.RECORD
        return Outcome(0)

    monkeypatch.setattr(proof, "launch", launch)
    unreached = prove(Program(("python",), FILE.parent), EDITS).unreached
    assert unreached == ((FILE, 1), (FILE, 3))


def test_a_missing_old_python_is_a_clear_error():
    with pytest.raises(AutofixError, match="cannot run /absent/python"):
        prove(Program(("python",), FILE.parent), EDITS, against="/absent/python")
