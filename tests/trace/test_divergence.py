"""`run --against` names the first operation that differs. The old Python is a patched torch."""

import functools
import json
import os
import pkgutil
import sys

import pytest
import torch

PROGRAM = """\
import numpy as np
import torch

{top}
layer = torch.nn.Linear(3, 3)
optimizer = torch.optim.SGD(layer.parameters(), lr=0.1)
for step in range(1, 5):
    optimizer.zero_grad()
    h = layer(torch.from_numpy(np.tri(3, dtype="float32"))).tanh()
    h = torch.nn.functional.softplus(h) + 1
    if step == 3:
        h = torch.max(
            h, h.detach()
        )
    (torch.nn.GELU()(h) * h).sum().backward()
    optimizer.step()
"""


def is_old():
    return "old-env" in os.environ["PATH"]


def old_max(plain, a, b):
    return torch.where(a > b, a, b)


def old_softplus(plain, x):
    return plain(x, beta=2)


def old_gelu(plain, layer, x):
    return x * torch.sigmoid(x)


def old_tri(plain, *args, **kwargs):
    return 2 * plain(*args, **kwargs)


def old_step(plain, optimizer):
    for parameter in optimizer.param_groups[0]["params"]:
        parameter.data -= 0.2 * parameter.grad


@pytest.fixture
def against(box, run, monkeypatch):
    def against(name, old, top="", status=1):
        plain = pkgutil.resolve_name(name)

        @functools.wraps(plain)
        def either(*args, **kwargs):
            return old(plain, *args, **kwargs) if is_old() else plain(*args, **kwargs)

        monkeypatch.setattr(name, either)
        python = box.folder.parent / "old-env" / "python"
        box.write({"../old-env/python": f'#!/bin/sh\nexec {sys.executable} "$@"\n'})
        python.chmod(0o700)
        box.write({"main.py": PROGRAM.format(top=top)})
        options = "--in-place", "--against", str(python), "--json", "../r.json"
        shown = run(*options, "--summary", "../s.md", status=status)
        return shown, json.loads(box.read("../r.json"))["run"]

    return against


def test_the_gradient_of_a_tie_is_named_at_the_users_line(box, against):
    # The fix of the function, which is never called, adds an import.
    shown, report = against("torch.max", old_max, "def unused(): return np.math.pi")
    assert "import math" in box.read("main.py")
    found = report["operation"]
    assert (report["verdict"], report["passed"]) == ("gradients differ", False)
    assert found.pop("actual") > 0
    assert found == {
        "operation": "torch.max",
        "path": "main.py",
        "line": 12,
        "step": 3,
        "kind": "gradient",
        "value": "gradient for argument 1 at [0, 0]",
        "expected": 0,
    }
    assert "The first operation that differs is `torch.max` at main.py:12" in shown.stdout
    assert "The first operation that differs is `torch.max`" in box.read("../s.md")


@pytest.mark.parametrize(
    ("name", "old", "expected"),
    [
        (
            "torch.nn.functional.softplus",
            old_softplus,
            ("torch.nn.functional.softplus", 10, "result"),
        ),
        ("torch.nn.GELU.forward", old_gelu, ("GELU", 15, "result")),
        ("torch.optim.SGD.step", old_step, ("SGD.step", 16, "result")),
        ("numpy.tri", old_tri, ("torch.from_numpy", 9, "input")),
    ],
)
def test_each_kind_of_operation_is_found(against, name, old, expected):
    found = against(name, old)[1]["operation"]
    assert (found["operation"], found["line"], found["kind"], found["step"]) == (*expected, 1)


def test_equal_runs_are_not_repeated(against):
    shown, report = against("torch.max", lambda plain, *args: plain(*args), status=0)
    assert (report["verdict"], report["operation"]) == ("gradients equal", None)
    assert "to find the operation" not in shown.stderr
