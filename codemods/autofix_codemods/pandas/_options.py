"""The options of pandas whose successors take other values."""

import ast
from dataclasses import replace as changed

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    change_call,
    literal,
    replace,
)

FREQUENCIES = {"H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
ENDS = {"M": "ME", "Q": "QE", "Y": "YE", "A": "YE", "AS": "YS", "BM": "BME", "SM": "SME"}
FILLS = {"ffill": "ffill", "pad": "ffill", "bfill": "bfill", "backfill": "bfill"}


def fill_method(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    value, old = use.keyword("method"), use.call.func
    if not value or not isinstance(old, ast.Attribute) or literal(value) not in FILLS:
        return finding
    callee = Code(f"$frame.{FILLS[str(literal(value))]}", frame=old.value)
    return _mended(finding, change_call(use.call, callee=callee, remove=[value]))


def whitespace(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    flag = use.keyword("delim_whitespace")
    if not flag or literal(flag) is ... or use.keyword("delimiter"):
        return finding
    if not literal(flag):
        return _mended(finding, change_call(use.call, remove=[flag]))
    rename, unwanted = {"delim_whitespace": "sep"}, [*filter(None, [use.keyword("sep")])]
    edit = change_call(use.call, rename=rename, values={flag: r'r"\s+"'}, remove=unwanted)
    return _mended(finding, edit)


def bad_lines(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    flags = [use.keyword("error_bad_lines"), use.keyword("warn_bad_lines")]
    fails, warns = (literal(each) if each else True for each in flags)
    if not any(flags) or ... in (fails, warns):
        return finding
    added = {} if fails else {"on_bad_lines": '"warn"' if warns else '"skip"'}
    edit = change_call(use.call, remove=[*filter(None, flags)], add=added)
    return _mended(finding, edit, "pandas 1.3")


def frequency(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    value = use.keyword("freq") or use.keyword("rule") or next(iter(use.positional[1:][-1:]), None)
    if value is None or not isinstance(text := literal(value), str):
        return None
    unit = text.lstrip("0123456789.")
    if not (new := (FREQUENCIES | ENDS).get(unit)):
        return None
    edit = replace(value, f'"{text.removesuffix(unit)}{new}"')
    return _mended(finding, edit, "pandas 2.2" if unit in ENDS else None)


def pattern(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A single character was never a pattern, and plain words mean the same either way."""
    written = use.keyword("pat") or next(iter(use.positional[1:]), None)
    text = literal(facts.origin(written)) if written else ...
    is_pattern = isinstance(text, str) and len(text) > 1 and not set(text).isdisjoint(r"\[(|*+?^$")
    return finding if is_pattern else None


def column_list(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    match facts.parent(use.call):
        case ast.Subscript(_, ast.Tuple([_, _, *_] as names) as key):
            holes = {f"name{number}": each for number, each in enumerate(names)}
            return _mended(finding, replace(key, Code(f"[${', $'.join(holes)}]", **holes)))
    return None


def _mended(finding: Finding, edit: Edit, needs: str | None = None) -> Finding:
    return changed(
        finding,
        fix=Fix("the new argument means the same as the old one", [edit], needs=needs),
        advice="",
    )
