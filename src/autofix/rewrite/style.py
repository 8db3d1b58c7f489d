"""Gives new code the quotes and the indentation of the file that it goes into.

Rules, catalogue rows and restored definitions are written with four spaces and either quote.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from autofix.semantic.module import Module, per_file
from autofix.source.scanning import Token, tokens

_PLAIN_STRING = re.compile(rb"""[A-Za-z]*(["'])[^"']*\1""")
"""A string that could have either quote. A docstring is none."""


def styled(module: Module, code: str, near: ast.stmt) -> str:
    """Returns a block of new statements as the file would have written it."""
    unit = indent_unit(module, near)
    code = re.sub(r"(?m)^(?: {4})+", lambda found: unit * (len(found[0]) // 4), code)
    return quoted(module, code, module.tree)


def indent_unit(module: Module, near: ast.stmt) -> str:
    source = module.source
    for outer in chain(module.ancestors(near), module.tree.body):
        body = getattr(outer, "body", None)
        if isinstance(outer, ast.stmt) and body:
            inner, around = source.indent(body[0].lineno), source.indent(outer.lineno)
            if unit := inner.removeprefix(around):
                return unit
    return "    "


def quoted(module: Module, code: str, at: ast.AST) -> str:
    """Returns the code with the quotes that are usual at `at`."""
    data = bytearray(code.encode("utf-8", "surrogateescape"))
    for string in _plain_strings(bytes(data)):
        opening = string.start + string.text.index(string.text[-1])
        data[opening] = data[string.end - 1] = ord(_quote_at(module, at))
    return data.decode("utf-8", "surrogateescape")


def _quote_at(module: Module, at: ast.AST) -> str:
    """The nearest strings decide: those of the node, of its statement, or of the file."""
    around = [at, *module.ancestors(at)]
    if f_strings := [each for each in around[1:] if isinstance(each, ast.JoinedStr)]:
        # Before Python 3.12, the code in an f-string cannot hold that string's own quote.
        return "'" if module.source.segment(f_strings[-1]).endswith('"') else '"'
    statement = next((each for each in around if isinstance(each, ast.stmt)), at)
    near = [each for each in (at, statement) if not hasattr(each, "body")]
    return next(filter(None, (_usual_quote(module, each) for each in [*near, module.tree])), '"')


@per_file
def _usual_quote(module: Module, node: ast.AST) -> str:
    """Returns an empty string if neither quote is the commoner one."""
    text = module.source.text if node is module.tree else module.source.segment(node)
    counts = Counter(chr(each.text[-1]) for each in _plain_strings(text.encode("utf-8", "replace")))
    return "" if counts["'"] == counts['"'] else counts.most_common(1)[0][0]


def _plain_strings(code: bytes) -> Iterator[Token]:
    if b'"' in code or b"'" in code:
        yield from (each for each in tokens(code) if _PLAIN_STRING.fullmatch(each.text))
