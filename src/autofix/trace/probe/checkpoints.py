"""Keeps `torch.save` from replacing a file that was there before the first run."""

import hashlib
import os
import sys
from typing import Any, Optional

from .patching import wrap
from .session import emit, note, settings

torch: Any = sys.modules["torch"]


def install() -> None:
    wrap(torch, "save", _save)
    wrap(torch, "load", _load)
    # Pickle finds a function by its module and name.
    torch.serialization.save, torch.serialization.load = torch.save, torch.load


def _stand_in(file: Any) -> Optional[str]:
    if not isinstance(file, (str, os.PathLike)):
        return None
    folder = hashlib.sha256(os.fsencode(os.path.realpath(file))).hexdigest()
    return os.path.join(settings["checkpoints"], folder, os.path.basename(file))


def _is_older(file: Any) -> bool:
    return os.path.isfile(file) and bool(os.path.getmtime(file) < settings["started"])


def _is_the_users(file: Any) -> bool:
    return _is_older(file) and os.path.realpath(file) not in settings["made"]


def _save(original: Any, obj: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
    stand_in = _stand_in(f)
    if stand_in and _is_the_users(f):
        note(f"{os.fspath(f)} was left as it is: what torch.save wrote went to a temporary file.")
        os.makedirs(os.path.dirname(stand_in), exist_ok=True)
        f = stand_in
    elif stand_in and not os.path.exists(f):
        emit("made", path=os.path.realpath(os.fsdecode(f)))
    return original(obj, f, *args, **kwargs)


def _load(original: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
    stand_in = _stand_in(f)
    if stand_in and os.path.exists(stand_in) and _is_the_users(f):
        f = stand_in
    elif stand_in and os.path.realpath(f) in settings["made"] and _is_older(f):
        note(
            f"{os.fspath(f)} comes from an earlier run. If training resumes from it, turn that "
            "off, so that all runs start alike."
        )
    return original(f, *args, **kwargs)
