"""Which files are the project's, and stacks in the form that autofix reads."""

import functools
import itertools
import os
import sys
from types import CodeType, FrameType
from typing import Any, Dict, Iterator, List, Optional

from .session import settings

_PROBE = os.path.dirname(__file__) + os.sep
_FIRST_FOLDER = os.getcwd()
_INSTALLED = {"site-packages", "dist-packages"}


@functools.lru_cache(maxsize=None)
def real_path(filename: str) -> str:
    # Before Python 3.9 the main script's name is relative, and the program may have moved since.
    at_start = os.path.join(_FIRST_FOLDER, filename)
    return os.path.realpath(at_start if os.path.exists(at_start) else filename)


def is_under(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip(os.sep) + os.sep)


@functools.lru_cache(maxsize=None)
def in_project(filename: str) -> bool:
    path, root = real_path(filename), settings["root"]
    if path in settings["edits"]:
        return True
    if not is_under(path, root) or is_probe(filename) or not os.path.isfile(path):
        return False
    prefixes = map(os.path.realpath, (sys.prefix, sys.base_prefix))
    if any(is_under(prefix, root) and is_under(path, prefix) for prefix in prefixes):
        return False
    return _INSTALLED.isdisjoint(path[len(root) :].split(os.sep))


def is_probe(filename: str) -> bool:
    return filename.startswith(_PROBE)


def outwards(frame: Optional[FrameType]) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def place(code: CodeType, instruction: int, line: int) -> Dict[str, Any]:
    name = code.co_filename
    found = {
        "path": name if name.startswith("<") else real_path(name),
        "line": line or code.co_firstlineno,
        "function": code.co_name,
        "in_project": in_project(name),
    }
    if hasattr(code, "co_positions") and instruction >= 0:
        span = next(itertools.islice(code.co_positions(), instruction // 2, None), None)
        if span:
            found.update(end_line=span[1], column=span[2], end_column=span[3])
    return found


def project_stack() -> List[Dict[str, Any]]:
    """The project's calls that led here, the outermost first."""
    frames = [each for each in outwards(sys._getframe()) if in_project(each.f_code.co_filename)]
    return [place(each.f_code, each.f_lasti, each.f_lineno) for each in reversed(frames)]
