"""The edit for a trainer that `autofix run` saw fail while it saved."""

import pytest

from autofix import Settings
from autofix.engine.observing import ObservingPlanner
from autofix.failures import Failure, TracebackFrame
from autofix.source.discovery import discover

PROGRAM = """\
from transformers import Trainer
class Own(Trainer):
    pass
trainer = Own(None)
trainer.train()
"""


@pytest.mark.parametrize(("function", "is_mended"), [("_save", True), ("on_save", False)])
def test_only_the_trainers_own_saving_is_mended(function, is_mended, tmp_path):
    (main := tmp_path / "main.py").write_text(PROGRAM)
    stack = (
        TracebackFrame(main, 5, "<module>", True),
        TracebackFrame(tmp_path / "trainer.py", 1, function, False),
    )
    failure = Failure("RuntimeError", "Some tensors share memory, this will lead to", stack)
    planner = ObservingPlanner.start(discover([tmp_path], [], tmp_path), Settings(), None)
    assert not planner.changes.findings
    plans = [planner.adopt(each) for each in planner.explain(failure, main)]
    assert any(b"def _save(" in each.read(main) for each in plans) == is_mended
