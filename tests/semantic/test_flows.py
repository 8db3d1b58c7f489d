"""A slice across functions rules out the questions that cannot end in a finding, and no others."""

import pytest

from autofix.autograd.writers import writing_units

MODEL = """
import torch

def invert(mask):
    return use(mask)

def padding(ids):
    return ids != 0

class Batch:
    def __init__(self, ids):
        self.mask, self.weights = ids != 0, ids.float()

class Base(torch.nn.Module):
    def forward(self, ids):
        return ids != 0

class Net(Base):
    def __init__(self, ids):
        self.batch, self.masker = Batch(ids), Base()
        self.register_buffer("kept", ids != 0)

    def forward(self, ids):
        batch, inputs = Batch(ids), dict()
        inputs["mask"] = ids != 0
        return invert({})
"""


@pytest.mark.parametrize(
    ("argument", "is_bool"),
    [
        ("ids != 0", True),
        ("mask=padding(ids)[:, None]", True),
        ("**inputs", True),
        ("batch.mask", True),
        ("self.batch.mask", True),
        ("self.kept", True),
        ("self.masker(ids)", True),
        ("super().forward(ids)", True),
        ("torch.as_tensor(ids)", True),
        ("padding(ids).float()", False),
        ("batch.weights", False),
        ("ids", False),
    ],
)
def test_a_bool_tensor_is_traced_through_callers_and_callees(facts_of, argument, is_bool):
    facts = facts_of(MODEL.format(argument))
    mask = facts.parent(facts.occurrences("use")[0]).args[0]
    assert facts.may_come_from(mask, "bool") is is_bool


LAYER = """
import torch

class Layer(torch.nn.Module):
    def forward(self, mask):
        return use(mask)

def apply(layer, ids):
    return layer(ids != 0)

class Net(torch.nn.Module):
    def __init__(self):
        self.layer = Layer()

    def inner(self, ids):
        return self.layer(ids != 0)

    def forward(self, ids):
        return {}
"""


@pytest.mark.parametrize("result", ["self.inner(ids)", "apply(self.layer, ids)"])
def test_a_layer_may_be_called_by_a_helper_of_its_owner(facts_of, result):
    facts = facts_of(LAYER.format(result))
    assert facts.may_come_from(facts.parent(facts.occurrences("use")[0]).args[0], "bool")


@pytest.mark.parametrize(
    ("body", "is_run"),
    [
        ("step += 1", False),
        ("boxes[:, 0] *= 2", False),
        ("h = torch.zeros(3).to(x.device); h[0] = x\n    g(h)", False),
        ("total = 0\n    for each in x: total += g(each)\n    return total", False),
        ("x += 1", True),
        ("h = x.exp(); h[0] = 1", True),
        ("h = torch.zeros(3, requires_grad=True); h[0] = 1", True),
        ("h = torch.zeros(3); g(h); h[0] = x", True),
        ("h = x.clone(); h[1:] = h[:-1]", True),
        ("h = torch.zeros(3)\n    for each in x: h[0] = each; g(h)", True),
        ("hs = [x] + [x]; hs[0] += x", True),
        ("for each in [x]: each += x", True),
    ],
)
def test_only_a_write_that_autograd_may_refuse_is_interpreted(facts_of, body, is_run):
    facts = facts_of(
        f"import torch, numpy\ndef f(x, step, boxes):\n    torch.seed()\n    {body}\n"
        "f(g(), 0, numpy.ones((2, 4)))\n"
    )
    assert bool(writing_units(facts.module, facts.flows)) is is_run
