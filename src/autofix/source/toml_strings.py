"""Finds the strings of a TOML document with their keys and places, which `tomllib` drops."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""\#[^\n]*
    | (?P<string> "{3} (?:\\.|[^\\])*? "{3,5} | '{3} .*? '{3,5} | "(?:\\.|[^"\\])*" | '[^']*')
    | (?P<word> [\w-]+)
    | [][{}=,\n]""",
    re.VERBOSE | re.DOTALL,
)


class TomlString(NamedTuple):
    keys: tuple[str, ...]
    """The keys that lead to it. An array adds none."""
    value: str
    offset: int
    """Where it starts in the text, after its first quote."""
    is_in_array: bool


def toml_strings(text: str) -> Iterator[TomlString]:
    """Yields nothing for a faulty document."""
    try:
        _loads(text)
    except (ValueError, RecursionError):
        return
    table: tuple[str, ...] = ()
    keys, key, is_key = table, list[str](), True
    brackets: list[tuple[str, tuple[str, ...]]] = []
    for found in _TOKEN.finditer(text):
        token = found[0]
        if found.lastgroup and is_key:
            key.append(token if found["word"] else _value(token))
        elif found["string"]:
            is_in_array = any(bracket == "[" for bracket, _ in brackets)
            yield TomlString(keys, _value(token), found.start() + 1, is_in_array)
        elif token == "=":
            keys, key, is_key = (*(brackets[-1][1] if brackets else table), *key), [], False
        elif token == "]" and key:
            table, key = tuple(key), []
        elif token in ("[", "{") and not is_key:
            brackets.append((token, keys))
            is_key = token == "{"
        elif token in ("]", "}") and brackets:
            brackets.pop()
            is_key = False
        elif token == ",":
            keys, is_key = brackets[-1][1], brackets[-1][0] == "{"
        elif token == "\n" and not brackets:
            is_key = True


def _value(string: str) -> str:
    is_plain = "\\" not in string and string[:3] not in ('"""', "'''")
    return string[1:-1] if is_plain else str(_loads(f"value = {string}")["value"])


def _loads(text: str) -> dict[str, object]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    return tomllib.loads(text)
