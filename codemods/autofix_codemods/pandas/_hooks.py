"""The changes of pandas that depend on a frame's labels or on what its columns hold."""

import ast
from dataclasses import replace as changed

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Site,
    Symbol,
    can_repeat,
    is_instance,
    last_name,
    literal,
    replace,
)
from autofix_codemods.pandas._frames import (
    READERS,
    has_integer_index,
    has_text_columns,
    is_a,
    is_mask,
    is_text,
    made_at,
)

OBJECTS = ("builtins.object", "numpy.object", "numpy.object_")
TABLES = ("pandas.DataFrame", "pandas.Series")


def table(node: ast.Attribute, facts: Facts) -> Answer:
    """Few other classes have these methods, so in a file with pandas any object is a suspect."""
    site = facts.site(node)
    answer = is_instance(site.at(node.value), TABLES.__contains__, facts)
    if not facts.references.defines(node.attr, site).is_no:
        return NO if answer is None else answer
    if answer is not None:
        return answer
    match facts.parent(node):
        case ast.Call(_, [labels, ast.Constant(1 | "columns")]) if is_text(site.at(labels), facts):
            return YES
    # SciPy's rotations have `as_matrix` too.
    is_suspect = node.attr == "as_matrix" and not facts.references.is_named("Rotation")
    return UNKNOWN if is_suspect and facts.references.imports(facts.module, "pandas") else NO


def mixed_indexer(finding: Finding, node: ast.Attribute, facts: Facts) -> Finding | None:
    """`ix` took an integer for a label on an axis of integers, and for a position on others."""
    item, frame = facts.parent(node), node.value
    if not isinstance(item, ast.Subscript):
        return None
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
    fix = Fix("the new indexer picks the same cells", edits, requires)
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


def compared_column(node: ast.Attribute, facts: Facts) -> Answer:
    """The dtype matters only where it is compared with `object`, which is quicker to see."""
    match facts.parent(node):
        case ast.Compare(_, [ast.Eq() | ast.NotEq()], [other]):
            if literal(other) in ("O", "object") or facts.library_name(other) in OBJECTS:
                return is_a(node.value, facts, "Series", "DataFrame")
    return NO


def text_dtype(finding: Finding, node: ast.Attribute, facts: Facts) -> Finding:
    """A column of text had the dtype `object`."""
    test = facts.parent(node)
    assert isinstance(test, ast.Compare)
    prefix = "not " * isinstance(test.ops[0], ast.NotEq)
    function = Symbol("pandas.api.types.is_string_dtype", "pandas")
    edit = replace(test, Code(prefix + "$function($dtype)", function=function, dtype=node))
    return changed(
        finding,
        at=test,
        fix=Fix("`is_string_dtype` accepts both `object` and the new dtype of text", [edit]),
        advice="",
    )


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
    fix = None if use.keyword("utc") else Fix("the dates are counted in nanoseconds again", edits)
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
