"""Tells which classes a refused checkpoint needs, if the command itself has written it.

A file is known by the hash of its pickle, so it may be renamed, or read by another process.
"""

import hashlib
import json
import os
import pickle
import sys
import zipfile
from contextlib import contextmanager, suppress
from typing import Any, Dict, Iterator, List

from .failures import reporter
from .patching import wrap_builtin
from .places import in_project, real_path
from .session import settings

torch: Any = sys.modules["torch"]


def install() -> None:
    if hasattr(torch.serialization, "get_unsafe_globals_in_checkpoint"):
        plain = torch.load
        wrap_builtin(torch, "save", _save)
        wrap_builtin(torch, "load", _load)
        # Programs read these to learn whether this release takes `weights_only`.
        for name in ("__code__", "__defaults__", "__kwdefaults__"):
            setattr(torch.load, name, getattr(plain, name, None))


def _save(original: Any, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    result = original(*args, **kwargs)
    with suppress(Exception), _reading(args[1] if args[1:] else kwargs["f"]) as file:
        record = _record_of(file)
        if not os.path.exists(record):
            saved = [_describe(name) for name in _refused_in(file)]
            with open(record, "w") as out:
                json.dump(dict(saved), out)
    return result


def _load(original: Any, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    try:
        return original(*args, **kwargs)
    except pickle.UnpicklingError as error:
        with suppress(Exception), _reading(args[0] if args else kwargs["f"]) as file:
            with open(_record_of(file)) as record:
                saved = json.load(record)
            reporter.details(error)["saved"] = [saved[name] for name in _refused_in(file)]
        raise


@contextmanager
def _reading(file: Any) -> Iterator[Any]:
    """Opens a path or a file that was written, and leaves a stream where it stood."""
    if hasattr(file, "readable") and file.readable():
        position = file.tell()
        try:
            yield file
        finally:
            file.seek(position)
        return
    if hasattr(file, "flush"):
        file.flush()
        file = file.name
    if isinstance(file, int) or not os.path.isfile(file):
        raise OSError("a pipe or a descriptor cannot be read again")
    with open(file, "rb") as opened:
        yield opened


def _record_of(file: Any) -> str:
    with zipfile.ZipFile(file) as archive:
        name = next(each for each in archive.namelist() if each.endswith("/data.pkl"))
        digest = hashlib.sha256(archive.read(name)).hexdigest()
    return os.path.join(settings["reports"], digest + ".saved")


def _refused_in(file: Any) -> List[str]:
    file.seek(0)
    return sorted(torch.serialization.get_unsafe_globals_in_checkpoint(file))


def _describe(name: str) -> Any:
    """The saving process has imported all that it has pickled."""
    home, _, last = name.rpartition(".")
    module = sys.modules.get(home)
    value, source = getattr(module, last, None), getattr(module, "__file__", None) or ""
    found: Dict[str, Any] = {"name": name, "is_class": isinstance(value, type), "path": None}
    if source and in_project(source):
        return name, dict(found, path=real_path(source))
    parts = home.split(".")
    for owner in (".".join(parts[:end]) for end in range(1, len(parts))):
        if value is not None and getattr(sys.modules.get(owner), "__dict__", {}).get(last) is value:
            return name, dict(found, name=f"{owner}.{last}")
    return name, found
