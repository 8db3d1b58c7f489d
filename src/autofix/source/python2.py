"""Translates Python 2 in memory with fissix, Bowler's engine, which still reads it."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from autofix.source.file import Unreadable
from autofix.source.grammar import load_grammar
from autofix.source.tabs import reindented

_SYNTAX = ("except", "exec", "ne", "numliterals", "paren", "print", "raise", "repr", "tuple_params")
# What depends on the object, as `keys`, `filter` and `iteritems` do, is left to the rules.
_MEANING = ("metaclass", "nonzero", "xrange")
_TAKE_A_RANGE = ("enumerate", "iter", "len", "map", "reversed", "zip")
_SIGNS = re.compile(
    r"\bprint\b|\bexec\b|\b(?:except|raise)\b.*,|<>|`|\b0\d|\d[lL]\b|\b[uU][rR]['\"]|^ *\t"
    r"|\b(?:lambda|def\b.*[(,])\s*\(",
    re.MULTILINE,
)


def translations(text: str) -> Iterator[str]:
    """Yields the file as Python 3: first with `print` as a statement, then as a function."""
    if "\r" in text and "\n" not in text:  # fissix knows no such line ends.
        yield from (new.replace("\n", "\r") for new in translations(text.replace("\r", "\n")))
        return
    if not _SIGNS.search(text):
        return
    newline = "\r\n" if "\r\n" in text else "\n"
    ending = "" if text.endswith("\n") else newline
    for print_function in (False, True):
        tool = _tool(print_function)
        try:
            new = str(_tidied(tool.refactor_string(_retokenized(text + ending), "<old>")))
        except Exception:  # fissix raises its parser's, its tokenizer's and Python's own errors.
            continue
        if newline == "\r\n" and text.count("\n") == text.count("\r\n"):
            new = re.sub(r"(?<!\r)\n", newline, new)
        if "packed_argument" not in text:
            new = new.replace("xxx_todo_changeme", "packed_argument")
        yield new.removesuffix(ending)


@cache
def _tool(print_function: bool) -> Any:
    try:
        load_grammar()
    except OSError as problem:
        raise Unreadable(f"it may be Python 2, but fissix cannot start: {problem}") from problem
    from fissix.refactor import RefactoringTool

    fixers = [f"fissix.fixes.fix_{name}" for name in (*_SYNTAX, *_MEANING)]
    tool = RefactoringTool(fixers, {"print_function": print_function})
    tool.logger.disabled = True
    return tool


def _tidied(tree: Any) -> Any:
    """Takes back the needless brackets of `print((text))` and `zip(list(range(n)))`."""
    from fissix.pygram import python_symbols as kinds

    # What a fixer has added has no line number.
    for name in [leaf for leaf in tree.leaves() if not leaf.lineno]:
        if name.value not in ("print", "list") or len(name.next_sibling.children) != 3:
            continue
        opening, arguments, closing = name.next_sibling.children
        if name.value == "print" and [each.type for each in arguments.children] == [kinds.atom]:
            first, inner, *rest = arguments.children[0].children
            # Python 2 printed `print(a, b)` as a tuple, so those brackets stay.
            if first.value == "(" and rest and inner.type != kinds.testlist_gexp:
                opening.value = closing.value = ""
        elif name.value == "list" and _callee_around(name.parent) in _TAKE_A_RANGE:
            name.value = opening.value = closing.value = ""
    return tree


def _callee_around(argument: Any) -> str:
    """Returns the plain name that is called with this argument, or an empty string."""
    from fissix.pygram import python_symbols as kinds

    brackets = argument.parent.parent if argument.parent.type == kinds.arglist else argument.parent
    is_call = brackets.type == kinds.trailer and brackets.children[0].value == "("
    return getattr(brackets.prev_sibling, "value", "") if is_call else ""


def _retokenized(text: str) -> str:
    """Drops the `u` of `ur""`, and mends indentation that mixes tabs and spaces."""
    from fissix.pgen2 import token, tokenize

    lines = io.StringIO(text, newline="\n").readlines()
    opening, others, raw, is_first = [], [], [], True
    for kind, string, (row, column), _, _ in tokenize.generate_tokens(iter(lines).__next__):
        if kind == token.STRING and string[0] in "fF":
            raise SyntaxError("no Python 2 has f-strings")
        if kind == token.STRING and string[:2].lower() == "ur":
            if "\\u" in string.lower():
                raise SyntaxError("a raw string no longer reads unicode escapes")
            raw.append((row - 1, column))
        if kind in (tokenize.NL, token.INDENT, token.DEDENT, token.ENDMARKER):
            continue
        if is_first and kind != tokenize.COMMENT:
            opening.append(row - 1)
        elif string.strip() and not lines[row - 1][:column].strip():
            others.append(row - 1)
        is_first = is_first if kind == tokenize.COMMENT else kind == token.NEWLINE
    for row, column in reversed(raw):
        lines[row] = lines[row][:column] + lines[row][column + 1 :]
    return "".join(reindented(lines, opening, others))
