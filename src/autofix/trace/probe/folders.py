"""Lets a program make again the folders that its earlier runs made, as it does for its logs."""

import os
from typing import Any

from .patching import like_builtin
from .session import emit, settings


def install() -> None:
    os.mkdir = like_builtin(os.mkdir, _make)
    os.mkdir.__module__ = "os"  # Pickle looks it up there.


def _make(original: Any, path: Any, *args: Any, **kwargs: Any) -> None:
    if kwargs.get("dir_fd") is not None:
        return original(path, *args, **kwargs)  # type: ignore[no-any-return]
    try:
        original(path, *args, **kwargs)
    except FileExistsError:
        if _real(path) not in settings["made"]:
            raise
        settings["made"].remove(_real(path))  # A second call fails, as it would have.
    else:
        emit("made", path=_real(path))


def _real(path: Any) -> str:
    return os.path.realpath(os.fsdecode(path))
