"""What the source shows of a DataFrame: its class, where it is made, and its kind of labels."""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Facts,
    Site,
    assigned_value,
    is_instance,
    known,
    literal,
    method,
    proven,
)

READERS = ("pandas.read_csv", "pandas.read_table")
KEEP_LABELS = "copy dropna fillna sample head tail sort_values drop drop_duplicates query astype"
GIVE_MASKS = "isnull notnull isna notna isin between duplicated contains startswith endswith isnan"


def is_a(node: ast.expr, facts: Facts, *classes: str) -> Answer:
    """Whether an object is of one of pandas' classes. It is no where nothing suggests that."""
    names = [f"pandas.{each}" for each in classes]
    answer = is_instance(facts.site(node), names.__contains__, facts)
    return NO if answer is None else answer


def is_mask(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
            return is_mask(left) or is_mask(right)
        case ast.UnaryOp(ast.Invert(), operand):
            return is_mask(operand)
    return isinstance(node, ast.Compare) or method(node) in GIVE_MASKS.split()


def is_text(site: Site, facts: Facts) -> bool:
    """Holds for a string, a list of strings, and a dict whose keys are strings."""
    match node := facts.defuse.origin(site).node:
        case ast.List(items) | ast.Tuple(items) | ast.Dict(items):
            return bool(items) and all(isinstance(literal(each), str) for each in items)
    return isinstance(node, ast.JoinedStr) or isinstance(literal(node), str)


def made_at(frame: Site, facts: Facts, past: str = "") -> Iterator[Site]:
    """Where a frame gets its labels, behind the steps that pick rows, and the methods `past`."""
    for site in (pending := [frame]):
        for source in facts.instances.sources(site):
            if (earlier := _before(source, f"{KEEP_LABELS} {past}".split(), facts)) is None:
                yield source
            elif earlier not in pending:
                pending.append(earlier)


def has_text_columns(frame: ast.expr, facts: Facts) -> Answer:
    """Whether the columns have names, so that an integer among them was a position."""
    sources = list(made_at(facts.site(frame), facts, "reset_index set_index"))
    answers = {_names_columns(each, facts) for each in sources}
    for value in _stored("columns", [facts.file, *sources]):
        answers.add(proven(value is not None and is_text(value, facts)))
    return answers.pop() if len(answers) == 1 else UNKNOWN


def has_integer_index(frame: ast.expr, facts: Facts) -> Answer:
    """Whether the rows have numbers, so that an integer among them was a label."""
    sources = list(made_at(facts.site(frame), facts))
    files = [facts.file, *sources]
    is_set = _stored("index", files) or any(each.module.occurrences("set_index") for each in files)
    return proven(bool(sources) and not is_set and all(_numbers_rows(s, facts) for s in sources))


def _before(source: Site, methods: list[str], facts: Facts) -> Site | None:
    match source.node, source.module.parent(source.node):
        case ast.Call(ast.Attribute(owner, name)), _ if name in methods:
            return source.at(owner)
        case ast.Subscript(ast.Attribute(owner, "loc" | "iloc") | owner, rows), _:
            return source.at(owner) if isinstance(rows, ast.Slice) or is_mask(rows) else None
        case ast.Name(), ast.Tuple([_, _]):
            for whole in facts.instances.collections(source):
                is_split = facts.about(whole).callee(whole.node).endswith(".train_test_split")
                if is_split and isinstance(whole.node, ast.Call) and whole.node.args:
                    return whole.at(whole.node.args[0])
    return None


def _names_columns(source: Site, facts: Facts) -> Answer:
    node, function = source.node, facts.about(source).callee(source.node)
    if isinstance(node, ast.Subscript):
        return proven(isinstance(node.slice, ast.List) and is_text(source.at(node.slice), facts))
    if not isinstance(node, ast.Call) or None in (given := {k.arg: k.value for k in node.keywords}):
        return UNKNOWN
    if function in READERS and "names" not in given:
        header = literal(given["header"]) if "header" in given else 0
        return UNKNOWN if header is ... else known(header is not None)
    labels = given.get("names") or given.get("columns")
    if labels is None and node.args:
        data = facts.defuse.origin(source.at(node.args[0])).node
        labels = node.args[0] if isinstance(data, ast.Dict) else None
    is_maker = function in (*READERS, "pandas.DataFrame")
    return YES if is_maker and labels and is_text(source.at(labels), facts) else UNKNOWN


def _numbers_rows(source: Site, facts: Facts) -> bool:
    node, function = source.node, facts.about(source).callee(source.node)
    if not isinstance(node, ast.Call) or None in (given := {k.arg: k.value for k in node.keywords}):
        return False
    if function != "pandas.DataFrame":
        is_read = function in READERS and "index_col" not in given
        return (
            is_read or method(node) == "reset_index" or literal(given.get("ignore_index")) is True
        )
    data = facts.defuse.origin(source.at(node.args[0])).node if len(node.args) == 1 else None
    columns = data.values if isinstance(data, ast.Dict) else [data]
    return "index" not in given and all(isinstance(c, ast.List | ast.ListComp) for c in columns)


def _stored(name: str, files: list[Site]) -> list[Site | None]:
    """What the files of these sites assign to any attribute of that name."""
    return [
        assigned_value(file.at(node))
        for file in files
        for node in file.module.occurrences(name)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    ]
