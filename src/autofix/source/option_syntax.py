"""Reads the options in JSON, YAML and shell commands, with the place of each in the text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from autofix.source.json_text import items

Span = tuple[int, int]
Syntax = Literal["json", "yaml", "shell", "markdown"]
UNSHOWN = ...
"""Stands for a value that is computed or nested."""

_YAML_LINE = re.compile(
    r"""^(?P<indent>[ -]*)["']?(?P<key>[\w.-]+|<<)["']? *:(?:[ \t]+(?P<value>[^#\s].*?))??"""
    r"""(?:[ \t]+#.*?)?[ \t]*\r?$""",
    re.MULTILINE,
)
_NEXT_INDENT = re.compile(r"(?:[ \t\r]*\n)+( *)[^#\s]")
_PARTS_OF_A_WORD = (
    r"\$\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*\)|\$\{[^{}\n]*\}|`[^`\n]*`",  # Substitutions.
    r"""'[^'\n]*'|"(?:[^"\\]|\\[\s\S])*"|\\[^\r\n]""",  # Quoted text.
    r"<\w[\w ./-]*\w>",  # A placeholder in a manual.
    r"[^\s;|&<>()`\\]",
)
_SHELL_TOKEN = re.compile(
    r"(?P<gap>\\\r?\n|[ \t]+)|(?P<end>#[^\n]*|\d+[<>])"
    rf"|(?P<word>(?:{'|'.join(_PARTS_OF_A_WORD)})+)|[\r\n;|&<>()`]"
)
_MARKDOWN_CODE = re.compile(
    r"^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?P<fenced>[\s\S]*?)(?P=fence)"
    r"|(?P<ticks>`+)(?P<inline>[^`\n]+)(?P=ticks)"
    r"|(?P<indented>(?:^(?: {4}|\t)[^`\n]*(?:\n|\Z))+)",
    re.MULTILINE,
)
_FLAG = re.compile(r"--(\w+)(=|$)")
_NO_VALUE = re.compile(r"""-(?![\d.])|"?\$\{?[@*]""")


class Entry(NamedTuple):
    name: str
    value: object
    key: Span
    """The name alone, without quotes or dashes."""
    written: Span
    """The value. It is empty for a bare flag."""
    removal: Span | None
    """What goes with the entry. None if it cannot be taken out alone."""
    lead: str
    """What stands between the end of an entry and the name of one that follows."""


class Table(NamedTuple):
    """One mapping, or one command."""

    syntax: Syntax
    section: str
    """The key under which the mapping stands. It is empty at the top."""
    entries: Sequence[Entry]
    words: Sequence[str] = ()
    """All words of a command."""


def tables(text: str, syntax: Syntax) -> list[Table]:
    """A JSON text that is not valid has none."""
    if syntax == "markdown":
        return list(_markdown(text))
    if syntax != "json":
        return list(_yaml(text) if syntax == "yaml" else _shell(text))
    try:
        json.loads(text)
        return list(_json(text, len(text) - len(text.lstrip()), ""))
    except (ValueError, RecursionError):
        return []


def _json(text: str, start: int, section: str) -> Iterator[Table]:
    spans = list(items(text, start)) if text[start] in "[{" else []
    if text[start] != "{":
        for at, _ in spans:
            yield from _json(text, at, section)
        return
    keys, values, entries = spans[::2], spans[1::2], []
    for index, ((first, last), written) in enumerate(zip(keys, values, strict=True)):
        name, value = json.loads(text[first:last]), json.loads(text[slice(*written)])
        # The last entry takes the comma before it along.
        before = values[index - 1][1] if index else first
        removal = (first, keys[index + 1][0]) if index + 1 < len(keys) else (before, written[1])
        lead = "," + (text[len(text[:first].rstrip()) : first] or " ") + '"'
        value = UNSHOWN if isinstance(value, dict | list) else value
        entries.append(Entry(name, value, (first + 1, last - 1), written, removal, lead))
        yield from _json(text, written[0], name)
    yield Table("json", section, entries)


def _yaml(text: str) -> Iterator[Table]:
    """Reads the block style only, by its indentation."""
    around: list[tuple[int, str, list[Entry]]] = []
    text_below = len(text)
    for line in _YAML_LINE.finditer(text):
        depth, word, opens_item = len(line["indent"]), line["value"] or "", "-" in line["indent"]
        if depth > text_below:
            continue
        text_below = depth if word[:1] in ("|", ">") else len(text)
        while around and around[-1][0] + opens_item > depth:
            _, section, entries = around.pop()
            yield Table("yaml", section, entries)
        if not around or around[-1][0] < depth:
            around.append((depth, around[-1][2][-1].name if around else "", []))
        goes_on = (below := _NEXT_INDENT.match(text, line.end())) and len(below[1]) > depth
        is_whole = bool(word) and word[0] not in "|>&[{" and not (opens_item or goes_on)
        removal = (line.start(), min(line.end() + 1, len(text))) if is_whole else None
        written = line.span("value") if word else (line.end(), line.end())
        value = _value(word) if word and word[0] not in "|>&*!{[" else UNSHOWN
        lead = ("\r\n" if line[0].endswith("\r") else "\n") + " " * depth
        around[-1][2].append(Entry(line["key"], value, line.span("key"), written, removal, lead))
    yield from (Table("yaml", name, entries) for _, name, entries in around)


def _markdown(text: str) -> Iterator[Table]:
    """Reads the code only, since a sentence may name a script and a flag too."""
    for code in _MARKDOWN_CODE.finditer(text):
        kind = next(each for each in ("fenced", "inline", "indented") if code[each] is not None)
        yield from _shell(text, *code.span(kind))


def _shell(text: str, start: int = 0, end: int | None = None) -> Iterator[Table]:
    tokens = _SHELL_TOKEN.finditer(text, start, len(text) if end is None else end)
    for is_end, run in groupby((t for t in tokens if not t["gap"]), lambda t: not t["word"]):
        if is_end:
            continue
        words = list(run)
        entries = [entry for at in range(len(words)) if (entry := _flag(words, at))]
        yield Table("shell", "", entries, [word[0].strip("\"'") for word in words])
        # Flags are often collected in a variable.
        for word in words:
            if word[0].endswith('"') and "--" in word[0].partition('"')[2]:
                yield from _shell(text, word.start() + word[0].index('"') + 1, word.end() - 1)


def _flag(words: Sequence[re.Match[str]], at: int) -> Entry | None:
    word, text = words[at], words[at].string
    if not (flag := _FLAG.match(word[0])):
        return None
    written = (word.start() + flag.end(), word.end())
    if not flag[2] and at + 1 < len(words) and not _NO_VALUE.match(words[at + 1][0]):
        written = words[at + 1].span()
    value = _value(text[slice(*written)]) if flag[2] or written[0] < written[1] else True
    before = words[at - 1].end() if at else word.start()
    key = word.start() + 2, word.start() + flag.end(1)
    lead = (text[before : word.start()] or " ") + "--"
    # A substitution that was not understood goes on after the word.
    is_cut = text.startswith("$(", written[1] - 1) or text[slice(*written)].count('"') % 2
    return Entry(flag[1], value, key, written, None if is_cut else (before, written[1]), lead)


def _value(word: str) -> object:
    if any(mark in word for mark in "${`<"):
        return UNSHOWN
    if (word := word.strip("\"'")).lower() in ("true", "false"):
        return word.lower() == "true"
    for number in (int, float):
        try:
            return number(word)
        except ValueError:
            continue
    return None if word in ("null", "~") else word
