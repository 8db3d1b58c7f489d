"""Each dtype and rank that the interpreter claims for a tabled call, against the real library."""

import itertools
from contextlib import suppress

import numpy as np
import pytest
import torch

from autofix.inference.tables import arrays, dtypes
from autofix.inference.tables.operations import RANKS, UNLISTED_DTYPES
from operation_samples import sample

pytestmark = pytest.mark.filterwarnings("ignore")
HEADER = "import numpy as np, torch, torch.nn.functional as F\n"
NAMES = {"np": np, "torch": torch, "F": torch.nn.functional}
DTYPES = ("bool", "uint8", "int64", "float32", "float64", "complex64")
SHAPES = ("2", "(2, 2)") * 3
ARRAYS = [f"np.ones({shape}, np.{dtype})" for shape, dtype in zip(SHAPES, DTYPES, strict=True)]
ARGUMENTS = {
    "a": [*ARRAYS, "2", "[[1.5, 2], [3, 4]]", "[np.ones(2), np.ones(2)]"],
    "b": ["3", "2.5", "np.ones(2, np.int16)"],
    "shape": ["2", "(2, 2)"],
    "axis": ["0", "None"],
    "dtype": ["np.float32"],
    "condition": ["np.ones((2, 2), bool)"],
    "source": ["b'12345678'"],
    "*": ["2, 2"],
}


def inferred(expressions, facts_of):
    """One function evaluates many expressions, as each run of the interpreter has a fixed cost."""
    for start in range(0, len(expressions), 20):
        facts = facts_of(HEADER + f"def f(): return [{', '.join(expressions[start : start + 20])}]")
        for node in facts.module.tree.body[1].body[0].value.elts:
            yield facts.value(node, follow_callers=False)


def wrong_claims(expressions, facts_of):
    """The expressions that run, and whose result is not what the interpreter says."""
    results = {}
    for expression in expressions:
        with suppress(Exception):
            results[expression] = eval(expression, NAMES)
    assert results
    wrong = []
    for (text, real), shown in zip(results.items(), inferred(list(results), facts_of), strict=True):
        if isinstance(real, tuple) or shown.kinds == {"tuple"}:
            continue
        # NumPy first casts the Booleans that it rounds or floor-divides. The tables leave that out.
        if shown.dtypes == {"bool"} and ("round" in text or "//" in text):
            continue
        dtype = str(getattr(real, "dtype", None) or dtypes.OF_NUMBERS[type(real)])
        fits = shown.has_dtype(dtype.removeprefix("torch.")) & shown.has_rank(np.ndim(real))
        wrong += [f"{text}: {dtype}, {np.ndim(real)}"] * fits.is_no
    return "\n".join(wrong)


def source(value):
    if torch.is_tensor(value):
        return f"torch.ones({tuple(value.shape)}, dtype={value.dtype})"
    return f"[{', '.join(map(source, value))}]" if isinstance(value, list) else repr(value)


def test_torch_functions(facts_of):
    calls = []
    for name in RANKS:
        first, *rest = map(source, sample(name))
        for more in ([], ["1"], ["dim=0"], ["dim=0", "keepdim=True"]):
            given = ", ".join([*rest, *more])
            calls += [f"{home}.{name}({first}, {given})" for home in ("torch", "F")]
            calls.append(f"{first}.{name}({given})")
    for name, dtype in itertools.product(UNLISTED_DTYPES, DTYPES):
        tensor = f"torch.ones(2, 2, dtype=torch.{dtype})"
        calls += [f"torch.{name}({tensor})", f"torch.{name}({tensor}, {tensor})"]
    assert not wrong_claims(calls, facts_of)


def test_numpy_functions(facts_of):
    calls = []
    for name, row in arrays.FUNCTIONS.items():
        choices = [ARGUMENTS.get(parameter, ["2"]) for parameter in row.parameters]
        for count in range(len(choices) + 1) if not name.startswith(("load", "fromf")) else ():
            for given in itertools.product(*choices[:count]):
                calls.append(f"np.{name}({', '.join(given)})")
                if name in arrays.METHODS and given and given[0] in ARRAYS:
                    calls.append(f"{given[0]}.{name}({', '.join(given[1:])})")
    assert not wrong_claims(calls, facts_of)


@pytest.mark.parametrize("maker", ["np.ones({}, np.{})", "torch.ones({}, dtype=torch.{})"])
def test_operators(maker, facts_of):
    made = [maker.format(shape, dtype) for shape in ("()", "2") for dtype in DTYPES]
    pairs = itertools.product(made, ("*", "/", "//"), [*made, "2", "2.5", "1j"])
    assert not wrong_claims(map(" ".join, pairs), facts_of)
