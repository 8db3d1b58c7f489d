"""Tells which Python a command runs, as far as its words and its script show that."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence

from autofix.trace.overlay import LAUNCHERS, is_python

_SHELLS = ("sh", "bash", "dash", "zsh")
_WRAPPERS = ("env", "exec", "time", "nice", "nohup", "timeout", "stdbuf", "xvfb-run")
_KEYWORDS = ("if", "then", "else", "do", "!", "{")
_SWITCHES = re.compile(r"\bactivate\b|\bworkon\b|\bmodule +load\b|(?:^|[;&]) *source ", re.M)
_SEARCH_PATH = re.compile(r"\b(PATH|PYTHONPATH|PYTHONHOME|\w*LD_LIBRARY_PATH|LD_PRELOAD)=(\S*)")
_HERE = re.compile(r"\$\{?(?:PWD|PYTHONPATH)\}?|\$\(pwd\)|`pwd`")
_LONGEST_SCRIPT = 200_000
_DEEPEST = 3


def interpreter_of(command: Sequence[str]) -> str | None:
    """Returns None unless the command surely runs one Python, as `conda run` does not."""
    found = set(_of_command(command, 0))
    return found.pop() if len(found) == 1 else None


def _of_command(words: Sequence[str], depth: int) -> Iterator[str | None]:
    """Yields None for a Python that only the running command could name."""
    program, *arguments = _unwrapped(words) or [""]
    path = shutil.which(program)
    if (
        depth > _DEEPEST
        or path is None
        or any(map(_changes_libraries, words[: -len(arguments) - 1]))
    ):
        yield None
    elif is_python(program):
        yield _same_for_aliases(os.path.abspath(path))
    elif os.path.basename(program) not in _SHELLS:
        first, _, rest = _text(path).partition("\n")
        line = first[2:].split() if first.startswith("#!") else []
        # pip writes a long path on the second line, as `'''exec' /path/python "$0" "$@"`.
        if rest.startswith("'''exec' "):
            yield from _of_command(_words(rest[9:].partition("\n")[0]), depth + 1)
        else:
            yield from _of_command([*line, path], depth + 1) if line else [None]
    elif given := [word for word in arguments if not word.startswith("-")]:
        is_inline = any(re.fullmatch(r"-\w*c", word) for word in arguments[:2])
        yield from _of_script(given[0] if is_inline else _text(given[0]), depth + 1)


def _of_script(text: str, depth: int) -> Iterator[str | None]:
    code = re.sub(r"(?m)(^|\s)#.*", "", text.replace("\\\n", " "))
    if _SWITCHES.search(code) or _changes_libraries(code):
        yield None
    has_moved = False
    for line in re.split(r"[\n;|&]+", code):
        words = _unwrapped(_words(line))
        name = os.path.basename(words[0]) if words else ""
        has_moved = has_moved or name in ("cd", "pushd")
        if name in (*LAUNCHERS, *_SHELLS) or is_python(name) or name.endswith((".py", ".sh")):
            is_relative = name in _SHELLS or (os.sep in words[0] and not os.path.isabs(words[0]))
            yield from [None] if has_moved and is_relative else _of_command(words, depth)
        elif name != "echo" and any(word.endswith(".py") for word in words):
            yield None


def _changes_libraries(code: str) -> bool:
    """Whether it sets a variable by which the command may load others than autofix would see."""
    for name, value in _SEARCH_PATH.findall(code):
        entries = _HERE.sub(".", re.sub("[\"']", "", value)).split(":")
        if name != "PYTHONPATH" or any(each.startswith(("/", "~", "$", "..")) for each in entries):
            return True
    return False


def _unwrapped(words: Sequence[str]) -> list[str]:
    """Drops the assignments and the wrappers, with their options, before the real program."""
    for index, word in enumerate(words):
        is_wrapper = os.path.basename(word) in (*_WRAPPERS, *_KEYWORDS)
        if not (is_wrapper or re.match(r"\w+=|-|[\d.]+[smh]?$", word)):
            return list(words[index:])
    return []


def _same_for_aliases(python: str) -> str:
    """`python3` and `python` of one folder are one interpreter, if they are one file."""
    plain = os.path.join(os.path.dirname(python), "python")
    return plain if os.path.exists(plain) and os.path.samefile(plain, python) else python


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return line.split()


def _text(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_LONGEST_SCRIPT)
    except OSError:
        return ""
