"""Looks names up in the libraries that the tests run on."""

import importlib
import importlib.metadata
import os
import re
import sys
from functools import cache
from pathlib import Path

import torch

# `make test` installs torchvision apart, where transformers does not stumble over it.
VISION = Path(sys.prefix) / "vision"


@cache
def load_torchvision():
    """PyPI's torchvision has ops for CUDA builds of torch only; the rest works without them."""
    sys.path.append(str(VISION))
    try:
        try:
            return importlib.import_module("torchvision")
        except RuntimeError:
            for name in [name for name in sys.modules if name.startswith("torchvision")]:
                del sys.modules[name]
        for op in ("nms", "qnms"):
            schema = "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor"
            torch.library.define(f"torchvision::{op}", schema)
        return importlib.import_module("torchvision")
    finally:
        sys.path.remove(str(VISION))


@cache
def load_transformers():
    """With the parts that most programs need, which take seconds to import."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    vision = sys.modules.pop("torchvision", None)
    try:
        transformers = importlib.import_module("transformers")
        for name in ("AutoModel", "BertModel", "BertTokenizer", "GPT2Model", "Trainer"):
            getattr(transformers, name)
    finally:
        if vision:
            sys.modules["torchvision"] = vision
    return sys.modules["transformers"]


def look_up(name):
    """Raises ImportError or AttributeError."""
    top, *rest = name.split(".")
    load = {"torchvision": load_torchvision, "transformers": load_transformers}.get(top)
    found = load() if load else importlib.import_module(top)
    for part in rest:
        if not hasattr(found, part) and hasattr(found, "__path__"):
            importlib.import_module(f"{found.__name__}.{part}")
        found = getattr(found, part)
    return found


def exists(name):
    try:
        look_up(name)
    except (ImportError, AttributeError, OSError):  # torchtext cannot load its compiled part.
        return False
    return True


def is_installed(since):
    """Whether the installed release is at least `since`, as "numpy 2.4"."""
    package, wanted = since.split()
    if package == "python":
        have = sys.version
    elif package == "torchvision":
        have = load_torchvision().__version__
    else:
        have = importlib.metadata.version(package)
    return _numbers(have) >= _numbers(wanted)


def _numbers(version):
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
