"""Turns `torch.compile` off, except in the run that is there to try it.

Compiled code hides its operations and its lines, and draws other random numbers.
"""

import importlib
import os
import sys
from typing import Any

from .patching import wrap
from .session import flag, settings

torch: Any = sys.modules["torch"]


def install() -> None:
    if settings["mode"] != "compiled" and hasattr(torch, "compile"):
        os.environ["TORCHDYNAMO_DISABLE"] = "1"
        wrap(torch, "compile", _compile)


def _compile(original: Any, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    flag("compiles")
    result = original(*args, **kwargs)
    if not isinstance(result, torch.nn.Module):
        return result
    # Programs rely on the wrapper, with its `_orig_mod` and the keys of its state.
    return importlib.import_module("torch._dynamo").disable(result)
