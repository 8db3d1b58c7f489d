"""Writes a program again in another layout and encoding, with the same meaning."""

import ast
import io
import random
import re
import tokenize
from itertools import pairwise

from notebooks import LAYOUTS, notebook

FILLER = "é中"
"""In added comments and strings, which no fix may lose."""


def _tokens(text):
    """Each with its offset. F-strings stay whole, as before Python 3.12."""
    starts = [0, *(found.end() for found in re.finditer("\n", text)), len(text)]
    inside = 0
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        kind = tokenize.tok_name[token.type]
        inside += (kind == "FSTRING_START") - (kind == "FSTRING_END")
        if not inside:
            yield kind, token.string, starts[token.start[0] - 1] + token.start[1]


def _edited(text, edits, rng, share):
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:] if rng.random() < share else text
    return text


def _simple_lines(text):
    """The offsets of the simple statements that have a line to themselves, but for docstrings."""
    return re.finditer(r"(?m)^( *)(?=[a-z]\w* [-+*/]?= |print\(|return |import )[^\n#]*\n", text)


def _logical_starts(text):
    pairs = pairwise(
        (k, at) for k, _, at in _tokens(text) if k not in ("NL", "COMMENT", "INDENT", "DEDENT")
    )
    return {0} | {at for (kind, _), (_, at) in pairs if kind == "NEWLINE"}


def _statements(text):
    starts, ends = _logical_starts(text), {at + 1 for k, _, at in _tokens(text) if k == "NEWLINE"}
    return [
        found for found in _simple_lines(text) if found.end(1) in starts and found.end() in ends
    ]


def comments(text, rng):
    ends = [at for kind, string, at in _tokens(text) if kind in ("NEWLINE", "NL") and string]
    return _edited(text, [(at, at, f"  # {FILLER} {at}") for at in ends], rng, 0.7)


def broken_brackets(text, rng):
    return _edited(text, _breaks(text), rng, 0.3)


def all_broken(text):
    """A line ends after every opening bracket and comma, and before every closing bracket."""
    return _edited(text, _breaks(text), random.Random(), 1)


def _breaks(text):
    depth, found = 0, []
    for _, string, at in _tokens(text):
        if string in ("(", "[", ")", "]") or (string == "," and depth):
            depth += (string in "([") - (string in ")]")
            found.append(at + (string in "([,"))
    return [(at, at, "\n  ") for at in found]


def continued(text, rng):
    signs = [at + len(s) for kind, s, at in _tokens(text) if kind == "OP" and s.endswith("=")]
    return _edited(text, [(at, at, " \\\n ") for at in signs], rng, 0.3)


def text_before(text, rng):
    starts = [found.end(1) for found in _statements(text)]
    return _edited(text, [(at, at, f"'{FILLER}'; ") for at in starts], rng, 0.6)


def semicolons(text, rng):
    pairs = pairwise(_statements(text))
    joins = [
        (a.end() - 1, b.end(1), "; ") for a, b in pairs if a.end() == b.start() and a[1] == b[1]
    ]
    return _edited(text, joins, rng, 0.6)


def tabs(text, rng):
    indents = [(text.rfind("\n", 0, at) + 1, at) for at in _logical_starts(text)]
    return _edited(text, [(a, b, "\t" * ((b - a) // 4)) for a, b in indents], rng, 1)


def form_feeds(text, rng):
    starts = {text.rfind("\n", 0, at) + 1 for at in _logical_starts(text)}
    return _edited(text, [(at, at, rng.choice(["\f", "\f\n"])) for at in starts], rng, 0.3)


def unended(text, rng):
    return text.rstrip("\n")


LAYOUT_CHANGES = (
    semicolons,
    text_before,
    broken_brackets,
    continued,
    comments,
    tabs,
    form_feeds,
    unended,
)


def _as_notebook(text, rng):
    lines = text.split("\n")
    body = ast.parse(text).body
    cuts = {
        a.end_lineno for a, b in pairwise(body) if a.end_lineno < b.lineno and rng.random() < 0.5
    }
    cells = ["\n".join(lines[a:b]) for a, b in pairwise([0, *sorted(cuts), len(lines)])]
    cells = [rng.choice(["", "", "%%time\n", "!echo it's\n"]) + cell for cell in cells]
    return (
        notebook(*cells, layout=rng.choice([*LAYOUTS]), as_lines=False)
        if "\f" in text
        else notebook(*cells, layout=rng.choice([*LAYOUTS]))
    )


ENCODINGS = {
    "plain": lambda text, rng: text.encode(),
    "crlf": lambda text, rng: text.replace("\n", "\r\n").encode(),
    "cr": lambda text, rng: text.replace("\n", "\r").encode(),
    "mixed": lambda text, rng: re.sub("\n", lambda _: rng.choice(["\n", "\r\n"]), text).encode(),
    "bom": lambda text, rng: text.encode("utf-8-sig"),
    "gbk": lambda text, rng: f"# coding: gbk\n{text}".encode("gb18030"),
    "stray": lambda text, rng: text.encode().replace(f"# {FILLER}".encode(), b"# \xe9"),
    "notebook": _as_notebook,
}


def disguised(text, rng):
    """The names of the changes, the file's suffix, and its bytes."""
    changes = [change for change in LAYOUT_CHANGES if rng.random() < 0.35]
    for change in changes:
        text = change(text, rng)
    encoding = rng.choice([*ENCODINGS])
    names = "-".join([encoding, *(change.__name__ for change in changes)])
    return names, ".ipynb" if encoding == "notebook" else ".py", ENCODINGS[encoding](text, rng)
