"""Allows the classes of a refused checkpoint, where a run saw the command itself write it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from autofix.codemod import UNKNOWN, Facts, Finding, Library, Site, observed
from autofix.codemod.checkpoints import NUMPY, Checkpoints
from autofix_codemods.torch._allowed_classes import PATH, allowing

MESSAGE = "`torch.load` now refuses `{}` in the file that the command has just written"
REASON = "only the classes that the command saved are allowed, and `weights_only` stays on"
ARRAYS = ("numpy.dtype", "numpy.ndarray", "multiarray._reconstruct", "multiarray.scalar")
PLAIN = (
    *("argparse.Namespace", "types.SimpleNamespace", "collections.", "datetime.", "decimal."),
    *("fractions.", "torch.nn.", "torch.optim.", "torchvision.models.", "torchvision.ops."),
)
"""The classes of these libraries only hold what they are given."""
ACTIVATIONS = ("torch.nn.functional.", "torch._C._nn.")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    calls = observed.failing(failure, "Weights only load failed", facts)
    load = next((each for each in calls if isinstance(each, ast.Call)), None)
    found = [_allowed(each, facts) for each in failure.saved]
    if not (load and found and all(found)):
        return
    classes = dict.fromkeys(filter(None, found))
    if not Checkpoints.of(facts).code_run_by(classes) and (fix := allowing(classes, load, facts)):
        names = (each.name for each in classes if isinstance(each, Library))
        doubtful = (n for n in names if n not in (NUMPY.name, PATH.name) and not _is_plain(n))
        claims = {f"`{name}` runs no code that a file names": UNKNOWN for name in doubtful}
        fix = replace(fix, reason=REASON, requires={**fix.requires, **claims})
        yield Finding(load, MESSAGE.format(failure.saved[0].name), fix=fix)


def _allowed(saved: observed.SavedGlobal, facts: Facts) -> Site | Library | None:
    """None for what a file could run code with: a function, or a class such as `partial`."""
    if saved.path:
        return observed.saved_class(saved, facts)
    if saved.name.startswith("numpy.") and saved.name.endswith(ARRAYS):
        return NUMPY
    if saved.name.startswith("pathlib."):
        return PATH
    is_harmless = saved.name.startswith(ACTIVATIONS) or (saved.is_class and _is_plain(saved.name))
    return (
        Library(saved.name) if is_harmless or (saved.is_class and not saved.is_standard) else None
    )


def _is_plain(name: str) -> bool:
    return name.startswith((*PLAIN, *ACTIVATIONS))
