"""Whether a copy in place of a view goes unnoticed."""

import pytest

from autofix.codemod.copies import is_copy_unnoticed
from autofix.engine.registry import known_packages
from autofix.rules.facts import Facts
from autofix.semantic.project import Project
from autofix.semantic.target import Target

START = """\
import numpy as np
import torch
def clear(t): t[0] = 0
def total(t): return t.sum()
x = torch.rand(3, 4).t().gt(0.5)
"""
CASES = {
    "print(x[:2].view(-1).float().sum(0), x)": True,
    "flat = x.view(-1)\nprint(total(flat), x)": True,
    "flat = x.view(-1)\nclear(flat)\nprint(flat)": True,
    "flat = x.view(-1)\nprint(np.mean(flat), flat.cummax(0), x)": True,
    "def f(a): return (a.t() > 0).view(-1)": True,
    "def f(a): return a.view(-1).float()\nprint(f(x), x)": True,
    "flat = x.view(-1)\nclear(flat)\nprint(x)": False,
    "flat = x.view(-1)\nclear(x)\nprint(flat)": False,
    "def f(a): return a.view(-1)\nclear(f(x))\nprint(x)": False,
    "def f(a): return a.view(-1)": None,
    "def f(change):\n y = x + 1\n change(y.view(-1))\n return y.sum()": None,
    "flat = x.view(-1)\nnp.random.shuffle(flat)\nprint(x)": None,
    "class C: pass\nC.flat = x.view(-1)\nprint(x)": None,
    "if False: x.view(-1)": None,
}


@pytest.mark.parametrize("source", CASES)
def test_copy_of_a_view(source, tmp_path):
    (path := tmp_path / "main.py").write_text(START + source)
    project = Project([path])
    facts = Facts(project, project.parse(path), Target.parse((), known_packages()))
    call = facts.parent(facts.occurrences("view")[0])
    assert is_copy_unnoticed(call, facts).truth is CASES[source]
