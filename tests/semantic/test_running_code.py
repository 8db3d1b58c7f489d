"""A checkpoint may call each allowed class with any arguments, so none may run code."""

import pytest

from autofix import Settings, plan

PROGRAM = """import importlib, pickle, subprocess, torch
def build(text):
    return eval(text)
class Base:
    def __setstate__(self, state):
        vars(self).update(pickle.loads(state))
class Saved{}:
    def __init__(self, name):
        self.name = name
        {}
torch.save({}, "saved.pt")
saved = torch.load("saved.pt")
"""


@pytest.mark.parametrize(
    ("base", "line", "value", "is_allowed"),
    [
        ("", "print(name)", "Saved('a')", True),
        ("", "importlib.import_module('math')", "Saved('a')", True),
        ("", "importlib.import_module(name)", "Saved('a')", False),
        ("", "build(name)", "Saved('a')", False),
        ("", "torch.load(name, weights_only=False)", "Saved('a')", False),
        ("(Base)", "pass", "Saved('a')", False),
        ("(subprocess.Popen)", "pass", "{'kind': Saved}", False),
    ],
)
def test_only_a_class_that_runs_no_code_is_allowed(base, line, value, is_allowed, tmp_path):
    (tmp_path / "a.py").write_text(PROGRAM.format(base, line, value))
    [finding] = plan([tmp_path], Settings(select=["torch"])).findings
    assert (finding.fix.safety, finding.fix.on_request) == (
        ("safe", False) if is_allowed else ("unsafe", True)
    )
