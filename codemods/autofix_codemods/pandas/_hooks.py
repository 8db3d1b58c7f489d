"""The changes of pandas that depend on a frame's labels or on what its columns hold."""

import ast
from dataclasses import replace as changed

from autofix.codemod import (
    YES,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Site,
    Symbol,
    can_repeat,
    last_name,
    literal,
    replace,
)
from autofix_codemods.pandas._frames import (
    READERS,
    has_integer_index,
    has_text_columns,
    is_mask,
    is_text,
    made_at,
)


def mixed_indexer(finding: Finding, node: ast.Attribute, facts: Facts) -> Finding:
    """`ix` took an integer for a label on an axis of integers, and for a position on others."""
    item, frame = facts.parent(node), node.value
    if not isinstance(item, ast.Subscript):
        return finding
    rows, *columns = item.slice.elts if isinstance(item.slice, ast.Tuple) else [item.slice]
    edits = [replace(node, Code("$frame.loc", frame=frame))]
    is_label = YES if _is_no_position(rows, facts) else has_integer_index(frame, facts)
    requires = {"the rows are picked by label": is_label}
    for key in (each for each in columns if not _is_no_position(each, facts)):
        has_names = has_text_columns(frame, facts)
        if has_names.is_yes and _is_number(key) and can_repeat(frame, facts):
            edits.append(replace(key, Code("$frame.columns[$key]", frame=frame, key=key)))
        elif not has_names.is_no:
            return finding
    fix = Fix("it picks the same cells", edits, requires)
    return changed(finding, fix=fix, advice="" if is_label.is_yes else finding.advice)


def text_columns(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Only a whole table is likely to have a column of text, and a literal one shows it."""
    frame, grouped_by = use.positional[0], None
    match facts.origin(frame):
        case ast.Call(ast.Attribute(whole, "groupby"), [key, *_]):
            frame, grouped_by = whole, literal(key)
    sources = list(made_at(facts.site(frame), facts, "reset_index"))
    is_trimmed = any(last_name(step.node) == "drop" for step in facts.backward_slice(frame))
    if is_trimmed or not sources:
        return None
    if all(_shows_text(each, grouped_by, facts) for each in sources):
        return changed(finding, changed_in=None)
    is_read = any(facts.about(each).callee(each.node) in READERS for each in sources)
    return finding if is_read else None


def text_dtype(finding: Finding, node: ast.Attribute, facts: Facts) -> Finding | None:
    """A column of text had the dtype `object`."""
    match test := facts.parent(node):
        case ast.Compare(_, [ast.Eq() | ast.NotEq() as operator], [other]):
            names = ("builtins.object", "numpy.object", "numpy.object_")
            if literal(other) in ("O", "object") or facts.library_name(other) in names:
                prefix = "not " * isinstance(operator, ast.NotEq)
                function = Symbol("pandas.api.types.is_string_dtype", "pandas")
                new = Code(prefix + "$function($dtype)", function=function, dtype=node)
                fix = Fix("it holds for objects and for text", [replace(test, new)])
                return changed(finding, at=test, fix=fix, advice="")
    return None


def nanoseconds(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Dates that are cast to integers counted nanoseconds."""
    reads = [each.node for each in facts.readers(use.site) if each.module is facts.module]
    match facts.parent(use.call):
        case ast.Assign([ast.Subscript() as column]):
            parts = (part for cast in facts.occurrences("astype") for part in ast.walk(cast))
            reads = [each for each in parts if ast.unparse(each) == ast.unparse(column)]
    edits = []
    for read in reads:
        dates = outer if last_name(outer := facts.parent(read)) == "values" else read
        match [*facts.ancestors(dates or read)][:2]:
            case [ast.Attribute(cast, "astype"), ast.Call(_, [dtype])]:
                if (last_name(dtype) or literal(dtype)) in ("int", "int64"):
                    edits.append(replace(cast, Code('$dates.astype("datetime64[ns]")', dates=cast)))
    fix = None if use.keyword("utc") else Fix("the dates get their old unit", edits)
    return changed(finding, fix=fix) if edits else None


def word_none(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """It is a concern only where the file compares something with the word."""
    words = (each for each in facts.occurrences("None") if literal(each) == "None")
    return finding if any(isinstance(facts.parent(w), ast.Compare) for w in words) else None


def _is_no_position(key: ast.expr, facts: Facts) -> bool:
    if isinstance(key, ast.Slice):
        return all(is_text(facts.site(end), facts) for end in (key.lower, key.upper) if end)
    return is_mask(facts.origin(key)) or is_text(facts.site(key), facts)


def _is_number(key: ast.expr) -> bool:
    parts = [key.lower, key.upper] if isinstance(key, ast.Slice) else [key]
    return any(type(literal(each)) is int for each in parts)


def _shows_text(source: Site, grouped_by: object, facts: Facts) -> bool:
    match source.node:
        case ast.Call(_, [data, *_]) if (
            facts.about(source).callee(source.node) == "pandas.DataFrame"
        ):
            table = facts.defuse.origin(source.at(data)).node
            pairs = (
                zip(table.keys, table.values, strict=True) if isinstance(table, ast.Dict) else ()
            )
            keys = grouped_by if isinstance(grouped_by, list) else [grouped_by]
            is_shown = grouped_by is not ...
            return is_shown and any(
                literal(key) not in keys and is_text(source.at(cells), facts)
                for key, cells in pairs
            )
    return False
